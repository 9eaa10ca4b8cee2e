//! The first phase: who stays, who goes, and where each instance is.

mod addresses;
mod group;
mod heirs;
mod ignored;
mod instance;
mod numbering;
mod roster;
mod site;
mod static_search;
mod statics;
mod zones;

use std::collections::HashSet;
use std::net::IpAddr;

use uuid::Uuid;
use vmuster_document::{Problem, Problems};
use vmuster_manifest::{Deployment, Group, Lifecycle};

pub(crate) use ignored::refuse_deletion;
pub use site::merged_properties;

use crate::{Context, Instance, Nic, Request, VmSpec};
use addresses::Book;
use roster::Roster;
use site::Sites;

/// The instances that a deployment will have. It holds all that templates need.
#[derive(Debug)]
pub struct Placement<'a> {
    /// In the manifest's order of groups, then by index. Errands have none, and those about to be deleted are not here.
    pub instances: Vec<Placed<'a>>,
    pub(crate) leavers: Vec<Leaver<'a>>,
    pub(crate) inputs: Inputs<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inputs<'a> {
    pub(crate) deployment: &'a Deployment,
    pub(crate) request: &'a Request,
    pub(crate) context: &'a Context,
}

/// An instance that stays, or is new.
#[derive(Debug)]
pub struct Placed<'a> {
    pub group: &'a Group,
    /// With its id, indexes, zone, addresses and state settled, and still with the VMs and disks that it has now.
    pub record: Instance,
    /// What its VM will be made from.
    pub spec: VmSpec,
    pub(crate) before: Option<&'a Instance>,
    /// The VM that it will have: one of the record's, or a new one. `None` if it is detached.
    pub(crate) agent_id: Option<Uuid>,
    /// Why the VM that it has will not do.
    pub(crate) outdated: Vec<&'static str>,
    /// Whether its new VM is made while the old one still runs.
    pub(crate) swaps: bool,
    /// The leavers whose VMs have addresses that it takes.
    pub(crate) awaits: Vec<Uuid>,
}

/// An instance that is to be deleted.
#[derive(Debug)]
pub(crate) struct Leaver<'a> {
    pub(crate) before: &'a Instance,
    pub(crate) record: Instance,
    /// The group that it is deleted with, if that is still in the manifest.
    pub(crate) group: Option<&'a Group>,
    pub(crate) reason: &'static str,
}

impl Placed<'_> {
    /// Its address on a network of `spec`. A dynamic one is known once `now`, its latest record, has the planned VM.
    pub fn ip(&self, nic: &Nic, now: &Instance) -> Option<IpAddr> {
        nic.ip().or_else(|| now.vm_by_agent(self.agent_id?)?.ip_on(nic))
    }
}

impl<'a> Leaver<'a> {
    pub(crate) fn new(before: &'a Instance, group: Option<&'a Group>, reason: &'static str) -> Self {
        Self { before, record: Instance { leaving: true, bootstrap: false, ..before.clone() }, group, reason }
    }
}

/// Settles the ids, zones, indexes and addresses of a deployment whose records are `existing`.
pub fn place<'a>(
    deployment: &'a Deployment,
    existing: &'a [Instance],
    request: &'a Request,
    context: &'a Context,
) -> Result<Placement<'a>, Problems> {
    let inputs = Inputs { deployment, request, context };
    let mut problems = Problems::default();
    problems.extend(ignored::refuse_request(request, existing));
    let groups: Vec<&Group> = deployment.groups.iter().filter(|group| group.lifecycle == Lifecycle::Service).collect();
    let Roster { members, strays } = Roster::take(&groups, existing, &mut problems);
    problems.extend(strays.iter().filter_map(|stray| ignored::refuse_deletion(stray)));

    let instances = Vec::with_capacity(groups.iter().map(|group| group.instances as usize).sum());
    let mut placement = Placement { instances, leavers: Vec::new(), inputs };
    placement.leavers.extend(strays.into_iter().map(|stray| Leaver::new(stray, None, "its group is gone")));
    let (mut book, mut sites) = (Book::new(&groups, existing, context), Sites::default());
    for (group, members) in groups.into_iter().zip(members) {
        if let Err(found) = placement.add_group(group, &members, &mut book, &mut sites) {
            problems.extend(found);
        }
    }
    if problems.is_empty() {
        problems.extend(placement.hand_over(&book));
    }
    problems.or(placement)
}

impl Placement<'_> {
    /// Finds who must go before a listed address is free. One that is not about to be freed is refused.
    fn hand_over(&mut self, book: &Book) -> Vec<Problem> {
        let mut leaving = HashSet::new();
        for leaver in &mut self.leavers {
            leaver.record.addresses.retain(|address| book.listing(address.ip).is_none());
            leaving.insert(leaver.record.id);
        }
        let mut problems = Vec::new();
        for placed in &mut self.instances {
            for ip in placed.record.addresses.iter().map(|address| address.ip) {
                let (Some(origin), Some(user)) = (book.listing(ip), book.user(ip)) else { continue };
                if leaving.contains(&user.id) {
                    placed.awaits.push(user.id);
                } else if user.id != placed.record.id {
                    let problem = Problem::new(origin, format!("the address {ip} is in use by {user}"));
                    problems.push(
                        problem
                            .hint("give that instance another address in one deploy, and reuse this one in the next"),
                    );
                }
            }
            placed.awaits.sort_unstable();
            placed.awaits.dedup();
        }
        problems
    }
}
