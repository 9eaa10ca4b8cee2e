//! A configuration with the arguments that most users set.

use anyhow::Result;
use serde_json::json;

use super::{Session, manual_nic, nic, org_network, vapp_with};
use crate::{Config, Simulator};

/// A vApp whose VMs `full` and `stopped` have NICs of every kind, a customized guest and both kinds of template source.
pub fn common_arguments(simulator: &Simulator) -> Result<Config> {
    let template_id = Session::log_in(simulator)?.template_id("Lab-Template")?;
    let second = "vcd_vapp_org_network.second";
    let mut manual = manual_nic(second, "10.1.0.77");
    manual["is_primary"] = true.into();
    manual["adapter_type"] = "E1000E".into();
    let mut dhcp = nic("vcd_vapp_org_network.lab");
    dhcp["ip_allocation_mode"] = "DHCP".into();
    dhcp["connected"] = false.into();
    let unattached = json!({"type": "none", "ip_allocation_mode": "NONE", "connected": false});

    let config = vapp_with(&["full", "stopped"])
        .with("vcd_vapp.lab", json!({"description": "Everything at once"}))
        .with(second, org_network("vcd_vapp.lab", "lab-net-2"))
        .with(
            second,
            json!({
                "is_fenced": true,
                "retain_ip_mac_enabled": true,
                "reboot_vapp_on_removal": true,
            }),
        )
        .with(
            "vcd_vapp_vm.full",
            json!({
                "description": "A VM with many settings",
                "computer_name": "full-01",
                "cpu_cores": 2,
                "cpu_hot_add_enabled": true,
                "memory_hot_add_enabled": true,
                "accept_all_eulas": true,
                "prevent_update_power_off": true,
                "network": [nic("vcd_vapp_org_network.lab"), manual, dhcp, unattached],
                "customization": [{
                    "enabled": true,
                    "allow_local_admin_password": true,
                    "auto_generate_password": false,
                    "admin_password": "correct horse",
                    "must_change_password_on_first_login": true,
                    "number_of_auto_logons": 2,
                    "initscript": "#!/bin/sh\necho '<ready & waiting>'\n",
                }],
            }),
        )
        .with(
            "vcd_vapp_vm.stopped",
            json!({
                "catalog_name": null,
                "template_name": null,
                "vapp_template_id": template_id,
                "vm_name_in_template": "vm3",
                "power_on": false,
            }),
        );
    Ok(config.with_each(&json!({"org": "lab", "vdc": "lab-vdc-2"})))
}
