//! vApps, their networks, and copies of whole vApps.

use serde_json::{Value, json};

use super::{Configs, typed_metadata};
use crate::vcd::{org_network, vapp_with};
use crate::{Config, merged};

const LAB: &str = "vcd_vapp.lab";
const PLAIN: &str = "vcd_vapp.plain";
const FENCED: &str = "vcd_vapp_org_network.fenced";
const ROUTED: &str = "vcd_vapp_network.routed";
const CLONE: &str = "vcd_cloned_vapp.clone";

pub(super) fn with_networks() -> Configs {
    let lease = |runtime: u32| json!([{"runtime_lease_in_sec": runtime, "storage_lease_in_sec": 172_800}]);
    let pool = |last: &str| json!([{"start_address": "192.168.7.10", "end_address": last}]);
    let lab = json!({
        "name": "lab",
        "description": "Everything at once",
        "power_on": false,
        "lease": lease(7200),
        "metadata_entry": typed_metadata("ada"),
        "guest_properties": {"course": "networks", "term": "spring"},
    });
    let fence = json!({"is_fenced": true, "retain_ip_mac_enabled": true, "reboot_vapp_on_removal": true});
    let routed = json!({
        "name": "routed",
        "vapp_name": "${vcd_vapp.lab.name}",
        "description": "Behind a router",
        "gateway": "192.168.7.1",
        "prefix_length": "24",
        "dns1": "192.168.7.2",
        "dns2": "192.168.7.3",
        "dns_suffix": "lab.example",
        "guest_vlan_allowed": true,
        "org_network_name": "lab-net",
        "retain_ip_mac_enabled": true,
        "reboot_vapp_on_removal": true,
        "static_ip_pool": pool("192.168.7.49"),
        "dhcp_pool": [{
            "start_address": "192.168.7.100",
            "end_address": "192.168.7.199",
            "default_lease_time": 1800,
            "max_lease_time": 5400,
            "enabled": true,
        }],
    });
    let isolated = json!({
        "name": "isolated",
        "vapp_name": "${vcd_vapp.plain.name}",
        "gateway": "192.168.8.1",
        "netmask": "255.255.255.128",
        "guest_vlan_allowed": false,
    });
    let first = Config::default()
        .with(LAB, lab)
        .with(PLAIN, json!({"name": "plain", "metadata": {"owner": "ada", "room": "12"}}))
        .with(FENCED, merged(org_network(LAB, "lab-net-2"), fence))
        .with(ROUTED, routed)
        .with("vcd_vapp_network.isolated", isolated);
    let lab_changes = json!({
        "description": "Changed",
        "lease": lease(14400),
        "metadata_entry": typed_metadata("grace"),
        "guest_properties": {"course": "storage", "term": null},
    });
    Configs::new(
        first,
        [
            (LAB, lab_changes),
            (PLAIN, json!({"metadata": {"owner": "grace", "room": null}})),
            (FENCED, json!({"retain_ip_mac_enabled": false})),
            (ROUTED, json!({"description": "Changed", "dns1": "192.168.7.4", "static_ip_pool": pool("192.168.7.59")})),
        ],
    )
}

pub(super) fn clone_of_template(id: &str) -> Configs {
    cloned(Config::default(), json!({"source_type": "template", "source_id": id}))
}

pub(super) fn clone_of_vapp() -> Configs {
    let source = vapp_with(&["web"]).with("vcd_vapp_vm.web", json!({"power_on": false}));
    cloned(source, json!({"source_type": "vapp", "source_id": "${vcd_vapp_vm.web.vapp_id}"}))
}

/// Every argument replaces a clone, so the update makes a second one.
fn cloned(config: Config, source: Value) -> Configs {
    let clone =
        merged(source, json!({"name": "clone", "description": "A copy", "power_on": true, "delete_source": false}));
    let second = merged(clone.clone(), json!({"name": "second", "power_on": false}));
    Configs::new(config.with(CLONE, clone), [("vcd_cloned_vapp.second", second)])
}
