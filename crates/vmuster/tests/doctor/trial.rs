//! `vmuster doctor --trial`, on servers that behave in each way that it can tell apart.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Result, bail};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Outcome, Simulator, wait_for};

use crate::User;

const TRIAL: &str = "doctor --trial --template shared-catalog/linux -n";

/// The verdict and the answer in the one row whose question holds `words`.
fn row<'a>(outcome: &'a Outcome, words: &str) -> (&'a str, &'a str) {
    let cells = outcome.stdout.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let rows: Vec<_> = cells.filter(|cells| cells.get(1).is_some_and(|question| question.contains(words))).collect();
    assert_eq!(rows.len(), 1, "{words}: {outcome}");
    (rows[0][3], rows[0][4])
}

fn finished(cloud: &Simulator, user: &User) -> Result<Outcome> {
    let outcome = user.run(TRIAL)?.success()?;
    assert!(cloud.is_empty()?, "{outcome}");
    Ok(outcome)
}

fn trial(options: &Options) -> Result<Outcome> {
    let (cloud, user) = User::of(options)?;
    finished(&cloud, &user)
}

fn server(setting: &str) -> Options {
    Options::new("vcd").world(format!("[server]\n{setting}"))
}

/// That exactly these rows differ from what is assumed, and how.
#[track_caller]
fn assert_differs(outcome: &Outcome, rows: &[(&str, &str)]) {
    for (words, answer) in rows {
        let (verdict, seen) = row(outcome, words);
        assert!(verdict == "**differs**" && seen.starts_with(answer), "{words}: {outcome}");
    }
    // A stall of this machine can sway the one answer that is timed.
    let untimed = outcome.stdout.lines().filter(|line| !line.contains("are copied"));
    assert_eq!(untimed.filter(|line| line.contains("differs")).count(), rows.len(), "{outcome}");
}

#[test]
fn the_default_server_is_as_assumed_and_the_report_names_nothing() -> Result<()> {
    let world = "org = { name = \"acme\" }\n[[vdc]]\nname = \"skunkworks\"\nother_vapps = 1";
    let (cloud, user) = User::of(&Options::new("vcd").world(world))?;
    let before = cloud.condition()?;
    let outcome = user.run(TRIAL)?.success()?;

    assert_eq!(cloud.condition()?, before);
    assert_differs(&outcome, &[]);
    assert!(outcome.stdout.matches("| same ").count() >= 12, "{outcome}");
    assert_eq!(row(&outcome, "at most").0, "not tried");
    let login = ["VCD_PASSWORD", "VCD_USER"].map(|name| cloud.env()[name].as_str());
    for private in ["acme", "skunkworks", "127.0.0.1", "localhost", "shared-catalog", "urn:"].iter().chain(&login) {
        assert!(!outcome.stdout.contains(private), "{private}: {outcome}");
    }
    assert!(!outcome.stderr.contains(login[0]));
    Ok(())
}

#[test]
fn each_switch_of_the_server_changes_its_own_row_alone() -> Result<()> {
    for (setting, words, answer) in [
        ("session_idle_seconds = 600", "idle login", "10 minutes"),
        ("inline_spec_section = true", "VmSpecSection in that", "applied"),
        ("inline_product_section = true", "Guest properties", "applied"),
        ("half_failed_batch = 'keep-usable'", "what stays", "the others"),
        ("half_failed_batch = 'rollback'", "what stays", "nothing"),
        ("recompose_starts_all = false", "powerOn", "only the new VMs"),
        ("children_carry_spec = false", "shows the VmSpecSection", "no"),
        ("embedded_passwords = true", "passwords", "yes"),
        ("running_vapp_drops_all_networks = true", "every network", "applied"),
        ("policy_resizes_running_vm = false", "sizing policy", "no"),
        ("missing_entity_status = 404", "deleted VM", "404"),
    ] {
        assert_differs(&trial(&server(setting))?, &[(words, answer)]);
    }
    Ok(())
}

#[test]
fn a_template_with_networks_shows_whether_an_instantiate_keeps_them() -> Result<()> {
    for (keeps, verdict) in [(true, "same"), (false, "**differs**")] {
        let (cloud, user) = User::of(&server(&format!("instantiate_keeps_networks = {keeps}")))?;
        let outcome = user.run(&TRIAL.replace("linux", "Lab-Networked"))?.success()?;
        assert_eq!((row(&outcome, "instantiate").0, cloud.is_empty()?), (verdict, true), "{outcome}");
    }
    Ok(())
}

#[test]
fn settings_that_are_dropped_without_a_word_are_noticed() -> Result<()> {
    let outcome = trial(&Options::new("vcd").fault("ignore-inline", 1.0))?;
    assert_differs(&outcome, &[("CPUs and memory", "ignored"), ("Guest customization", "ignored")]);
    Ok(())
}

#[test]
fn an_edit_that_is_refused_beside_another_is_noticed() -> Result<()> {
    let (cloud, user) = User::of(&Options::new("vcd"))?;
    cloud.fault_next("busy", "guestCustomizationSection", 1)?;
    assert_differs(&finished(&cloud, &user)?, &[("different VMs", "one at a time")]);
    Ok(())
}

/// These answers need tasks that last. A stall of this machine can hide them, so there are three tries.
fn with_slow_tasks(profile: &str, copies: &str) -> Result<()> {
    let mut last = String::new();
    for _ in 0..3 {
        let outcome = trial(&Options::new("vcd").profile(profile).speed(10))?;
        let overlap_is_seen = profile != "typical" || row(&outcome, "different VMs") == ("same", "together");
        if row(&outcome, "are copied").1.starts_with(copies) && overlap_is_seen {
            return Ok(());
        }
        last = outcome.stdout;
    }
    bail!("{last}")
}

#[test]
fn copies_and_edits_that_run_together_are_noticed() -> Result<()> {
    with_slow_tasks("typical", "in parallel")
}

#[test]
fn copies_that_run_in_turn_are_noticed() -> Result<()> {
    with_slow_tasks("pessimistic", "in turn")
}

#[test]
fn a_failed_step_is_reported_by_its_code_and_the_rest_go_on() -> Result<()> {
    let (cloud, user) = User::of(&Options::new("vcd"))?;
    cloud.fault_next("task-failure", "recomposeVApp", 1)?;
    let outcome = user.run(TRIAL)?;
    assert_eq!(outcome.status.code(), Some(1));
    assert_eq!(row(&outcome, "CPUs and memory"), ("**failed**", "500 INTERNAL_SERVER_ERROR in the task"));
    assert_eq!(row(&outcome, "what stays").0, "same");
    assert!(cloud.is_empty()?, "{outcome}");
    Ok(())
}

#[test]
fn an_unreliable_server_is_left_empty() -> Result<()> {
    for seed in 1..=3 {
        let (cloud, user) = User::of(&Options::new("vcd").unreliable().seed(seed))?;
        let outcome = user.run(TRIAL)?;
        assert!(cloud.is_empty()? && outcome.stdout.contains("Nothing was left behind"), "{outcome}");
    }
    Ok(())
}

#[test]
fn a_vapp_that_cannot_be_deleted_is_named_now_and_by_the_next_check() -> Result<()> {
    let (cloud, user) = User::of(&Options::new("vcd"))?;
    cloud.fault_next("task-failure", "DELETE /api/vApp/", 9)?;
    let outcome = user.run(TRIAL)?;
    let name = &cloud.groups()?[0].name;
    assert!(!outcome.status.success() && outcome.stdout.contains("could not be deleted"), "{outcome}");
    assert!(outcome.stderr.contains(&format!("{name:?} may still exist")), "{outcome}");
    assert!(user.run("doctor")?.stdout.contains(name));
    Ok(())
}

#[test]
fn ctrl_c_removes_the_vapp_and_a_second_one_names_it() -> Result<()> {
    for presses in [1, 2] {
        let (mut cloud, user) = User::of(&Options::new("vcd").speed(2))?;
        let running = user.start(TRIAL)?;
        cloud.wait_for_task("vdcRecomposeVapp")?;
        running.interrupt()?;
        wait_for("the notice", || Ok(running.stderr()?.contains("Stopping").then_some(())))?;
        if presses == 2 {
            running.interrupt()?;
        } else {
            cloud.set_speed(1000)?;
        }
        let outcome = running.wait()?;
        assert_eq!(outcome.status.code(), Some(130), "{outcome}");
        assert_eq!((cloud.is_empty()?, outcome.stderr.contains("may still exist")), (presses == 1, presses == 2));
        if presses == 1 {
            assert_eq!(row(&outcome, "powerOn"), ("not tried", "the trial stopped first"));
        }
    }
    Ok(())
}

#[test]
fn nothing_is_made_without_a_yes_or_from_a_mistake() -> Result<()> {
    let (cloud, user) = User::of(&Options::new("vcd"))?;
    let asking = TRIAL.trim_end_matches(" -n");
    for (line, cause) in [
        (asking, "nobody answered"),
        ("doctor --trial -n", "\"shared-catalog/linux\""),
        ("doctor --trial -n --template linux", "slash"),
        ("doctor --trial -n --template shared-catalog/bsd", "no template \"bsd\""),
        (&format!("{TRIAL} --vdc elsewhere"), "elsewhere"),
        ("doctor --template shared-catalog/linux", "--trial"),
    ] {
        let outcome = user.run(line)?;
        assert!(!outcome.status.success() && outcome.stderr.contains(cause), "{outcome}");
    }
    for (answer, goes_ahead) in [("\n", false), ("no\n", false), ("Y\r\n", true)] {
        assert!(cloud.tasks()?.is_empty());
        let mut child =
            user.command(asking).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().expect("it is piped").write_all(answer.as_bytes())?;
        assert_eq!(child.wait()?.success(), goes_ahead);
    }
    assert!(!cloud.tasks()?.is_empty());
    Ok(())
}
