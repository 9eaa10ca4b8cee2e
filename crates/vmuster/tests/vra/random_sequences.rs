//! Random changes, drift and faults. After each apply the cloud is as configured, and nothing was asked for twice.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;
use vmuster_testkit::simulator::Power;

use crate::day_two::web_cpus;
use crate::scene::Kind;

const STEPS: usize = 3;

cases!(any_sequence_converges: vra7(Kind::Blocks, 1), vra7_legacy(Kind::Map, 2), vra8(Kind::V8, 3));
fn any_sequence_converges(kind: Kind, seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut scene = kind.scene_on(Tool::OPENTOFU, &kind.options("").unreliable().seed(seed))?;
    for _ in 0..STEPS {
        let (servers, cpus, is_on) = (random.u32(1..4), random.u32(1..4), random.bool());
        let config =
            kind.three_tier(servers, cpus).with_each(&json!({"power_state": if is_on { "on" } else { "off" }}));
        scene.settle(&config.with_each(&kind.patient()))?;
        assert_eq!(web_cpus(&scene)?, vec![cpus; servers as usize]);
        assert_eq!(scene.machines_that_are(if is_on { Power::On } else { Power::Off })?, servers as usize + 2);

        let victim = random.choice(scene.cloud.vra_machines()?).expect("there are machines");
        scene.cloud.patch_vm(&victim.name, &json!({"power": if random.bool() { "on" } else { "off" }}))?;
    }
    scene.destroy_all()?;
    let count = |action| Ok::<_, anyhow::Error>(scene.actions()?.iter().filter(|it| *it == action).count());
    assert_eq!((count("provision")?, count("destroy")?), (1, 1));
    Ok(())
}

cases!(a_failed_task_is_reported_and_the_next_apply_recovers: vra7(Kind::Blocks), vra8(Kind::V8));
fn a_failed_task_is_reported_and_the_next_apply_recovers(kind: Kind) -> Result<()> {
    let mut scene = kind.scene_on(Tool::OPENTOFU, &kind.options("").fault("task-failure", 1.0))?;
    let config = kind.config("CentOS-static", json!({}));
    crate::support::assert_mentions(&scene.refusal(&config)?, &["failed"]);
    scene.cloud.set_faults(&json!({}))?;
    scene.settle(&config).map(drop)
}

/// Where it is not known what a real server does, these do the opposite of the default worlds.
const CONTRARY_SERVER: &str = "[server]\nintake_seconds = 20\noff_keeps_address = false\nbusy_hides_actions = true\n";
const CONTRARY_7: &str = "[vra7]\nversion = \"7.4\"\nnetwork_list = \"wrapped\"\nstatic_address_late = false\n\
    dhcp_in_network_list = true\nkeeps_failed_deployment = true\npartial_phase = \"SUCCESSFUL\"\n\
    machine_actions_overlap = false\nmissing_entity_status = 400\n";
const CONTRARY_8: &str = "[vra8]\nstatic_address_late = true\nsummary_has_address = true\nactions_change_status = true\n\
    update_keeps_inputs = false\nrequests_outlive_deployment = true\n";

cases!(a_whole_life_works_on_a_contrary_server: vra7(Kind::Blocks, CONTRARY_7), vra8(Kind::V8, CONTRARY_8));
fn a_whole_life_works_on_a_contrary_server(kind: Kind, world: &str) -> Result<()> {
    let options = kind.options(&format!("{CONTRARY_SERVER}{world}")).speed(2000);
    let mut scene = kind.scene_on(Tool::OPENTOFU, &options)?;
    let config = |servers, cpus, power: &str| {
        kind.three_tier(servers, cpus).with_each(&kind.patient()).with_each(&json!({"power_state": power}))
    };
    scene.cloud.set_rules(&json!([{"outcome": "partial", "times": 1, "message": "No room"}]))?;
    crate::support::assert_mentions(&scene.refusal(&config(2, 1, "on"))?, &["No room"]);
    scene.apply(&config(2, 1, "off"))?;
    scene.settle(&config(3, 2, "on"))?;
    assert_eq!(web_cpus(&scene)?, [2; 3]);
    scene.destroy_all()
}
