//! What new state files are made from: each resource type of a provider, with many attributes set.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use vmuster_testkit::azure::every_attribute::Case as AzureCase;
use vmuster_testkit::vcd::every_attribute::{Case, Home, Source};
use vmuster_testkit::vcd::{Session, internal_disk, metadata_entry, vm_block};
use vmuster_testkit::vra::Version;
use vmuster_testkit::{Config, Simulator, merged};

pub(super) fn config(provider: &str, simulator: &Simulator) -> Result<Config> {
    let described = |arguments| {
        let own = json!({"description": "A shop", "reasons": "To sell", "deployment_configuration": {"site": "north"}});
        Version::Seven.config("Three-tier", merged(own, arguments))
    };
    Ok(match provider {
        "vcd" => vcd(simulator)?,
        "vra7" => {
            let web = json!({"component_name": "web", "cluster": 2, "configuration": {"cpu": 2, "tier": "gold"}});
            described(json!({"resource_configuration": [web], "power_state": "on"}))
        }
        "vra7-legacy" => {
            let keys = json!({"CentosOS.cpu": 2, "CentosOS.ip_address": ""});
            described(json!({"resource_configuration": {"web._cluster": 2, "web.tier": "gold", "db.name": ""}}))
                .with("vra7_resource.it", json!({"catalog_name": "CentOS-static", "resource_configuration": keys}))
        }
        "vra" => {
            let inputs = json!({"web_count": 2, "note": "R&D <é>"});
            let own = json!({"description": "A shop", "expand_project": true, "timeouts": {"create": "50m"}});
            Version::Eight.config("Three-tier", merged(own, json!({"inputs": inputs})))
        }
        "azurerm" => AzureCase::ALL_TYPES.configs().updated,
        "azure" => on_both_apis(),
        other => bail!("there is no sample for {other}"),
    })
}

fn vcd(simulator: &Simulator) -> Result<Config> {
    let pool = |first: &str, last: &str| json!([{"start_address": first, "end_address": last}]);
    let network = json!({
        "name": "own", "gateway": "192.168.7.1", "prefix_length": "24",
        "static_ip_pool": pool("192.168.7.10", "192.168.7.49"), "dhcp_pool": pool("192.168.7.100", "192.168.7.199"),
    });
    let composed = json!({
        "name": "composed", "org_networks": ["lab-net"], "vapp_network": [network], "vm": [vm_block("member")],
        "metadata_entry": [metadata_entry("owner", "ada")],
    });
    let template = Session::log_in(simulator)?.template_id("linux")?;
    Ok((Case::Vms(Home::Vapp, Source::Template).configs(simulator)?.first)
        .with("vcd_vapp_network.own", merged(network, json!({"vapp_name": "${vcd_vapp.lab.name}"})))
        .with("vcd_vm_internal_disk.extra", internal_disk("vcd_vapp_vm.other", 0))
        .with("vcd_vm.alone", vm_block("alone"))
        .with("vcd_cloned_vapp.copy", json!({"name": "copy", "source_type": "template", "source_id": template}))
        .with("vcd_composed_vapp.whole", composed))
}

fn on_both_apis() -> Config {
    let classic = json!({"image": "Ubuntu Server 14.04 LTS", "size": "Small", "storage_service_name": "disks"});
    let managed =
        json!({"image": "Canonical:ubuntu-24_04-lts:server:latest", "size": "Standard_B1s", "tags": {"a": "b"}});
    [("old", classic), ("new", managed)].into_iter().fold(Config::default(), |config, (name, machine)| {
        let named =
            |own: Value| merged(json!({"name": name, "location": "West Europe", "use_asm_api": name == "old"}), own);
        let subnets = json!([{"name": "apps", "address_prefix": "10.1.1.0/24"}]);
        let instance = json!({
            "hosted_service_name": format!("${{azure_hosted_service.{name}.name}}"),
            "virtual_network": format!("${{azure_virtual_network.{name}.name}}"), "subnet": "apps",
            "username": "ops", "password": "Simulated-only-1",
            "endpoint": [{"name": "ssh", "public_port": 22, "private_port": 22}],
        });
        config
            .with(&format!("azure_hosted_service.{name}"), named(json!({"ephemeral_contents": false})))
            .with(
                &format!("azure_virtual_network.{name}"),
                named(json!({"address_space": ["10.1.0.0/16"], "subnet": subnets})),
            )
            .with(&format!("azure_instance.{name}"), named(merged(instance, machine)))
    })
}
