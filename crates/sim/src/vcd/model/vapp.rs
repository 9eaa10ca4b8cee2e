//! A vApp.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use uuid::Uuid;

use super::metadata::{Metadata, Properties};
use super::networks::{VappNetwork, Wiring};
use super::site::{Site, Vdc};
use super::status::Status;
use super::vm::{Origin, Vm, VmChange};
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
    /// Whether it is the hidden vApp of a standalone VM.
    pub hidden: bool,
    pub origin: Option<Origin>,
    pub metadata: Metadata,
    pub properties: Properties,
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
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Lease {
    pub runtime: u32,
    pub storage: u32,
}

impl Lease {
    pub(crate) const ORG_DEFAULT: Self = Self { runtime: 7 * 86_400, storage: 30 * 86_400 };
}

/// A VM's part in starting and stopping its whole vApp. Delays are in seconds.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Startup {
    pub order: u16,
    pub starts: bool,
    /// The wait before the next order starts.
    pub start_delay: u16,
    pub shuts_down: bool,
    pub stop_delay: u16,
}

impl Default for Startup {
    fn default() -> Self {
        Self { order: 0, starts: true, start_delay: 0, shuts_down: false, stop_delay: 0 }
    }
}

impl Startup {
    /// What a VM has once `entries`, which go by name, are set.
    pub(crate) fn of(vm: &Vm, entries: &[(String, Self)]) -> Self {
        entries.iter().find(|(name, _)| *name == vm.name).map_or(vm.startup, |&(_, entry)| entry)
    }

    /// How long starting these VMs waits: the longest delay of each order but the last.
    pub(crate) fn total_delay(entries: impl Iterator<Item = Self>) -> Seconds {
        let mut longest = BTreeMap::<_, u16>::new();
        for entry in entries {
            let delay = longest.entry(entry.order).or_default();
            *delay = entry.start_delay.max(*delay);
        }
        longest.into_values().rev().skip(1).fold(0.0, |sum, delay| sum + Seconds::from(delay))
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
            hidden: false,
            origin: None,
            metadata: Metadata::default(),
            properties: Properties::default(),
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

    /// A hidden vApp joins the organisation networks that its VM asks for. This gives its networks
    /// with those added, if it lacks any.
    pub(crate) fn networks_for_standalone(
        &self,
        change: &VmChange,
        site: &Site,
        mut fresh_id: impl FnMut() -> Uuid,
    ) -> Option<Vec<VappNetwork>> {
        let nics = &change.nics.as_ref().filter(|_| self.hidden)?.nics;
        let lacks = |name: &String| self.network(name).is_none() && nics.iter().any(|nic| nic.network == *name);
        let mut networks = self.networks.clone();
        networks.extend(site.networks_in(&self.vdc).filter(|parent| lacks(&parent.name)).map(|parent| {
            VappNetwork::new(fresh_id(), parent.name.clone(), Wiring::Bridged(Box::new(parent.clone())))
        }));
        (networks.len() > self.networks.len()).then_some(networks)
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
