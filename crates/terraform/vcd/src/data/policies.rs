//! `vcd_vm_sizing_policy` and `vcd_vm_placement_policy`.

use std::collections::BTreeSet;

use vmuster_plugin::{Attr, block};
use vmuster_vcd::directory::PolicyScope;
use vmuster_vcd::{Client, Result};

use super::Lookup;
use crate::common::text;
use crate::metadata::Ignored;

block! {
    /// Reads a policy that fixes the sizes of VMs.
    pub struct SizingPolicy {
        id: String = id(),
        /// Its name.
        name: String = required(),
        /// Has no meaning: a policy belongs to no organization.
        org: String = optional().deprecated("Remove it."),
        /// Its description.
        description: String = computed(),
        /// What it fixes about CPUs, if anything. What it leaves open is empty text.
        cpu: Vec<CpuSizing> = computed(),
        /// What it fixes about memory, if anything. What it leaves open is empty text.
        memory: Vec<MemorySizing> = computed(),
    }

    pub struct CpuSizing {
        /// The number of CPUs.
        count: String = computed(),
        /// The cores in each socket.
        cores_per_socket: String = computed(),
        /// The speed of each CPU.
        speed_in_mhz: String = computed(),
        /// The most that a VM may use.
        limit_in_mhz: String = computed(),
        /// The reserved fraction, from 0 to 1.
        reservation_guarantee: String = computed(),
        /// A VM's weight when CPUs are scarce.
        shares: String = computed(),
    }

    pub struct MemorySizing {
        /// The amount of memory.
        size_in_mb: String = computed(),
        /// The most that a VM may use.
        limit_in_mb: String = computed(),
        /// The reserved fraction, from 0 to 1.
        reservation_guarantee: String = computed(),
        /// A VM's weight when memory is scarce.
        shares: String = computed(),
    }

    /// Reads a policy that chooses the hosts of VMs.
    pub struct PlacementPolicy {
        id: String = id(),
        /// Its name.
        name: String = required(),
        /// A VDC that it is assigned to.
        vdc_id: String = optional().exactly_one_of(&["vdc_id", "provider_vdc_id"]),
        /// The provider VDC that it belongs to.
        provider_vdc_id: String = optional(),
        /// Its description.
        description: String = computed(),
        /// Its VM groups. Only a System user sees them.
        vm_group_ids: BTreeSet<String> = computed(),
        /// Its logical VM groups. Only a System user sees them.
        logical_vm_group_ids: BTreeSet<String> = computed(),
    }
}

impl Lookup for SizingPolicy {
    const TYPE_NAME: &str = "vcd_vm_sizing_policy";
    const KIND: &str = "sizing policy";

    async fn look_up(self, client: &Client, _: &Ignored) -> Result<Self> {
        let policy = client.find_sizing_policy(text(&self.name)).await?;
        let cpu = CpuSizing {
            count: spelt(policy.cpu_count),
            cores_per_socket: spelt(policy.cores_per_socket),
            speed_in_mhz: spelt(policy.cpu_speed),
            limit_in_mhz: spelt(policy.cpu_limit),
            reservation_guarantee: spelt(policy.cpu_reservation_guarantee),
            shares: spelt(policy.cpu_shares),
        };
        let memory = MemorySizing {
            size_in_mb: spelt(policy.memory),
            limit_in_mb: spelt(policy.memory_limit),
            reservation_guarantee: spelt(policy.memory_reservation_guarantee),
            shares: spelt(policy.memory_shares),
        };
        let fixes_any = |parts: &[&Attr<String>]| parts.iter().any(|part| part.non_empty().is_some());
        let CpuSizing { count, cores_per_socket, speed_in_mhz, limit_in_mhz, reservation_guarantee, shares } = &cpu;
        let fixes_cpu =
            fixes_any(&[count, cores_per_socket, speed_in_mhz, limit_in_mhz, reservation_guarantee, shares]);
        let MemorySizing { size_in_mb, limit_in_mb, reservation_guarantee, shares } = &memory;
        let fixes_memory = fixes_any(&[size_in_mb, limit_in_mb, reservation_guarantee, shares]);
        Ok(Self {
            id: policy.id.into(),
            name: policy.name.into(),
            org: self.org,
            description: policy.description.unwrap_or_default().into(),
            cpu: fixes_cpu.then(|| vec![cpu]).into(),
            memory: fixes_memory.then(|| vec![memory]).into(),
        })
    }
}

fn spelt(number: Option<impl ToString>) -> Attr<String> {
    number.map(|number| number.to_string()).unwrap_or_default().into()
}

impl Lookup for PlacementPolicy {
    const TYPE_NAME: &str = "vcd_vm_placement_policy";
    const KIND: &str = "placement policy";

    async fn look_up(self, client: &Client, _: &Ignored) -> Result<Self> {
        let scope =
            self.provider_vdc_id.non_empty().map_or(PolicyScope::VdcId(text(&self.vdc_id)), PolicyScope::ProviderVdcId);
        let policy = client.find_placement_policy(scope, text(&self.name)).await?;
        let groups = client.vm_groups(&policy).await?;
        Ok(Self {
            id: policy.id.into(),
            name: policy.name.into(),
            description: policy.description.unwrap_or_default().into(),
            vm_group_ids: BTreeSet::from_iter(groups.named).into(),
            logical_vm_group_ids: BTreeSet::from_iter(groups.logical).into(),
            ..self
        })
    }
}
