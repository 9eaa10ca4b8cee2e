//! The flags and commands of the BOSH CLI that vmuster cannot honour, each with the reason.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches};

struct Refusal {
    /// The commands that have these flags. None means all, and before the command too.
    commands: &'static [&'static str],
    flags: &'static [(&'static str, Option<char>)],
    reason: &'static str,
}

const FLAGS: &[Refusal] = &[
    Refusal {
        commands: &[],
        flags: &[
            ("environment", Some('e')),
            ("config", None),
            ("ca-cert", None),
            ("client", None),
            ("client-secret", None),
            ("sha2", None),
        ],
        reason: "there is no director; VMUSTER_STATE names the store, and `deploy --cloud` the cloud",
    },
    Refusal {
        commands: &["vms", "instances"],
        flags: &[("vitals", None)],
        reason: "VMs have no agent to report them; try `vmuster ssh -c uptime`",
    },
    Refusal {
        commands: &["instances"],
        flags: &[("ps", Some('p'))],
        reason: "VMs have no monit to list processes; try `vmuster ssh -c ps`",
    },
    Refusal { commands: &["vms", "instances"], flags: &[("cidr", None)], reason: "each IP is a single address" },
    Refusal {
        commands: &["deploy", "recreate"],
        flags: &[("fix", None)],
        reason: "`vmuster cloud-check` replaces VMs that are gone or do not answer",
    },
    Refusal {
        commands: &["deploy"],
        flags: &[("fix-releases", None), ("skip-upload-releases", None)],
        reason: "releases are never uploaded; each deploy reads them from `--release PATH`",
    },
    Refusal {
        commands: &["deploy"],
        flags: &[("force-latest-variables", None)],
        reason: "there is no config server; each deploy reads its variables afresh",
    },
    Refusal {
        commands: &["ssh"],
        flags: &[("private-key", Some('i')), ("username", Some('l'))],
        reason: "vmuster logs in with the deployment's own key and user",
    },
    Refusal {
        commands: &["ssh"],
        flags: &[("gw-socks5", None)],
        reason: "name a host with `--gw-host`, to which your SSH configuration may give a proxy",
    },
    Refusal {
        commands: &["ssh"],
        flags: &[("director", None), ("agent-endpoint", None), ("agent-certificate", None)],
        reason: "there is no director",
    },
    Refusal { commands: &["disks", "delete-disk"], flags: &[("dynamic", None)], reason: "there are no dynamic disks" },
    Refusal {
        commands: &["attach-disk"],
        flags: &[("disk-properties", None)],
        reason: "a disk keeps the size and properties that it was made with",
    },
    Refusal {
        commands: &["upload-stemcell"],
        flags: &[("name", None), ("version", None), ("sha1", None)],
        reason: "it serves downloads, and vmuster takes a stemcell from a local file",
    },
];

/// Those of [`FLAGS`] that take no value, and so must leave the next word alone.
const SWITCHES: &[&str] = &[
    "sha2",
    "vitals",
    "ps",
    "cidr",
    "fix",
    "fix-releases",
    "skip-upload-releases",
    "force-latest-variables",
    "director",
    "dynamic",
];

const COMMANDS: &[(&[&str], &str)] = &[
    (&["update-cloud-config", "ucc"], "pass the cloud config to `vmuster deploy --cloud-config FILE`"),
    (&["upload-release", "ur"], "pass the release to `vmuster deploy --release PATH`"),
    (
        &["create-env", "alias-env", "log-in", "login"],
        "there is no director to set up: go straight to `vmuster deploy`",
    ),
    (&["run-errand", "errands"], "vmuster does not run errands"),
    (&["releases", "delete-release"], "releases are never uploaded; `vmuster deployments` shows those in use"),
    (&["delete-vm"], "`vmuster stop --hard TARGET` deletes an instance's VM"),
    (&["delete-stemcell", "clean-up"], "vmuster deletes no stemcells, and disks only by `vmuster delete-disk`"),
    (
        &["task", "tasks", "cancel-task", "events"],
        "there is no director: each command does its own work, and prints it",
    ),
    (&["logs", "scp"], "read a VM's files with `vmuster ssh TARGET -c 'cat FILE'`"),
];

fn flags_of(command: &str) -> impl Iterator<Item = (&'static str, Option<char>, &'static str)> {
    let refusals = FLAGS.iter().filter(move |each| each.commands.is_empty() || each.commands.contains(&command));
    refusals.flat_map(|refusal| refusal.flags.iter().map(|&(long, short)| (long, short, refusal.reason)))
}

/// Makes a command know its refused flags, without showing them in its help.
pub(crate) fn declare(command: clap::Command) -> clap::Command {
    let name = command.get_name().to_owned();
    command.args(flags_of(&name).map(|(long, short, _)| {
        let flag = Arg::new(long).long(long).short(short).hide(true).action(ArgAction::Append);
        flag.num_args(0..=1).require_equals(SWITCHES.contains(&long))
    }))
}

pub(crate) fn check(command: &str, matches: &ArgMatches) -> Result<(), clap::Error> {
    match flags_of(command).find(|(long, ..)| matches.contains_id(long)) {
        Some((long, _, reason)) => {
            Err(clap::Error::raw(ErrorKind::UnknownArgument, format!("`--{long}` is not supported: {reason}")))
        }
        None => Ok(()),
    }
}

/// Answers a BOSH command that vmuster lacks with what to do instead.
pub(crate) fn explain(error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(name)) = error.get(ContextKind::InvalidSubcommand)
        && let Some((_, advice)) = COMMANDS.iter().find(|(names, _)| names.contains(&name.as_str()))
    {
        return clap::Error::raw(error.kind(), format!("`{name}` is not supported: {advice}\n"));
    }
    error
}
