//! Other credentials never make a deployment's VMs look gone.

use anyhow::Result;
use vmuster_testkit::clouds::Cloud;

use super::scene::Scene;
use crate::site::assert_has;

on_both!(another_endpoint_is_refused, a_rehearsal_and_a_real_cloud_do_not_mix);

const COMMANDS: [&str; 4] =
    ["vms", "-n -d fleet cloud-check --auto", "-n -d fleet recreate", "-n -d fleet delete-deployment"];

fn another_endpoint_is_refused(cloud: Cloud) -> Result<()> {
    let (mut scene, other) = (Scene::new(cloud)?, Scene::new(cloud)?);
    scene.write(&cloud.fleet(1, 1))?;
    let before = scene.deploy()?;
    if cloud == Cloud::Azure {
        let moved = format!("{} --cloud-option resource_group=other", cloud.deploy());
        assert_has(&scene.refusal(&moved)?, &["resourcegroups/lab", "resourcegroups/other"]);
    }
    scene.operator.variables.clone_from(other.simulator.env());
    for line in COMMANDS.into_iter().chain([cloud.deploy().as_str()]) {
        assert_has(&scene.refusal(line)?, &["lives on the simulator at"]);
    }
    assert!(other.simulator.machines()?.is_empty());
    scene.operator.variables.clone_from(scene.simulator.env());
    assert_eq!(scene.deploy()?, before);

    scene.operator.variables.clone_from(other.simulator.env());
    scene.operator.run("-n -d fleet delete-deployment --force")?;
    assert!(scene.operator.rows("deployments")?.is_empty());
    Ok(())
}

/// Without `VMUSTER_SIM`, the simulator's other variables are those of a real cloud.
fn a_rehearsal_and_a_real_cloud_do_not_mix(cloud: Cloud) -> Result<()> {
    let mut scene = Scene::new(cloud)?;
    scene.write(&cloud.fleet(1, 1))?;
    scene.deploy()?;
    scene.operator.variables.remove("VMUSTER_SIM");
    assert_has(&scene.refusal("vms")?, &["VMUSTER_SIM is not set"]);
    scene.operator.run("-n -d fleet delete-deployment --force")?;
    let left = scene.simulator.machines()?;
    scene.simulator.delete_vm(&left[0].name)?;

    scene.deploy()?;
    scene.operator.variables.clone_from(scene.simulator.env());
    for line in COMMANDS.into_iter().chain(["-n -d fleet delete-deployment --force"]) {
        assert_has(&scene.refusal(line)?, &["made on a real cloud"]);
    }
    assert_eq!(scene.operator.rows("deployments")?.len(), 1);
    Ok(())
}

#[test]
fn a_rehearsal_never_connects_to_the_address_of_a_simulated_vm() -> Result<()> {
    let scene = Scene::new(Cloud::Vcd)?;
    scene.write(&Cloud::Vcd.fleet(1, 1))?;
    scene.deploy()?;
    // With no `ssh` to be found, a broken guard shows as another message.
    let output = scene.operator.command("-d fleet ssh -c true").env("PATH", scene.operator.path("none")).output()?;
    assert_has(&String::from_utf8(output.stderr)?, &["simulated VMs have no SSH"]);
    Ok(())
}

#[test]
fn another_user_cannot_find_a_vm_gone_unless_told_that_all_see_all() -> Result<()> {
    let mut scene = Scene::new(Cloud::Vcd)?;
    let given = |name: &str| scene.simulator.env()[name].clone();
    scene.operator.variables.extend([
        ("VCD_SYS_ORG".into(), "System".into()),
        ("VCD_USER".into(), given("VMUSTER_SIM_SYSTEM_USER")),
        ("VCD_PASSWORD".into(), given("VMUSTER_SIM_SYSTEM_PASSWORD")),
    ]);
    scene.write(&Cloud::Vcd.fleet(1, 1))?;
    let made = scene.deploy()?;
    scene.operator.variables.clone_from(scene.simulator.env());
    assert_eq!(scene.deploy()?, made);

    scene.simulator.delete_vm(&scene.simulator.machines()?[0].name)?;
    assert_has(&scene.refusal("-n -d fleet cloud-check --auto")?, &["is deleted, or hidden from", "shared=true"]);
    scene.operator.run(&format!("{} --cloud-option shared=true", Cloud::Vcd.deploy()))?;
    assert_eq!(scene.operator.rows("vms")?[0]["process_state"], "missing");
    Ok(())
}
