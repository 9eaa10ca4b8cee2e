//! The Cloud Director simulator and provider, against the official provider and pyvcloud.

mod handover;
mod lab_example;
mod pyvcloud;
mod schemas;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::Result;
use vmuster_testkit::simulator::Options;

use super::checks::Checks;
use super::prefix::{Subject, share_a_single_use_token, vcd_lab};
use crate::project::Project;
use crate::rig::Rig;
use crate::setup;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// The executable of the official vcd provider, version 3.14.1
    #[arg(long, value_name = "PATH", env = "VMUSTER_OFFICIAL_VCD")]
    vcd: Option<PathBuf>,
    /// The same at version 3.8.2
    #[arg(long, value_name = "PATH")]
    vcd_old: Option<PathBuf>,
    /// A Python that has pyvcloud [default: one installed under the target directory]
    #[arg(long, value_name = "PATH", env = "VMUSTER_PYVCLOUD_PYTHON")]
    python: Option<PathBuf>,
}

pub(super) fn run(project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) -> Result<()> {
    let rig = Rig::new(project, vmuster)?;
    checks.run("pyvcloud", |subject| {
        let python = match &peers.python {
            Some(python) => std::path::absolute(python)?,
            None => setup::python_with(project, "pyvcloud", pyvcloud::REQUIREMENT)?,
        };
        pyvcloud::list_vms(project, &rig, &python, subject)
    });
    checks.run("lab example", |subject| lab_example::rehearse(project, &rig, subject));

    for (version, peer, flag) in [("3.14.1", &peers.vcd, "--vcd"), ("3.8.2", &peers.vcd_old, "--vcd-old")] {
        let Some(executable) = peer else {
            checks.lacks(&format!("run: vmware/vcd {version}"), flag);
            continue;
        };
        let subject = Subject { name: "vmware/vcd", version, executable, cloud: Options::new("vcd"), config: &vcd_lab };
        subject.check(project, &rig, checks);
    }

    let Some(official) = &peers.vcd else {
        checks.lacks("official vcd provider", "--vcd");
        return Ok(());
    };
    checks.run("run: a single-use token", |subject| share_a_single_use_token(project, vmuster, official, subject));
    let official = rig.provider.official_counterpart(official)?;
    for trace in trace::TRACES {
        checks.run(format!("official, {}", trace.lab), |subject| trace.replay(&rig, &official, subject));
    }
    checks.run("schemas", |subject| schemas::compare(&rig, &official, subject));
    checks.run("every attribute", |subject| handover::check_coverage(&rig, &official, subject));
    for (name, config) in handover::configs() {
        checks.run(name, |subject| handover::check(&rig, &config, &official, subject));
    }
    Ok(())
}
