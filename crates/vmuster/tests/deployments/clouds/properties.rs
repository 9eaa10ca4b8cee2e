//! Each key of `cloud_properties` works, or is refused before anything is made.

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use vmuster_testkit::clouds::Cloud;

use super::scene::Scene;
use crate::site::{assert_has, column};

on_both!(
    mistakes_are_refused_with_their_lines,
    more_than_a_vm_takes_is_refused,
    a_second_network_reports_its_dynamic_address_and_tags_can_change
);

const LAB: &str = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/lab/providers/Microsoft.Network";

fn mistakes_are_refused_with_their_lines(cloud: Cloud) -> Result<()> {
    let scene = Scene::new(cloud)?;
    let cases: &[(&str, &str, &str)] = match cloud {
        Cloud::Vcd => &[
            ("cpu: 1", "cpus: 1", "no VM property `cpus`"),
            ("cpu: 1", "cpu: 0", "`cpu` must be a whole number"),
            ("vdc: lab-vdc-2", "vdc: nowhere", "no VDC \"nowhere\""),
            ("vdc: lab-vdc-2", "vdc: lab-vdc, storage_profile: gold9", "no storage profile \"gold9\""),
            ("vdc: lab-vdc-2", "vdc: lab-vdc, placement_policy: rack9", "no placement policy \"rack9\""),
            ("name: lab-net-2", "name: nowhere", "no network \"nowhere\""),
            ("name: lab-net-2", "name: lab-net", "does not offer; it has 10.0.0.0/16"),
            ("gateway: 10.1.0.1", "gateway: 10.1.0.9", "with the gateway 10.1.0.1"),
            ("name: lab-net-2", "subnet_id: 7", "no network property `subnet_id`"),
            ("10_000", "10_000\n  cloud_properties: {type: gp2}", "no disk property `type`"),
        ],
        Cloud::Azure => &[
            ("instance_type:", "size:", "no VM property `size`"),
            ("Standard_D2s_v5", "Standard_Z9", "no size \"Standard_Z9\""),
            ("D2s_v5}", "D2s_v5, root_disk: {sise: 1}}", "`root_disk` must be"),
            ("zone: '2'", "zone: west", "`availability_zone` must be 1, 2 or 3"),
            ("subnet_name: two", "subnet_name: nowhere", "no subnet \"nowhere\""),
            ("subnet_name: two", "subnet_name: three", "does not offer"),
            ("subnet_name: two", "subnet_name: two, security_group: none", "no network security group \"none\""),
            ("storage_account_type: Premium_LRS", "type: gp2", "no disk property `type`"),
        ],
    };
    for &(old, new, expected) in cases {
        scene.edit(&[(old, new)])?;
        assert_has(&scene.refusal(&cloud.deploy())?, &[expected, "manifest.yml:"]);
    }
    scene.edit(&[])?;
    assert_has(&scene.refusal(&cloud.deploy().replace(cloud.image(), "linux"))?, &["the image `linux`"]);
    assert_has(&scene.refusal(&format!("{} --cloud-option region=x", cloud.deploy()))?, &["no cloud option `region`"]);
    assert!(!scene.operator.path("state").exists());
    Ok(())
}

fn more_than_a_vm_takes_is_refused(cloud: Cloud) -> Result<()> {
    let (scene, mut manifest) = (Scene::new(cloud)?, cloud.fleet(1, 1));
    manifest["disk_types"] = json!([{"name": "data", "disk_size": 1024}]);
    let disks = (0..9).map(|number| json!({"name": format!("d{number}"), "type": "data"}));
    manifest["instance_groups"][0]["persistent_disks"] = disks.collect();
    let mut expected = vec!["takes at most 4 persistent disks"];
    if cloud == Cloud::Vcd {
        let subnets = json!([{"az": "z1", "cloud_properties": {"name": "lab-net"}}]);
        let names = (0..11).map(|number| format!("n{number}"));
        manifest["networks"] =
            names.clone().map(|it| json!({"name": it, "type": "dynamic", "subnets": subnets})).collect();
        let networks = &mut manifest["instance_groups"][0]["networks"];
        *networks = names.map(|name| json!({"name": name})).collect();
        networks[0]["default"] = json!(["dns", "gateway"]);
        expected = vec!["takes at most 8 persistent disks", "joins at most 10 networks"];
    }
    scene.write(&manifest)?;
    assert_has(&scene.refusal(&cloud.deploy())?, &expected);
    Ok(())
}

fn a_second_network_reports_its_dynamic_address_and_tags_can_change(cloud: Cloud) -> Result<()> {
    let scene = Scene::new(cloud)?;
    let subnet = match cloud {
        Cloud::Vcd => json!({"name": "lab-net-2"}),
        Cloud::Azure => json!({"virtual_network_name": "lab", "subnet_name": "two"}),
    };
    let mut manifest = cloud.fleet(3, 1);
    let open = json!({"name": "open", "type": "dynamic", "subnets": [{"az": "z1", "cloud_properties": subnet}]});
    manifest["networks"] = json!([manifest["networks"][0], open]);
    manifest["instance_groups"][0]["networks"] =
        json!([{"name": "open"}, {"name": "private", "default": ["dns", "gateway"]}]);
    manifest["tags"] = json!({"team": "a <b>"});
    scene.write(&manifest)?;
    assert!(column(&scene.deploy()?, "ips").iter().all(|ips| ips.lines().count() == 2 && ips.contains("10.1.")));
    assert_has(&scene.simulator.condition()?.to_string(), &["a <b>"]);
    if cloud == Cloud::Vcd {
        let vm = scene.simulator.vms()?.remove(0);
        let properties = &scene.simulator.vm_condition(&vm.group, &vm.name)?["guest_properties"];
        let cards = &decoded(&properties["network-config"])?["network"]["ethernets"];
        for (card, nic) in [&cards["eth0"], &cards["eth1"]].into_iter().zip(&vm.nics) {
            assert_eq!(card["match"]["macaddress"], nic.mac.to_lowercase());
        }
        assert_eq!(cards["eth0"]["addresses"], json!(["10.0.0.2/16"]));
        assert_eq!(cards["eth0"]["routes"], json!([{"to": "0.0.0.0/0", "via": "10.0.0.1"}]));
        assert_eq!((&cards["eth1"]["dhcp4"], &properties["hostname"]), (&json!(true), &json!("web-0")));
    }

    let before = scene.operator.rows("vms")?;
    manifest["tags"] = json!({"owner": "somebody"});
    scene.write(&manifest)?;
    scene.deploy()?;
    let cloud = scene.simulator.condition()?.to_string();
    assert!(cloud.matches("somebody").count() >= 3 && !cloud.contains("a <b>"), "{cloud}");
    assert_eq!(scene.operator.rows("vms")?, before);
    Ok(())
}

/// A guest property that holds a document for cloud-init.
pub(super) fn decoded(property: &Value) -> Result<Value> {
    let text = String::from_utf8(BASE64_STANDARD.decode(property.as_str().context("there is no such property")?)?)?;
    Ok(serde_json::from_str(text.trim_start_matches("#cloud-config"))?)
}

#[test]
fn a_zones_policies_and_storage_profile_reach_its_vms_and_disks() -> Result<()> {
    let scene = Scene::new(Cloud::Vcd)?;
    scene.edit(&[
        ("instances: 3", "instances: 1"),
        ("vdc: lab-vdc}", "vdc: lab-vdc, placement_policy: west, storage_profile: fast}"),
        ("cpu: 1, ram: 2048", "sizing_policy: large"),
    ])?;
    scene.deploy()?;
    let cloud = scene.simulator.condition()?;
    let vm = &cloud["vapps"][0]["vms"][0];
    assert_eq!([&vm["storage_profile"], &cloud["disks"][0]["storage_profile"]], ["fast"; 2]);
    assert_eq!(vm["cpus"], 4);
    assert_has(&vm.to_string(), &["\"west\"", "\"large\""]);
    Ok(())
}

#[test]
fn the_names_of_the_azure_cpi_take_effect() -> Result<()> {
    let scene = Scene::new(Cloud::Azure)?;
    let public = format!("{LAB}/publicIPAddresses/front");
    let body = json!({"location": "westeurope", "sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}});
    scene.simulator.arm_put(&public, &body)?;
    let address = scene.simulator.arm_get(&public)?["properties"]["ipAddress"].clone();

    let mut manifest = Cloud::Azure.fleet(1, 1);
    manifest["vm_types"][0]["cloud_properties"] = json!({
        "instance_type": "Standard_D2s_v5", "root_disk": {"size": 40_960, "type": "StandardSSD_LRS"},
        "ephemeral_disk": {"size": 1024, "use_root_disk": true}, "caching": "ReadOnly", "tags": {"cost": "7"},
        "managed_identity": {"type": "SystemAssigned"}, "ip_forwarding": true, "accelerated_networking": true,
        "security_group": {"name": "guard", "resource_group_name": "lab"}, "application_security_groups": ["fronts"],
    });
    manifest["networks"][0]["subnets"][0]["cloud_properties"]["resource_group_name"] = "lab".into();
    manifest["networks"] = json!([manifest["networks"][0], {"name": "vip", "type": "vip", "cloud_properties": {"resource_group_name": "lab"}}]);
    manifest["disk_types"] = json!([{"name": "data", "disk_size": 1025, "cloud_properties": {"caching": "ReadOnly"}}]);
    let group = &mut manifest["instance_groups"][0];
    group["networks"] =
        json!([{"name": "private", "default": ["dns", "gateway"]}, {"name": "vip", "static_ips": [address]}]);
    group["persistent_disk_type"] = "data".into();
    scene.write(&manifest)?;
    let deploy = Cloud::Azure.deploy().replace("resource_group=lab", "resource_group=new");
    assert_has(&scene.refusal(&deploy)?, &["no resource group \"new\""]);
    scene.operator.run(&format!("{deploy} --cloud-option location=westeurope"))?;

    let shown = scene.simulator.azure_vms()?.remove(0);
    assert_eq!((json!(shown.public_ips), &*shown.tags["cost"], &*shown.group), (json!([address]), "7", "new"));
    let linked = |id: &Value| scene.simulator.arm_get(id.as_str().context("an id is text")?);
    let vm = scene.simulator.arm_get(&shown.id)?;
    let storage = &vm["properties"]["storageProfile"];
    let nic = linked(&vm["properties"]["networkProfile"]["networkInterfaces"][0]["id"])?;
    let [os, data] = [&storage["osDisk"], &storage["dataDisks"][0]].map(|disk| linked(&disk["managedDisk"]["id"]));
    let (os, data, nic) = (os?, data?, &nic["properties"]);
    assert_eq!(
        json!([os["properties"]["diskSizeGB"], os["sku"]["name"], data["properties"]["diskSizeGB"], data["zones"]]),
        json!([41, "StandardSSD_LRS", 2, ["1"]])
    );
    assert_eq!([&storage["osDisk"]["caching"], &storage["dataDisks"][0]["caching"]], ["ReadOnly"; 2]);
    assert_eq!([&nic["enableIPForwarding"], &nic["enableAcceleratedNetworking"]], [true; 2]);
    assert_has(&nic.to_string(), &["networkSecurityGroups/guard", "applicationSecurityGroups/fronts"]);
    assert_eq!(vm["identity"]["type"], "SystemAssigned");

    scene.clear("fleet")?;
    assert_eq!(scene.simulator.arm_get(&public)?["properties"]["ipAddress"], address);
    Ok(())
}

#[test]
fn vm_resources_choose_the_smallest_size_that_has_them() -> Result<()> {
    let scene = Scene::new(Cloud::Azure)?;
    let mut manifest = Cloud::Azure.fleet(1, 1);
    let group = manifest["instance_groups"][0].as_object_mut().context("a group is a map")?;
    group.remove("vm_type");
    group.insert("vm_resources".into(), json!({"cpu": 3, "ram": 9000, "ephemeral_disk_size": 1024}));
    scene.write(&manifest)?;
    scene.deploy()?;
    assert_eq!(scene.simulator.azure_vms()?[0].size, "Standard_D4s_v5");
    Ok(())
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_cloud_config_of_bosh_deployment_works_as_it_is() -> Result<()> {
    let scene = Scene::new(Cloud::Azure)?;
    let shared = std::env::var("VMUSTER_CONFORMANCE_DIR")?;
    scene
        .operator
        .write("cloud.yml", fs_err::read(format!("{shared}/recorded/bosh/bosh-deployment/azure/cloud-config.yml"))?)?;
    let mut manifest = Cloud::Azure.fleet(3, 3);
    manifest
        .as_object_mut()
        .context("it is a map")?
        .retain(|key, _| !["azs", "networks", "vm_types"].contains(&key.as_str()));
    let group = &mut manifest["instance_groups"][0];
    (group["vm_type"], group["persistent_disk_type"]) = ("default".into(), "default".into());
    group["networks"] = json!([{"name": "default"}]);
    scene.write(&manifest)?;
    let variables = "-v internal_cidr=10.0.0.0/24 -v internal_gw=10.0.0.1 -v vnet_name=lab -v subnet_name=one -v security_group=guard";
    let instances = scene.step(&format!("{} --cloud-config cloud.yml {variables}", Cloud::Azure.deploy()))?;
    assert_eq!(column(&instances, "ips"), ["10.0.0.4", "10.0.0.5", "10.0.0.6"]);
    Ok(())
}
