//! What a plan is made from, besides the manifest and the records.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use uuid::Uuid;
use vmuster_manifest::Amount;

/// What the user asks for. The default is a plain deploy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub verb: Verb,
    /// The instances that the verb is about, or `None` for all. Ignored ones are passed over, unless all are ignored.
    pub targets: Option<HashSet<Uuid>>,
    /// `--no-converge`: other instances are left as they are, even where the last deploy did not finish.
    pub only_targets: bool,
    /// Overrides the manifest's.
    pub canaries: Option<Amount>,
    /// Overrides the manifest's.
    pub max_in_flight: Option<Amount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Stopped instances stay so. The flags replace even VMs and disks that have not changed.
    Deploy {
        recreate: bool,
        recreate_disks: bool,
    },
    Start,
    /// `hard` deletes the VM.
    Stop {
        hard: bool,
    },
    Restart,
    Recreate,
}

impl Default for Verb {
    fn default() -> Self {
        Self::Deploy { recreate: false, recreate_disks: false }
    }
}

impl Request {
    pub(crate) fn is_about(&self, id: Uuid) -> bool {
        self.targets.as_ref().is_none_or(|targets| targets.contains(&id))
    }
}

/// The world around a deployment.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// All new ids follow from it, so it must be random, and new for each plan.
    pub seed: Uuid,
    /// The cloud's image for each group, by the group's name.
    pub images: BTreeMap<String, String>,
    /// The addresses of other deployments, each with its deployment's name.
    pub held_elsewhere: HashMap<IpAddr, String>,
    pub cloud: Cloud,
    /// No job is installed or started, and no disk is mounted or copied.
    pub vms_only: bool,
}

impl Context {
    /// A random-looking UUID that depends only on the seed and on `purpose`.
    pub(crate) fn new_id(&self, purpose: &str) -> Uuid {
        uuid::Builder::from_random_bytes(Uuid::new_v5(&self.seed, purpose.as_bytes()).into_bytes()).into_uuid()
    }
}

/// What a cloud can do, and what it keeps for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cloud {
    /// Whether a disk can grow in place. If not, its data is copied to a larger one.
    pub grows_disks: bool,
    /// How many addresses at the start of each subnet are the cloud's, counting the network address. Azure keeps 4.
    pub first_addresses_kept: u8,
}
