//! The first phase: who stays, who goes, and where each instance is.

use std::net::IpAddr;

use uuid::Uuid;
use vmuster_document::Problems;
use vmuster_manifest::{Deployment, Group, Properties};

use crate::{Context, Instance, Nic, Request, VmSpec};

/// The instances that a deployment will have. It holds all that templates need.
#[derive(Debug)]
pub struct Placement<'a> {
    /// In the manifest's order of groups, then by index. Errands have none, and those about to be deleted are not here.
    pub instances: Vec<Placed<'a>>,
}

/// An instance that stays, or is new.
#[derive(Debug)]
pub struct Placed<'a> {
    pub group: &'a Group,
    /// With its id, indexes, zone, addresses and state settled, and still with the VMs and disks that it has now.
    pub record: Instance,
    /// What its VM will be made from.
    pub spec: VmSpec,
    /// The VM that it will have: one of the record's, or a new one. `None` if it is detached.
    pub(crate) agent_id: Option<Uuid>,
}

impl Placed<'_> {
    /// Its address on a network of `spec`. A dynamic one is known once `now`, its latest record, has the planned VM.
    pub fn ip(&self, nic: &Nic, now: &Instance) -> Option<IpAddr> {
        nic.ip().or_else(|| now.vm_by_agent(self.agent_id?)?.ip_on(nic))
    }
}

/// Settles the ids, zones, indexes and addresses of a deployment whose records are `existing`.
pub fn place<'a>(
    deployment: &'a Deployment,
    existing: &'a [Instance],
    request: &'a Request,
    context: &'a Context,
) -> Result<Placement<'a>, Problems> {
    todo!("{deployment:?}{existing:?}{request:?}{context:?}")
}

/// The `cloud_properties` of a group's VMs in a zone, with the place where each key was written.
pub fn merged_properties(deployment: &Deployment, group: &Group, zone: Option<&str>) -> Properties {
    todo!("{deployment:?}{group:?}{zone:?}")
}
