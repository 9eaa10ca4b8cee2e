//! One action: its intent is saved, it is done, and its outcome is saved.

use uuid::Uuid;
use vmuster_drivers::Power;
use vmuster_manifest::WatchTime;
use vmuster_planner::{Action, Instance, Outcome, Step, Vm};
use vmuster_store::{Orphan, Write};

use super::Run;
use crate::Error;
use crate::guest::Work;

/// Where in its task a step is.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) following: &'a [Step],
    pub(super) watch_time: WatchTime,
}

impl Run<'_> {
    pub(super) async fn run_step(&self, step: &Step, place: Place<'_>) -> Result<(), Error> {
        let Step { instance: id, action } = step;
        if let Action::CreateVm(_) = action {
            return self.create_one(step).await;
        }
        let resumed = matches!(action, Action::CreateDisk(disk) if self.ledger.get(*id).disk(disk.token).is_some());
        let instance = self.ledger.update(*id, |instance| instance.begin(action)).await?;
        let outcome = match self.perform(&instance, action, place, resumed).await {
            Err(cause @ (Error::Cloud(_) | Error::Unreachable(_) | Error::Script { .. })) if self.manner.force => {
                self.warn(format!("{instance} failed while {}: {cause}{}", doing(action), left_by(&instance, action)));
                Outcome::Done
            }
            outcome => outcome?,
        };
        self.finish(*id, action, outcome).await
    }

    async fn perform(
        &self,
        instance: &Instance,
        action: &Action,
        place: Place<'_>,
        resumed: bool,
    ) -> Result<Outcome, Error> {
        match action {
            Action::CreateDisk(disk) => {
                return self.create_disk(instance, disk, resumed).await;
            }
            Action::InstallJobs => return self.install_jobs(instance).await,
            Action::DeleteVm(agent_id) => self.delete_vm(instance, *agent_id).await?,
            Action::AttachDisk(token) => _ = self.attach_disk(instance, *token).await?,
            Action::DetachDisk(token) => self.detach_disk(instance, *token).await?,
            Action::GrowDisk { token, size_mib } => self.grow_disk(instance, *token, *size_mib).await?,
            Action::CopyDisk { from, to } => self.copy_disk(instance, *from, *to).await?,
            Action::MountDisk(token) => self.mount_disk(instance, *token).await?,
            Action::UnmountDisk(token) => self.unless_down(instance, self.unmount_disk(instance, *token).await).await?,
            Action::OrphanDisk(token) => self.settle_disk_intent(instance, *token).await?,
            Action::StopJobs => self.unless_down(instance, self.stop_jobs(instance, place.following).await).await?,
            Action::StartJobs => self.start_jobs(instance, place.watch_time).await?,
            Action::PostDeploy => self.post_deploy(instance).await?,
            Action::Forget => {
                for disk in &instance.disks {
                    self.settle_disk_intent(instance, disk.token).await?;
                }
            }
            Action::CreateVm(_) | Action::Settle => {}
        }
        Ok(Outcome::Done)
    }

    /// Saves what came of an action. If that fails after something was made, says what.
    pub(super) async fn finish(&self, id: Uuid, action: &Action, outcome: Outcome) -> Result<(), Error> {
        let mut instance = self.ledger.get(id);
        let made = match &outcome {
            Outcome::Vm { cid, .. } => Some(format!("the VM {cid} was made for {instance}, and could not be recorded")),
            Outcome::Disk { cid } => Some(format!("the disk {cid} was made for {instance}, and could not be recorded")),
            Outcome::Done | Outcome::Installed { .. } => None,
        };
        // A disk with no id was looked for, and not found.
        let orphans = instance.finish(action, outcome).into_iter().filter(|disk| disk.cid.is_some());
        let orphans: Vec<Write> = orphans.map(|disk| Orphan::new(disk, &instance, self.settings).into()).collect();
        let saved = match action {
            Action::Forget => self.ledger.remove_with(id, orphans).await,
            _ => self.ledger.save_with(vec![instance], orphans).await,
        };
        saved.inspect_err(|_| made.into_iter().for_each(|made| self.warn(made)))
    }

    pub(super) async fn in_guest(&self, vm: &Vm, work: &Work<'_>) -> Result<String, Error> {
        self.unless_interrupted(self.guests.enter(vm)).await?;
        self.guests.run(vm, work).await.map_err(|error| match (error, work) {
            // These scripts may have come from an earlier manifest, whose secrets are no longer known.
            (Error::Script { reason, .. }, Work::Stop(_)) => Error::Script { reason, output: String::new() },
            (Error::Script { reason, output }, _) => {
                Error::Script { reason, output: self.manner.mask.hide(&output, "<redacted>") }
            }
            (error, _) => error,
        })
    }

    /// A VM that is off or gone runs no job and has nothing mounted, so failing to get into it is no failure.
    async fn unless_down(&self, instance: &Instance, outcome: Result<(), Error>) -> Result<(), Error> {
        let (Err(Error::Unreachable(_) | Error::Cloud(_)), Some(cid)) = (&outcome, &vm_of(instance).cid) else {
            return outcome;
        };
        match self.driver.observe_vms(&self.settings.name, std::slice::from_ref(cid), false).await.as_deref() {
            Ok([seen]) if seen.as_ref().is_none_or(|vm| vm.power == Power::Off) => Ok(()),
            _ => outcome,
        }
    }
}

pub(super) fn vm_of(instance: &Instance) -> &Vm {
    instance.vm.as_ref().expect("a plan acts only on a VM that the record holds by then")
}

pub(super) fn doing(action: &Action) -> &'static str {
    match action {
        Action::CreateVm(_) => "creating its VM",
        Action::DeleteVm(_) => "deleting its VM",
        Action::CreateDisk(_) => "creating a disk",
        Action::AttachDisk(_) => "attaching a disk",
        Action::DetachDisk(_) => "detaching a disk",
        Action::GrowDisk { .. } => "growing a disk",
        Action::CopyDisk { .. } => "copying a disk",
        Action::MountDisk(_) => "mounting a disk",
        Action::UnmountDisk(_) => "unmounting a disk",
        Action::OrphanDisk(_) => "orphaning a disk",
        Action::StopJobs => "stopping jobs",
        Action::InstallJobs => "installing jobs",
        Action::StartJobs => "starting jobs",
        Action::PostDeploy => "running post-deploy",
        Action::Settle | Action::Forget => "updating its record",
    }
}

/// What stays in the cloud, unrecorded, when a failed action is passed over.
fn left_by(instance: &Instance, action: &Action) -> String {
    let left = match action {
        Action::DeleteVm(agent_id) => match instance.vm_by_agent(*agent_id).and_then(|vm| vm.cid.as_ref()) {
            Some(cid) => vec![format!("the VM {cid}")],
            None => vec![format!("a VM with the agent id {agent_id}")],
        },
        Action::OrphanDisk(_) | Action::Forget => {
            let unfinished = instance.disks.iter().filter(|disk| disk.cid.is_none());
            unfinished.map(|disk| format!("a disk with the token {}", disk.token)).collect()
        }
        _ => Vec::new(),
    };
    if left.is_empty() { String::new() } else { format!("; {} may be left in the cloud", left.join(" and ")) }
}
