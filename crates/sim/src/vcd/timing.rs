//! How long Cloud Director takes.

use anyhow::bail;

use crate::clock::{Seconds, float};

/// A fixed part, and a part for each VM acted on.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(test, derive(PartialEq, serde::Deserialize))]
pub struct PerVm(Seconds, Seconds);

impl PerVm {
    pub fn of(self, vms: usize) -> Seconds {
        self.0 + self.1 * float(vms)
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Timing {
    pub task_slots: usize,
    pub request_slots: usize,
    pub request: Seconds,
    pub read_vapp_per_vm: Seconds,
    pub query_per_row: Seconds,
    pub empty_vapp: Seconds,
    pub network_change: Seconds,
    pub add_vms: PerVm,
    /// For each added VM whose item changes its hardware or customization.
    pub inline_settings_per_vm: Seconds,
    pub reconfigure: Seconds,
    pub metadata: Seconds,
    pub power_on: PerVm,
    pub power_off: PerVm,
    pub delete: PerVm,
    /// From power-on until the guest reports its address.
    pub dhcp_address: Seconds,
}

/// Fitted to published timings of a 10.2 server. Deletes and power-off are estimates.
const TYPICAL: Timing = Timing {
    task_slots: 6,
    request_slots: 32,
    request: 0.05,
    read_vapp_per_vm: 0.1,
    query_per_row: 0.002,
    empty_vapp: 4.0,
    network_change: 2.0,
    add_vms: PerVm(30.0, 8.0),
    inline_settings_per_vm: 1.0,
    reconfigure: 5.0,
    metadata: 2.0,
    power_on: PerVm(7.0, 1.0),
    power_off: PerVm(4.0, 1.0),
    delete: PerVm(4.0, 1.0),
    dhcp_address: 45.0,
};

/// The fit to the same timings that is worst for merging: clones run one after another, and inline
/// settings are no cheaper than a task of their own.
const PESSIMISTIC: Timing = Timing {
    task_slots: 9,
    empty_vapp: 6.0,
    network_change: 3.0,
    add_vms: PerVm(8.0, 25.0),
    inline_settings_per_vm: 6.0,
    reconfigure: 6.0,
    power_on: PerVm(12.0, 0.0),
    power_off: PerVm(0.0, 5.0),
    delete: PerVm(0.0, 5.0),
    ..TYPICAL
};

impl Timing {
    pub fn named(profile: &str) -> anyhow::Result<Self> {
        match profile {
            "typical" => Ok(TYPICAL),
            "pessimistic" => Ok(PESSIMISTIC),
            _ => bail!("vcd has no profile `{profile}`; choose typical or pessimistic"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference_profiles;

    #[test]
    #[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
    fn conformance_profiles_hold_the_reference_figures() {
        let profiles = reference_profiles::<Timing>("vcd");
        assert_eq!(profiles.len(), 2);
        for (name, reference) in profiles {
            assert_eq!(Timing::named(&name).unwrap(), reference);
        }
    }
}
