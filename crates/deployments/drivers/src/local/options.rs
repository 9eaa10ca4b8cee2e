//! The local cloud's `--cloud-option`s.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::time::Duration;
use std::{env, thread};

use vmuster_qemu::{Accelerator, Settings};

use crate::SWITCH_COMMAND;

pub(super) struct Options {
    pub(super) settings: Settings,
    /// Names of properties that were written for another cloud.
    pub(super) ignored: BTreeSet<String>,
}

impl Options {
    pub(super) fn parse(options: &BTreeMap<String, String>) -> Result<Self, String> {
        let program = env::current_exe().map_err(|error| format!("cannot find vmuster's executable: {error}"))?;
        let mut settings = Settings {
            accelerator: None,
            boots: default_boots(),
            boot_timeout: Duration::from_mins(10),
            switch_command: (program, vec![SWITCH_COMMAND.into()]),
        };
        let mut ignored = BTreeSet::new();
        for (key, value) in options {
            let refuse = |wanted: &str| format!("the cloud option `{key}` takes {wanted}, not `{value}`");
            let number = || value.parse::<NonZeroU16>().map_err(|_| refuse("a number from 1 to 65535"));
            match (key.as_str(), value.as_str()) {
                ("accelerator", "auto") => settings.accelerator = None,
                ("accelerator", "kvm") => settings.accelerator = Some(Accelerator::Kvm),
                ("accelerator", "tcg") => settings.accelerator = Some(Accelerator::Tcg),
                ("accelerator", _) => return Err(refuse("`auto`, `kvm` or `tcg`")),
                ("boots", _) => settings.boots = number()?,
                ("boot-timeout", _) => settings.boot_timeout = Duration::from_secs(number()?.get().into()),
                ("ignore", names) => ignored.extend(names.split(',').map(|name| name.trim().to_owned())),
                _ => {
                    let known = "`accelerator`, `boots`, `boot-timeout` and `ignore`";
                    return Err(format!("the local cloud has no option `{key}`: it has {known}"));
                }
            }
        }
        Ok(Self { settings, ignored })
    }
}

/// A boot keeps a core busy. With two for each, a few VMs share the cores evenly and none starves.
fn default_boots() -> NonZeroU16 {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    u16::try_from(cores * 2).ok().and_then(NonZeroU16::new).unwrap_or(NonZeroU16::MAX)
}
