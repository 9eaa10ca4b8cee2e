//! Labs of any size.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{CPUS, MEMORY, org_network, vm_arguments};
use crate::simulator::Power;
use crate::{Config, Simulator};

/// The configuration that speed is measured on: vApps with one network and running, resized VMs.
#[derive(Clone, Copy, Debug)]
pub struct Lab {
    pub vapps: u32,
    pub vms_each: u32,
}

impl Lab {
    pub const fn new(vapps: u32, vms_each: u32) -> Self {
        Self { vapps, vms_each }
    }

    /// The vApps are `lab-1` onwards, and the VMs `vm-1` onwards across all of them.
    pub fn config(self) -> Config {
        let parent = format!("floor(count.index / {})", self.vms_each);
        Config::default()
            .with("vcd_vapp.lab", json!({"count": self.vapps, "name": "lab-${count.index + 1}"}))
            .with("vcd_vapp_org_network.lab", json!({"count": self.vapps}))
            .with("vcd_vapp_org_network.lab", org_network("vcd_vapp.lab[count.index]", "lab-net"))
            .with("vcd_vapp_vm.vm", json!({"count": self.vapps * self.vms_each}))
            .with(
                "vcd_vapp_vm.vm",
                vm_arguments(
                    "vm-${count.index + 1}",
                    &format!("vcd_vapp.lab[{parent}]"),
                    &format!("vcd_vapp_org_network.lab[{parent}]"),
                ),
            )
    }

    /// Fails unless the cloud holds just what [`Lab::config`] asks for.
    pub fn check(self, simulator: &Simulator) -> Result<()> {
        let vapps = simulator.groups()?;
        ensure!(
            vapps.len() == self.vapps as usize && vapps.iter().all(|v| v.networks == ["lab-net"]),
            "expected {} vApps on lab-net, but found {vapps:?}",
            self.vapps
        );
        let vms = simulator.vms()?;
        let wanted = self.vapps * self.vms_each;
        ensure!(vms.len() == wanted as usize, "expected {wanted} VMs, but found {}", vms.len());
        let mut addresses = BTreeSet::new();
        for index in 0..wanted {
            let name = format!("vm-{}", index + 1);
            let vm = vms.iter().find(|vm| vm.name == name);
            let is_right = vm.is_some_and(|vm| {
                vm.group == format!("lab-{}", index / self.vms_each + 1)
                    && (vm.power, vm.cpus, vm.memory) == (Power::On, CPUS, MEMORY)
                    && matches!(vm.ips.as_slice(), [ip] if addresses.insert(ip))
            });
            ensure!(is_right, "{name} is not as it was configured: {vm:?}");
        }
        Ok(())
    }
}

impl fmt::Display for Lab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.vapps, self.vms_each)
    }
}
