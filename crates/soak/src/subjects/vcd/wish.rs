//! Seeded configurations, and edits to them.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::vcd::{internal_disk, metadata_entry, org_network, vm_block};
use vmuster_testkit::{Config, merged};

use crate::Goal;

pub(super) const NETWORKS: [&str; 2] = ["lab-net", "lab-net-2"];
pub(super) const ISOLATED: &str = "isolated";
pub(super) const VAPP: &str = "lab";
pub(super) const COMPOSED: &str = "team";
pub(super) const CLONE: &str = "clone";
/// The name of identical `count` instances.
pub(super) const TWIN: &str = "twin";
/// The VMs of the template, which a composed vApp has with or without a block.
pub(super) const INHERITED: [&str; 4] = ["vm1", "vm2", "vm3", "vm4"];

/// The types that one campaign uses.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Part {
    /// A vApp with its networks, VMs and internal disks.
    Vapp,
    /// A composed vApp and a clone.
    Whole,
    /// Standalone VMs and independent disks, some of them identical.
    Standalone,
}

#[derive(Debug)]
pub(super) struct Wish {
    pub part: Part,
    pub vms: BTreeMap<&'static str, Machine>,
    /// Whether the vApp has an isolated network, the composed vApp has a clone beside it, or the VMs have twins.
    pub extra: bool,
    /// Whether the composed vApp starts from a template.
    pub from_template: bool,
    edits: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub cpus: u32,
    pub memory: u32,
    pub power_on: bool,
    pub hot_add: bool,
    pub nics: usize,
    pub label: char,
    pub internal_disks: u32,
    /// The size of the independent disk that has the VM's name, and whether it is attached.
    pub data: Option<(u32, bool)>,
}

impl Wish {
    pub(super) fn new(part: Part) -> Self {
        Self { part, vms: BTreeMap::new(), extra: false, from_template: false, edits: 0 }
    }

    pub(super) fn span(&self, goal: Goal) -> u32 {
        match (goal, self.part) {
            (Goal::Destroy, Part::Whole) => 2,
            (Goal::Apply, Part::Vapp | Part::Standalone) if self.edits == 1 => 9,
            _ => 5,
        }
    }

    pub(super) fn edit(&mut self, dice: &mut Rng) {
        if self.edits == 0 {
            self.from_template = self.part == Part::Whole && dice.bool();
        }
        self.edits += 1;
        self.extra = dice.u32(..3) > 0;
        let mut names = vec!["a", "b", "c"];
        names.extend(if self.from_template { &INHERITED[..2] } else { &[] });
        let before = self.vms.clone();
        for _ in 0..dice.u32(3..7) {
            self.edit_vm(names[dice.usize(..names.len())], dice);
        }
        // An engine deletes a disk that leaves the configuration before it updates the VM that holds it.
        for (name, vm) in &mut self.vms {
            vm.data = vm.data.or(before.get(name).and_then(|old| old.data).map(|(size, _)| (size, false)));
        }
    }

    fn edit_vm(&mut self, name: &'static str, dice: &mut Rng) {
        let random = Machine {
            cpus: dice.u32(1..=4),
            memory: 512 * dice.u32(1..=4),
            power_on: dice.u32(0..3) > 0,
            hot_add: dice.bool(),
            nics: dice.usize(1..=NETWORKS.len()),
            label: dice.lowercase(),
            internal_disks: if self.part == Part::Vapp { dice.u32(0..=2) } else { 0 },
            data: (self.part != Part::Whole && dice.bool()).then(|| (1024 * self.edits, dice.u32(..4) > 0)),
        };
        let is_last = self.vms.len() == 1;
        let Some(vm) = self.vms.get_mut(name) else {
            self.vms.insert(name, random);
            return;
        };
        match dice.u32(0..9) {
            0 => (vm.cpus, vm.memory) = (random.cpus, random.memory),
            1 => vm.power_on = !vm.power_on,
            2 => vm.hot_add = !vm.hot_add,
            3 => vm.nics = random.nics,
            4 => vm.label = random.label,
            5 => vm.internal_disks = random.internal_disks,
            6 => vm.data = random.data,
            7 if !is_last => drop(self.vms.remove(name)),
            _ => *vm = random,
        }
    }

    pub(super) fn config(&self, template: &str, dice: &mut Rng) -> Config {
        let config = match self.part {
            Part::Vapp => self.vapp(),
            Part::Whole => return self.whole(template, dice),
            Part::Standalone => self.twins(),
        };
        self.vms.iter().fold(config, |config, (name, vm)| self.with_vm(config, name, vm))
    }

    fn vapp(&self) -> Config {
        let vapp = json!({"name": VAPP, "metadata_entry": [metadata_entry("edits", &self.edits.to_string())]});
        let mut config = Config::default().with("vcd_vapp.lab", vapp);
        let may_restart = json!({"reboot_vapp_on_removal": true});
        for name in NETWORKS {
            let network = merged(org_network("vcd_vapp.lab", name), may_restart.clone());
            config = config.with(&format!("vcd_vapp_org_network.{name}"), network);
        }
        let isolated = json!({
            "name": ISOLATED,
            "vapp_name": "${vcd_vapp.lab.name}",
            "gateway": "192.168.8.1",
            "prefix_length": "24",
        });
        if self.extra { config.with("vcd_vapp_network.isolated", merged(isolated, may_restart)) } else { config }
    }

    fn twins(&self) -> Config {
        let count = json!({"count": if self.extra { 2 } else { 0 }});
        Config::default().with("vcd_vm.twin", merged(vm_block(TWIN), count))
    }

    fn whole(&self, template: &str, dice: &mut Rng) -> Config {
        let block = |(name, vm): (&&str, &Machine)| {
            merged(if INHERITED.contains(name) { json!({"name": name}) } else { vm_block(name) }, vm.arguments())
        };
        let mut blocks: Vec<_> = self.vms.iter().map(block).collect();
        dice.shuffle(&mut blocks);
        let source = self.from_template.then_some(template);
        let team = json!({"name": COMPOSED, "vapp_template_id": source, "org_networks": NETWORKS, "vm": blocks});
        let clone = json!({"name": CLONE, "source_type": "template", "source_id": template, "power_on": true});
        let config = Config::default().with("vcd_composed_vapp.team", team);
        if self.extra { config.with("vcd_cloned_vapp.clone", clone) } else { config }
    }

    fn with_vm(&self, mut config: Config, name: &str, vm: &Machine) -> Config {
        let address = format!("{}.{name}", if self.part == Part::Vapp { "vcd_vapp_vm" } else { "vcd_vm" });
        config = config.with(&address, merged(vm_block(name), vm.arguments()));
        if self.part == Part::Vapp {
            let networks = NETWORKS.map(|network| format!("vcd_vapp_org_network.{network}"));
            config = config.with(&address, json!({"vapp_name": "${vcd_vapp.lab.name}", "depends_on": networks}));
        }
        for unit in 0..vm.internal_disks {
            config = config.with(&format!("vcd_vm_internal_disk.{name}_{unit}"), internal_disk(&address, unit));
        }
        if let Some((size, is_attached)) = vm.data {
            let disk = format!("vcd_independent_disk.{name}");
            let arguments =
                json!({"name": name, "size_in_mb": size, "bus_type": "SCSI", "bus_sub_type": "VirtualSCSI"});
            let slot = json!([{"name": format!("${{{disk}.name}}"), "bus_number": "2", "unit_number": "0"}]);
            config = config.with(&disk, arguments).with(&address, json!({"disk": is_attached.then_some(slot)}));
        }
        config
    }
}

impl Machine {
    fn arguments(&self) -> Value {
        let nic = |name| json!({"type": "org", "name": name, "ip_allocation_mode": "POOL"});
        json!({
            "cpus": self.cpus,
            "memory": self.memory,
            "power_on": self.power_on,
            "cpu_hot_add_enabled": self.hot_add,
            "memory_hot_add_enabled": self.hot_add,
            "network": NETWORKS[..self.nics].iter().map(nic).collect::<Vec<_>>(),
            "metadata_entry": self.metadata(),
        })
    }

    pub(super) fn metadata(&self) -> Value {
        json!([metadata_entry("label", &self.label.to_string())])
    }
}
