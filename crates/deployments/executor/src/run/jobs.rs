//! The actions on jobs.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use vmuster_jobs::{Fate, Files, Stop};
use vmuster_manifest::WatchTime;
use vmuster_planner::{Action, DiskRole, Instance, Outcome, Step};

use super::Run;
use super::step::vm_of;
use crate::guest::{Inspection, Work};
use crate::{Error, locked};

/// How often processes that are not up yet are looked at again.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

impl Run<'_> {
    pub(super) async fn install_jobs(&self, instance: &Instance) -> Result<Outcome, Error> {
        let files = self.files(instance)?.expect("a plan installs only jobs that were rendered");
        self.in_guest(vm_of(instance), &Work::Install(&files)).await?;
        Ok(Outcome::Installed { digest: files.digest() })
    }

    /// Jobs that leave pid files are watched: from the least watch time on, and by the most, all their processes must run.
    pub(super) async fn start_jobs(&self, instance: &Instance, watch_time: WatchTime) -> Result<(), Error> {
        let vm = vm_of(instance);
        let mut seen = Inspection::read(&self.in_guest(vm, &Work::Start).await?);
        if seen.down.is_empty() && (seen.up.is_empty() || watch_time.min.is_zero()) {
            return Ok(());
        }
        let started = Instant::now();
        let (mut next, last) = (started + watch_time.min, started + watch_time.max);
        loop {
            self.control.cancel.run_until_cancelled(sleep_until(next)).await.ok_or(Error::Interrupted)?;
            seen = Inspection::read(&self.in_guest(vm, &Work::Inspect).await?);
            if seen.down.is_empty() {
                return Ok(());
            }
            if next >= last {
                let (files, most) = (seen.down.join(" and "), watch_time.max.as_millis());
                let reason = format!("the process in {files} is not running after the watch time of {most} ms");
                return Err(Error::Script { reason, output: String::new() });
            }
            next = last.min(Instant::now() + WATCH_INTERVAL);
        }
    }

    pub(super) async fn stop_jobs(&self, instance: &Instance, following: &[Step]) -> Result<(), Error> {
        let vm = vm_of(instance);
        let later = |wanted: fn(&Action) -> bool| {
            following.iter().any(|step| step.instance == instance.id && wanted(&step.action))
        };
        let fate = if self.manner.deleting {
            Fate::DeploymentDeleted
        } else if later(|action| matches!(action, Action::Forget)) {
            Fate::InstanceDeleted
        } else if later(|action| matches!(action, Action::DeleteVm(_))) {
            Fate::VmDeleted
        } else if later(|action| matches!(action, Action::StartJobs)) {
            Fate::Restarted
        } else {
            Fate::Stopped
        };
        let disk = instance.disks.iter().find(|disk| disk.name.is_none() && disk.role == DiskRole::Active);
        let stop = Stop {
            fate,
            files_change: self.files(instance)?.is_some_and(|files| vm.jobs.digest != Some(files.digest())),
            skip_drain: self.manner.skip_drain.contains(&instance.id),
            disk: disk.map_or(0, |disk| disk.size_mib),
            next_disk: self.manner.disk_sizes.get(&instance.group).copied().unwrap_or_default(),
        };
        self.in_guest(vm, &Work::Stop(stop)).await.map(drop)
    }

    pub(super) async fn post_deploy(&self, instance: &Instance) -> Result<(), Error> {
        if self.files(instance)?.is_none_or(|files| files.has_post_deploy()) {
            self.in_guest(vm_of(instance), &Work::PostDeploy).await?;
        }
        Ok(())
    }

    fn files(&self, instance: &Instance) -> Result<Option<Files>, Error> {
        let Some(rendering) = &self.rendering else { return Ok(None) };
        Ok(locked(rendering).files(instance.id)?.cloned())
    }
}
