//! `vcd_org_vdc` and `vcd_storage_profile`.

use std::collections::BTreeSet;

use vmuster_plugin::{Attr, block};
use vmuster_vcd::directory::{self, PolicyKind};
use vmuster_vcd::{Client, Result};

use super::{Lookup, ShownLabels, listed, place};
use crate::common::text;
use crate::metadata::Ignored;

block! {
    /// Reads a VDC. Some of its settings show only to a System user, and are null for others.
    pub struct Vdc(labels: ShownLabels) {
        id: String = id(),
        /// The organization, by default the provider's.
        org: String = optional(),
        /// Its name.
        name: String = required(),
        /// Its description.
        description: String = computed(),
        /// Whether it is in service.
        enabled: bool = computed(),
        /// How it gets its resources, such as `Flex`.
        allocation_model: String = computed(),
        /// Its CPU in MHz, and its memory in MB.
        compute_capacity: Vec<Capacity> = computed(),
        /// The most NICs, or 0 for any number.
        nic_quota: i64 = computed(),
        /// The most networks.
        network_quota: i64 = computed(),
        /// The most VMs, or 0 for any number.
        vm_quota: i64 = computed(),
        /// Its storage profiles.
        storage_profile: Vec<VdcStorage> = computed(),
        /// The reserved fraction of memory, from 0 to 1.
        memory_guaranteed: f64 = computed(),
        /// The reserved fraction of CPU, from 0 to 1.
        cpu_guaranteed: f64 = computed(),
        /// The speed of a virtual CPU in MHz.
        cpu_speed: i64 = computed(),
        /// Whether disks take space only as they fill.
        enable_thin_provisioning: bool = computed(),
        /// Whether copies are linked clones.
        enable_fast_provisioning: bool = computed(),
        /// Whether more may be reserved than there is.
        allow_over_commit: bool = computed(),
        /// Whether VMs made in vCenter are adopted.
        enable_vm_discovery: bool = computed(),
        /// Whether it spans resource pools.
        elasticity: bool = computed(),
        /// Whether a VM's overhead counts against its memory.
        include_vm_memory_overhead: bool = computed(),
        /// Its network pool.
        network_pool_name: String = computed(),
        /// The provider VDC behind it.
        provider_vdc_name: String = computed(),
        /// Its sizing policies.
        vm_sizing_policy_ids: BTreeSet<String> = computed(),
        /// Its placement policies.
        vm_placement_policy_ids: BTreeSet<String> = computed(),
        /// Its vGPU policies.
        vm_vgpu_policy_ids: BTreeSet<String> = computed(),
        /// The policy of VMs that name none.
        default_compute_policy_id: String = computed(),
        /// The policy of VMs that name none.
        default_vm_sizing_policy_id: String = computed().deprecated("Use default_compute_policy_id."),
        /// The NSX-T edge cluster of its network services.
        edge_cluster_id: String = computed(),
        /// Whether the NSX-V distributed firewall is on.
        enable_nsxv_distributed_firewall: bool = computed(),
    }

    pub struct Capacity {
        /// In MHz.
        cpu: Vec<Usage> = computed(),
        /// In MB.
        memory: Vec<Usage> = computed(),
    }

    pub struct Usage {
        /// What it has been given.
        allocated: i64 = computed(),
        /// The most that it may use, or 0 for no limit.
        limit: i64 = computed(),
        /// What is set aside for it.
        reserved: i64 = computed(),
        /// What it uses.
        used: i64 = computed(),
    }

    pub struct VdcStorage {
        /// Its name.
        name: String = computed(),
        /// Whether it takes new disks.
        enabled: bool = computed(),
        /// Whether it holds disks that name no profile.
        default: bool = computed(),
        /// Its size in MB, or 0 for no limit.
        limit: i64 = computed(),
        /// What is used.
        storage_used_in_mb: i64 = computed(),
    }

    /// Reads a storage profile of a VDC.
    pub struct StorageProfile(labels: ShownLabels) {
        id: String = id(),
        /// The organization, by default the provider's.
        org: String = optional(),
        /// The VDC, by default the provider's.
        vdc: String = optional(),
        /// Its name.
        name: String = required(),
        /// Whether it takes new disks.
        enabled: bool = computed(),
        /// Whether it holds disks that name no profile.
        default: bool = computed(),
        /// Its size in `units`, or 0 for no limit.
        limit: i64 = computed(),
        /// The unit of `limit`.
        units: String = computed(),
        /// What is used, in MB.
        used_storage: i64 = computed(),
        /// The IOPS that its disks have been given.
        iops_allocated: i64 = computed(),
        /// Its limits on IOPS.
        iops_settings: Vec<IopsSettings> = computed(),
    }

    pub struct IopsSettings {
        /// Whether the limits apply.
        iops_limiting_enabled: bool = computed(),
        /// The most for one disk.
        maximum_disk_iops: i64 = computed(),
        /// For a disk that names no figure.
        default_disk_iops: i64 = computed(),
        /// The most for each GB of a disk.
        disk_iops_per_gb_max: i64 = computed(),
        /// The most for all disks together.
        iops_limit: i64 = computed(),
    }
}

impl Lookup for Vdc {
    const TYPE_NAME: &str = "vcd_org_vdc";
    const KIND: &str = "VDC";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let found = client.find_vdc(&client.vapp_name(self.org.non_empty(), Some(text(&self.name)), "")?).await?;
        let vdc = found.body;
        let policy_ids =
            |kind| Attr::Known(found.policies.iter().filter(|it| it.kind() == kind).map(|it| it.id.clone()).collect());
        let usage = |usage: directory::Usage| Usage {
            allocated: usage.allocated.into(),
            limit: usage.limit.into(),
            reserved: usage.reserved.into(),
            used: usage.used.into(),
        };
        Ok(Self {
            labels: ShownLabels::of::<Self>(&vdc.name, &found.metadata, ignored),
            id: vdc.id.into(),
            org: self.org,
            name: vdc.name.into(),
            description: vdc.description.into(),
            enabled: vdc.enabled.into(),
            allocation_model: vdc.allocation_model.into(),
            compute_capacity: listed(vdc.capacities, |capacity| Capacity {
                cpu: listed(capacity.cpu, usage),
                memory: listed(capacity.memory, usage),
            }),
            nic_quota: vdc.nic_quota.into(),
            network_quota: vdc.network_quota.into(),
            vm_quota: vdc.vm_quota.into(),
            storage_profile: listed(found.storage_profiles, |profile| VdcStorage {
                name: profile.name.into(),
                enabled: profile.enabled.into(),
                default: profile.default.into(),
                limit: profile.limit.into(),
                storage_used_in_mb: profile.used_mb.into(),
            }),
            memory_guaranteed: vdc.memory_guaranteed.into(),
            cpu_guaranteed: vdc.cpu_guaranteed.into(),
            cpu_speed: vdc.cpu_mhz.into(),
            enable_thin_provisioning: vdc.thin_provisioning.into(),
            enable_fast_provisioning: vdc.fast_provisioning.into(),
            allow_over_commit: vdc.over_commit.into(),
            enable_vm_discovery: vdc.vm_discovery.into(),
            elasticity: vdc.elastic.into(),
            include_vm_memory_overhead: vdc.includes_memory_overhead.into(),
            network_pool_name: vdc.network_pool.map(|pool| pool.name).into(),
            provider_vdc_name: vdc.provider_vdc.map(|provider| provider.name).into(),
            vm_sizing_policy_ids: policy_ids(PolicyKind::Sizing),
            vm_placement_policy_ids: policy_ids(PolicyKind::Placement),
            vm_vgpu_policy_ids: policy_ids(PolicyKind::Vgpu),
            default_compute_policy_id: vdc.default_policy_id.clone().into(),
            default_vm_sizing_policy_id: vdc.default_policy_id.into(),
            edge_cluster_id: found.edge_cluster_id.into(),
            enable_nsxv_distributed_firewall: found.has_nsxv_firewall.into(),
        })
    }
}

impl Lookup for StorageProfile {
    const TYPE_NAME: &str = "vcd_storage_profile";
    const KIND: &str = "storage profile";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let place = place(client, &self.org, &self.vdc)?;
        let (profile, metadata) = client.find_storage_profile(&place, text(&self.name)).await?;
        Ok(Self {
            labels: ShownLabels::of::<Self>(&profile.name, &metadata, ignored),
            id: profile.id.into(),
            enabled: profile.enabled.into(),
            default: profile.default.into(),
            limit: profile.limit.into(),
            units: profile.units.into(),
            used_storage: profile.used_mb.into(),
            iops_allocated: profile.iops_allocated.into(),
            iops_settings: listed(profile.iops, |iops| IopsSettings {
                iops_limiting_enabled: iops.enabled.into(),
                maximum_disk_iops: iops.disk_maximum.into(),
                default_disk_iops: iops.disk_default.into(),
                disk_iops_per_gb_max: iops.disk_maximum_per_gb.into(),
                iops_limit: iops.limit.into(),
            }),
            ..self
        })
    }
}
