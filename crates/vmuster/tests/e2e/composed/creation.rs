//! A vApp is made by one task and started by another, whatever it is made from.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{COMPOSE, INSTANTIATE, Lab, POWER_ON, metadata_entry, vm_block};
use vmuster_testkit::{Tool, merged};

use super::{ALL_VMS, LAB, from_template, lab, with_both_sources};
use crate::support::{Scene, Tasks, assert_mentions, instant};

#[test]
fn from_single_templates() -> Result<()> {
    let labs = Lab::new(3, 4);
    let mut scene = Scene::new()?;

    let tasks = scene.apply(&labs.composed_config())?;

    labs.check(&scene.cloud)?;
    assert_eq!((tasks.sizes(COMPOSE), tasks.sizes(POWER_ON), tasks.0.len()), (vec![4; 3], vec![4; 3], 6));
    scene.check_settled()?;
    scene.destroy().map(drop)
}

#[test]
fn from_both_sources_at_once() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;

    assert_made_once(&scene.apply(&with_both_sources(&scene)?)?);

    assert_eq!(scene.vms_that_are(Power::On)?, ALL_VMS);
    assert_eq!((scene.cloud.vm("vm1")?.memory, scene.cloud.vm("vm2")?.memory), (4096, 1024));
    let (extra, state) = (scene.cloud.vm("extra")?, scene.workspace.state()?);
    assert_eq!(
        state[LAB]["vms"]["extra"],
        json!({"id": extra.id, "ip": extra.ips[0], "ips": extra.ips, "status": 4, "status_text": "POWERED_ON"})
    );
    assert_eq!(state[LAB]["template_vms"], json!(ALL_VMS[1..]));
    assert_eq!((&state[LAB]["unmanaged_vms"], &state[LAB]["status"]), (&json!([]), &json!(4)));
    scene.check_settled()?;
    scene.destroy().map(drop)
}

#[test]
fn with_networks_a_lease_metadata_and_guest_properties() -> Result<()> {
    let nic = json!({"network": [{"type": "vapp", "name": "private", "ip_allocation_mode": "POOL"}]});
    let settings = json!({
        "description": "A lab",
        "lease": [{"runtime_lease_in_sec": 7200, "storage_lease_in_sec": 86400}],
        "metadata_entry": [metadata_entry("owner", "ada")],
        "guest_properties": {"course": "networks"},
        "vapp_network": [{
            "name": "private",
            "gateway": "192.168.7.1",
            "prefix_length": "24",
            "static_ip_pool": [{"start_address": "192.168.7.10", "end_address": "192.168.7.49"}],
        }],
    });

    let scene = Scene::applied(&lab(&[merged(vm_block("web"), nic)]).with(LAB, settings))?;

    let vapp = &scene.cloud.condition()?["vapps"][0];
    assert_eq!(vapp["description"], "A lab");
    assert_eq!(vapp["lease"], json!({"runtime": 7200, "storage": 86400}));
    assert_eq!(vapp["metadata"], json!([metadata_entry("owner", "ada")]));
    assert_eq!(vapp["guest_properties"], json!({"course": "networks"}));
    assert_eq!(scene.cloud.vm("web")?.ips, ["192.168.7.10"]);
    scene.check_settled()
}

#[test]
fn a_mapped_network_of_the_template_becomes_an_organisation_network() -> Result<()> {
    let mut scene = Scene::new()?;
    let config = from_template(&scene, "Lab-Networked", &[json!({"name": "router", "memory": 2048})])?;
    let mapping = json!({"org_networks": null, "network_mapping": {"outside": "lab-net-2"}});

    scene.apply(&config.with(LAB, mapping))?;

    let vapp = &scene.cloud.condition()?["vapps"][0];
    let names = vapp["networks"].as_array().into_iter().flatten().map(|network| &network["name"]);
    assert_eq!(names.collect::<Vec<_>>(), ["inside", "lab-net-2"]);
    let networks = |name| scene.cloud.vm(name).map(|vm| vm.nics.into_iter().map(|nic| nic.network).collect::<Vec<_>>());
    assert_eq!(networks("router")?, ["lab-net-2", "inside"]);
    assert_eq!(networks("client")?, ["inside"]);
    assert!(scene.cloud.vm("router")?.ips[0].starts_with("10.1."));
    scene.check_settled()
}

#[test]
fn the_start_order_is_set_and_changed_without_a_restart() -> Result<()> {
    let ordered = |db: u32, web: u32| {
        lab(&[
            merged(vm_block("db"), json!({"start_order": db, "start_delay": 30})),
            merged(vm_block("web"), json!({"start_order": web})),
        ])
    };
    let mut scene = Scene::new()?;
    for (db, web) in [(1, 2), (3, 1)] {
        scene.apply(&ordered(db, web))?;

        let startup = |name| scene.cloud.vm_condition("lab", name).map(|vm| vm["startup"].clone());
        assert_eq!((&startup("db")?["order"], &startup("web")?["order"]), (&json!(db), &json!(web)));
        assert_eq!(startup("db")?["start_delay"], 30);
        assert!(scene.cloud.vms()?.iter().all(|vm| vm.power_ons == 1));
        scene.check_settled()?;
    }
    Ok(())
}

cases!(power_on_is_the_default_of_each_vm: on(true, "db"), off(false, "web"));
fn power_on_is_the_default_of_each_vm(default: bool, running: &str) -> Result<()> {
    let contrary = merged(vm_block("web"), json!({"power_on": !default}));

    let scene = Scene::applied(&lab(&[vm_block("db"), contrary]).with(LAB, json!({"power_on": default})))?;

    assert_eq!(scene.vms_that_are(Power::On)?, [running]);
    assert_eq!(scene.cloud.vms()?.iter().map(|vm| vm.power_ons).sum::<u32>(), 1);
    scene.check_settled()
}

#[test]
fn a_lost_reply_repeats_no_task() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(40))?;
    scene.cloud.fault_next("lost-reply", "POST /api/vdc/", 1)?;

    assert_made_once(&scene.apply(&with_both_sources(&scene)?)?);

    assert_eq!(scene.vms_that_are(Power::On)?, ALL_VMS);
    scene.check_settled()
}

#[test]
fn an_import_takes_the_vms_over_as_they_are() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    let config = with_both_sources(&scene)?.with_each(&json!({"org": "lab", "vdc": "lab-vdc"}));
    scene.stranger(&config)?.apply()?;
    scene.workspace.configure(&config)?;

    scene.workspace.import(LAB, "lab.lab-vdc.lab")?;

    scene.check_all_recorded()?;
    scene.apply_again()?.assert_none();
    scene.check_settled()?;
    scene.destroy().map(drop)
}

#[test]
fn an_import_takes_a_mapping_only_if_the_nics_already_follow_it() -> Result<()> {
    let mut scene = Scene::new()?;
    let place = json!({"org": "lab", "vdc": "lab-vdc", "org_networks": null});
    let mapped = from_template(&scene, "Lab-Networked", &[])?.with(LAB, place);
    let config = mapped.clone().with(LAB, json!({"network_mapping": {"outside": "lab-net-2"}}));
    scene.stranger(&config)?.apply()?;
    scene.workspace.configure(&config)?;
    scene.workspace.import(LAB, "lab.lab-vdc.lab")?;
    scene.check_settled()?;

    let unmet = mapped.with(LAB, json!({"network_mapping": {"lab-net-2": "lab-net"}}));
    assert_mentions(&scene.refusal(&unmet)?, &["network_mapping", "router"]);
    Ok(())
}

#[track_caller]
fn assert_made_once(tasks: &Tasks) {
    let operations = tasks.operations();
    assert!(matches!(operations[..], [COMPOSE | INSTANTIATE, POWER_ON]), "{operations:?}");
}
