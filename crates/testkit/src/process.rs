//! What `/proc` tells about a process. Where there is no `/proc`, no process is ever found.

use std::fs;
use std::process::Child;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Copy, Debug)]
pub struct Process(pub(crate) Pid);

impl Process {
    pub fn of(child: &Child) -> Self {
        Self(Pid::from_child(child))
    }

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
    pub fn peak_memory(self) -> Option<u32> {
        self.status("VmHWM")?.strip_suffix(" kB")?.parse().ok()
    }

    /// The processor time of the children that it has reaped, which stays readable until it is reaped itself.
    pub(crate) fn children_cpu_time(self) -> Option<Duration> {
        const FIELDS_FROM_NAME_TO_CUTIME: usize = 13;
        self.cpu_time(FIELDS_FROM_NAME_TO_CUTIME)
    }

    /// The same of its own threads.
    pub fn own_cpu_time(self) -> Option<Duration> {
        const FIELDS_FROM_NAME_TO_UTIME: usize = 11;
        self.cpu_time(FIELDS_FROM_NAME_TO_UTIME)
    }

    fn cpu_time(self, field: usize) -> Option<Duration> {
        const TICK: Duration = Duration::from_millis(10);
        let stat = self.read("stat")?;
        let fields = stat.rsplit_once(')')?.1.split_whitespace();
        let user_and_system = fields.skip(field).take(2);
        user_and_system.map(|ticks| Some(TICK * ticks.parse().ok()?)).sum()
    }

    fn read(self, file: &str) -> Option<String> {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.as_raw_nonzero())).ok()
    }

    fn status(self, field: &str) -> Option<String> {
        let status = self.read("status")?;
        status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).map(|value| value.trim().to_owned())
    }
}
