//! How long Azure takes.

use anyhow::ensure;

use crate::clock::Seconds;

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq, serde::Deserialize), serde(deny_unknown_fields))]
pub(super) struct Timing {
    pub request: Seconds,
    pub list_per_item: Seconds,
    pub page_size: usize,
    pub create_nic: Seconds,
    pub write_network: Seconds,
    pub write_security_group: Seconds,
    pub delete_network: Seconds,
    pub write_disk: Seconds,
    pub create_vm: Seconds,
    pub patch_vm: Seconds,
    pub change_vm_disks: Seconds,
    pub deallocate_vm: Seconds,
    pub start_vm: Seconds,
    pub delete_vm: Seconds,
    pub delete_group: Seconds,
    pub classic_operation: Seconds,
}

impl Timing {
    /// The durations of VMs and disks are from recordings. The others are estimates.
    pub(super) fn named(profile: &str) -> anyhow::Result<Self> {
        ensure!(profile == "typical", "Azure has no profile `{profile}`; its only one is typical");
        Ok(Self {
            request: 0.1,
            list_per_item: 0.005,
            page_size: 200,
            create_nic: 0.0,
            write_network: 3.0,
            write_security_group: 5.0,
            delete_network: 5.0,
            write_disk: 1.0,
            create_vm: 60.0,
            patch_vm: 1.0,
            change_vm_disks: 17.0,
            deallocate_vm: 44.0,
            start_vm: 25.0,
            delete_vm: 43.0,
            delete_group: 15.0,
            classic_operation: 90.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference_profiles;

    #[test]
    #[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
    fn conformance_profiles_hold_the_reference_figures() {
        let profiles = reference_profiles::<Timing>("azure");
        assert_eq!(profiles.len(), 1);
        for (name, reference) in profiles {
            assert_eq!(Timing::named(&name).unwrap(), reference);
        }
    }
}
