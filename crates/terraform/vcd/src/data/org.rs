//! `vcd_org`.

use std::collections::BTreeSet;

use vmuster_plugin::block;
use vmuster_vcd::{Client, Result};

use super::{Lookup, ShownLabels, count, listed, names};
use crate::common::text;
use crate::metadata::Ignored;

block! {
    /// Reads an organization. The user must be allowed to see its settings.
    pub struct Org(labels: ShownLabels) {
        id: String = id(),
        /// Its name.
        name: String = required(),
        /// Its name as it is displayed.
        full_name: String = computed(),
        /// Its description.
        description: String = computed(),
        /// Whether its users can log in.
        is_enabled: bool = computed(),
        /// The VMs that each user may run, or 0 for any number.
        deployed_vm_quota: i64 = computed(),
        /// The VMs that each user may keep, or 0 for any number.
        stored_vm_quota: i64 = computed(),
        /// Whether it may share catalogs with other organizations.
        can_publish_catalogs: bool = computed(),
        /// Whether it may publish catalogs to other clouds.
        can_publish_external_catalogs: bool = computed(),
        /// Whether it may subscribe to the catalogs of other clouds.
        can_subscribe_external_catalogs: bool = computed(),
        /// The default pause after a VM starts.
        delay_after_power_on_seconds: i64 = computed(),
        /// How many catalogs it has.
        number_of_catalogs: i64 = computed(),
        /// The names of its catalogs.
        list_of_catalogs: BTreeSet<String> = computed(),
        /// How many VDCs it has.
        number_of_vdcs: i64 = computed(),
        /// The names of its VDCs.
        list_of_vdcs: BTreeSet<String> = computed(),
        /// The longest leases of a vApp.
        vapp_lease: Vec<VappLease> = computed(),
        /// The longest lease of a template.
        vapp_template_lease: Vec<StorageLease> = computed(),
        /// What failed logins lead to.
        account_lockout: Vec<Lockout> = computed(),
    }

    pub struct VappLease(storage: StorageLease) {
        /// Seconds that it may run, or 0 for no limit.
        maximum_runtime_lease_in_sec: i64 = computed(),
        /// Whether it is then powered off, not suspended.
        power_off_on_runtime_lease_expiration: bool = computed(),
    }

    pub struct StorageLease {
        /// Seconds that it may be kept, or 0 for no limit.
        maximum_storage_lease_in_sec: i64 = computed(),
        /// Whether it is then deleted, not marked as expired.
        delete_on_storage_lease_expiration: bool = computed(),
    }

    pub struct Lockout {
        /// Whether accounts get locked.
        enabled: bool = computed(),
        /// After how many failures.
        invalid_logins_before_lockout: i64 = computed(),
        /// For how long.
        lockout_interval_minutes: i64 = computed(),
    }
}

impl Lookup for Org {
    const TYPE_NAME: &str = "vcd_org";
    const KIND: &str = "organization";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let (org, metadata) = client.find_org(text(&self.name)).await?;
        let storage = |leases: &vmuster_vcd::directory::LeasePolicy| StorageLease {
            maximum_storage_lease_in_sec: leases.storage_seconds.into(),
            delete_on_storage_lease_expiration: leases.deletes.into(),
        };
        Ok(Self {
            labels: ShownLabels::of::<Self>(&org.name, &metadata, ignored),
            id: org.id.into(),
            name: org.name.into(),
            full_name: org.full_name.into(),
            description: org.description.into(),
            is_enabled: org.enabled.into(),
            deployed_vm_quota: org.deployed_vm_quota.into(),
            stored_vm_quota: org.stored_vm_quota.into(),
            can_publish_catalogs: org.can_publish.into(),
            can_publish_external_catalogs: org.can_publish_externally.into(),
            can_subscribe_external_catalogs: org.can_subscribe.into(),
            delay_after_power_on_seconds: org.seconds_after_power_on.into(),
            number_of_catalogs: count(&org.catalogs),
            list_of_catalogs: names(org.catalogs),
            number_of_vdcs: count(&org.vdcs),
            list_of_vdcs: names(org.vdcs),
            vapp_lease: listed(org.vapp_leases, |leases| VappLease {
                maximum_runtime_lease_in_sec: leases.runtime_seconds.into(),
                power_off_on_runtime_lease_expiration: leases.powers_off.into(),
                storage: storage(&leases),
            }),
            vapp_template_lease: listed(&org.template_leases, storage),
            account_lockout: listed(org.lockout, |lockout| Lockout {
                enabled: lockout.enabled.into(),
                invalid_logins_before_lockout: lockout.invalid_logins.into(),
                lockout_interval_minutes: lockout.minutes.into(),
            }),
        })
    }
}
