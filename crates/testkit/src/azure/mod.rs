//! Configurations for the simulated Azure, for either `azurerm` provider, and its controls.

mod controls;
pub mod every_attribute;

use serde_json::{Value, json};

pub use self::controls::{DataDisk, Request, Vm};
use crate::{Config, merged};

pub const SUBSCRIPTION: &str = "00000000-0000-4000-8000-000000000001";
pub const LOCATION: &str = "westeurope";

/// Nobody has its private half.
pub const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZBQ0bEhZtslIdQMznEZlxQX86gJCzGYL0bXSa0cWr/ lab";

pub const GROUP: &str = "azurerm_resource_group.lab";
pub const NETWORK: &str = "azurerm_virtual_network.lab";
pub const SUBNET: &str = "azurerm_subnet.lab";

/// The id of a resource in the group `lab`, from a path such as `Microsoft.Compute/disks/data`.
pub fn id(path: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/lab/providers/{path}")
}

/// The arguments with those that put a resource in the group of [`group`].
pub fn in_group(arguments: Value) -> Value {
    merged(json!({"resource_group_name": format!("${{{GROUP}.name}}"), "location": LOCATION}), arguments)
}

/// The provider block, and the resource group `lab`.
pub fn group() -> Config {
    Config::default()
        .with_provider("azurerm", json!({"features": [{}]}))
        .with(GROUP, json!({"name": "lab", "location": LOCATION}))
}

/// A [`group`] with the network `lab`, 10.0.0.0/16, and its subnet `lab`, 10.0.0.0/20.
pub fn network() -> Config {
    let subnet = json!({
        "name": "lab", "location": null, "virtual_network_name": format!("${{{NETWORK}.name}}"),
        "address_prefixes": ["10.0.0.0/20"],
    });
    group()
        .with(NETWORK, in_group(json!({"name": "lab", "address_space": ["10.0.0.0/16"]})))
        .with(SUBNET, in_group(subnet))
}

/// The arguments of a NIC with a dynamic address in the subnet of [`network`].
pub fn nic(name: &str) -> Value {
    let address = json!({"name": "primary", "subnet_id": format!("${{{SUBNET}.id}}"), "private_ip_address_allocation": "Dynamic"});
    in_group(json!({"name": name, "ip_configuration": [address]}))
}

/// The arguments of a Linux VM that takes 8 data disks, on the NIC at the address `nic`.
pub fn linux_vm(name: &str, nic: &str) -> Value {
    in_group(json!({
        "name": name,
        "size": "Standard_D4s_v5",
        "network_interface_ids": [format!("${{{nic}.id}}")],
        "admin_username": "lab",
        "admin_ssh_key": [{"username": "lab", "public_key": SSH_KEY}],
        "os_disk": [{"caching": "ReadWrite", "storage_account_type": "Standard_LRS"}],
        "source_image_reference": [{"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"}],
    }))
}

/// The arguments of a Windows VM on the NIC at the address `nic`.
pub fn windows_vm(name: &str, nic: &str) -> Value {
    let image = json!({"publisher": "MicrosoftWindowsServer", "offer": "WindowsServer", "sku": "2022-datacenter", "version": "latest"});
    let own = json!({"admin_ssh_key": null, "admin_password": "Simulated-only-1", "source_image_reference": [image]});
    merged(linux_vm(name, nic), own)
}

/// The arguments of an empty disk.
pub fn disk(name: &str) -> Value {
    in_group(
        json!({"name": name, "storage_account_type": "Standard_LRS", "create_option": "Empty", "disk_size_gb": 32}),
    )
}

/// The arguments that attach the disk at the address `disk` to the VM at the address `vm`.
pub fn attachment(vm: &str, disk: &str, lun: impl Into<Value>) -> Value {
    json!({
        "virtual_machine_id": format!("${{{vm}.id}}"), "managed_disk_id": format!("${{{disk}.id}}"),
        "lun": lun.into(), "caching": "None",
    })
}

/// A [`network`] with `azurerm_linux_virtual_machine.vm`, counted from `vm-0`, and a NIC for each.
pub fn fleet(vms: u32) -> Config {
    let counted = |arguments| merged(arguments, json!({"count": vms}));
    let vm = linux_vm("vm-${count.index}", "azurerm_network_interface.vm[count.index]");
    network()
        .with("azurerm_network_interface.vm", counted(nic("vm-${count.index}")))
        .with("azurerm_linux_virtual_machine.vm", counted(vm))
}
