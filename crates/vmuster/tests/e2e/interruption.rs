//! Runs that are cut short lose nothing, and the next one makes nothing twice.
//!
//! The clock here is slow enough to act while a task runs.

use anyhow::Result;
use vmuster_testkit::simulator::Task;
use vmuster_testkit::vcd::{COMPOSE, Lab, POWER_ON, RECOMPOSE};
use vmuster_testkit::{Running, Simulator, Tool, wait_for};

use crate::support::{Scene, assert_mentions, instant};

const LAB: Lab = Lab::new(1, 3);

cases!(an_apply_right_after_a_kill_waits_for_the_task:
    recompose(Tool::OPENTOFU, RECOMPOSE),
    power_on(Tool::OPENTOFU, POWER_ON),
    compose(Tool::TERRAFORM, COMPOSE),
);
fn an_apply_right_after_a_kill_waits_for_the_task(engine: Tool, during: &str) -> Result<()> {
    let (scene, apply, _) = apply_until(engine, during)?;

    apply.kill_all()?;
    assert!(!apply.wait()?.status.success());

    finish_with_nothing_twice(&scene)
}

#[cfg(target_os = "linux")]
#[test]
fn the_provider_ends_when_the_engine_is_killed() -> Result<()> {
    let (scene, mut apply, _) = apply_until(Tool::OPENTOFU, RECOMPOSE)?;
    let providers = apply.providers();
    assert!(!providers.is_empty());

    apply.kill_engine()?;

    wait_for("the provider to end", || Ok((!providers.iter().any(|provider| provider.is_running())).then_some(())))
        .or_else(|error| apply.kill_all().and(Err(error)))?;
    finish_with_nothing_twice(&scene)
}

under_both_engines!(ctrl_c_records_every_vm_in_flight);
fn ctrl_c_records_every_vm_in_flight(engine: Tool) -> Result<()> {
    let (scene, apply, recompose) = apply_until(engine, RECOMPOSE)?;
    assert_eq!(recompose.vms, LAB.vms_each);

    apply.interrupt()?;
    assert_mentions(&apply.wait()?, &["interrupt"]);

    scene.cloud.wait_until_idle()?;
    assert_eq!(scene.cloud.vms()?.len(), 3);
    scene.check_all_recorded()?;
    finish_with_nothing_twice(&scene)
}

cases!(a_task_that_someone_ends_is_a_failure:
    canceled(Simulator::cancel, "canceled"),
    aborted(Simulator::abort, "aborted"),
);
fn a_task_that_someone_ends_is_a_failure(end: fn(&Simulator, &Task) -> Result<()>, status: &str) -> Result<()> {
    let lab = Lab::new(1, 1);
    let mut scene = Scene::on(&instant().speed(10))?;
    scene.workspace.configure(&lab.config())?;
    let apply = scene.workspace.start_apply()?;

    end(&scene.cloud, &scene.cloud.wait_for_task(RECOMPOSE)?)?;

    assert_mentions(&apply.wait()?.only_error()?, &[status]);
    assert_eq!(scene.cloud.vms()?, []);
    scene.check_all_recorded()?;

    scene.apply_again()?;
    lab.check(&scene.cloud)
}

/// Starts to apply the lab, and returns as soon as the cloud has a task of this kind.
fn apply_until(engine: Tool, operation: &str) -> Result<(Scene, Running, Task)> {
    let speed = if operation == RECOMPOSE { 16 } else { 8 };
    let mut scene = Scene::under(engine, &instant().speed(speed))?;
    scene.workspace.configure(&LAB.config())?;
    let apply = scene.workspace.start_apply()?;
    let task = scene.cloud.wait_for_task(operation)?;
    Ok((scene, apply, task))
}

fn finish_with_nothing_twice(scene: &Scene) -> Result<()> {
    scene.apply_again()?;

    LAB.check(&scene.cloud)?;
    let tasks = scene.all_tasks()?;
    assert_eq!(tasks.count(COMPOSE), 1);
    assert_eq!(tasks.sizes(RECOMPOSE).iter().sum::<u32>(), LAB.vms_each);
    assert!(scene.cloud.vms()?.iter().all(|vm| vm.power_ons == 1));
    scene.check_settled()
}
