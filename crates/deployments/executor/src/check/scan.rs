//! Compares the records with the cloud and the guests.

use std::collections::HashSet;

use vmuster_drivers::{ObservedVm, Power};
use vmuster_planner::{Attachment, Disk, DiskRole, Instance, State};
use vmuster_store::Snapshot;

use super::Resolution::{
    DeleteDisk, DeleteDiskReference, DeleteVm, DeleteVmReference, FinishUpdate, ForgetLeak, Ignore, ReattachDisk,
    ReattachDiskAndReboot, RebootVm, RecreateVm,
};
use super::{Fault, Finding, Resolution};
use crate::guest::folder_of;
use crate::survey::{Guest, Seen, survey};
use crate::{Error, Executor, settings_of};

impl Executor {
    /// Changes nothing. Ignored instances are passed over.
    pub async fn scan(&self, snapshot: &Snapshot) -> Result<Vec<Finding>, Error> {
        let (driver, guests) = self.visit(snapshot).await?;
        let disks = snapshot.instances.iter().flat_map(|instance| &instance.disks);
        let cids: Vec<String> = disks.filter_map(|disk| disk.cid.clone()).collect();
        let observed = cids.iter().zip(driver.observe_disks(&cids).await?);
        let lost: HashSet<&String> = observed.filter_map(|(cid, disk)| disk.is_none().then_some(cid)).collect();

        let mut findings = Vec::new();
        let seen = snapshot.instances.iter().zip(survey(&*driver, &guests, snapshot, !cids.is_empty()).await?);
        for (instance, seen) in seen.filter(|(instance, _)| !instance.ignore) {
            findings.extend(of_vm(instance, &seen));
            for (disk, cid) in instance.disks.iter().filter_map(|disk| Some((disk, disk.cid.as_ref()?))) {
                findings.extend(of_disk(instance, &seen, disk, cid, lost.contains(cid)));
            }
        }
        findings.extend(settings_of(snapshot)?.leaks.iter().map(|leak| Finding {
            instance: leak.instance,
            fault: Fault::PossibleLeak(leak.token),
            description: leak.description.clone(),
            resolutions: vec![Ignore, ForgetLeak],
        }));
        Ok(findings)
    }
}

fn finding(instance: &Instance, fault: Fault, description: String, resolutions: &[Resolution]) -> Finding {
    Finding { instance: instance.id, fault, description, resolutions: resolutions.to_vec() }
}

fn of_vm(instance: &Instance, seen: &Seen) -> Option<Finding> {
    let cid = instance.vm.as_ref().and_then(|vm| vm.cid.as_deref()).unwrap_or_default();
    let (fault, how, resolutions): (_, _, &[_]) = match seen {
        Seen::NoVm if instance.state == State::Detached || instance.leaving => return None,
        Seen::NoVm => {
            return Some(finding(instance, Fault::MissingVm, format!("{instance} has no VM"), &[RecreateVm, Ignore]));
        }
        Seen::Gone => (Fault::MissingVm, "is gone".into(), &[RecreateVm, DeleteVmReference, Ignore]),
        Seen::Vm { cloud, .. } if cloud.power == Power::Off => {
            (Fault::VmOff, "is off".into(), &[RebootVm, RecreateVm, DeleteVm, Ignore])
        }
        Seen::Vm { guest: Guest::Silent(reason), .. } => {
            let how = format!("does not answer over SSH ({})", reason.lines().last().unwrap_or_default());
            (Fault::UnresponsiveVm, how, &[RecreateVm, RebootVm, DeleteVm, DeleteVmReference, Ignore])
        }
        Seen::Vm { cloud, .. } if cloud.power == Power::On && lacks_dynamic_address(instance, cloud) => {
            (Fault::UnresponsiveVm, "has no dynamic address".into(), &[RebootVm, RecreateVm, DeleteVm, Ignore])
        }
        Seen::Vm { .. } if instance.updating && !instance.leaving => {
            (Fault::UnfinishedUpdate, "is in the middle of an update".into(), &[FinishUpdate, Ignore])
        }
        Seen::Vm { .. } => return None,
    };
    Some(finding(instance, fault, format!("The VM {cid} of {instance} {how}"), resolutions))
}

/// As after a reboot that was cut off.
fn lacks_dynamic_address(instance: &Instance, cloud: &ObservedVm) -> bool {
    let mut networks = instance.vm.iter().flat_map(|vm| vm.dynamic_addresses.keys());
    networks.any(|network| !cloud.addresses.contains_key(network))
}

fn of_disk(instance: &Instance, seen: &Seen, disk: &Disk, cid: &str, lost: bool) -> Option<Finding> {
    let mismatch =
        |how| (Fault::MountInfoMismatch(disk.token), how, &[ReattachDisk, ReattachDiskAndReboot, Ignore][..]);
    let (fault, how, resolutions): (_, _, &[_]) = match seen {
        _ if lost => (Fault::MissingDisk(disk.token), "is gone", &[Ignore, DeleteDiskReference]),
        _ if disk.role != DiskRole::Active => (
            Fault::InactiveDisk(disk.token),
            "is left from a copy that the next deploy finishes",
            &[Ignore, DeleteDisk],
        ),
        Seen::Vm { cloud, .. }
            if cloud.power != Power::Off
                && disk.attachment >= Attachment::Attached
                && cloud.disks.as_ref().is_some_and(|attached| !attached.contains(cid)) =>
        {
            mismatch("is not attached to its VM")
        }
        Seen::Vm { guest: Guest::Answered(inspection), .. }
            if disk.attachment == Attachment::Mounted && !inspection.mounted.contains(&folder_of(disk)) =>
        {
            mismatch("is not mounted")
        }
        _ => return None,
    };
    Some(finding(instance, fault, format!("The disk {cid} of {instance} {how}"), resolutions))
}
