//! VMs. `full` sets all that goes together, and `other` the arguments that conflict with those.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Configs, typed_metadata};
use crate::vcd::{Session, larger_root_disk, org_network, vapp_with};
use crate::{Config, merged};

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Vapp,
    Standalone,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Template,
    Empty,
    Copy,
}

impl Home {
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Vapp => "vcd_vapp_vm",
            Self::Standalone => "vcd_vm",
        }
    }

    /// What must exist first, and the arguments that put a VM there.
    fn surroundings(self) -> (Config, Value) {
        const DUAL: &str = "vcd_vapp_org_network.dual";
        match self {
            Self::Vapp => (
                vapp_with(&[]).with(DUAL, org_network("vcd_vapp.lab", "lab-dual")),
                json!({"vapp_name": "${vcd_vapp.lab.name}", "depends_on": ["vcd_vapp_org_network.lab", DUAL]}),
            ),
            Self::Standalone => (Config::default(), json!({})),
        }
    }
}

pub(super) fn configs(home: Home, source: Source, session: &Session) -> Result<Configs> {
    let [full, other] = ["full", "other"].map(|name| format!("{}.{name}", home.kind()));
    let (config, place) = home.surroundings();
    let by_name = json!({"catalog_name": "shared-catalog", "template_name": "linux"});
    let disks = json!({
        "consolidate_disks_on_create": true,
        "override_template_disk": [merged(larger_root_disk(), json!({"iops": 100, "storage_profile": "*"}))],
    });
    let [full_source, other_source] = match source {
        Source::Template => {
            let by_id = json!({"vapp_template_id": session.template_id("Lab-Template")?, "vm_name_in_template": "vm3"});
            [merged(by_id, disks), by_name]
        }
        Source::Empty => [
            // With no guest to report an address, the official provider sits out the wait on every read.
            json!({"boot_image_id": session.media_id("installer.iso")?, "network_dhcp_wait_seconds": 1}),
            json!({
                "catalog_name": "shared-catalog",
                "boot_image": "installer.iso",
                "os_type": "ubuntu64Guest",
                "hardware_version": "vmx-17",
            }),
        ],
        Source::Copy => [merged(json!({"copy_from_vm_id": format!("${{{other}.id}}")}), disks), by_name],
    };
    let policies =
        json!({"sizing_policy_id": session.policy_id("any-size")?, "placement_policy_id": session.policy_id("east")?});
    let first = config
        .with(
            "vcd_independent_disk.data",
            json!({"name": "data", "size_in_mb": 1024, "bus_type": "SCSI", "bus_sub_type": "VirtualSCSI"}),
        )
        .with(&full, [hardware(), guest(), policies, full_source].into_iter().fold(place.clone(), merged))
        .with(&other, [stopped(), other_source].into_iter().fold(place, merged));
    let mut full_changes = changes();
    full_changes["placement_policy_id"] = session.policy_id("west")?.into();
    Ok(Configs::new(first, [(&full, full_changes), (&other, json!({"memory": 1024}))]))
}

fn hardware() -> Value {
    json!({
        "cpus": 4,
        "cpu_cores": 2,
        "cpu_priority": "CUSTOM",
        "cpu_shares": 1500,
        "cpu_reservation": 200,
        "cpu_limit": 4000,
        "cpu_hot_add_enabled": true,
        "memory": 2048,
        "memory_priority": "CUSTOM",
        "memory_shares": 30000,
        "memory_reservation": 512,
        "memory_limit": 8192,
        "memory_hot_add_enabled": true,
        "expose_hardware_virtualization": true,
        "os_type": "debian10_64Guest",
        "hardware_version": "vmx-19",
        "firmware": "efi",
        "boot_options": boot_options(2000),
        "storage_profile": "fast",
        "disk": [{"name": "${vcd_independent_disk.data.name}", "bus_number": "1", "unit_number": "0"}],
        "network_dhcp_wait_seconds": 120,
        "network": [
            {"type": "org", "name": "lab-net", "ip_allocation_mode": "DHCP", "connected": true},
            {
                "type": "org",
                "name": "lab-dual",
                "ip_allocation_mode": "MANUAL",
                "ip": "10.4.0.77",
                "secondary_ip_allocation_mode": "MANUAL",
                "secondary_ip": "fd00:4::77",
                "mac": "00:50:56:29:00:77",
                "adapter_type": "E1000E",
                "is_primary": true,
            },
            {"type": "none", "ip_allocation_mode": "NONE", "connected": false},
        ],
    })
}

fn guest() -> Value {
    json!({
        "name": "full",
        "description": "A VM with every setting",
        "computer_name": "full-01",
        "power_on": true,
        "accept_all_eulas": true,
        "prevent_update_power_off": false,
        "metadata_entry": typed_metadata("ada"),
        "guest_properties": {"hostname": "full", "role": "web"},
        "security_tags": ["lab", "web"],
        "set_extra_config": [{"key": "guestinfo.role", "value": "web"}],
        "customization": customization("echo '<ready & waiting>'"),
    })
}

fn stopped() -> Value {
    json!({
        "name": "other",
        "computer_name": "other-01",
        "power_on": false,
        "cpus": 1,
        "cpu_cores": 1,
        "memory": 512,
        "metadata": {"owner": "ada"},
        "boot_options": [{"enter_bios_setup_on_next_boot": true}],
        "network": [{"type": "org", "name": "lab-net", "ip_allocation_mode": "POOL"}],
    })
}

fn changes() -> Value {
    json!({
        "description": "Changed",
        "computer_name": "full-02",
        "cpus": 2,
        "cpu_shares": 1600,
        "memory": 4096,
        "memory_reservation": 1024,
        "memory_hot_add_enabled": false,
        "expose_hardware_virtualization": false,
        "boot_options": boot_options(3000),
        "storage_profile": "*",
        "disk": null,
        "metadata_entry": typed_metadata("grace"),
        "guest_properties": {"hostname": null, "role": "db"},
        "security_tags": ["db", "lab"],
        "set_extra_config": [{"key": "guestinfo.role", "value": "db"}],
        "customization": customization("echo changed"),
    })
}

fn boot_options(delay: u32) -> Value {
    json!([{
        "boot_delay": delay,
        "boot_retry_enabled": true,
        "boot_retry_delay": 12000,
        "efi_secure_boot": true,
        "enter_bios_setup_on_next_boot": false,
    }])
}

fn customization(script: &str) -> Value {
    json!([{
        "force": false,
        "enabled": true,
        "change_sid": true,
        "allow_local_admin_password": true,
        "auto_generate_password": false,
        "admin_password": "correct horse",
        "must_change_password_on_first_login": true,
        "number_of_auto_logons": 2,
        "join_domain": true,
        "join_org_domain": false,
        "join_domain_name": "lab.example",
        "join_domain_user": "joiner",
        "join_domain_password": "battery staple",
        "join_domain_account_ou": "ou=lab",
        "initscript": script,
    }])
}
