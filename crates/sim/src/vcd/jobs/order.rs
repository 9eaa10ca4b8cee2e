//! Work that a request asks for: its name, what it locks and what it costs.

use uuid::Uuid;

use crate::clock::{Seconds, float};
use crate::tasks::Work;
use crate::vcd::model::{Power, Step};
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::timing::Timing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Compose,
    Instantiate,
    Clone,
    CreateVm,
    Recompose,
    UpdateVapp,
    DeleteVapp,
    DeleteNetwork,
    UpdateVm,
    DeleteVm,
    Consolidate,
    InsertMedia,
    EjectMedia,
    AttachDisk,
    DetachDisk,
    CreateDisk,
    UpdateDisk,
    DeleteDisk,
    UpdateMetadata,
    DeleteMetadata,
    EnableDownload,
    Power(Power),
    /// Someone else's task, started through the controls.
    Foreign,
}

impl Operation {
    /// The `operationName`, and the verb of the task's description.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Compose => ("vdcComposeVapp", "Composing"),
            Self::Recompose => ("vdcRecomposeVapp", "Recomposing"),
            Self::UpdateVapp => ("vdcUpdateVapp", "Updating"),
            Self::DeleteVapp => ("vdcDeleteVapp", "Deleting"),
            Self::DeleteNetwork => ("networkDelete", "Updating"),
            Self::UpdateVm => ("vappUpdateVm", "Updating"),
            Self::DeleteVm => ("vappDeleteVm", "Deleting"),
            Self::Instantiate => ("vdcInstantiateVapp", "Creating"),
            Self::Clone => ("vdcCopyVapp", "Copying"),
            Self::CreateVm => ("vdcCreateVm", "Creating"),
            Self::Consolidate => ("vappConsolidateVm", "Consolidating"),
            Self::InsertMedia => ("vappInsertCdFloppy", "Updating"),
            Self::EjectMedia => ("vappEjectCdFloppy", "Updating"),
            Self::AttachDisk => ("vappAttachDisk", "Updating"),
            Self::DetachDisk => ("vappDetachDisk", "Updating"),
            Self::CreateDisk => ("vdcCreateDisk", "Creating"),
            Self::UpdateDisk => ("vdcUpdateDisk", "Updating"),
            Self::DeleteDisk => ("vdcDeleteDisk", "Deleting"),
            Self::UpdateMetadata => ("metadataUpdate", "Updating metadata for"),
            Self::DeleteMetadata => ("metadataDelete", "Deleting metadata for"),
            Self::EnableDownload => ("vdcEnableDownload", "Enabling download of"),
            Self::Foreign => ("vappCreateSnapshot", "Snapshotting"),
            Self::Power(Power::On | Power::OnAndCustomize | Power::Deploy) => ("vappDeploy", "Starting"),
            Self::Power(Power::Off) => ("vappPowerOff", "Stopping"),
            Self::Power(Power::Shutdown) => ("vappShutdownGuest", "Stopping"),
            Self::Power(Power::Suspend) => ("vappSuspend", "Suspending"),
            Self::Power(Power::DiscardSuspendedState) => ("vappDiscardSuspendedState", "Stopping"),
            Self::Power(Power::UndeployOff | Power::UndeployShutdown) => ("vappUndeployPowerOff", "Stopping"),
            Self::Power(Power::UndeploySuspend) => ("vappUndeploySuspend", "Suspending"),
        }
    }

    pub(crate) fn creates_vapp(self) -> bool {
        matches!(self, Self::Compose | Self::Instantiate | Self::Clone | Self::CreateVm)
    }

    /// The name as a busy error spells it: `VDC_COMPOSE_VAPP`.
    pub(crate) fn constant(self) -> String {
        let marked = self.names().0.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
        marked.collect::<String>().to_uppercase()
    }
}

/// What a task holds of a vApp or an independent disk, from being queued until it ends.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    Vapp,
    Vm(Uuid),
    /// The VM, and the vApp's one turn at changing NICs or extra config.
    VmNics(Uuid),
    /// Excludes only itself.
    VappMetadata,
    Disk,
    /// Excludes nothing.
    Medium,
}

impl Lock {
    /// The entity that is busy for a task that wants `wanted` while this lock is held.
    pub(super) fn blocks(self, wanted: Self, home: Uuid) -> Option<Ref> {
        match (self, wanted) {
            (Self::VappMetadata, Self::VappMetadata) | (Self::Disk, _) => Some(self.owner(home)),
            (_, Self::VappMetadata) => None,
            (Self::Vm(held) | Self::VmNics(held), Self::Vm(vm) | Self::VmNics(vm)) if held == vm => {
                Some(Kind::Vm.of(vm))
            }
            (Self::Vapp, _) | (Self::VmNics(_), Self::VmNics(_)) => Some(Kind::Vapp.of(home)),
            (Self::Vm(held) | Self::VmNics(held), Self::Vapp) => Some(Kind::Vm.of(held)),
            _ => None,
        }
    }

    pub(crate) fn owner(self, home: Uuid) -> Ref {
        match self {
            Self::Vapp | Self::VappMetadata => Kind::Vapp.of(home),
            Self::Medium => Kind::Media.of(home),
            Self::Disk => Kind::Disk.of(home),
            Self::Vm(vm) | Self::VmNics(vm) => Kind::Vm.of(vm),
        }
    }
}

pub(crate) struct Order {
    pub operation: Operation,
    /// The vApp, independent disk or medium that it acts in.
    pub home: Uuid,
    pub lock: Lock,
    /// What it holds elsewhere: the vApps that it copies from, or the disk that it attaches.
    pub other_locks: Vec<(Uuid, Lock)>,
    /// The start delays that it waits out.
    pub delay: Seconds,
    pub steps: Vec<Step>,
}

/// How many steps of each kind an order has.
#[derive(Default)]
struct Tally {
    added: usize,
    adjusted: usize,
    reconfigured: usize,
    started: usize,
    stopped: usize,
    deleted: Option<usize>,
    networks: bool,
}

impl Order {
    pub(crate) fn new(operation: Operation, home: Uuid, lock: Lock, steps: Vec<Step>) -> Self {
        Self { operation, home, lock, other_locks: Vec::new(), delay: 0.0, steps }
    }

    /// One that holds the whole vApp.
    pub(crate) fn on_vapp(operation: Operation, vapp: Uuid, steps: Vec<Step>) -> Self {
        Self::new(operation, vapp, Lock::Vapp, steps)
    }

    pub(crate) fn owner(&self) -> Ref {
        self.lock.owner(self.home)
    }

    pub(super) fn locks(&self) -> impl Iterator<Item = (Uuid, Lock)> {
        std::iter::once((self.home, self.lock)).chain(self.other_locks.iter().copied())
    }

    /// Its duration, and the kind of work that reports count it as.
    pub(super) fn cost(&self, timing: &Timing) -> (Work, Seconds) {
        let mut n = Tally::default();
        for step in &self.steps {
            match step {
                Step::AddVm(new) => {
                    n.added += 1;
                    n.adjusted += usize::from(new.change.adjusts(&new.vm));
                }
                Step::Reconfigure(..) | Step::SetDisk(_) => n.reconfigured += 1,
                Step::Power(_, power) if power.deploys() => n.started += 1,
                Step::Power(..) => n.stopped += 1,
                Step::DeleteVm(_) | Step::DeleteDisk(_) => *n.deleted.get_or_insert(0) += 1,
                Step::SetNetworks(_) => n.networks = true,
                Step::DeleteVapp(_, vms) => *n.deleted.get_or_insert(0) += vms,
                Step::Describe { .. }
                | Step::SetLease(_)
                | Step::SetProperties(_)
                | Step::SetStartup(_)
                | Step::Metadata(..) => {}
            }
        }
        let adding = timing.add_vms.of(n.added) + timing.inline_settings_per_vm * float(n.adjusted);
        let starts = n.started > 0 || matches!(self.operation, Operation::Power(power) if power.deploys());
        let parts = [
            (n.added > 0, Work::AddVms, adding),
            (n.added == 0 && self.operation.creates_vapp(), Work::CreateGroup, timing.empty_vapp),
            (n.deleted.is_some(), Work::Delete, timing.delete.of(n.deleted.unwrap_or(0))),
            (n.reconfigured > 0, Work::Reconfigure, timing.reconfigure * float(n.reconfigured)),
            (n.networks, Work::Network, timing.network_change),
            (starts, Work::PowerOn, timing.power_on.of(n.started) + self.delay),
            (n.stopped > 0, Work::PowerOff, timing.power_off.of(n.stopped)),
        ];
        let present = parts.into_iter().filter(|part| part.0).map(|(_, work, seconds)| (work, seconds));
        // With none of these it only changes metadata, or something as light.
        present.reduce(|(work, sum), (_, seconds)| (work, sum + seconds)).unwrap_or((Work::Other, timing.metadata))
    }

    /// Where an injected failure strikes: the middle one of the VMs added, or else of those acted on.
    pub(super) fn middle_item(&self) -> usize {
        let adds = self.steps.iter().any(|step| matches!(step, Step::AddVm(_)));
        let is_item = |step: &Step| if adds { matches!(step, Step::AddVm(_)) } else { step.vm().is_some() };
        let items: Vec<_> = (0..self.steps.len()).filter(|&place| is_item(&self.steps[place])).collect();
        items.get(items.len() / 2).copied().unwrap_or(0)
    }
}
