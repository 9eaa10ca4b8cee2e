//! A vApp and its networks.

use std::collections::HashSet;

use uuid::Uuid;

use super::site::{OrgNetwork, Vdc};
use super::status::Status;
use super::vm::{Vm, VmChange};
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::version::Api;

#[derive(Clone)]
pub(crate) struct Vapp {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub vdc: Vdc,
    pub created: Seconds,
    pub phase: Phase,
    pub lease: Lease,
    pub networks: Vec<VappNetwork>,
    pub vms: Vec<Vm>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Creating,
    Ready,
    /// Its creation failed and left nothing in it. It can only be deleted.
    Failed,
}

/// In seconds. Leases are stored, but never run out.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    pub runtime: u32,
    pub storage: u32,
}

impl Lease {
    pub(crate) const ORG_DEFAULT: Self = Self { runtime: 7 * 86_400, storage: 30 * 86_400 };
}

/// An organisation network, attached to a vApp.
#[derive(Clone)]
pub(crate) struct VappNetwork {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub parent: OrgNetwork,
    pub fenced: bool,
    pub retain_addresses: bool,
}

impl VappNetwork {
    /// Behind a fence, a vApp has its own copy of the parent's addresses.
    pub(super) fn space(&self) -> Uuid {
        if self.fenced { self.fenced_space() } else { self.parent.space }
    }

    pub(super) fn fenced_space(&self) -> Uuid {
        Uuid::new_v5(&self.id, self.parent.id.as_bytes())
    }
}

impl Vapp {
    /// A blank one, whose creating task has yet to run.
    pub(crate) fn new(id: Uuid, vdc: Vdc, created: Seconds) -> Self {
        let (phase, lease) = (Phase::Creating, Lease::ORG_DEFAULT);
        Self {
            id,
            name: String::new(),
            description: String::new(),
            vdc,
            created,
            phase,
            lease,
            networks: Vec::new(),
            vms: Vec::new(),
        }
    }

    pub(crate) fn deployed(&self) -> bool {
        self.vms.iter().any(|vm| vm.deployed)
    }

    /// The status that its VMs add up to, as a client of version `api` sees it.
    pub(crate) fn status(&self, api: Api) -> Status {
        let common = match (self.phase, self.vms.as_slice()) {
            (Phase::Creating, _) => Status::UNRESOLVED,
            (Phase::Failed, _) => Status::FAILED_CREATION,
            (Phase::Ready, []) => Status::RESOLVED,
            (Phase::Ready, [first, rest @ ..]) if rest.iter().all(|vm| vm.status == first.status) => first.status,
            (Phase::Ready, _) => Status::MIXED,
        };
        if common == Status::POWERED_OFF && self.deployed() && api >= Api::PARTIALLY_POWERED_OFF {
            return Status::PARTIALLY_POWERED_OFF;
        }
        common
    }

    pub(crate) fn network(&self, name: &str) -> Option<&VappNetwork> {
        self.networks.iter().find(|network| network.name == name)
    }

    /// Refuses a change to one of its VMs that the VM's state or the names of the others rule out.
    pub(crate) fn check_allows(&self, vm: &Vm, change: &VmChange) -> Result<()> {
        vm.check_state_allows(change)?;
        let others = self.vms.iter().filter(|other| other.id != vm.id);
        check_vm_names(others.map(|other| &other.name).chain(&change.name))
    }

    /// Whether `networks` leaves out one that the vApp has.
    pub(crate) fn loses_network_to(&self, networks: &[VappNetwork]) -> bool {
        self.networks.iter().any(|old| networks.iter().all(|new| new.id != old.id))
    }
}

/// Refuses a name that two VMs of one vApp would have.
pub(crate) fn check_vm_names<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.find(|&name| !seen.insert(name)) {
        Some(name) => Err(ApiError::duplicate_name(format!("There is already a VM named \"{name}\"."))),
        None => Ok(()),
    }
}
