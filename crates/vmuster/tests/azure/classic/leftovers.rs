//! The user hears of what a killed run made and no resource asks for, until it is gone or in the state.

use anyhow::Context;

use super::*;
use crate::leftovers::{kill_apply_of, notice};

cases!(a_network_that_was_renamed_after_a_kill_is_reported_until_a_resource_takes_it_up:
    classic(Api::Classic, "\"classic:old\""), manager(Api::Manager, "virtualNetworks/old"));
fn a_network_that_was_renamed_after_a_kill_is_reported_until_a_resource_takes_it_up(api: Api, id: &str) -> Result<()> {
    let subnets = json!([{"name": "apps", "address_prefix": "10.1.1.0/24"}]);
    let network = |name| api.resource(name, json!({"address_space": ["10.1.0.0/16"], "subnet": subnets}));
    let mut scene = scene_under(Tool::OPENTOFU, &instant())?;
    kill_apply_of(&mut scene, &Config::default().with(NETWORK, network("old")))?;
    let renamed = Config::default().with(NETWORK, network("new"));
    scene.workspace.configure(&renamed)?;
    assert_mentions(&notice(&scene.workspace.apply()?).context("a notice")?, &[id]);

    scene.apply(&renamed.with("azure_virtual_network.old", network("old")))?;
    assert_eq!(notice(&scene.workspace.try_plan()?), None);
    destroy(&scene)
}
