//! Microsoft's Python client must create, list and delete on the simulated Service Management.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Options;

use crate::project::Project;
use crate::rig::Rig;
use crate::setup;
use crate::verdict::{Verdict, none_of};

const REQUIREMENT: &str = "azure-servicemanagement-legacy==0.20.8";
const SCRIPT: &str = "xtask/src/verify/azure/service_management.py";

pub(super) fn check(project: &Project, rig: &Rig, subject: &str) -> Result<Vec<Verdict>> {
    let python = setup::python_with(project, "servicemanagement", REQUIREMENT)?;
    let (simulator, workspace) = rig.cloud(&Options::new("azure").speed(100), &rig.provider)?;
    let step = |name: &str| -> Result<Value> {
        let mut script = workspace.command(&python);
        script.arg(project.root.join(SCRIPT)).arg(name);
        Ok(serde_json::from_str(&workspace.finish(script)?.success()?.stdout)?)
    };

    let (refusals, listed) = (step("create")?, step("list")?);
    let describe =
        |vm: &vmuster_testkit::azure::Vm| json!([vm.group, vm.name, vm.size, vm.state, vm.ips[0], vm.public_ips[0]]);
    let held: Vec<_> = simulator.azure_vms()?.iter().map(describe).collect();
    let expected = json!({"networks": [["lab-net", "10.1.1.0/24"]], "services": ["lab"], "roles": held});
    let left = step("delete")?;
    let problems = [
        (refusals != json!({"no certificate": 403, "no version": 400, "busy": 409})).then(|| format!("got {refusals}")),
        (held.len() != 2 || listed != expected).then(|| format!("listed {listed}, of {expected}")),
        (!simulator.condition()?["classic"].is_null()).then(|| format!("left {left}")),
    ];
    let problems: Vec<_> = problems.into_iter().flatten().collect();
    Ok(vec![none_of(&problems, subject.to_owned(), "creates, lists and deletes 2 VMs, a service and a network")])
}
