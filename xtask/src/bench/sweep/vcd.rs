//! The inputs on Cloud Director.

use serde_json::{Value, json};
use vmuster_testkit::vcd::{MEMORY, internal_disk, metadata_entry, nic, org_network, vapp_with, vm, vm_block};
use vmuster_testkit::{Config, merged};

use super::subject::{Cloud, DATA_SOURCES, Peer, Subject, entries, text};

const VAPP: &str = "vcd_vapp.lab";
const NETWORK: &str = "vcd_vapp_org_network.lab";
const CATALOG_ID: &str = "${data.vcd_catalog.shared.id}";

const fn subject(kind: &'static str, unit: &'static str) -> Subject {
    Subject { import_id: |it| id(it, &["name"]), ..Subject::new(Cloud::Vcd, kind, unit) }
}

pub(super) const SUBJECTS: &[Subject] = &[
    Subject {
        sizes: &[1, 3],
        // Up to ten reach the provider together, and then stop in one task.
        growth_from: 11,
        base: |_| vapp_with(&[]),
        arguments: |size, edition| {
            let own = json!({"count": size, "network": vec![nic(NETWORK); if size == 1 { 1 } else { 7 }]});
            merged(detailed(vm("vm-${count.index}"), size, edition), own)
        },
        import_id: |it| id(it, &["vapp_name", "name"]),
        ..subject("vcd_vapp_vm", "VMs of 7 NICs in one vApp")
    },
    Subject {
        sizes: &[1, 11],
        growth_from: 7,
        arguments: |size, edition| {
            merged(detailed(vm_block("vm-${count.index}"), size, edition), json!({"count": size}))
        },
        ..subject("vcd_vm", "VMs")
    },
    Subject {
        sizes: &[1, 13],
        growth_from: 4,
        base: |_| vapp_with(&["web"]),
        arguments: |size, edition| {
            // Unit 7 is the controller's own.
            let own = json!({
                "count": size,
                "bus_number": "${1 + floor(count.index / 15)}",
                "unit_number": "${count.index % 15 + (count.index % 15 < 7 ? 0 : 1)}",
                "size_in_mb": 1536 << edition,
            });
            merged(internal_disk("vcd_vapp_vm.web", 0), own)
        },
        import_id: |it| id(it, &["vapp_name", "vm_name", "id"]),
        ..subject("vcd_vm_internal_disk", "disks on one VM")
    },
    Subject {
        sizes: &[1, 19],
        peer: Peer::LacksType,
        arguments: |size, edition| {
            let vms: Value = (0..size).map(|index| detailed(vm_block(&format!("vm-{index}")), size, edition)).collect();
            json!({"name": "lab", "org_networks": ["lab-net"], "vm": vms})
        },
        ..subject("vcd_composed_vapp", "VMs in one vApp")
    },
    Subject {
        sizes: &[1, 11],
        peer: Peer::LacksImport,
        world: |size| {
            let vms = (0..size).map(|index| format!("[[catalog.template.vm]]\nname = 'vm-{index}'\n"));
            "[[catalog]]\nname = 'shared-catalog'\n[[catalog.template]]\nname = 'big'\n".to_owned()
                + &vms.collect::<Vec<_>>().concat()
        },
        base: |_| {
            let template = json!({"catalog_id": CATALOG_ID, "name": "big"});
            with_catalog(Config::default()).with_data("vcd_catalog_vapp_template.big", template)
        },
        arguments: |_, _| {
            let source = "${data.vcd_catalog_vapp_template.big.id}";
            json!({"name": "copy", "source_type": "template", "source_id": source, "power_on": true})
        },
        ..subject("vcd_cloned_vapp", "VMs in the template")
    },
    Subject {
        sizes: &[1, 47],
        growth_from: 61,
        arguments: |size, edition| json!({"name": "lab", "metadata_entry": metadata(size, edition), "guest_properties": entries(size, edition)}),
        ..subject("vcd_vapp", "metadata entries and properties")
    },
    Subject {
        sizes: &[1, 17],
        base: |_| empty_vapp(),
        arguments: |size, edition| {
            let host = |last: u32| format!("192.168.${{count.index}}.{last}");
            json!({
                "count": size, "vapp_name": "${vcd_vapp.lab.name}", "name": "net-${count.index}",
                "gateway": host(1), "prefix_length": "24", "dns1": host(2 + edition),
                "static_ip_pool": [{"start_address": host(10), "end_address": host(49)}],
            })
        },
        import_id: |it| id(it, &["vapp_name", "name"]),
        ..subject("vcd_vapp_network", "networks on one vApp")
    },
    Subject {
        sizes: &[1, 11],
        world: |size| {
            let network = |n| {
                format!(
                    "[[network]]\nname = 'net-{n}'\nsubnet = '10.{n}.0.0/24'\npool = ['10.{n}.0.9', '10.{n}.0.99']\n"
                )
            };
            (0..size).map(network).collect::<Vec<_>>().concat()
        },
        base: |_| empty_vapp(),
        arguments: |size, edition| {
            let own = json!({"count": size, "is_fenced": true, "retain_ip_mac_enabled": edition == 1});
            merged(org_network(VAPP, "net-${count.index}"), own)
        },
        import_id: |it| id(it, &["vapp_name", "org_network_name"]),
        ..subject("vcd_vapp_org_network", "networks on one vApp")
    },
    Subject {
        sizes: &[1, 23],
        arguments: |size, edition| json!({"count": size, "name": "disk-${count.index}", "size_in_mb": 1536 << edition, "metadata_entry": metadata(3, edition)}),
        import_id: |it| id(it, &["id"]),
        ..subject("vcd_independent_disk", "disks")
    },
    Subject {
        sizes: &[1, 7],
        growth_from: 2,
        base: |_| one_of_each(),
        arguments: |_, _| data_sources(),
        ..subject(DATA_SOURCES, "reads of each")
    },
];

fn id(attributes: &Value, names: &[&str]) -> String {
    names.iter().fold("lab.lab-vdc".to_owned(), |id, name| format!("{id}.{}", text(attributes, name)))
}

fn empty_vapp() -> Config {
    Config::default().with(VAPP, json!({"name": "lab"}))
}

fn with_catalog(config: Config) -> Config {
    config.with_data("vcd_catalog.shared", json!({"name": "shared-catalog"}))
}

fn metadata(size: u32, edition: u32) -> Value {
    (0..size).map(|index| metadata_entry(&format!("key-{index}"), &format!("edition {edition}"))).collect()
}

/// The update of a VM needs a restart. One of several also has metadata, which changes too.
fn detailed(vm: Value, size: u32, edition: u32) -> Value {
    merged(vm, json!({"memory": MEMORY << edition, "metadata_entry": (size > 1).then(|| metadata(5, edition))}))
}

fn one_of_each() -> Config {
    let network =
        json!({"vapp_name": "${vcd_vapp.lab.name}", "name": "own", "gateway": "192.168.0.1", "prefix_length": "24"});
    with_catalog(vapp_with(&["web"]))
        .with_data("vcd_org_vdc.lab", json!({"name": "lab-vdc"}))
        .with("vcd_vapp_network.own", network)
        .with("vcd_vm.alone", vm_block("alone"))
        .with("vcd_independent_disk.data", json!({"name": "data", "size_in_mb": 1024}))
}

fn data_sources() -> Value {
    json!({
        "vcd_catalog": {"name": "shared-catalog"},
        "vcd_catalog_item": {"catalog": "shared-catalog", "name": "linux"},
        "vcd_catalog_media": {"catalog_id": CATALOG_ID, "name": "installer.iso"},
        "vcd_catalog_vapp_template": {"catalog_id": CATALOG_ID, "name": "Lab-Template"},
        "vcd_independent_disk": {"name": "data"},
        "vcd_network_direct": {"name": "lab-direct"},
        "vcd_network_isolated_v2": {"name": "lab-isolated"},
        "vcd_network_routed": {"name": "lab-net"},
        "vcd_network_routed_v2": {"name": "lab-dual"},
        "vcd_org": {"name": "lab"},
        "vcd_org_vdc": {"name": "lab-vdc-2"},
        "vcd_storage_profile": {"name": "fast"},
        "vcd_vapp": {"name": "lab"},
        "vcd_vapp_network": {"vapp_name": "lab", "name": "own"},
        "vcd_vapp_org_network": {"vapp_name": "lab", "org_network_name": "lab-net"},
        "vcd_vapp_vm": {"vapp_name": "lab", "name": "web"},
        "vcd_vm": {"name": "alone"},
        "vcd_vm_placement_policy": {"name": "east", "vdc_id": "${data.vcd_org_vdc.lab.id}"},
        "vcd_vm_sizing_policy": {"name": "small"},
    })
}
