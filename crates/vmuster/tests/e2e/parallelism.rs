//! A high parallelism is safe, and one that is too low is pointed out.

use anyhow::Result;
use vmuster_testkit::Outcome;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::Lab;

use crate::support::{Scene, assert_mentions, instant};

const UNLIMITED: u32 = 10_000;

#[test]
fn the_load_on_the_server_stays_bounded() -> Result<()> {
    const BOUND: u32 = 32;
    let (scene, _) = apply(Lab::new(2 * BOUND, 1), UNLIMITED, &instant().speed(100))?;

    let peaks = scene.cloud.peaks()?;
    assert!(peaks.requests <= BOUND && peaks.tasks <= BOUND, "{peaks:?}");
    Ok(())
}

#[test]
fn operation_limits_are_waited_out() -> Result<()> {
    let limits = "[server]\nrunning_operation_limit = 2\nqueued_operation_limit = 1";
    let (scene, _) = apply(Lab::new(12, 2), UNLIMITED, &instant().speed(100).world(limits))?;

    assert_eq!(scene.cloud.peaks()?.tasks, 3, "the limits were never reached");
    scene.check_settled()
}

#[test]
fn a_starved_run_warns_once() -> Result<()> {
    let (_, outcome) = apply(Lab::new(4, 8), 4, &instant().speed(200))?;

    let [warning] = &outcome.warnings_about("parallelism")[..] else {
        panic!("expected one warning: {outcome}");
    };
    assert_mentions(&warning.summary, &["parallelism"]);
    assert_mentions(warning, &["-parallelism=", "tasks"]);
    Ok(())
}

cases!(a_run_that_is_not_starved_does_not_warn:
    one_small_vapp(Lab::new(1, 8), 10),
    nothing_to_merge(Lab::new(12, 1), 4),
    raised_parallelism(Lab::new(4, 8), 200),
);
fn a_run_that_is_not_starved_does_not_warn(lab: Lab, parallelism: u32) -> Result<()> {
    let (_, outcome) = apply(lab, parallelism, &instant().speed(200))?;
    assert!(outcome.warnings_about("parallelism").is_empty(), "{outcome}");
    Ok(())
}

fn apply(lab: Lab, parallelism: u32, options: &Options) -> Result<(Scene, Outcome)> {
    let mut scene = Scene::on(options)?;
    scene.workspace.set_parallelism(Some(parallelism));
    scene.workspace.configure(&lab.config())?;
    let outcome = scene.workspace.apply()?;
    lab.check(&scene.cloud)?;
    Ok((scene, outcome))
}
