//! Configurations that between them set every attribute of the 14 types.
//!
//! Each JSON file gives the arguments by address: `first`, and the `changes` that are merged over them. Both are laid
//! over the [`network`], and over the usual arguments of each type, which `usual` gives. Resources of other services
//! are named by id, and need not exist.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{disk, in_group, linux_vm, network, nic, windows_vm};
pub use crate::vcd::every_attribute::Configs;
use crate::{Config, Schema, Simulator, Workspace, merged};

pub const TYPES: [&str; 14] = [
    "azurerm_resource_group",
    "azurerm_virtual_network",
    "azurerm_subnet",
    "azurerm_network_security_group",
    "azurerm_network_security_rule",
    "azurerm_subnet_network_security_group_association",
    "azurerm_network_interface_security_group_association",
    "azurerm_public_ip",
    "azurerm_network_interface",
    "azurerm_availability_set",
    "azurerm_managed_disk",
    "azurerm_virtual_machine_data_disk_attachment",
    "azurerm_linux_virtual_machine",
    "azurerm_windows_virtual_machine",
];

/// Address pools need Virtual Network Manager, which is not simulated.
const UNSERVED: &str = ".ip_address_pool.";

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub name: &'static str,
    json: &'static str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    first: Map<String, Value>,
    changes: Map<String, Value>,
    #[serde(default)]
    data: Map<String, Value>,
}

impl Case {
    /// A plain resource of each type, and every data source.
    pub const ALL_TYPES: Self = Self { name: "all 14 types", json: include_str!("all_types.json") };
    pub const NETWORKS: Self = Self { name: "groups, networks and subnets", json: include_str!("networks.json") };
    pub const SECURITY: Self = Self { name: "security groups and rules", json: include_str!("security.json") };
    pub const NICS: Self = Self { name: "NICs and public IPs", json: include_str!("nics.json") };
    pub const DISKS: Self = Self { name: "disks and attachments", json: include_str!("disks.json") };
    pub const LINUX: Self = Self { name: "Linux VMs and availability sets", json: include_str!("linux.json") };
    pub const WINDOWS: Self = Self { name: "Windows VMs", json: include_str!("windows.json") };

    pub const ALL: [Self; 7] =
        [Self::ALL_TYPES, Self::NETWORKS, Self::SECURITY, Self::NICS, Self::DISKS, Self::LINUX, Self::WINDOWS];

    /// The second replaces nothing.
    pub fn configs(self) -> Configs {
        let file: File = serde_json::from_str(self.json).expect("a file of cases");
        let add = |config: Config, (address, own): (String, Value)| config.with(&address, merged(usual(&address), own));
        let first = file.first.into_iter().fold(network(), add);
        let first = file.data.into_iter().fold(first, |config, (address, own)| config.with_data(&address, own));
        let updated = file.changes.into_iter().fold(first.clone(), |config, (address, own)| config.with(&address, own));
        Configs { first, updated }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A resource is named as its address is, and a VM uses the NIC of its name.
fn usual(address: &str) -> Value {
    let (kind, name) = address.split_once('.').expect("an address is TYPE.NAME");
    let own_nic = format!("azurerm_network_interface.{name}");
    let arguments = match kind.trim_start_matches("azurerm_") {
        "linux_virtual_machine" => linux_vm(name, &own_nic),
        "windows_virtual_machine" => windows_vm(name, &own_nic),
        "network_interface" => nic(name),
        "managed_disk" => disk(name),
        "subnet" | "network_security_rule" => in_group(json!({"name": name, "location": null})),
        "resource_group" => in_group(json!({"name": name, "resource_group_name": null})),
        "virtual_network" | "network_security_group" | "public_ip" | "availability_set" => {
            in_group(json!({"name": name}))
        }
        _ => json!({}),
    };
    let update = (!kind.ends_with("_association")).then_some("50m");
    let timeouts = merged(json!({}), json!({"create": "50m", "read": "10m", "update": update, "delete": "50m"}));
    merged(arguments, json!({"timeouts": [timeouts]}))
}

/// Applies each configuration and plans clean, then destroys. Each must change the cloud, and nothing may be left.
pub fn life_cycle(cloud: &Simulator, workspace: &mut Workspace, configs: &[&Config]) -> Result<()> {
    for config in configs {
        let before = cloud.condition()?;
        workspace.configure(config)?;
        workspace.apply()?;
        ensure!(cloud.condition()? != before, "the apply changed nothing");
        workspace.check_plan_is_empty()?;
    }
    workspace.destroy()?;
    let left = cloud.azure_resources()?;
    ensure!(left.is_empty(), "the destroy left behind: {left:?}");
    Ok(())
}

/// The arguments of `schema` that no case sets, though the simulator serves them.
pub fn never_set(schema: &Schema) -> Result<Vec<String>> {
    let configs = Case::ALL.map(|case| case.configs().first);
    let mut paths = TYPES.iter().map(|kind| schema.never_set(kind, &configs)).collect::<Result<Vec<_>>>()?.concat();
    // The older SDK calls every resource's id optional.
    paths.retain(|path| !path.contains(UNSERVED) && path.split_once('.').is_none_or(|(_, name)| name != "id"));
    Ok(paths)
}
