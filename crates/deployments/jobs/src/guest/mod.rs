//! What runs inside a VM: installing the jobs' files, and their lifecycle scripts in BOSH's order.

use std::fmt;

use crate::Files;

const FUNCTIONS: &str = include_str!("lifecycle.sh");

/// A POSIX `sh` program to run as root with `input` on its stdin. If it fails, its stderr says why, with no secrets,
/// and its stdout has the last lines that the job's script printed, which may hold some.
///
/// It changes nothing in its shell but to end it on failure, so other programs may be put before and after it.
pub struct Script {
    /// Holds no secrets, so it may be a process's argument.
    pub text: String,
    pub input: Vec<u8>,
}

impl fmt::Debug for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Script").field("text", &self.text).finish_non_exhaustive()
    }
}

/// What becomes of an instance once its jobs have stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// The jobs start again on the same VM.
    Restarted,
    /// The VM stays and the jobs stay stopped.
    Stopped,
    /// The VM is deleted and the instance lives on.
    VmDeleted,
    InstanceDeleted,
    DeploymentDeleted,
}

/// What `pre-stop` and `drain` scripts are told.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub fate: Fate,
    /// Whether other files will be installed before the jobs start again.
    pub files_change: bool,
    /// Runs neither `pre-stop` nor `drain`.
    pub skip_drain: bool,
    /// The persistent disk's size in MiB, or 0.
    pub disk: u64,
    /// Its size afterwards. Scripts are told 0 if the instance is deleted.
    pub next_disk: u64,
}

/// Writes the scripts for a guest.
#[derive(Clone, Debug)]
pub struct Guest {
    root: String,
}

impl Default for Guest {
    fn default() -> Self {
        Self::at("/var/vcap")
    }
}

impl Guest {
    /// A guest that keeps in `root` what others keep in `/var/vcap`.
    pub fn at(root: impl Into<String>) -> Self {
        Self { root: root.into() }
    }

    /// Replaces everything under `/var/vcap/jobs`, and makes each job's folders for data, logs and pid files.
    pub fn install(&self, files: &Files) -> Script {
        Script { input: files.archive(), ..self.call("install_jobs") }
    }

    /// Runs every `pre-start`, then every `post-start`.
    pub fn start(&self) -> Script {
        self.call("start_jobs")
    }

    /// Runs every `post-deploy`. It is for when all instances have started.
    pub fn post_deploy(&self) -> Script {
        self.call("finish_deploy")
    }

    /// Runs every `pre-stop`, `drain` and `post-stop` of the installed jobs, of which there may be none.
    pub fn stop(&self, stop: &Stop) -> Script {
        if stop.skip_drain {
            return self.call("stop_undrained");
        }
        let state = |deleted_from| if stop.fate >= deleted_from { "delete" } else { "keep" };
        let disk = |size: u64| format!("'{{\"persistent_disk\":{size}}}'");
        self.call(&format!(
            "export BOSH_VM_NEXT_STATE={} BOSH_INSTANCE_NEXT_STATE={} BOSH_DEPLOYMENT_NEXT_STATE={}\n\
             export BOSH_JOB_STATE={} BOSH_JOB_NEXT_STATE={}\n\
             stop_jobs {} {}",
            state(Fate::VmDeleted),
            state(Fate::InstanceDeleted),
            state(Fate::DeploymentDeleted),
            disk(stop.disk),
            disk(if stop.fate >= Fate::InstanceDeleted { 0 } else { stop.next_disk }),
            if stop.fate == Fate::Restarted { "job_changed" } else { "job_shutdown" },
            if stop.files_change { "hash_changed" } else { "hash_unchanged" },
        ))
    }

    fn call(&self, call: &str) -> Script {
        let root = self.root.replace('\'', r"'\''");
        Script {
            text: format!("(\nroot='{root}'\n{FUNCTIONS}\n{call}\n)\n[ $? -eq 0 ] || exit 1\n"),
            input: Vec::new(),
        }
    }
}
