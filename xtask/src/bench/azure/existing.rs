//! A large fleet that is there from the start, and is imported.
//!
//! An apply would take the engine a quarter of an hour, since it writes the whole state after each resource.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Workspace;
use vmuster_testkit::azure::{self, GROUP, NETWORK, SUBNET, SUBSCRIPTION};

const NIC: &str = "azurerm_network_interface.vm";
const VM: &str = "azurerm_linux_virtual_machine.vm";

pub(super) fn world(vms: u32) -> String {
    format!(
        r#"
        [[groups]]
        name = "lab"
        [[groups.networks]]
        name = "lab"
        address_space = ["10.0.0.0/16"]
        subnets = [{{ name = "lab", prefixes = ["10.0.0.0/20"], vms = {vms} }}]
        "#
    )
}

/// Leaves the workspace with the fleet of [`world`] in its configuration and its state.
pub(super) fn import(workspace: &mut Workspace, vms: u32) -> Result<()> {
    let name = "lab-${count.index + 1}";
    let as_made = json!({
        "name": name, "size": "Standard_D2s_v5", "admin_ssh_key": null, "disable_password_authentication": false,
        "admin_password": "Simulated-only-1", "os_disk": [{"caching": "ReadWrite", "storage_account_type": "Premium_LRS"}],
    });
    let config = azure::fleet(vms).with(NIC, json!({"name": name})).with(VM, as_made);

    let shared = [
        (GROUP.to_owned(), format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/lab")),
        (NETWORK.to_owned(), azure::id("Microsoft.Network/virtualNetworks/lab")),
        (SUBNET.to_owned(), azure::id("Microsoft.Network/virtualNetworks/lab/subnets/lab")),
    ];
    let kinds = [(NIC, "Microsoft.Network/networkInterfaces"), (VM, "Microsoft.Compute/virtualMachines")];
    let counted = kinds.into_iter().flat_map(|(address, kind)| {
        (0..vms).map(move |index| (format!("{address}[{index}]"), azure::id(&format!("{kind}/lab-{}", index + 1))))
    });
    workspace.configure(&config.clone().with_imports(shared.into_iter().chain(counted)))?;
    workspace.apply()?;
    workspace.configure(&config)
}
