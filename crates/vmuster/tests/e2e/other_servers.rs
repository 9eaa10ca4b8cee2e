//! Where it is not known what a real server does, and on one that misbehaves, the result is the same.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::every_attribute::{Case, Home, Source};
use vmuster_testkit::vcd::{Session, vapp_with, vm_block};
use vmuster_testkit::{Config, differences};

use crate::support::{Scene, instant};

const EVERY_GUESS_REVERSED: &str = "[server]
children_carry_spec = false
embedded_passwords = true
recompose_starts_all = false
inline_spec_section = true
inline_product_section = true
policy_resizes_running_vm = false
instantiate_keeps_networks = false
missing_entity_status = 404
half_failed_batch = 'rollback'";

cases!(the_same_cloud_results:
    vapp_vms(|scene| stages(Case::Vms(Home::Vapp, Source::Template), scene)),
    standalone_vms(|scene| stages(Case::Vms(Home::Standalone, Source::Template), scene)),
    internal_disks(|scene| stages(Case::InternalDisks, scene)),
    clones(|scene| stages(Case::CloneOfVapp, scene)),
    composed(composed_stages),
);
fn the_same_cloud_results(stages: fn(&Scene) -> Result<[Config; 2]>) -> Result<()> {
    let condition = |options: &Options| -> Result<Value> {
        let mut scene = Scene::on(options)?;
        for config in stages(&scene)? {
            scene.apply(&config)?;
        }
        scene.check_settled()?;
        let condition = scene.cloud.condition()?;
        scene.destroy()?;
        Ok(condition)
    };
    let usual = condition(&instant())?;
    assert_eq!(differences("", &usual, &condition(&instant().world(EVERY_GUESS_REVERSED))?), [""; 0]);

    let faults = json!({"busy": 0.1, "error-500": 0.1, "lost-reply": 0.1, "expired-login": 0.05, "ignore-inline": 1.0});
    let mut scene = Scene::on(&instant().seed(1))?;
    let configs = stages(&scene)?;
    scene.cloud.set_faults(&faults)?;
    for config in configs {
        scene.apply(&config)?;
    }
    scene.check_settled()?;
    assert_eq!(differences("", &usual, &scene.cloud.condition()?), [""; 0]);
    scene.destroy().map(drop)
}

fn stages(case: Case, scene: &Scene) -> Result<[Config; 2]> {
    case.configs(&scene.cloud).map(|configs| [configs.first, configs.updated])
}

fn composed_stages(scene: &Scene) -> Result<[Config; 2]> {
    let lab = json!({
        "name": "lab",
        "vapp_template_id": Session::log_in(&scene.cloud)?.template_id("Lab-Networked")?,
        "network_mapping": {"outside": "lab-net"},
        "vm": [{"name": "client", "memory": 2048, "computer_name": "desk"}],
    });
    let first = Config::default().with("vcd_composed_vapp.lab", lab);
    let blocks = json!({"vm": [{"name": "client", "memory": 4096, "computer_name": "desk"}, vm_block("extra")]});
    Ok([first.clone(), first.with("vcd_composed_vapp.lab", blocks)])
}

#[test]
fn a_number_of_cpus_that_the_templates_cores_do_not_divide() -> Result<()> {
    let world = "[[catalog]]\nname = 'shared-catalog'\n[[catalog.template]]\nname = 'linux'\n\
                 [[catalog.template.vm]]\nname = 'linux'\ncpus = 4\ncores = 2";
    let mut scene = Scene::on(&instant().world(world))?;

    scene.apply(&vapp_with(&["web"]).with("vcd_vapp_vm.web", json!({"cpus": 3})))?;

    let web = scene.cloud.vm("web")?;
    assert_eq!((web.cpus, web.cores), (3, 1));
    scene.check_settled()
}
