//! Takes one instance from what it has to what was settled for it.

use super::Digests;
use super::work::Work;
use crate::disk_change::DiskChange;
use crate::placement::Inputs;
use crate::{Action, Change, ChangeKind, Disk, Instance, PartedDisk, Placed, State, Step, Verb, Vm};

/// An instance's steps, by the part of the plan that they go in.
#[derive(Default)]
pub(super) struct Course {
    pub(super) discard: Vec<Step>,
    pub(super) create: Vec<Step>,
    pub(super) prepare: Vec<Step>,
    pub(super) update: Vec<Step>,
    pub(super) post_deploy: Vec<Step>,
    pub(super) reasons: Vec<String>,
    pub(super) parted: Vec<PartedDisk>,
}

impl Course {
    pub(super) fn of(placed: &Placed, digests: &Digests, inputs: Inputs) -> Self {
        let Inputs { request, context, .. } = inputs;
        let (record, listed) = (&placed.record, &placed.group.disks);
        let forced = request.recreates_disks_of(record.id);
        let change = |disk: &Disk, listed: &_| DiskChange::of(disk, listed, forced, context);
        let provide_disks = |work: &mut Work| {
            work.orphan_surplus(listed, change);
            for listed in listed {
                work.provide(listed, change, context);
            }
        };
        let (mut course, mut work) = (Self::default(), Work::new(record));

        // A spare or unconfirmed VM serves nobody, and may be in the way of the one that is wanted.
        let idle = record.spare.iter().chain(record.vm.iter().filter(|vm| !vm.is_made()));
        for vm in idle.filter(|vm| Some(vm.agent_id) != placed.agent_id) {
            work.push(Action::DeleteVm(vm.agent_id));
        }
        course.discard = work.take_steps();

        if let Some(agent_id) = placed.agent_id {
            let create_vm = |work: &mut Work| match work.record.vm_by_agent(agent_id).cloned() {
                Some(vm) if vm.is_made() => {}
                begun => {
                    let vm = begun.unwrap_or_else(|| Vm { agent_id, spec: placed.spec.clone(), ..Vm::default() });
                    work.push(Action::CreateVm(Box::new(vm)));
                }
            };
            let has_none = !work.record.vm.as_ref().is_some_and(Vm::is_made);
            if placed.awaits.is_empty() && (has_none || placed.swaps) {
                create_vm(&mut work);
                course.create = work.take_steps();
                if has_none {
                    provide_disks(&mut work);
                    course.prepare = work.take_steps();
                }
            }
            if work.record.vm.as_ref().is_some_and(|vm| vm.agent_id != agent_id) {
                work.delete_vm();
            }
            create_vm(&mut work);
            provide_disks(&mut work);
            for listed in listed {
                if record.disk_for(listed).is_some_and(|disk| change(disk, listed) == DiskChange::Copy) {
                    work.copy(listed, context);
                }
            }
            run_jobs(&mut work, digests, inputs);
        } else {
            work.delete_vm();
            work.orphan_surplus(listed, change);
        }
        if work.record.updating {
            work.push(Action::Settle);
        }
        course.update = work.take_steps();
        // One that is back in service must be on record as such before any other goes down.
        if matches!(course.update[..], [Step { action: Action::Settle, .. }]) {
            course.prepare.append(&mut course.update);
        } else if record.updating && record.serves(context.vms_only) {
            course.prepare.push(Step { instance: record.id, action: Action::Settle });
        }

        if !context.vms_only && work.record.vm.as_ref().is_some_and(|vm| vm.jobs.post_deploy_due) {
            work.push(Action::PostDeploy);
        }
        Self { post_deploy: work.take_steps(), reasons: work.reasons, parted: work.parted, ..course }
    }

    /// `None` if nothing happens to the instance.
    pub(super) fn change(&mut self, placed: &Placed, inputs: Inputs) -> Option<Change> {
        let record = &placed.record;
        let parts = [&self.discard, &self.create, &self.prepare, &self.update, &self.post_deploy];
        if parts.iter().all(|steps| steps.is_empty()) && placed.before == Some(record) {
            return None;
        }
        let mut reasons: Vec<String> = placed.outdated.iter().map(|&reason| reason.into()).collect();
        reasons.append(&mut self.reasons);
        let Some(before) = placed.before else { return Some(Change::of(record, ChangeKind::Create, reasons)) };

        let lacks_vm = placed.agent_id.is_some() && !before.vm.as_ref().is_some_and(Vm::is_made);
        let kind = match record.state {
            State::Detached if before.vm.is_some() || before.state != State::Detached => ChangeKind::Detach,
            _ if !placed.outdated.is_empty() => ChangeKind::Recreate,
            State::Started if before.state != State::Started => ChangeKind::Start,
            _ if lacks_vm => ChangeKind::Create,
            State::Stopped if before.state != State::Stopped => ChangeKind::Stop,
            _ if restarts(record, inputs) => ChangeKind::Restart,
            _ => ChangeKind::Update,
        };
        let others = [
            (kind == ChangeKind::Create).then(|| "its VM is missing".to_owned()),
            (before.group != record.group).then(|| format!("migrated from `{}`", before.group)),
            (before.zone != record.zone).then(|| "is given its zone".to_owned()),
            (record.bootstrap && !before.bootstrap).then(|| "becomes the bootstrap instance".to_owned()),
            before.leaving.then(|| "is no longer to be deleted".to_owned()),
            before.updating.then(|| "an earlier run left it unfinished".to_owned()),
        ];
        reasons.extend(others.into_iter().flatten());
        Some(Change::of(record, kind, reasons))
    }
}

fn restarts(record: &Instance, inputs: Inputs) -> bool {
    inputs.request.verb == Verb::Restart && inputs.request.is_about(record.id)
}

fn run_jobs(work: &mut Work, digests: &Digests, inputs: Inputs) {
    let started = work.record.state == State::Started;
    if !started {
        work.stop_jobs();
    }
    if inputs.context.vms_only {
        return;
    }
    let installed = work.record.vm.as_ref().and_then(|vm| vm.jobs.digest.as_ref());
    let changed = installed.zip(digests.get(&work.record.id)).is_some_and(|(installed, wanted)| installed != wanted);
    let installs = changed || installed.is_none();
    work.reasons.extend(changed.then(|| "jobs changed".into()));
    if installs || !work.record.runs_jobs() || restarts(&work.record, inputs) {
        work.stop_jobs();
    }
    work.mount_all();
    if installs {
        work.push(Action::InstallJobs);
    }
    if started && !work.record.runs_jobs() {
        work.push(Action::StartJobs);
    }
}

impl Change {
    pub(super) fn of(record: &Instance, kind: ChangeKind, reasons: Vec<String>) -> Self {
        Self {
            id: record.id,
            group: record.group.clone(),
            index: record.index,
            zone: record.zone.clone(),
            ips: record.addresses.iter().map(|address| address.ip).collect(),
            kind,
            reasons,
        }
    }
}
