//! Cloud Director configurations for the simulator's default world, for either provider.

mod common_arguments;
pub mod every_attribute;
mod lab;
mod lab_example;
mod session;

use serde_json::{Value, json};

pub use self::common_arguments::common_arguments;
pub use self::lab::Lab;
pub use self::lab_example::rehearse_lab_example;
pub use self::session::Session;
use crate::{Config, merged};

// The cloud's names for its kinds of task.
pub const COMPOSE: &str = "vdcComposeVapp";
pub const RECOMPOSE: &str = "vdcRecomposeVapp";
pub const INSTANTIATE: &str = "vdcInstantiateVapp";
pub const POWER_ON: &str = "vappDeploy";
pub const POWER_OFF: &str = "vappUndeployPowerOff";

// Both differ from the template's, so every VM is resized.
pub const CPUS: u32 = 4;
pub const MEMORY: u32 = 2048;

/// `vcd_vapp.lab` and its network `vcd_vapp_org_network.lab`, with `vcd_vapp_vm.NAME` for each name.
pub fn vapp_with(vms: &[&str]) -> Config {
    let vapp = Config::default()
        .with("vcd_vapp.lab", json!({"name": "lab"}))
        .with("vcd_vapp_org_network.lab", org_network("vcd_vapp.lab", "lab-net"));
    vms.iter().fold(vapp, |config, name| config.with(&format!("vcd_vapp_vm.{name}"), vm(name)))
}

/// The arguments of a running, resized VM in the vApp of [`vapp_with`].
pub fn vm(name: &str) -> Value {
    vm_arguments(name, "vcd_vapp.lab", "vcd_vapp_org_network.lab")
}

/// The arguments that attach the network `name` to the vApp at the address `vapp`.
pub fn org_network(vapp: &str, name: &str) -> Value {
    json!({"vapp_name": format!("${{{vapp}.name}}"), "org_network_name": name})
}

/// A `network` block with a pool address, on the `vcd_vapp_org_network` at the address `network`.
pub fn nic(network: &str) -> Value {
    json!({
        "type": "org",
        "name": format!("${{{network}.org_network_name}}"),
        "ip_allocation_mode": "POOL",
    })
}

/// A `network` block with a fixed address.
pub fn manual_nic(network: &str, ip: &str) -> Value {
    let mut nic = nic(network);
    nic["ip_allocation_mode"] = "MANUAL".into();
    nic["ip"] = ip.into();
    nic
}

/// A `vm` block of `vcd_composed_vapp` for a running, resized VM on `lab-net`.
pub fn vm_block(name: &str) -> Value {
    json!({
        "name": name,
        "catalog_name": "shared-catalog",
        "template_name": "linux",
        "cpus": CPUS,
        "memory": MEMORY,
        "network": [{"type": "org", "name": "lab-net", "ip_allocation_mode": "POOL"}],
    })
}

/// A `metadata_entry` block that holds text.
pub fn metadata_entry(key: &str, value: &str) -> Value {
    json!({"key": key, "value": value, "type": "MetadataStringValue", "user_access": "READWRITE", "is_system": false})
}

/// The arguments of a `vcd_vm_internal_disk` that can be added while the VM at the address `vm` runs.
pub fn internal_disk(vm: &str, unit_number: u32) -> Value {
    json!({
        "vapp_name": format!("${{{vm}.vapp_name}}"),
        "vm_name": format!("${{{vm}.name}}"),
        "bus_type": "paravirtual",
        "bus_number": 1,
        "unit_number": unit_number,
        "size_in_mb": 1024,
    })
}

/// An `override_template_disk` block that enlarges the only disk of the default templates.
pub fn larger_root_disk() -> Value {
    json!({"bus_type": "paravirtual", "bus_number": 0, "unit_number": 0, "size_in_mb": 32768})
}

fn vm_arguments(name: &str, vapp: &str, network: &str) -> Value {
    let own = json!({"vapp_name": format!("${{{vapp}.name}}"), "power_on": true, "network": [nic(network)]});
    merged(vm_block(name), own)
}
