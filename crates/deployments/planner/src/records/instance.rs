//! An instance, which outlives its VMs.

use std::collections::HashSet;
use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Attachment, Disk, Properties, Run, Vm};

/// One member of a group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Instance {
    pub id: Uuid,
    pub group: String,
    /// Unique in the group, and stable.
    pub index: u32,
    pub zone: Option<String>,
    /// Unique among the group's instances in this zone, and stable.
    pub az_index: u32,
    pub bootstrap: bool,
    /// No plan touches it.
    pub ignore: bool,
    pub state: State,
    /// A plan has chosen to delete it. Until that is done, a later manifest may take it back.
    pub leaving: bool,
    /// An update has taken it out of service and has not finished. The next plan sees to it first.
    pub updating: bool,
    /// Only a label: what counts is the VM's [`VmSpec`](super::VmSpec).
    pub vm_type: Option<String>,
    /// Its manual and vip addresses, which stay its own while it has no VM.
    pub addresses: Vec<Address>,
    pub vm: Option<Vm>,
    /// The VM made ahead by `create-swap-delete`. It becomes `vm` when that is deleted.
    pub spare: Option<Vm>,
    pub disks: Vec<Disk>,
}

/// What was last asked of an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Started,
    /// It has a VM, with its jobs stopped.
    Stopped,
    /// It has no VM, and keeps its addresses and disks.
    Detached,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub network: String,
    pub ip: IpAddr,
}

impl Instance {
    pub fn vms(&self) -> impl Iterator<Item = &Vm> {
        self.vm.iter().chain(&self.spare)
    }

    pub fn vm_by_agent(&self, agent_id: Uuid) -> Option<&Vm> {
        self.vms().find(|vm| vm.agent_id == agent_id)
    }

    pub fn vm_by_agent_mut(&mut self, agent_id: Uuid) -> Option<&mut Vm> {
        self.vm.iter_mut().chain(&mut self.spare).find(|vm| vm.agent_id == agent_id)
    }

    pub fn disk(&self, token: Uuid) -> Option<&Disk> {
        self.disks.iter().find(|disk| disk.token == token)
    }

    /// Exchanges its maps for equal ones among `known`, and adds the others, so that many records stay small.
    pub fn share_properties(&mut self, known: &mut HashSet<Properties>) {
        let of_vms = self.vm.iter_mut().chain(&mut self.spare).flat_map(|Vm { spec, .. }| {
            let of_nics = spec.nics.iter_mut().map(|nic| &mut nic.cloud_properties);
            [&mut spec.cloud_properties, &mut spec.env].into_iter().chain(of_nics)
        });
        for properties in of_vms.chain(self.disks.iter_mut().map(|disk| &mut disk.cloud_properties)) {
            match known.get(properties) {
                Some(equal) => *properties = equal.clone(),
                None => _ = known.insert(properties.clone()),
            }
        }
    }

    pub(crate) fn runs_jobs(&self) -> bool {
        self.vm.as_ref().is_some_and(|vm| vm.jobs.run == Run::Running)
    }

    /// Whether it is certainly in service, even if its last update was never settled.
    pub(crate) fn serves(&self, vms_only: bool) -> bool {
        let has_vm = self.vm.as_ref().is_some_and(|vm| vm.is_made() && !vm.doomed);
        let has_disks = self.disks.iter().all(|disk| disk.attachment >= Attachment::Attached);
        if vms_only { has_vm && has_disks } else { self.runs_jobs() }
    }

    /// The one that holds the data of a disk that its group lists.
    pub(crate) fn disk_for(&self, listed: &vmuster_manifest::Disk) -> Option<&Disk> {
        self.disks.iter().find(|disk| disk.holds(listed))
    }

    /// Every address that nothing else may be given: its own and those of its VMs. One may come more than once.
    pub fn held_addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().map(|address| address.ip).chain(self.vms().flat_map(|vm| vm.spec.ips()))
    }

    /// The addresses to show: its VM's, dynamic ones included, or those that it keeps while it has none.
    pub fn ips(&self) -> Vec<IpAddr> {
        match &self.vm {
            Some(vm) => vm.spec.nics.iter().filter_map(|nic| vm.ip_on(nic)).collect(),
            None => self.addresses.iter().map(|address| address.ip).collect(),
        }
    }
}

/// `group/uuid`.
impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.group, self.id)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Started => "started",
            Self::Stopped => "stopped",
            Self::Detached => "detached",
        })
    }
}
