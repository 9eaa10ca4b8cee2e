//! `cargo xtask verify`: the slower checks, against clients that we did not write.

mod handover;
mod pyvcloud;
mod trace;

use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Build, Project, step};
use crate::rig::Rig;
use crate::setup;
use crate::verdict::{Verdict, Verdicts};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The executable of the official vcd provider, version 3.14.1
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    official: PathBuf,
    /// A Python that has pyvcloud [default: one installed under the target directory]
    #[arg(long, value_name = "PATH", env = "VMUSTER_PYVCLOUD_PYTHON")]
    python: Option<PathBuf>,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let rig = Rig::new(project, &project.build(Build::Debug)?)?;
    let official = rig.provider.official_counterpart(&args.official)?;
    let python = match &args.python {
        Some(python) => std::path::absolute(python)?,
        None => setup::python_with(project, "pyvcloud", pyvcloud::REQUIREMENT)?,
    };

    let mut verdicts = Vec::new();
    let mut check = |subject: String, run: &dyn Fn(&str) -> Result<Vec<Verdict>>| {
        step(&subject);
        verdicts.extend(run(&subject).unwrap_or_else(|error| {
            eprintln!("{error:#}");
            vec![Verdict::failure(subject)]
        }));
    };

    for trace in trace::TRACES {
        check(format!("official, {}", trace.lab), &|subject| trace.replay(&rig, &official, subject));
    }
    check("pyvcloud".to_owned(), &|subject| pyvcloud::list_vms(project, &rig, &python, subject));
    let providers = [("vmuster", &rig.provider), ("official", &official)];
    for (name, config) in handover::CONFIGS {
        for [(from, maker), (to, heir)] in [providers, [providers[1], providers[0]]] {
            check(format!("{from} to {to}, {name}"), &|subject| handover::check(&rig, config, maker, heir, subject));
        }
    }
    Verdicts(verdicts).pronounce()
}
