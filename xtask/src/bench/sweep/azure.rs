//! The inputs on Azure.

use serde_json::{Value, json};
use vmuster_testkit::azure::{LOCATION, attachment, disk, fleet, group, in_group, linux_vm, network, nic, windows_vm};
use vmuster_testkit::{Config, merged};

use super::subject::{Cloud, DATA_SOURCES, Subject, entries};

const NUMBERED: &str = "n-${count.index}";
const GUARD: &str = "azurerm_network_security_group.guard";
const GUARD_ID: &str = "${azurerm_network_security_group.guard.id}";
const NICS: &str = "azurerm_network_interface.each";
const OWN_NIC: &str = "azurerm_network_interface.each[count.index]";

const fn subject(kind: &'static str, unit: &'static str) -> Subject {
    Subject { base: |_| group(), ..Subject::new(Cloud::Azure, kind, unit) }
}

pub(super) const SUBJECTS: &[Subject] = &[
    Subject {
        sizes: &[1, 7],
        growth_from: 3,
        base: |size| {
            fleet(1)
                .with("azurerm_linux_virtual_machine.vm", json!({"size": "Standard_D16s_v5"}))
                .with("azurerm_managed_disk.data", counted(size, disk(NUMBERED)))
        },
        arguments: |size, edition| {
            let (vm, disk) = ("azurerm_linux_virtual_machine.vm[0]", "azurerm_managed_disk.data[count.index]");
            let own = json!({"count": size, "caching": if edition == 0 { "None" } else { "ReadOnly" }});
            merged(attachment(vm, disk, "${count.index}"), own)
        },
        ..subject("azurerm_virtual_machine_data_disk_attachment", "disks on one VM")
    },
    Subject {
        sizes: &[1, 13],
        growth_from: 7,
        base: with_nics,
        arguments: |size, edition| resized(linux_vm(NUMBERED, OWN_NIC), size, edition),
        ..subject("azurerm_linux_virtual_machine", "VMs")
    },
    Subject {
        sizes: &[1, 7],
        growth_from: 7,
        base: with_nics,
        arguments: |size, edition| resized(windows_vm(NUMBERED, OWN_NIC), size, edition),
        ..subject("azurerm_windows_virtual_machine", "VMs")
    },
    Subject {
        // The official provider backs off for up to a minute for each further rule.
        sizes: &[1, 5],
        base: |_| with_guard(group()),
        arguments: |size, edition| {
            let own = json!({"location": null, "network_security_group_name": format!("${{{GUARD}.name}}")});
            counted(size, merged(in_group(rule(NUMBERED, "${100 + count.index}", edition)), own))
        },
        ..subject("azurerm_network_security_rule", "rules in one group")
    },
    Subject {
        sizes: &[1, 13],
        base: |_| network(),
        arguments: subnets,
        ..subject("azurerm_subnet", "subnets in one network")
    },
    Subject {
        sizes: &[1, 11],
        growth_from: 7,
        base: |size| with_guard(network()).with("azurerm_subnet.each", subnets(size, 0)),
        arguments: |size, _| json!({"count": size, "subnet_id": "${azurerm_subnet.each[count.index].id}", "network_security_group_id": GUARD_ID}),
        ..subject("azurerm_subnet_network_security_group_association", "subnets in one network")
    },
    Subject {
        sizes: &[1, 13],
        growth_from: 7,
        base: |size| with_guard(with_nics(size)),
        arguments: |size, _| json!({"count": size, "network_interface_id": format!("${{{OWN_NIC}.id}}"), "network_security_group_id": GUARD_ID}),
        ..subject("azurerm_network_interface_security_group_association", "NICs")
    },
    Subject {
        sizes: &[1, 17],
        base: |_| network(),
        arguments: |size, edition| {
            let first = nic(NUMBERED)["ip_configuration"][0].take();
            let address = |n| merged(first.clone(), json!({"name": format!("address-{n}"), "primary": n == 0}));
            let addresses: Value = (0..size.min(3) + edition).map(address).collect();
            merged(nic(NUMBERED), json!({"count": size, "ip_configuration": addresses}))
        },
        ..subject("azurerm_network_interface", "NICs of 3 addresses")
    },
    Subject {
        sizes: &[1, 113],
        growth_from: 41,
        arguments: |size, edition| {
            // A block in JSON syntax that is really an attribute needs every argument.
            let inline = |n: u32| {
                let mut rule = rule(&format!("rule-{n}"), &(100 + n).to_string(), edition);
                rule["description"] = "".into();
                for side in ["source", "destination"] {
                    for list in ["port_ranges", "address_prefixes", "application_security_group_ids"] {
                        rule[format!("{side}_{list}")] = json!([]);
                    }
                }
                rule
            };
            in_group(json!({"name": "guard", "security_rule": (0..size).map(inline).collect::<Value>()}))
        },
        ..subject("azurerm_network_security_group", "rules inside it")
    },
    Subject {
        sizes: &[1, 61],
        growth_from: 23,
        arguments: |size, edition| {
            let inline = |n| {
                json!({
                    "name": format!("n-{n}"), "address_prefixes": [format!("10.0.{n}.0/24")], "id": null,
                    "default_outbound_access_enabled": true, "delegation": [], "route_table_id": null, "security_group": null,
                    "private_endpoint_network_policies": "Disabled", "private_link_service_network_policies_enabled": true,
                    "service_endpoints": [], "service_endpoint_policy_ids": [],
                })
            };
            let subnets: Value = (0..size + edition).map(inline).collect();
            in_group(json!({"name": "lab", "address_space": ["10.0.0.0/16"], "subnet": subnets}))
        },
        ..subject("azurerm_virtual_network", "subnets inside it")
    },
    Subject {
        sizes: &[1, 41],
        arguments: |size, edition| {
            let own = json!({"name": NUMBERED, "allocation_method": "Static", "idle_timeout_in_minutes": 5 + edition});
            counted(size, in_group(own))
        },
        ..subject("azurerm_public_ip", "addresses")
    },
    Subject {
        sizes: &[1, 37],
        arguments: |size, edition| merged(disk(NUMBERED), json!({"count": size, "disk_size_gb": 33 << edition})),
        ..subject("azurerm_managed_disk", "disks")
    },
    Subject {
        sizes: &[1, 31],
        arguments: |size, edition| counted(size, in_group(json!({"name": NUMBERED, "tags": entries(7, edition)}))),
        ..subject("azurerm_availability_set", "sets")
    },
    Subject {
        sizes: &[1, 43],
        arguments: |size, edition| json!({"count": size, "name": NUMBERED, "location": LOCATION, "tags": entries(7, edition)}),
        ..subject("azurerm_resource_group", "groups")
    },
    Subject {
        sizes: &[1, 11],
        growth_from: 3,
        base: |_| {
            with_guard(with_nics(1))
                .with("azurerm_availability_set.lab", in_group(json!({"name": "lab"})))
                .with("azurerm_managed_disk.lab", disk("lab"))
                .with("azurerm_public_ip.lab", in_group(json!({"name": "lab", "allocation_method": "Static"})))
        },
        arguments: |_, _| {
            let named = |name| json!({"name": name, "resource_group_name": "lab"});
            json!({
                "azurerm_availability_set": named("lab"),
                "azurerm_client_config": {},
                "azurerm_managed_disk": named("lab"),
                "azurerm_network_interface": named("n-0"),
                "azurerm_network_security_group": named("guard"),
                "azurerm_public_ip": named("lab"),
                "azurerm_resource_group": {"name": "lab"},
                "azurerm_subnet": merged(named("lab"), json!({"virtual_network_name": "lab"})),
                "azurerm_virtual_network": named("lab"),
            })
        },
        ..subject(DATA_SOURCES, "reads of each")
    },
];

fn counted(size: u32, arguments: Value) -> Value {
    merged(arguments, json!({"count": size}))
}

fn with_guard(config: Config) -> Config {
    config.with(GUARD, in_group(json!({"name": "guard"})))
}

fn with_nics(size: u32) -> Config {
    network().with(NICS, counted(size, nic(NUMBERED)))
}

fn resized(vm: Value, size: u32, edition: u32) -> Value {
    merged(vm, json!({"count": size, "size": format!("Standard_D{}s_v5", 2 << edition), "tags": entries(3, edition)}))
}

fn subnets(size: u32, edition: u32) -> Value {
    in_group(json!({
        "count": size, "name": NUMBERED, "location": null, "virtual_network_name": "${azurerm_virtual_network.lab.name}",
        "address_prefixes": [format!("10.0.${{16 + count.index}}.0/{}", 25 - edition)],
    }))
}

fn rule(name: &str, priority: &str, edition: u32) -> Value {
    json!({
        "name": name, "priority": priority, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
        "source_address_prefix": "*", "source_port_range": "*",
        "destination_address_prefix": "*", "destination_port_range": (8000 + edition).to_string(),
    })
}
