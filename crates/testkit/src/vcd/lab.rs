//! Labs of any size.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{CPUS, MEMORY, internal_disk, larger_root_disk, metadata_entry, org_network, vm_arguments, vm_block};
use crate::simulator::Power;
use crate::{Config, Simulator};

/// The configuration that speed is measured on: vApps with one network and running, resized VMs.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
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

    /// The same lab as one `vcd_composed_vapp` for each vApp.
    pub fn composed_config(self) -> Config {
        let name = |position| format!("vm-${{count.index * {} + {position}}}", self.vms_each);
        let vms: Vec<_> = (1..=self.vms_each).map(|position| vm_block(&name(position))).collect();
        let vapp =
            json!({"count": self.vapps, "name": "lab-${count.index + 1}", "org_networks": ["lab-net"], "vm": vms});
        Config::default().with("vcd_composed_vapp.lab", vapp)
    }

    /// The lab as people write it: each VM has metadata, guest properties, three disks and a DHCP wait.
    pub fn detailed_config(self) -> Config {
        let network = format!("${{vcd_vapp_org_network.lab[floor(count.index / {})].org_network_name}}", self.vms_each);
        let metadata = ["owner", "course", "role"].map(|key| metadata_entry(key, "lab"));
        let details = json!({
            "metadata_entry": metadata,
            "guest_properties": {"hostname": "vm-${count.index + 1}", "role": "lab"},
            "override_template_disk": [larger_root_disk()],
            "network": [{"type": "org", "name": network, "ip_allocation_mode": "DHCP"}],
            "network_dhcp_wait_seconds": 300,
        });
        (0..2).fold(self.config().with("vcd_vapp_vm.vm", details), |config, unit| {
            let address = format!("vcd_vm_internal_disk.unit_{unit}");
            config
                .with(&address, internal_disk("vcd_vapp_vm.vm[count.index]", unit))
                .with(&address, json!({"count": self.vapps * self.vms_each}))
        })
    }

    /// Fails unless the cloud holds just the vApps and VMs that these configurations ask for.
    pub fn check(self, simulator: &Simulator) -> Result<()> {
        self.check_with_memory(simulator, MEMORY)
    }

    pub fn check_with_memory(self, simulator: &Simulator, memory: u32) -> Result<()> {
        let vapps = simulator.groups()?;
        ensure!(
            vapps.len() == self.vapps as usize && vapps.iter().all(|v| v.networks == ["lab-net"]),
            "expected {} vApps on lab-net, but found {vapps:?}",
            self.vapps
        );
        let vms = simulator.vms()?;
        let wanted = self.vapps * self.vms_each;
        ensure!(vms.len() == wanted as usize, "expected {wanted} VMs, but found {}", vms.len());
        let by_name: BTreeMap<_, _> = vms.iter().map(|vm| (&vm.name, vm)).collect();
        let mut addresses = BTreeSet::new();
        for index in 0..wanted {
            let name = format!("vm-{}", index + 1);
            let vm = by_name.get(&name);
            let is_right = vm.is_some_and(|vm| {
                vm.group == format!("lab-{}", index / self.vms_each + 1)
                    && (vm.power, vm.cpus, vm.memory) == (Power::On, CPUS, memory)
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
