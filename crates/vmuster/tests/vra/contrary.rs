//! Where it is not known what a real server does, these do the opposite of the default worlds.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;

use crate::day_two::web_cpus;
use crate::scene::Kind;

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
