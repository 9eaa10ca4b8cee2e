//! Resolves findings: the records are first made true, and an ordinary plan then brings the instances back.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures_util::future::join_all;
use uuid::Uuid;
use vmuster_drivers::Driver;
use vmuster_manifest::Deployment;
use vmuster_planner::{self as planner, Action, Attachment, Instance, Request};
use vmuster_store::{self as store, Snapshot};

use super::{Fault, Finding, Resolution};
use crate::disks::freeing;
use crate::run::{Ledger, Manner, Run};
use crate::{Control, Error, Executor, Wish, settings_of};

const COMMAND: &str = "cloud-check";

impl Executor {
    /// `deployment` is the last manifest, and each choice is one of its finding's resolutions.
    pub async fn resolve(
        &self,
        deployment: &Deployment,
        snapshot: &Snapshot,
        choices: &[(Finding, Resolution)],
        control: Control<'_>,
    ) -> Result<(), Error> {
        let settings = settings_of(snapshot)?;
        let revived = choices.iter().filter(|(_, resolution)| brings_back(*resolution));
        let revived: HashSet<Uuid> = revived.map(|(finding, _)| finding.instance).collect();
        let wish = |snapshot| {
            let request = Request { targets: Some(revived.clone()), only_targets: true, ..Request::default() };
            Wish { deployment, settings: settings.clone(), snapshot, request, skip_drain: HashSet::new() }
        };
        if !revived.is_empty() {
            // No VM is deleted if a missing release, say, would keep it from being made again.
            self.prepare(wish(snapshot)).await?;
        }

        let ledger = Ledger::open(self, &settings.name, snapshot, COMMAND).await?;
        let driver = self.driver(&settings.cloud, Some(ledger.store()))?;
        let repair = Repair { executor: self, ledger: &ledger, driver, settings, control };
        let mut by_instance = BTreeMap::<Uuid, Vec<_>>::new();
        let (mut dismissed, mut doomed) = (HashSet::new(), Vec::new());
        for (finding, resolution) in choices {
            match (finding.fault, resolution) {
                (Fault::PossibleLeak(token), Resolution::ForgetLeak) => _ = dismissed.insert(token),
                (_, Resolution::RecreateVm | Resolution::DeleteVm) => doomed.push(finding.instance),
                (fault, _) => by_instance.entry(finding.instance).or_default().push((fault, *resolution)),
            }
        }
        ledger.amend(|settings| settings.leaks.retain(|leak| !dismissed.contains(&leak.token))).await?;
        let outcomes = join_all(by_instance.into_iter().map(async |(id, choices)| {
            // Its disks come first, so that a reboot does not look for one that is gone.
            for (fault, resolution) in choices.into_iter().rev() {
                repair.take(id, fault, resolution).await?;
            }
            Ok::<_, Error>(())
        }));
        outcomes.await.into_iter().collect::<Result<(), _>>()?;
        let deletion = |id| (id, made_vm(&ledger.get(id)).into_iter().map(Action::DeleteVm).collect());
        repair.run("Deleting VMs", doomed.into_iter().map(deletion).collect()).await?;
        if revived.is_empty() {
            return Ok(());
        }
        let repaired = ledger.store().snapshot(&settings.name).await?;
        drop(ledger);
        self.prepare(wish(&repaired)).await?.apply(COMMAND, control).await
    }
}

fn brings_back(resolution: Resolution) -> bool {
    use Resolution::{FinishUpdate, ReattachDisk, ReattachDiskAndReboot, RebootVm, RecreateVm};
    matches!(resolution, FinishUpdate | RebootVm | RecreateVm | ReattachDisk | ReattachDiskAndReboot)
}

/// One that an earlier run only asked for is left to the plan, which looks for it.
fn made_vm(instance: &Instance) -> Option<Uuid> {
    instance.vm.as_ref().filter(|vm| vm.cid.is_some()).map(|vm| vm.agent_id)
}

struct Repair<'a> {
    executor: &'a Executor,
    ledger: &'a Ledger,
    driver: Arc<dyn Driver>,
    settings: &'a store::Deployment,
    control: Control<'a>,
}

impl Repair<'_> {
    async fn take(&self, id: Uuid, fault: Fault, resolution: Resolution) -> Result<(), Error> {
        let instance = self.ledger.get(id);
        let token = match fault {
            Fault::MissingDisk(token) | Fault::InactiveDisk(token) | Fault::MountInfoMismatch(token) => Some(token),
            Fault::MissingVm
            | Fault::VmOff
            | Fault::UnresponsiveVm
            | Fault::UnfinishedUpdate
            | Fault::PossibleLeak(_) => None,
        };
        let disk = token.and_then(|token| instance.disk(token));
        let forget_disk = |instance: &mut Instance| instance.disks.retain(|disk| Some(disk.token) != token);
        match resolution {
            Resolution::Ignore | Resolution::FinishUpdate => Ok(()),
            Resolution::RecreateVm | Resolution::DeleteVm | Resolution::ForgetLeak => {
                unreachable!("these are taken for all instances together")
            }
            Resolution::RebootVm | Resolution::ReattachDiskAndReboot => self.reboot(&instance).await,
            Resolution::DeleteVmReference => {
                self.update(id, |instance| made_vm(instance).into_iter().for_each(|vm| instance.forget_vm(vm))).await
            }
            Resolution::DeleteDisk => {
                self.run("Detaching a disk", vec![(id, disk.into_iter().flat_map(freeing).collect())]).await?;
                if let Some(cid) = disk.and_then(|disk| disk.cid.as_ref()) {
                    self.driver.delete_disk(cid).await?;
                }
                self.update(id, forget_disk).await
            }
            Resolution::DeleteDiskReference => self.update(id, forget_disk).await,
            Resolution::ReattachDisk => {
                self.update(id, |instance| {
                    let disks = instance.disks.iter_mut().filter(|disk| Some(disk.token) == token);
                    disks.for_each(|disk| disk.attachment = Attachment::MaybeAttached);
                    instance.updating = true;
                    if let Some(vm) = instance.vm.as_mut().filter(|vm| vm.jobs.run == planner::Run::Running) {
                        vm.jobs.run = planner::Run::Unsure;
                    }
                })
                .await
            }
        }
    }

    /// Until the reboot is certain the jobs may still run, and after it a guest with no root disk has lost their files.
    async fn reboot(&self, instance: &Instance) -> Result<(), Error> {
        let Some(cid) = instance.vm.as_ref().and_then(|vm| vm.cid.as_ref()) else { return Ok(()) };
        let doubt = |run: planner::Run, attachment: Attachment| {
            move |instance: &mut Instance| {
                for vm in instance.vm.iter_mut().filter(|vm| vm.jobs != planner::Jobs::default()) {
                    vm.jobs = planner::Jobs { run, ..planner::Jobs::default() };
                    instance.updating = true;
                }
                for disk in instance.disks.iter_mut().filter(|disk| disk.attachment > attachment) {
                    disk.attachment = attachment;
                    instance.updating = true;
                }
            }
        };
        self.update(instance.id, doubt(planner::Run::Unsure, Attachment::MaybeMounted)).await?;
        self.driver.reboot_vm(cid).await?;
        self.update(instance.id, doubt(planner::Run::Stopped, Attachment::MaybeAttached)).await
    }

    async fn update(&self, id: Uuid, change: impl FnOnce(&mut Instance)) -> Result<(), Error> {
        self.ledger.update(id, change).await.map(drop)
    }

    async fn run(&self, title: &str, work: Vec<(Uuid, Vec<Action>)>) -> Result<(), Error> {
        let manner = Manner::plain(self.settings);
        let run = Run::new(self.executor, self.ledger, self.driver.clone(), self.settings, &manner, None, self.control);
        run.take_all(title, work).await
    }
}
