//! The configurations in `examples/`, from first apply to destroy.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{POWER_ON, rehearse_lab_example};

use crate::support::{Scene, example, instant};

under_both_engines!(eight_vms);
fn eight_vms(engine: Tool) -> Result<()> {
    let scene = apply_example(engine, "eight-vms")?;

    let machines = &scene.workspace.state()?.outputs["machines"];
    let vms = scene.cloud.vms()?;
    assert_eq!(vms.len(), 8);
    for vm in vms {
        assert_eq!((vm.power, vm.cpus, vm.memory), (Power::On, 4, 2048));
        assert_eq!(
            machines[&vm.name],
            json!({"status": "POWERED_ON", "cpus": 4, "memory": 2048, "address": vm.ips[0]})
        );
    }

    repair_power_off(&scene, "machine-3", "vcd_vapp_vm.machine[2]")?;
    scene.destroy().map(drop)
}

under_both_engines!(power_drift);
fn power_drift(engine: Tool) -> Result<()> {
    let scene = apply_example(engine, "power-drift")?;

    let blog = scene.cloud.vm("blog")?;
    assert_eq!((blog.power, blog.cpus, blog.memory), (Power::On, 1, 512));
    assert_eq!(scene.workspace.state()?.outputs["address"], blog.ips[0]);

    repair_power_off(&scene, "blog", "vcd_vapp_vm.blog")?;
    scene.destroy().map(drop)
}

under_both_engines!(lab);
fn lab(engine: Tool) -> Result<()> {
    let mut scene = Scene::under(engine, &instant())?;
    scene.workspace.configure_from(&example("lab"))?;
    rehearse_lab_example(&mut scene.workspace, &scene.cloud, 3)
}

fn apply_example(engine: Tool, name: &str) -> Result<Scene> {
    let scene = Scene::under(engine, &instant())?;
    scene.workspace.configure_from(&example(name))?;
    scene.workspace.apply()?;
    scene.check_settled()?;
    Ok(scene)
}

fn repair_power_off(scene: &Scene, name: &str, address: &str) -> Result<()> {
    scene.cloud.patch_vm(name, &json!({"power": "off"}))?;

    let plan = scene.workspace.plan()?;
    assert_eq!(plan.actions(), [format!("update {address}")]);
    assert_eq!(plan.changes[address].before["power_on"], false);
    assert_eq!(plan.changes[address].after["power_on"], true);

    assert_eq!(scene.apply_again()?.operations(), [POWER_ON]);
    assert_eq!(scene.cloud.vm(name)?.power, Power::On);
    scene.check_settled()
}
