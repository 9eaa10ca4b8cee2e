//! Eight VMs on the simulated Cloud Director.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::project::{self, Build, Project, step};
use crate::rig::Rig;
use crate::table::Table;

const EXAMPLE: &str = "examples/eight-vms";

#[derive(clap::Args)]
pub(crate) struct SimulatorArgs {
    /// How many times faster than real time the simulated cloud runs
    #[arg(long, value_name = "N", default_value_t = 10)]
    speed: u32,
}

/// An entry of the example's `machines` output.
#[derive(Deserialize)]
struct Machine {
    status: String,
    cpus: u32,
    memory: u32,
    address: String,
}

pub(crate) fn run(project: &Project, args: &SimulatorArgs) -> Result<()> {
    let rig = Rig::new(project, &project.build(Build::Debug)?)?;
    let workspace = rig.workspace(&rig.provider)?;
    workspace.configure_from(&project.root.join(EXAMPLE))?;
    let timeline = project.scratch("demo")?.join("timeline.svg");

    let speed = args.speed.to_string();
    step(&format!("In a copy of {EXAMPLE}: vmuster sim vcd --speed {speed} -- tofu apply"));
    project::run(
        workspace
            .command(&rig.vmuster)
            .args(["sim", "vcd", "--speed", &speed, "--timeline"])
            .arg(&timeline)
            .arg("--")
            .arg(rig.engine.path())
            .args(["apply", "-auto-approve", "-no-color"]),
    )?;

    let output = workspace.state()?.outputs.remove("machines");
    let machines: BTreeMap<String, Machine> =
        serde_json::from_value(output.context("the example gave no `machines` output")?)?;
    let mut table = Table::new(["VM", "Status", "CPUs", "Memory", "Address"]);
    for (name, vm) in &machines {
        let memory = format!("{} MB", vm.memory);
        table.push([name, &vm.status, &vm.cpus, &memory, &vm.address]);
    }
    print!("\nWhere the time went: {}\n\n{table}", timeline.display());

    let is_up = |vm: &Machine| vm.status == "POWERED_ON" && !vm.address.is_empty();
    ensure!(machines.values().all(is_up), "not every VM is up");
    Ok(())
}
