//! VMs, disks and attachments.

mod attachments;
mod creation;
mod interruptions;
mod refresh;
mod updates;

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::{Config, azure, merged};

use crate::scene::{Requests, Scene};

const NIC: &str = "azurerm_network_interface.web";
const VM: &str = "azurerm_linux_virtual_machine.web";

/// A network with the Linux VM `web`.
fn one_vm() -> Config {
    azure::network().with(NIC, azure::nic("web")).with(VM, azure::linux_vm("web", NIC))
}

fn disk(name: &str) -> String {
    format!("azurerm_managed_disk.{name}")
}

fn attachment(name: &str) -> String {
    format!("azurerm_virtual_machine_data_disk_attachment.{name}")
}

/// Adds a disk, and attaches it to `web`.
fn with_disk(config: Config, name: &str, lun: u32) -> Config {
    config.with(&disk(name), azure::disk(name)).with(&attachment(name), azure::attachment(VM, &disk(name), lun))
}

fn with_features(config: Config, features: &Value) -> Config {
    config.with_provider("azurerm", json!({"features": [features]}))
}

fn os_disk(arguments: Value) -> Value {
    json!({"os_disk": [merged(json!({"caching": "ReadWrite", "storage_account_type": "Standard_LRS"}), arguments)]})
}

fn compute_id(path: &str) -> String {
    azure::id(&format!("Microsoft.Compute/{path}"))
}

impl Scene {
    fn web(&self) -> Result<azure::Vm> {
        Ok(self.cloud.azure_vms()?.into_iter().find(|vm| vm.name == "web").expect("the VM exists"))
    }

    fn power(&self) -> Result<String> {
        Ok(self.web()?.power_state.unwrap_or_default())
    }

    fn luns(&self) -> Result<Vec<(u32, String)>> {
        let mut luns: Vec<_> = self.web()?.data_disks.into_iter().map(|disk| (disk.lun, disk.name)).collect();
        luns.sort();
        Ok(luns)
    }

    fn disks(&self) -> Result<Vec<Value>> {
        let all = self.cloud.azure_resources()?.into_iter();
        Ok(all.filter(|resource| resource["type"] == "Microsoft.Compute/disks").collect())
    }

    /// Applies a configuration, after which nothing may be left to do. Returns the writes that it took.
    fn settle(&mut self, config: &Config) -> Result<Vec<String>> {
        let writes = self.apply(config)?.writes();
        self.workspace.check_plan_is_empty()?;
        Ok(writes)
    }
}

impl Requests {
    /// Each write to a VM or a disk that Azure took, as an action or as a method and a collection.
    fn writes(&self) -> Vec<String> {
        let write = |line: &String| {
            let [method, path, status] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
            let segments: Vec<_> = path.split_once("/Microsoft.Compute/")?.1.split('/').collect();
            let words = segments.get(2).map_or_else(|| format!("{method} {}", segments[0]), ToString::to_string);
            (method != "GET" && status.starts_with('2')).then_some(words)
        };
        self.0.iter().filter_map(write).collect()
    }
}
