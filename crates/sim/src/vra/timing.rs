//! How long vRealize Automation takes.

use anyhow::ensure;

use super::Generation;
use crate::clock::Seconds;

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq, serde::Deserialize), serde(deny_unknown_fields))]
pub(super) struct Timing {
    pub request: Seconds,
    pub provision: Seconds,
    pub day_two_action: Seconds,
    pub destroy: Seconds,
    pub data_collection_period: Seconds,
}

impl Timing {
    /// The periods of data collection are documented. The other durations are estimates.
    pub(super) fn named(profile: &str, generation: Generation) -> anyhow::Result<Self> {
        ensure!(profile == "typical", "vRealize Automation has no profile `{profile}`; its only one is typical");
        let data_collection_period = match generation {
            Generation::Seven => 900.0,
            Generation::Eight => 600.0,
        };
        Ok(Self { request: 0.2, provision: 300.0, day_two_action: 60.0, destroy: 90.0, data_collection_period })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference_profiles;

    #[test]
    #[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
    fn conformance_profiles_hold_the_reference_figures() {
        for (cloud, generation) in [("vra7", Generation::Seven), ("vra8", Generation::Eight)] {
            let profiles = reference_profiles::<Timing>(cloud);
            assert_eq!(profiles.len(), 1);
            for (name, reference) in profiles {
                assert_eq!(Timing::named(&name, generation).unwrap(), reference);
            }
        }
    }
}
