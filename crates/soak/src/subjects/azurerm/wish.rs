//! What the user asks for, as a configuration and as facts about Azure.

use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::{Config, azure, merged};

/// The last needs other hardware than the rest.
const SIZES: [&str; 3] = ["Standard_D4s_v5", "Standard_D8s_v5", "Standard_M8ms"];
const GUARD: &str = "azurerm_network_security_group.lab";
const SET: &str = "azurerm_availability_set.lab";

#[derive(Debug)]
pub(super) struct Wish {
    pub(super) is_edited: bool,
    tag: u32,
    is_subnet_guarded: bool,
    /// The third byte of each further subnet's range.
    subnets: [Option<usize>; 2],
    /// The port of each rule.
    rules: [Option<u32>; 2],
    /// The first is in the availability set, the second runs Windows, and the third has a public address.
    pub(super) machines: [Option<Machine>; 3],
}

#[derive(Debug)]
pub(super) struct Machine {
    /// A new one replaces the VM.
    pub(super) generation: u32,
    size: &'static str,
    os_gb: u32,
    is_guarded: bool,
    disks: [Option<Disk>; 2],
}

#[derive(Debug)]
struct Disk {
    gb: u32,
    sku: &'static str,
    is_attached: bool,
}

impl Machine {
    fn new() -> Self {
        Self { generation: 0, size: SIZES[0], os_gb: 130, is_guarded: true, disks: [Some(Disk::new()), None] }
    }

    fn edit(&mut self, dice: &mut Rng) {
        match dice.u32(..8) {
            0 => self.generation += 1,
            1..4 => self.size = SIZES[dice.usize(..3)],
            4 => self.os_gb += 10,
            5 => self.is_guarded ^= true,
            _ => {}
        }
        for slot in &mut self.disks {
            match (dice.u32(..8), &mut *slot) {
                (..4, None) => *slot = Some(Disk::new()),
                (0, Some(_)) => *slot = None,
                (1, Some(disk)) => disk.is_attached ^= true,
                (2, Some(disk)) => disk.gb += 8,
                // So large a disk must be detached to grow.
                (3, Some(disk)) => disk.gb += 4096,
                (4, Some(disk)) => disk.sku = if disk.sku == "Premium_LRS" { "Standard_LRS" } else { "Premium_LRS" },
                _ => {}
            }
        }
    }
}

impl Disk {
    fn new() -> Self {
        Self { gb: 32, sku: "Standard_LRS", is_attached: true }
    }
}

fn present<T>(slots: &[Option<T>]) -> impl Iterator<Item = (usize, &T)> {
    slots.iter().enumerate().filter_map(|(n, slot)| Some((n, slot.as_ref()?)))
}

fn id_of(address: &str) -> String {
    format!("${{{address}.id}}")
}

/// A configuration, and the facts that it asks for in the words of the judge.
pub(super) struct Draft {
    pub(super) config: Config,
    pub(super) facts: Vec<String>,
}

impl Draft {
    fn add(&mut self, address: &str, arguments: Value, fact: String) {
        self.config = std::mem::take(&mut self.config).with(address, arguments);
        self.facts.push(fact);
    }

    fn guard(&mut self, kind: &str, name: &str) {
        let (argument, owner) = (format!("{kind}_id"), id_of(&format!("azurerm_{kind}.{name}")));
        let infix = if kind == "subnet" { "subnet_network" } else { kind };
        let arguments = json!({argument: owner, "network_security_group_id": id_of(GUARD)});
        self.add(&format!("azurerm_{infix}_security_group_association.{name}"), arguments, format!("guarded {name}"));
    }
}

impl Wish {
    /// It has all 14 types.
    pub(super) fn first() -> Self {
        let machines = [(); 3].map(|()| Some(Machine::new()));
        Self {
            is_edited: false,
            tag: 0,
            is_subnet_guarded: true,
            subnets: [Some(100), None],
            rules: [Some(22), Some(80)],
            machines,
        }
    }

    pub(super) fn edit(&mut self, dice: &mut Rng) {
        self.is_edited = true;
        self.tag += dice.u32(..3) / 2;
        self.is_subnet_guarded ^= dice.u32(..4) == 0;
        for (n, subnet) in self.subnets.iter_mut().enumerate() {
            *subnet = dice.bool().then(|| 100 + 10 * n + dice.usize(..2));
        }
        self.rules = [(); 2].map(|()| dice.bool().then(|| dice.u32(80..82)));
        for slot in &mut self.machines {
            match slot {
                Some(_) if dice.u32(..6) == 0 => *slot = None,
                Some(machine) => machine.edit(dice),
                None => *slot = Some(Machine::new()),
            }
        }
    }

    pub(super) fn draft(&self) -> Draft {
        let (tag, mut draft) = (self.tag, Draft { config: azure::network(), facts: Vec::new() });
        let tagged = |arguments| merged(arguments, json!({"tags": {"round": tag.to_string()}}));
        let lab = || tagged(azure::in_group(json!({"name": "lab"})));
        draft.add(azure::GROUP, tagged(json!({})), format!("resourceGroups lab {tag}"));
        draft.add(azure::NETWORK, lab(), format!("virtualNetworks lab {tag}"));
        draft.add(GUARD, lab(), format!("networkSecurityGroups lab {tag}"));
        draft.add(SET, lab(), format!("availabilitySets lab {tag}"));
        draft.facts.push("subnets lab 10.0.0.0/20".into());
        if self.is_subnet_guarded {
            draft.guard("subnet", "lab");
        }
        for (n, byte) in present(&self.subnets) {
            let (range, network) = (format!("10.0.{byte}.0/24"), format!("${{{}.name}}", azure::NETWORK));
            let subnet = json!({
                "name": format!("s{n}"), "resource_group_name": "lab", "virtual_network_name": network,
                "address_prefixes": [range],
            });
            draft.add(&format!("azurerm_subnet.s{n}"), subnet, format!("subnets s{n} {range}"));
        }
        for (n, port) in present(&self.rules) {
            let rule = json!({
                "name": format!("r{n}"), "resource_group_name": "lab", "priority": 100 + n, "direction": "Inbound",
                "network_security_group_name": format!("${{{GUARD}.name}}"), "access": "Allow", "protocol": "Tcp",
                "source_address_prefix": "*", "source_port_range": "*",
                "destination_address_prefix": "*", "destination_port_range": port.to_string(),
            });
            draft.add(&format!("azurerm_network_security_rule.r{n}"), rule, format!("securityRules r{n} {port}"));
        }
        for (n, machine) in present(&self.machines) {
            machine.draft(n, tag, &mut draft);
        }
        draft
    }
}

impl Machine {
    fn draft(&self, n: usize, tag: u32, draft: &mut Draft) {
        let (name, tags) = (format!("m{n}"), json!({"tags": {"round": tag.to_string()}}));
        let (nic, mut interface) = (format!("azurerm_network_interface.{name}"), azure::nic(&name));
        if n == 2 {
            let address = format!("azurerm_public_ip.{name}");
            interface["ip_configuration"][0]["public_ip_address_id"] = id_of(&address).into();
            let arguments = azure::in_group(json!({"name": name, "allocation_method": "Static"}));
            draft.add(&address, merged(arguments, tags.clone()), format!("publicIPAddresses {name} {tag}"));
        }
        draft.add(&nic, merged(interface, tags.clone()), format!("networkInterfaces {name} {tag}"));
        if self.is_guarded {
            draft.guard("network_interface", &name);
        }

        let (os, usual) =
            if n == 1 { ("windows", azure::windows_vm(&name, &nic)) } else { ("linux", azure::linux_vm(&name, &nic)) };
        let Self { generation, size, os_gb, .. } = self;
        // With a name of its own, an OS disk that is left behind also stops the next VM.
        let os_name = (n == 0).then(|| format!("{name}_OsDisk"));
        let own = json!({
            "size": size, "computer_name": format!("g{generation}"), "availability_set_id": (n == 0).then(|| id_of(SET)),
            "os_disk": [{"name": os_name, "caching": "ReadWrite", "storage_account_type": "Standard_LRS", "disk_size_gb": os_gb}],
        });
        let vm = format!("azurerm_{os}_virtual_machine.{name}");
        draft.add(&vm, merged(merged(usual, own), tags), format!("virtualMachines {name} {tag} {size} g{generation}"));
        draft.facts.push(format!("disks {name}_OsDisk {os_gb} Standard_LRS"));

        for (lun, Disk { gb, sku, is_attached }) in present(&self.disks) {
            let disk_name = format!("d{n}-{lun}");
            let disk = format!("azurerm_managed_disk.{disk_name}");
            let arguments = merged(azure::disk(&disk_name), json!({"disk_size_gb": gb, "storage_account_type": sku}));
            draft.add(&disk, arguments, format!("disks {disk_name} {gb} {sku}"));
            if *is_attached {
                let address = format!("azurerm_virtual_machine_data_disk_attachment.{disk_name}");
                draft.add(&address, azure::attachment(&vm, &disk, lun), format!("{name} has {disk_name} at {lun}"));
            }
        }
    }
}
