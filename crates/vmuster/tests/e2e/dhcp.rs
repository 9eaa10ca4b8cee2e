//! Waiting for a guest to report its address.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{nic, org_network, vapp_with};
use vmuster_testkit::{Running, merged, wait_for};

use crate::support::{Scene, instant};

const WEB: &str = "vcd_vapp_vm.web";

#[test]
fn the_address_reaches_the_state() -> Result<()> {
    let mut scene = Scene::on(&instant().speed(30))?;

    scene.apply(&vapp_with(&["web"]).with(WEB, waiting_on("vcd_vapp_org_network.lab", 600)))?;

    assert_eq!(scene.workspace.state()?[WEB]["network"][0]["ip"], scene.cloud.vm("web")?.ips[0]);
    scene.check_settled()
}

#[test]
fn a_wait_holds_up_no_other_work_in_the_vapp() -> Result<()> {
    let (scene, _apply) = run_every_vm_while_web_waits()?;
    assert_eq!(scene.cloud.vm("web")?.ips, [""; 0]);
    Ok(())
}

#[test]
fn ctrl_c_ends_a_wait_and_records_the_vm() -> Result<()> {
    let (scene, apply) = run_every_vm_while_web_waits()?;

    apply.interrupt()?;
    apply.wait()?;

    scene.check_all_recorded()
}

/// `late` is asked for only after the batch in which `web` starts to wait for an address that never comes.
fn run_every_vm_while_web_waits() -> Result<(Scene, Running)> {
    const WITHOUT_DHCP: &str = "vcd_vapp_org_network.isolated";
    const LONGER_THAN_ANY_TEST: u32 = 1_000_000;
    let config = vapp_with(&["early", "late", "web"])
        .with(WITHOUT_DHCP, org_network("vcd_vapp.lab", "lab-isolated"))
        .with(WEB, waiting_on(WITHOUT_DHCP, LONGER_THAN_ANY_TEST))
        .with("vcd_vapp_vm.early", json!({"depends_on": [WITHOUT_DHCP]}))
        .with("vcd_vapp_vm.late", json!({"depends_on": ["vcd_vapp_vm.early"]}));
    let mut scene = Scene::on(&instant().speed(100))?;
    scene.workspace.configure(&config)?;
    let apply = scene.workspace.start_apply()?;

    wait_for("every VM to run", || Ok((scene.vms_that_are(Power::On)?.len() == 3).then_some(())))?;
    Ok((scene, apply))
}

fn waiting_on(network: &str, seconds: u32) -> Value {
    let nic = merged(nic(network), json!({"ip_allocation_mode": "DHCP"}));
    json!({"network": [nic], "network_dhcp_wait_seconds": seconds})
}
