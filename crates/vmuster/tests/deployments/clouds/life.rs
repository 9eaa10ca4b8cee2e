//! A deployment from its first deploy to its deletion, undisturbed and otherwise.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::wait_for;

use super::scene::Scene;
use crate::site::{assert_has, column};

on_both!(
    the_example_scales_gains_and_loses_a_zone_and_is_deleted,
    a_killed_run_is_resumed_and_leaks_nothing,
    cloud_check_repairs_its_own_vms_and_leaves_those_of_another_store,
);

fn the_example_scales_gains_and_loses_a_zone_and_is_deleted(cloud: Cloud) -> Result<()> {
    let scene = Scene::new(cloud)?;
    let empty = scene.simulator.condition()?;
    let (ips, places, zone, subnet) = match cloud {
        Cloud::Vcd => {
            (["10.0.0.2", "10.1.0.2", "10.0.0.3"], ["lab-vdc", "lab-vdc-2"], "{vdc: lab-vdc}", "{name: lab-direct}")
        }
        Cloud::Azure => (
            ["10.0.0.4", "10.1.0.4", "10.0.0.5"],
            ["1", "2"],
            "{availability_zone: 3}",
            "{virtual_network_name: lab, subnet_name: three}",
        ),
    };
    let first = scene.deploy()?;
    assert_eq!(column(&first, "ips"), ips);
    for vm in scene.simulator.machines()? {
        assert_eq!(vm.zone.as_deref(), Some(places[usize::from(vm.ips == [ips[1]])]), "{vm:?}");
    }

    let five = ("instances: 3", "instances: 5");
    scene.edit(&[five])?;
    let scaled = scene.deploy()?;
    assert_eq!((&scaled[..3], scaled.len()), (&first[..], 5));

    let zone = format!("- {{name: z3, cloud_properties: {zone}}}\nnetworks:");
    let subnet = format!(
        "  - {{availability_zone: z3, range: 10.3.0.0/24, gateway: 10.3.0.1, cloud_properties: {subnet}}}\nresource_pools:"
    );
    let zones = |list| {
        scene.edit(&[
            ("instances: 3", "instances: 6"),
            ("networks:", &zone),
            ("resource_pools:", &subnet),
            ("[z1, z2]", list),
        ])?;
        let mut zones = column(&scene.deploy()?, "az");
        zones.sort();
        zones.dedup();
        Ok::<_, anyhow::Error>(zones)
    };
    assert_eq!(zones("[z1, z2, z3]")?, ["z1", "z2", "z3"]);
    assert_eq!(zones("[z1, z3]")?, ["z1", "z3"]);
    if cloud == Cloud::Vcd {
        assert_eq!(scene.simulator.groups()?.len(), 2, "the lost zone's vApp goes with its VMs");
    }

    let after = scene.step("-n -d zones recreate web/index=0")?;
    for (key, stays) in [("instance", true), ("ips", true), ("disk_cids", true), ("vm_cid", false)] {
        assert_eq!(after[0][key] == first[0][key], stays, "{key}");
    }
    scene.operator.run("-d zones cloud-check --report")?;
    assert!(scene.clear("zones")? >= 8);
    assert_eq!(scene.simulator.condition()?, empty);
    Ok(())
}

/// Kills each command once the cloud has begun a task for it, then two, and so on until it ends by itself.
fn a_killed_run_is_resumed_and_leaks_nothing(cloud: Cloud) -> Result<()> {
    let scene = Scene::with(cloud, &cloud.options().speed(150))?;
    let empty = scene.simulator.condition()?;
    let kill_until_done = |line: &str| {
        for kills in 0..60 {
            let (tasks, mut run) = (scene.simulator.stats()?.tasks + kills, scene.operator.start(line)?);
            wait_for("a new task", || Ok((run.has_ended()? || scene.simulator.stats()?.tasks > tasks).then_some(())))?;
            if run.has_ended()? {
                return run.wait()?.success().map(|_| kills);
            }
            // It may end by itself just now.
            if run.kill_all().is_err() || run.wait()?.status.success() {
                return Ok(kills);
            }
        }
        anyhow::bail!("`{line}` makes no progress");
    };
    assert!(kill_until_done(&cloud.deploy())? > 0);
    let first = scene.deploy()?;
    assert_eq!(column(&first, "process_state"), ["running"; 3]);

    let mut run = scene.operator.start("-n -d zones recreate web/index=1")?;
    let is_replaced =
        || Ok(scene.simulator.machines()?.iter().all(|vm| !vm.id.eq_ignore_ascii_case(&first[1]["vm_cid"])));
    wait_for("the old VM to go", || is_replaced().and_then(|gone| Ok((gone || run.has_ended()?).then_some(()))))?;
    _ = run.kill_all();
    run.wait()?;
    kill_until_done(&cloud.deploy())?;
    let second = scene.deploy()?;
    assert_eq!(column(&second, "disk_cids"), column(&first, "disk_cids"));
    assert_ne!(second[1]["vm_cid"], first[1]["vm_cid"]);
    scene.operator.run("-d zones cloud-check --report")?;

    let tasks = scene.simulator.stats()?.tasks;
    let run = scene.operator.start("-n -d zones delete-deployment")?;
    wait_for("a new task", || Ok((scene.simulator.stats()?.tasks > tasks).then_some(())))?;
    run.kill_all()?;
    run.wait()?;
    assert_eq!(scene.clear("zones")?, 3);
    assert_eq!(scene.simulator.condition()?, empty);
    Ok(())
}

fn cloud_check_repairs_its_own_vms_and_leaves_those_of_another_store(cloud: Cloud) -> Result<()> {
    let mut scene = Scene::new(cloud)?;
    scene.write(&cloud.fleet(3, 1))?;
    let before = scene.deploy()?;
    let vms = scene.simulator.machines()?;
    scene.simulator.delete_vm(&vms[0].name)?;
    scene.simulator.patch_vm(&vms[1].name, &json!({"power": "off"}))?;
    let mut states = column(&scene.operator.rows("vms")?, "process_state");
    states.sort();
    assert_eq!(states, ["missing", "off", "running"]);
    assert_has(&scene.refusal("-d fleet cloud-check --report")?, &["2 problems"]);
    let repaired = scene.step("-n -d fleet cloud-check --auto")?;
    assert_eq!(column(&repaired, "process_state"), ["running"; 3]);
    assert_eq!(column(&repaired, "ips"), column(&before, "ips"));

    let theirs = scene.simulator.condition()?;
    scene.operator.variables.insert("VMUSTER_STATE".into(), "other.db".into());
    let mut namesake = cloud.fleet(1, 1);
    let subnet = &mut namesake["networks"][0]["subnets"][0];
    subnet["reserved"] = json!([subnet["range"].as_str().map(|range| format!("{}/24", &range[..8]))]);
    scene.write(&namesake)?;
    scene.operator.run(&cloud.deploy())?;
    assert_eq!(scene.simulator.machines()?.len(), 4);
    scene.operator.run("-n -d fleet delete-deployment")?;
    assert_eq!(scene.simulator.condition()?, theirs);
    Ok(())
}

#[test]
fn a_deployment_stays_on_record_until_its_vapp_is_gone() -> Result<()> {
    let scene = Scene::new(Cloud::Vcd)?;
    scene.write(&Cloud::Vcd.fleet(1, 1))?;
    scene.deploy()?;
    scene.simulator.fault_next("task-failure", "DELETE /api/vApp/vapp-", 2)?;
    assert!(!scene.operator.start("-n -d fleet delete-deployment")?.wait()?.status.success());
    scene.operator.run("-n -d fleet delete-deployment")?;
    assert!(scene.simulator.is_empty()?);
    Ok(())
}

#[test]
fn a_vapp_that_could_not_be_created_or_removed_is_made_anew() -> Result<()> {
    let scene = Scene::with(Cloud::Vcd, &Cloud::Vcd.options().world("server.half_failed_batch = 'keep-usable'"))?;
    scene.write(&Cloud::Vcd.fleet(1, 1))?;
    scene.simulator.fault_next("task-failure", "composeVApp", 1)?;
    scene.simulator.fault_next("task-failure", "DELETE /api/vApp/vapp-", 2)?;
    assert!(!scene.operator.start(&Cloud::Vcd.deploy())?.wait()?.status.success());
    assert_eq!(scene.simulator.condition()?["vapps"][0]["status"], "FAILED_CREATION");
    assert_eq!(column(&scene.deploy()?, "process_state"), ["running"]);
    assert_eq!(scene.simulator.groups()?.len(), 1);
    Ok(())
}

#[test]
fn a_failed_azure_write_is_sent_again_though_azure_shows_its_values() -> Result<()> {
    let (scene, mut manifest) = (Scene::new(Cloud::Azure)?, Cloud::Azure.fleet(1, 1));
    manifest["instance_groups"][0]["persistent_disk"] = 1024.into();
    manifest["tags"] = json!({"owner": "ann"});
    scene.write(&manifest)?;
    scene.deploy()?;
    for (place, value, request) in [
        ("/tags/owner", json!("bob"), "Microsoft.Compute/virtualMachines/"),
        ("/instance_groups/0/persistent_disk", json!(2048), "Microsoft.Compute/disks/"),
    ] {
        *manifest.pointer_mut(place).expect("it was just set") = value;
        scene.write(&manifest)?;
        let path = format!("PATCH {}", vmuster_testkit::azure::id(request));
        scene.simulator.fault_next("task-failure", &path, 1)?;
        assert!(!scene.operator.start(&Cloud::Azure.deploy())?.wait()?.status.success(), "{place}");
        scene.deploy()?;
        for resource in scene.simulator.azure_resources()? {
            assert_eq!(resource["properties"]["provisioningState"], "Succeeded", "{place}: {resource}");
        }
    }
    Ok(())
}

#[test]
fn an_azure_vm_is_started_once_though_the_reply_is_lost() -> Result<()> {
    let scene = Scene::new(Cloud::Azure)?;
    scene.write(&Cloud::Azure.fleet(1, 1))?;
    scene.deploy()?;
    scene.simulator.patch_vm(&scene.simulator.machines()?[0].name, &json!({"power": "off"}))?;
    scene.simulator.fault_next("lost-reply", "/start", 1)?;
    assert_eq!(column(&scene.step("-n -d fleet cloud-check --auto")?, "process_state"), ["running"]);
    assert_eq!(scene.simulator.tasks()?.iter().filter(|task| task.operation == "startVm").count(), 1);
    Ok(())
}

#[test]
fn a_zone_is_one_compose_and_is_split_before_its_vapp_is_full() -> Result<()> {
    let scene = Scene::new(Cloud::Vcd)?;
    scene.write(&Cloud::Vcd.fleet(122, 1))?;
    scene.deploy()?;
    let composes = scene.simulator.tasks()?.into_iter().filter(|task| task.operation.contains("ompose"));
    let mut sizes: Vec<_> = composes.map(|task| task.vms).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [2, 120]);
    Ok(())
}
