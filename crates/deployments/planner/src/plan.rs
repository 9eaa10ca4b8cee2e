//! Everything that a run will do, in order.

use std::net::IpAddr;

use uuid::Uuid;
use vmuster_manifest::WatchTime;

use crate::{Action, Disk, Instance};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The records that are new or differ, to be saved together before anything else is done.
    pub records: Vec<Instance>,
    /// One after another. None is empty.
    pub stages: Vec<Stage>,
    /// What happens to each instance that anything happens to, by group and index.
    pub changes: Vec<Change>,
    /// The disks that become orphans.
    pub parted_disks: Vec<PartedDisk>,
    /// What else to know before agreeing, a sentence each.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.stages.is_empty()
    }

    /// Every step, in an order in which one worker could take them.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| {
            let (creations, lanes) = match stage {
                Stage::CreateVms(steps) => (steps.as_slice(), [].as_slice()),
                Stage::Lanes(lanes) => ([].as_slice(), lanes.as_slice()),
            };
            let tasks = lanes.iter().flat_map(|lane| &lane.batches).flat_map(|batch| &batch.tasks);
            creations.iter().chain(tasks.flat_map(|task| &task.steps))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The missing VMs of all groups and zones, asked for in one call. Each step is an [`Action::CreateVm`].
    CreateVms(Vec<Step>),
    /// Side by side.
    Lanes(Vec<Lane>),
}

/// The work on one group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    pub group: String,
    /// One after another. A failure ends the run, once the tasks in flight have ended.
    pub batches: Vec<Batch>,
}

/// Tasks that start in order, with at most `max_in_flight` under way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub purpose: Purpose,
    /// At least 1.
    pub max_in_flight: usize,
    pub watch_time: WatchTime,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Deletes VMs that an earlier run began and that no longer fit.
    Discard,
    /// Gives new VMs their disks, and settles those that are back in service. It needs no way into a guest.
    Prepare,
    Canary,
    Update,
    Delete,
    PostDeploy,
}

/// The work on one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub instance: Uuid,
    /// One after another. The first ones may delete another instance, whose static address this one takes.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub instance: Uuid,
    pub action: Action,
}

/// What happens to one instance, for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub id: Uuid,
    pub group: String,
    pub index: u32,
    pub zone: Option<String>,
    /// Its manual and vip addresses.
    pub ips: Vec<IpAddr>,
    pub kind: ChangeKind,
    /// Short phrases, such as `stemcell changed` or `disk grows in place from 1024 to 2048 MiB`. There may be none.
    pub reasons: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Create,
    /// It gets another VM.
    Recreate,
    Update,
    Start,
    Restart,
    Stop,
    /// It loses its VM, and keeps the rest.
    Detach,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartedDisk {
    /// `group/uuid`.
    pub instance: String,
    pub zone: Option<String>,
    pub disk: Disk,
    pub why: Parting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parting {
    InstanceDeleted,
    NoLongerListed,
    /// Its data goes on to a new disk.
    Copied,
    /// A copy onto it was begun, and is no longer wanted.
    CopyAbandoned,
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Create => "create",
            Self::Recreate => "recreate",
            Self::Update => "update",
            Self::Start => "start",
            Self::Restart => "restart",
            Self::Stop => "stop",
            Self::Detach => "detach",
            Self::Delete => "delete",
        })
    }
}

impl std::fmt::Display for Parting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::InstanceDeleted => "its instance is deleted",
            Self::NoLongerListed => "the group no longer lists it",
            Self::Copied => "its data is copied to a new disk",
            Self::CopyAbandoned => "an unfinished copy onto it is no longer wanted",
        })
    }
}
