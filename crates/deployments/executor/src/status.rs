//! The real state of instances, for `vms` and `instances`.

use std::fmt;
use std::net::IpAddr;

use vmuster_drivers::Power;
use vmuster_planner::{Instance, Nic, Run, State};
use vmuster_store::Snapshot;

use crate::survey::{Guest, Seen, survey};
use crate::{Error, Executor, settings_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub state: ProcessState,
    /// With the dynamic ones as the cloud has them now.
    pub ips: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessState {
    /// Its jobs were started and the processes in their pid files run. With `--vms-only`, its VM is on.
    Running,
    /// Its jobs are stopped.
    Stopped,
    /// A start or a stop did not finish, or a job's process has ended.
    Failing,
    /// Its VM is on and does not answer over SSH.
    Unresponsive,
    /// The cloud has its VM, and cannot tell whether that is on.
    Exists,
    Off,
    /// The cloud has lost its VM.
    Missing,
    /// It has no VM.
    NoVm,
}

impl Executor {
    /// In the order of the snapshot's instances.
    pub async fn statuses(&self, snapshot: &Snapshot) -> Result<Vec<Status>, Error> {
        let vms_only = settings_of(snapshot)?.vms_only;
        let (driver, guests) = self.visit(snapshot).await?;
        let seen = snapshot.instances.iter().zip(survey(&*driver, &guests, snapshot, false).await?);
        Ok(seen
            .map(|(instance, seen)| Status { state: state(instance, &seen, vms_only), ips: ips(instance, &seen) })
            .collect())
    }
}

fn state(instance: &Instance, seen: &Seen, vms_only: bool) -> ProcessState {
    let (cloud, guest) = match seen {
        Seen::NoVm => return ProcessState::NoVm,
        Seen::Gone => return ProcessState::Missing,
        Seen::Vm { cloud, guest } => (cloud, guest),
    };
    match (cloud.power, guest, instance.vm.as_ref().map(|vm| vm.jobs.run).unwrap_or_default()) {
        (Power::Off, ..) => ProcessState::Off,
        (_, Guest::Silent(_), _) => ProcessState::Unresponsive,
        (_, Guest::Answered(inspection), Run::Running) if inspection.down.is_empty() => ProcessState::Running,
        (_, _, Run::Running | Run::Unsure) => ProcessState::Failing,
        (_, _, Run::Stopped) if !vms_only || instance.state != State::Started => ProcessState::Stopped,
        (Power::On, _, Run::Stopped) => ProcessState::Running,
        (Power::Unknown, _, Run::Stopped) => ProcessState::Exists,
    }
}

fn ips(instance: &Instance, seen: &Seen) -> Vec<IpAddr> {
    let (Some(vm), Seen::Vm { cloud, .. }) = (&instance.vm, seen) else { return instance.ips() };
    // A cloud that sees the VM run would show its dynamic address, so the one on record is out of date.
    let recorded = |nic: &Nic| if cloud.power == Power::On { nic.ip() } else { vm.ip_on(nic) };
    let ip = |nic: &Nic| cloud.addresses.get(&nic.network).copied().or(recorded(nic));
    vm.spec.nics.iter().filter_map(ip).collect()
}

impl fmt::Display for ProcessState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Failing => "failing",
            Self::Unresponsive => "unresponsive",
            Self::Exists => "exists",
            Self::Off => "off",
            Self::Missing => "missing",
            Self::NoVm => "-",
        })
    }
}
