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

cases!(what_a_killed_run_made_again_under_an_id_in_the_state_is_whole_and_no_leftover:
    classic(Api::Classic), manager(Api::Manager));
fn what_a_killed_run_made_again_under_an_id_in_the_state_is_whole_and_no_leftover(api: Api) -> Result<()> {
    let (mut scene, config) = (scene()?, api.pair());
    scene.apply(&config)?;
    scene.cloud.delete_vm("web")?;
    let state = fs_err::read(scene.workspace.state_file())?;
    scene.set_speed(20)?;
    let apply = scene.workspace.start_apply()?;
    let is_begun = || Ok(scene.cloud.azure_vms()?.iter().any(|vm| vm.name == "web").then_some(()));
    vmuster_testkit::wait_for("the new VM", is_begun)?;
    apply.kill_all()?;
    apply.wait()?;
    fs_err::write(scene.workspace.state_file(), state)?;

    assert_eq!(notice(&scene.workspace.apply()?), None);
    let vm = scene.cloud.azure_vms()?.into_iter().find(|vm| vm.name == "web").context("the VM")?;
    assert_eq!(scene.workspace.state()?[WEB]["ip_address"], *vm.ips.first().context("its address")?);
    assert_eq!(notice(&scene.workspace.try_plan()?), None);
    Ok(())
}
