//! What can be done inside a guest, and the script for each.

use std::collections::BTreeSet;

use vmuster_drivers::GuestDevice;
use vmuster_jobs::{Files, Guest, Script, Stop};
use vmuster_planner::Disk;

use super::login::quote;

const FUNCTIONS: &str = include_str!("guest.sh");
const ROOT: &str = "/var/vcap";

/// Each is safe to repeat.
#[derive(Debug)]
pub(crate) enum Work<'a> {
    /// Opens the connection.
    Nothing,
    /// A disk that this run did not make is formatted only if it still starts with zeros.
    Format {
        device: GuestDevice,
        just_made: bool,
    },
    /// With `fill`, the file system then grows to the size of the disk.
    Mount {
        device: GuestDevice,
        folder: String,
        fill: bool,
    },
    /// Syncs first.
    Unmount(GuestDevice),
    Copy {
        from: GuestDevice,
        to: GuestDevice,
    },
    Install(&'a Files),
    /// Prints an [`Inspection`] of the processes.
    Start,
    Stop(Stop),
    PostDeploy,
    /// Prints an [`Inspection`].
    Inspect,
}

impl Work<'_> {
    pub(crate) fn script(&self) -> Script {
        let jobs = Guest::at(ROOT);
        let calls = match self {
            Self::Nothing => return Script { text: String::new(), input: Vec::new() },
            Self::Install(files) => return jobs.install(files),
            Self::Stop(stop) => return jobs.stop(stop),
            Self::PostDeploy => return jobs.post_deploy(),
            Self::Start => {
                let start = jobs.start();
                return Script { text: format!("{}\n{}", start.text, with_functions("list_processes")), ..start };
            }
            Self::Format { device, just_made: true } => format!("format_disk {}", word(device)),
            Self::Format { device, just_made: false } => format!("format_if_empty {}", word(device)),
            Self::Mount { device, folder, fill } => {
                let then = if *fill { format!("\nfill_disk {}", word(device)) } else { String::new() };
                format!("mount_disk {} {}{then}", word(device), quote(folder))
            }
            Self::Unmount(device) => format!("unmount_disk {}", word(device)),
            Self::Copy { from, to } => format!("copy_disk {} {}", word(from), word(to)),
            Self::Inspect => "list_mounts\nlist_processes".into(),
        };
        Script { text: with_functions(&calls), input: Vec::new() }
    }
}

fn with_functions(calls: &str) -> String {
    format!("root={ROOT}\n{FUNCTIONS}\n{calls}\n")
}

fn word(device: &GuestDevice) -> String {
    quote(&match device {
        GuestDevice::Serial(serial) => format!("serial:{serial}"),
        GuestDevice::Scsi(pattern) => format!("scsi:{pattern}"),
    })
}

/// Where a disk is mounted.
pub(crate) fn folder_of(disk: &Disk) -> String {
    disk.name.as_ref().map_or_else(|| format!("{ROOT}/store"), |name| format!("{ROOT}/store/{name}"))
}

/// What a guest says of itself.
#[derive(Debug, Default)]
pub(crate) struct Inspection {
    pub(crate) mounted: BTreeSet<String>,
    /// The pid files of jobs whose process runs.
    pub(crate) up: Vec<String>,
    /// Those whose process does not.
    pub(crate) down: Vec<String>,
}

impl Inspection {
    pub(crate) fn read(output: &str) -> Self {
        let mut inspection = Self::default();
        for (kind, path) in output.lines().filter_map(|line| line.split_once(' ')) {
            match kind {
                "mounted" => _ = inspection.mounted.insert(path.into()),
                "up" => inspection.up.push(path.into()),
                "down" => inspection.down.push(path.into()),
                _ => {}
            }
        }
        inspection
    }
}
