//! `cargo xtask verify`: the slower checks, against clients that we did not write.

mod handover;
mod lab_example;
mod pyvcloud;
mod schemas;
mod trace;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::project::{Build, Project, step};
use crate::rig::Rig;
use crate::setup;
use crate::verdict::{Verdict, Verdicts};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the checks whose names contain one of these, such as "copy" or "lab example"
    filters: Vec<String>,
    /// Check this vmuster executable instead of making a debug build
    #[arg(long, value_name = "PATH")]
    vmuster: Option<PathBuf>,
    /// The executable of the official vcd provider, version 3.14.1
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    official: PathBuf,
    /// A Python that has pyvcloud [default: one installed under the target directory]
    #[arg(long, value_name = "PATH", env = "VMUSTER_PYVCLOUD_PYTHON")]
    python: Option<PathBuf>,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let build = || project.build(Build::Debug);
    let rig = Rig::new(project, &args.vmuster.clone().map_or_else(build, Ok)?)?;
    let official = rig.provider.official_counterpart(&args.official)?;
    let python = match &args.python {
        Some(python) => std::path::absolute(python)?,
        None => setup::python_with(project, "pyvcloud", pyvcloud::REQUIREMENT)?,
    };

    let mut verdicts = Vec::new();
    let mut check = |subject: String, run: &dyn Fn(&str) -> Result<Vec<Verdict>>| {
        if !args.filters.is_empty() && !args.filters.iter().any(|filter| subject.contains(filter)) {
            return;
        }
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
    check("schemas".to_owned(), &|subject| schemas::compare(&rig, &official, subject));
    check("every attribute".to_owned(), &|subject| handover::check_coverage(&rig, &official, subject));
    for (name, config) in handover::configs() {
        check(name, &|subject| handover::check(&rig, &config, &official, subject));
    }
    check("lab example".to_owned(), &|subject| lab_example::rehearse(project, &rig, subject));
    ensure!(!verdicts.is_empty(), "no check matches {:?}", args.filters);
    Verdicts(verdicts).pronounce()
}
