//! Asks the driver about all that a plan would make, and points its refusals at the manifest.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;
use vmuster_document::{Origin, Problem, Problems};
use vmuster_drivers::{Driver, Refusal, Subject};
use vmuster_manifest::{self as manifest, Deployment, NetworkKind, Properties};
use vmuster_planner::{Action, Disk, Placed, Placement, Plan, merged_properties};

use crate::Error;
use crate::requests::Requests;

pub(super) async fn check(
    driver: &dyn Driver,
    deployment: &Deployment,
    placement: &Placement<'_>,
    plan: &Plan,
    requests: &Requests,
) -> Result<(), Error> {
    let placed: HashMap<Uuid, &Placed> = placement.instances.iter().map(|placed| (placed.record.id, placed)).collect();
    let mut asked = Asked { deployment, vms: Vec::new(), disks: Vec::new() };
    let (mut vms, mut disks) = (Vec::new(), Vec::new());
    for step in plan.steps() {
        match (&step.action, placed.get(&step.instance)) {
            (Action::CreateVm(vm), Some(placed)) => {
                vms.push(requests.vm(&placed.record, vm));
                asked.vms.push(placed);
            }
            (Action::CreateDisk(disk), Some(placed)) => {
                disks.push(requests.disk(&placed.record, disk));
                asked.disks.push((placed, disk));
            }
            _ => {}
        }
    }
    if vms.is_empty() && disks.is_empty() {
        return Ok(());
    }
    let mut seen = HashSet::new();
    let problems = driver.check(&vms, &disks).await?.into_iter().filter_map(|Refusal { subject, message, hint }| {
        let origin = asked.origin(&subject).unwrap_or_default();
        seen.insert((origin.to_string(), message.clone())).then_some(Problem { origin, message, hint })
    });
    Ok(problems.collect::<Problems>().or(())?)
}

/// Whom each request was for.
struct Asked<'a> {
    deployment: &'a Deployment,
    vms: Vec<&'a Placed<'a>>,
    disks: Vec<(&'a Placed<'a>, &'a Disk)>,
}

impl Asked<'_> {
    fn origin(&self, subject: &Subject) -> Option<Origin> {
        Some(match subject {
            Subject::Vm(vm) => self.vms.get(*vm)?.group.origin.clone(),
            Subject::Image(vm) => self.vms.get(*vm)?.group.stemcell.origin.clone(),
            Subject::VmProperty { vm, key } => {
                let placed = self.vms.get(*vm)?;
                merged_properties(self.deployment, placed.group, placed.record.zone.as_deref()).origin_of(key).clone()
            }
            Subject::Network { vm, network } => self.subnet(*vm, network)?.0.clone(),
            Subject::NetworkProperty { vm, network, key } => self.subnet(*vm, network)?.1.origin_of(key).clone(),
            Subject::Disk(disk) => self.disk(*disk)?.origin.clone(),
            Subject::DiskProperty { disk, key } => self.disk(*disk)?.cloud_properties.origin_of(key).clone(),
        })
    }

    fn subnet(&self, vm: usize, network: &str) -> Option<(&Origin, &Properties)> {
        let placed = self.vms.get(vm)?;
        let network = self.deployment.network(network)?;
        match &network.kind {
            NetworkKind::Manual(subnets) => {
                let ip = placed.spec.nics.iter().find(|nic| nic.network == network.name)?.ip()?;
                let subnet = subnets.iter().find(|subnet| subnet.range.contains(&ip))?;
                Some((&subnet.origin, &subnet.cloud_properties))
            }
            NetworkKind::Dynamic(subnets) => {
                let zone = placed.record.zone.as_ref();
                let subnet = subnets.iter().find(|subnet| zone.is_none_or(|zone| subnet.zones.contains(zone)))?;
                Some((&subnet.origin, &subnet.cloud_properties))
            }
            NetworkKind::Vip { cloud_properties, .. } => Some((&network.origin, cloud_properties)),
        }
    }

    fn disk(&self, position: usize) -> Option<&manifest::Disk> {
        let (placed, disk) = self.disks.get(position)?;
        placed.group.disks.iter().find(|written| written.name == disk.name)
    }
}
