//! What `/proc` tells about a process. Where there is no `/proc`, no process is ever found.

use std::fs;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Copy, Debug)]
pub struct Process(Pid);

impl Process {
    pub(crate) fn children_of(parent: Pid) -> Vec<Self> {
        let parent = parent.as_raw_nonzero().to_string();
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
            .map(Self)
            .filter(|process| process.status("PPid").as_ref() == Some(&parent))
            .collect()
    }

    /// A process that has ended but was not yet reaped does not count.
    pub fn is_running(self) -> bool {
        self.status("State").is_some_and(|state| !state.starts_with(['Z', 'X']))
    }

    pub(crate) fn kill(self) -> Result<()> {
        Ok(kill_process(self.0, Signal::KILL)?)
    }

    /// Between fork and exec, a child still has the name and the memory of its parent.
    pub(crate) fn is_provider(self) -> bool {
        // The kernel keeps 15 characters of the name.
        self.status("Name").as_deref() == Some("terraform-provi")
    }

    /// The most memory that it has held at once, in kibibytes.
    pub(crate) fn peak_memory(self) -> Option<u32> {
        self.status("VmHWM")?.strip_suffix(" kB")?.parse().ok()
    }

    fn status(self, field: &str) -> Option<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.as_raw_nonzero())).ok()?;
        status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).map(|value| value.trim().to_owned())
    }
}
