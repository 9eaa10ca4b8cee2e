//! The state of the cloud in memory, and the mishaps that befall calls to it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use vmuster_drivers::{DiskRequest, DriverError, VmRequest};
use vmuster_jobs::{Files, Stop};

use crate::locked;

#[derive(Default)]
pub(super) struct World {
    state: Mutex<State>,
    /// Told when the run is to be dropped where it stands.
    pub(super) killed: Notify,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) vms: BTreeMap<String, Vm>,
    pub(super) disks: BTreeMap<String, Disk>,
    /// Each call that took effect: its kind, and the id of its VM or disk.
    pub(super) calls: Vec<(&'static str, String)>,
    /// The number of VMs in each `create_vms`.
    pub(super) creations: Vec<usize>,
    pub(super) stops: Vec<Stop>,
    /// The instances whose jobs have written to their disks.
    pub(super) wrote: BTreeSet<String>,
    /// Like a CPI, which cannot be searched.
    pub(super) blind: bool,
    /// What jobs say of their processes.
    pub(super) processes: &'static str,
    /// What a `pre-start` that fails writes.
    pub(super) broken_start: Option<&'static str>,
    pub(super) mishap: Option<Box<ChooseMishap>>,
    pub(super) interrupt: CancellationToken,
    /// The first call of this kind does not return until so many have been made.
    pub(super) straggler: Option<(&'static str, usize)>,
    pub(super) next_id: u32,
}

type ChooseMishap = dyn FnMut(&'static str) -> Option<Mishap> + Send;

pub(super) struct Vm {
    pub(super) request: VmRequest,
    pub(super) addresses: BTreeMap<String, IpAddr>,
    pub(super) whole: bool,
    pub(super) on: bool,
    pub(super) disks: BTreeSet<String>,
    /// The folder of each disk.
    pub(super) mounts: BTreeMap<String, String>,
    pub(super) files: Option<Files>,
    pub(super) running: bool,
}

pub(super) struct Disk {
    pub(super) request: DiskRequest,
    /// Its size in MiB.
    pub(super) filesystem: Option<u64>,
    /// The id of the instance whose job wrote it.
    pub(super) data: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mishap {
    Refused,
    AnswerLost,
    KilledBefore,
    KilledAfter,
    CtrlC,
}

impl World {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub(super) async fn call<T>(
        &self,
        kind: &'static str,
        subject: &str,
        effect: impl FnOnce(&mut State) -> Result<T, DriverError>,
    ) -> Result<T, DriverError> {
        tokio::task::yield_now().await;
        let mishap = self.state().mishap.as_mut().and_then(|choose| choose(kind));
        match mishap {
            Some(Mishap::Refused) => return Err(DriverError::Failed(format!("{kind} was refused"))),
            Some(Mishap::KilledBefore) => self.die().await,
            Some(Mishap::CtrlC) => self.state().interrupt.cancel(),
            _ => {}
        }
        let result = effect(&mut self.state());
        self.state().calls.push((kind, subject.to_owned()));
        match mishap {
            Some(Mishap::AnswerLost) => return Err(DriverError::Uncertain(format!("{kind} timed out"))),
            Some(Mishap::KilledAfter) => self.die().await,
            _ => {}
        }
        let straggler = self.state().straggler.take_if(|(slow, _)| *slow == kind);
        while straggler.is_some_and(|(_, until)| self.state().count(kind) < until) {
            tokio::task::yield_now().await;
        }
        result
    }

    async fn die(&self) {
        self.killed.notify_one();
        std::future::pending::<()>().await;
    }
}

impl State {
    pub(super) fn count(&self, kind: &str) -> usize {
        self.calls.iter().filter(|(made, _)| *made == kind).count()
    }

    pub(super) fn new_id(&mut self, prefix: &str) -> String {
        self.next_id += 1;
        format!("{prefix}-{}", self.next_id)
    }

    pub(super) fn vm(&mut self, cid: &str) -> Result<&mut Vm, DriverError> {
        self.vms.get_mut(cid).ok_or_else(|| DriverError::Failed(format!("there is no VM {cid}")))
    }

    pub(super) fn disk(&mut self, cid: &str) -> Result<&mut Disk, DriverError> {
        self.disks.get_mut(cid).ok_or_else(|| DriverError::Failed(format!("there is no disk {cid}")))
    }

    /// Lets the next call of a kind meet a mishap.
    pub(super) fn once(&mut self, kind: &'static str, mishap: Mishap) {
        let mut mishap = Some(mishap);
        self.mishap = Some(Box::new(move |called| mishap.take_if(|_| called == kind)));
    }
}

impl Vm {
    /// Its root is in memory.
    pub(super) fn power(&mut self, on: bool) {
        (self.on, self.running, self.files) = (on, false, None);
        self.mounts.clear();
    }
}
