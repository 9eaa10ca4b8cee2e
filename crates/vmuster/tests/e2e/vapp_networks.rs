//! A vApp's own networks, alone and beside organization networks.

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{POWER_OFF, vapp_with};
use vmuster_testkit::{Config, Tool};

use crate::support::{Scene, assert_mentions, instant};

const INSIDE: &str = "vcd_vapp_network.inside";
const OTHER: &str = "vcd_vapp_network.other";

fn bare(name: &str, gateway: &str) -> Value {
    json!({"name": name, "vapp_name": "${vcd_vapp.lab.name}", "gateway": gateway, "prefix_length": "24"})
}

fn plain() -> Config {
    vapp_with(&[]).with(INSIDE, bare("inside", "192.168.5.1"))
}

fn settings() -> Value {
    json!({
        "org": "lab",
        "vdc": "lab-vdc",
        "description": "<b> & \"more\"",
        "dns1": "192.168.5.2",
        "dns2": "192.168.5.3",
        "dns_suffix": "lab.example",
        "guest_vlan_allowed": true,
        "org_network_name": "lab-net-2",
        "retain_ip_mac_enabled": true,
        "static_ip_pool": [
            {"start_address": "192.168.5.10", "end_address": "192.168.5.19"},
            {"start_address": "192.168.5.30", "end_address": "192.168.5.39"},
        ],
        "dhcp_pool": [{
            "start_address": "192.168.5.100",
            "end_address": "192.168.5.199",
            "default_lease_time": 600,
            "max_lease_time": 900,
            "enabled": false,
        }],
    })
}

fn full() -> Config {
    plain().with(INSIDE, settings())
}

fn networks(scene: &Scene) -> Result<Vec<String>> {
    let mut names: Vec<_> = scene.cloud.groups()?.into_iter().flat_map(|vapp| vapp.networks).collect();
    names.sort();
    Ok(names)
}

#[test]
fn every_setting_is_made_and_unmade_in_place() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;
    scene.apply(&full())?;
    scene.check_settled()?;
    let made = scene.workspace.refresh()?[INSIDE].clone();
    assert_eq!(made["netmask"], "255.255.255.0");

    for config in [plain(), full()] {
        assert_eq!(scene.apply(&config)?.0.len(), 1);
        scene.check_settled()?;
    }

    assert_eq!(scene.workspace.refresh()?[INSIDE], made);
    scene.destroy().map(drop)
}

cases!(other_spellings_plan_clean:
    netmask(json!({"prefix_length": null, "netmask": "255.255.0.0"})),
    a_pool_of_one(json!({"dhcp_pool": [{"start_address": "192.168.5.7"}]})),
    a_pool_of_one_in_full(json!({"dhcp_pool": [{"start_address": "192.168.5.7", "end_address": "192.168.5.7"}]})),
    ipv6(json!({
        "gateway": "FD00:5:0:0::1",
        "prefix_length": "64",
        "static_ip_pool": [{"start_address": "fd00:5::00A0", "end_address": "fd00:5::af"}],
    })),
);
fn other_spellings_plan_clean(arguments: Value) -> Result<()> {
    Scene::applied(&plain().with(INSIDE, arguments))?.check_settled()
}

cases!(a_mistake_is_refused_before_any_task:
    no_size(json!({"prefix_length": null}), "netmask"),
    two_sizes(json!({"netmask": "255.255.255.0"}), "netmask"),
    no_address(json!({"gateway": "router"}), "IP address"),
    two_services(json!({"dhcp_pool": [{"start_address": "192.168.5.7"}, {"start_address": "192.168.5.9"}]}), "only one"),
);
fn a_mistake_is_refused_before_any_task(arguments: Value, word: &str) -> Result<()> {
    let mut scene = Scene::new()?;
    scene.workspace.configure(&plain().with(INSIDE, arguments))?;

    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &[word]);

    scene.all_tasks()?.assert_none();
    Ok(())
}

#[test]
fn networks_of_both_kinds_come_in_one_task_and_go_in_one() -> Result<()> {
    let empty = vapp_with(&[]).without("vcd_vapp_org_network.lab");
    let mut scene = Scene::applied(&empty)?;

    assert_eq!(scene.apply(&plain().with(OTHER, bare("other", "192.168.6.1")))?.0.len(), 1);
    assert_eq!(networks(&scene)?, ["inside", "lab-net", "other"]);

    assert_eq!(scene.apply(&empty)?.0.len(), 1);
    assert!(networks(&scene)?.is_empty());
    Ok(())
}

#[test]
fn a_bad_network_fails_alone() -> Result<()> {
    let mut scene = Scene::new()?;
    let foreign_pool = json!({"static_ip_pool": [{"start_address": "172.16.0.5", "end_address": "172.16.0.9"}]});
    scene.workspace.configure(&plain().with(OTHER, bare("other", "192.168.6.1")).with(OTHER, foreign_pool))?;

    assert_eq!(scene.workspace.try_apply()?.only_error()?.address.as_deref(), Some(OTHER));

    assert_eq!(networks(&scene)?, ["inside", "lab-net"]);
    Ok(())
}

#[test]
fn a_running_vapp_is_stopped_only_with_leave_and_only_once() -> Result<()> {
    let both =
        vapp_with(&["web"]).with(INSIDE, bare("inside", "192.168.5.1")).with(OTHER, bare("other", "192.168.6.1"));
    let mut scene = Scene::applied(&both)?;
    scene.workspace.configure(&both.clone().without(INSIDE))?;
    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["reboot_vapp_on_removal"]);

    let leave = json!({"reboot_vapp_on_removal": true});
    scene.apply(&both.with(INSIDE, leave.clone()).with(OTHER, leave))?.assert_none();
    let tasks = scene.apply(&vapp_with(&["web"]))?;

    assert_eq!(tasks.count(POWER_OFF), 1);
    assert_eq!(networks(&scene)?, ["lab-net"]);
    assert_eq!(scene.vms_that_are(Power::On)?, ["web"]);
    Ok(())
}

#[test]
fn a_lost_reply_repeats_no_task() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(40))?;
    scene.apply(&vapp_with(&[]))?;

    for (config, request) in [(plain(), "PUT /api/"), (full(), "PUT /api/"), (vapp_with(&[]), "DELETE /api/")] {
        scene.cloud.fault_next("lost-reply", request, 1)?;
        assert_eq!(scene.apply(&config)?.0.len(), 1);
        scene.check_settled()?;
    }
    Ok(())
}

#[test]
fn a_network_deleted_behind_our_back_is_made_anew() -> Result<()> {
    let scene = Scene::applied(&full())?;
    let stranger = scene.stranger(&alone())?;
    stranger.import(INSIDE, "lab.lab-vdc.lab.inside")?;
    stranger.destroy()?;

    assert_eq!(scene.workspace.plan()?.actions(), [format!("create {INSIDE}")]);

    scene.apply_again()?;
    scene.check_settled()
}

/// The network of `full`, in a vApp that someone else manages.
fn alone() -> Config {
    let network = Config::default().with(INSIDE, bare("inside", "192.168.5.1")).with(INSIDE, settings());
    network.with(INSIDE, json!({"vapp_name": "lab"}))
}

#[test]
fn the_data_sources_show_what_the_resources_hold() -> Result<()> {
    const READS: &str = r#"
        data "vcd_vapp_network" "it" {
          vapp_name = "lab"
          name      = "inside"
        }
        data "vcd_vapp_org_network" "it" {
          vapp_name        = "lab"
          org_network_name = "lab-net"
        }
        output "own" { value = data.vcd_vapp_network.it }
        output "org" { value = data.vcd_vapp_org_network.it }
    "#;
    let scene = Scene::applied(&full())?;
    fs::write(scene.workspace.path().join("reads.tf"), READS)?;

    scene.apply_again()?.assert_none();

    let state = scene.workspace.state()?;
    for (output, address) in [("own", INSIDE), ("org", "vcd_vapp_org_network.lab")] {
        for (name, value) in state.outputs[output].as_object().expect("a data source is an object") {
            assert!(matches!(name.as_str(), "org" | "vdc") || *value == state[address][name], "{name} is {value}");
        }
    }
    Ok(())
}
