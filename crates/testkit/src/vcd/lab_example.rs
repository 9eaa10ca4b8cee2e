//! The life of the configuration in `examples/lab`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::simulator::Power;
use crate::{Simulator, Workspace};

const VMS_EACH: usize = 4;
const DESKTOP: &str = "vm1";

/// Applies the example, changes one VM of each vApp, and destroys it, checking the cloud at each step.
pub fn rehearse_lab_example(workspace: &mut Workspace, simulator: &Simulator, students: usize) -> Result<()> {
    workspace.set_env("TF_VAR_students", students.to_string());
    for (desktop_starts, desktop_memory) in [(1, 2048), (2, 4096)] {
        workspace.set_env("TF_VAR_desktop_memory", desktop_memory.to_string());
        workspace.apply()?;

        let (vms, desktops) = (simulator.vms()?, &workspace.state()?.outputs["desktops"]);
        let vapps: BTreeSet<_> = vms.iter().map(|vm| &vm.group).collect();
        ensure!((vapps.len(), vms.len()) == (students, students * VMS_EACH), "{} VMs in {vapps:?}", vms.len());
        for vm in &vms {
            let is_right = if vm.name == DESKTOP {
                (vm.memory, vm.power_ons, &vm.computer_name) == (desktop_memory, desktop_starts, &vm.group)
                    && matches!(&vm.ips[..], [ip] if desktops[&vm.group] == *ip)
            } else {
                vm.power_ons == 1
            };
            ensure!(is_right && vm.power == Power::On, "with {desktop_memory} MB for each desktop, found {vm:?}");
        }
        workspace.check_plan_is_empty()?;
    }
    workspace.destroy()?;
    ensure!(simulator.is_empty()?, "the destroy left something behind");
    Ok(())
}
