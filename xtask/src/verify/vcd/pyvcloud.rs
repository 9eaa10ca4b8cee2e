//! VMware's Python SDK must be able to log in to the simulator and see what vmuster made.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::Lab;

use crate::project::Project;
use crate::rig::Rig;
use crate::verdict::Verdict;

pub(super) const REQUIREMENT: &str = "pyvcloud==23.0.4";

const SCRIPT: &str = "xtask/src/verify/vcd/list_vms.py";

/// A VM as the script prints it.
#[derive(Debug, Deserialize, PartialEq)]
struct Listed {
    name: String,
    vapp: String,
    status: i32,
    ip: String,
}

pub(super) fn list_vms(project: &Project, rig: &Rig, python: &Path, subject: &str) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), &rig.provider)?;
    workspace.configure(&Lab::new(2, 4).config())?;
    workspace.apply()?;

    let mut script = workspace.command(python);
    script.arg(project.root.join(SCRIPT));
    let listed: Vec<Listed> = serde_json::from_str(&workspace.finish(script)?.success()?.stdout)?;

    let vms = simulator.vms()?.into_iter();
    let actual: Vec<Listed> =
        vms.map(|vm| Listed { name: vm.name, vapp: vm.group, status: vm.status, ip: vm.ips.concat() }).collect();
    let right = listed.iter().filter(|vm| actual.contains(vm)).count();
    Ok(vec![Verdict {
        subject: subject.to_owned(),
        target: format!("logs in, lists {} VMs", actual.len()),
        measured: format!("{} listed, {right} with the right status and address", listed.len()),
        is_met: Some(listed == actual),
    }])
}
