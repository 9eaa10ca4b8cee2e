//! One bad VM fails alone, whatever the server does with the rest of a failed task.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::{Options, Power};
use vmuster_testkit::vcd::{manual_nic, nic, org_network, vapp_with};
use vmuster_testkit::{Config, Diagnostic};

use crate::support::{Scene, assert_mentions, instant};

const SMALL_NETWORK: &str = "vcd_vapp_org_network.small";
const ONLY_ADDRESS: &str = "10.1.0.10";

macro_rules! under_each_half_failed_outcome {
    ($test:ident) => {
        cases!($test: keep("keep"), keep_usable("keep-usable"), rollback("rollback"));
    };
}

#[test]
fn unknown_network() -> Result<()> {
    let nic = json!({"type": "org", "name": "nowhere", "ip_allocation_mode": "POOL"});
    let error = fails_alone("keep", json!({"network": [nic]}))?;
    assert_mentions(&error, &["network", "nowhere"]);
    Ok(())
}

#[test]
fn unknown_template() -> Result<()> {
    let error = fails_alone("keep", json!({"template_name": "plan9"}))?;
    assert_mentions(&error, &["template", "plan9"]);
    assert_mentions(&error.source_line(), &["template_name"]);
    Ok(())
}

under_each_half_failed_outcome!(taken_address);
fn taken_address(outcome: &str) -> Result<()> {
    let nic = manual_nic(SMALL_NETWORK, ONLY_ADDRESS);
    let error = fails_alone(outcome, json!({"network": [nic]}))?;
    assert_mentions(&error, &[ONLY_ADDRESS]);
    Ok(())
}

under_each_half_failed_outcome!(full_pool);
fn full_pool(outcome: &str) -> Result<()> {
    let error = fails_alone(outcome, json!({"network": [nic(SMALL_NETWORK)]}))?;
    assert_mentions(&error, &["small-net", "address"]);
    Ok(())
}

under_each_half_failed_outcome!(of_two_vms_that_want_the_last_address_one_gets_it);
fn of_two_vms_that_want_the_last_address_one_gets_it(outcome: &str) -> Result<()> {
    let mut scene = Scene::on(&world(outcome))?;
    let config = two_networks(&["holder", "rival"]).with("vcd_vapp_vm.rival", json!({"network": [nic(SMALL_NETWORK)]}));
    scene.workspace.configure(&config)?;

    assert_mentions(&scene.workspace.try_apply()?.only_error()?, &["small-net"]);

    let [winner] = &scene.vms_that_are(Power::On)?[..] else {
        panic!("expected one running VM: {:?}", scene.cloud.vms()?);
    };
    assert_eq!(scene.cloud.vm(winner)?.ips, [ONLY_ADDRESS]);
    scene.check_all_recorded()
}

/// Adds a VM with this `mistake` among three good ones, and returns its error.
fn fails_alone(outcome: &str, mistake: Value) -> Result<Diagnostic> {
    let mut scene = Scene::on(&world(outcome))?;
    scene.apply(&two_networks(&["holder"]))?;

    let corrected = two_networks(&["holder", "a", "bad", "c", "d"]);
    let mistaken = corrected.clone().with("vcd_vapp_vm.bad", mistake);
    scene.workspace.configure(&mistaken)?;
    let error = scene.workspace.try_apply()?.only_error()?;

    assert_eq!(error.address.as_deref(), Some("vcd_vapp_vm.bad"), "{error}");
    assert_eq!(scene.vms_that_are(Power::On)?, ["a", "c", "d", "holder"]);
    scene.check_all_recorded()?;

    let mut good = scene.cloud.vms()?;
    good.retain(|vm| vm.name != "bad");
    scene.apply(&corrected)?;
    let (bad, others): (Vec<_>, Vec<_>) = (scene.cloud.vms()?.into_iter()).partition(|vm| vm.name == "bad");
    assert_eq!(bad[0].power, Power::On);
    assert_eq!(others, good, "correcting the mistake touched another VM");
    scene.check_all_recorded()?;
    Ok(error)
}

/// The VM `holder` takes the small network's one address.
fn two_networks(vms: &[&str]) -> Config {
    vapp_with(vms)
        .with(SMALL_NETWORK, org_network("vcd_vapp.lab", "small-net"))
        .with("vcd_vapp_vm.holder", json!({"network": [nic(SMALL_NETWORK)]}))
}

fn world(half_failed_batch: &str) -> Options {
    instant().world(format!(
        r#"
        [server]
        half_failed_batch = "{half_failed_batch}"

        [[network]]
        name = "lab-net"
        subnet = "10.0.0.0/24"
        pool = ["10.0.0.10", "10.0.0.99"]

        [[network]]
        name = "small-net"
        subnet = "10.1.0.0/24"
        pool = ["{ONLY_ADDRESS}", "{ONLY_ADDRESS}"]
        "#
    ))
}
