//! What goes wrong during one command.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::{Outcome, Running, wait_for};

use crate::full_disk::SmallDisk;
use crate::{Goal, Scene, Tally};

/// A command that takes longer hangs.
const TIME_LIMIT: Duration = Duration::from_mins(3);

const FAULTS: [&str; 5] = ["busy", "error-500", "lost-reply", "expired-login", "task-failure"];
const VCD_FAULT: &str = "ignore-inline";

/// The default is no trouble at all.
#[derive(Debug, Default)]
pub(crate) struct Trouble {
    faults: BTreeMap<&'static str, f64>,
    blow: Option<(Blow, Moment)>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Blow {
    CtrlC,
    CtrlCTwice,
    KillAll,
    /// The engine or vmuster, and none of its children.
    KillCommand,
    KillProvider,
    FullDisk,
}

/// A point in the work, which is the same however fast the machine is.
#[derive(Clone, Copy, Debug)]
struct Moment {
    /// After this many of the command's steps,
    steps: u32,
    /// and this many more requests,
    requests: u32,
    /// the blow falls before the next change reaches the cloud, or else before the next reply reaches the client.
    unheard: bool,
}

impl Trouble {
    pub(crate) fn draw(scene: &dyn Scene, goal: Goal, dice: &mut Rng) -> Self {
        let mut faults = BTreeMap::new();
        if let Some(cloud) = scene.simulator().filter(|_| dice.u32(..3) > 0) {
            let own = cloud.env().contains_key("VCD_URL").then_some(VCD_FAULT);
            for fault in FAULTS.into_iter().chain(own) {
                // These two are asked once for a task, and the others for every request.
                let scale = if ["task-failure", VCD_FAULT].contains(&fault) { 2.0 } else { 1.0 };
                faults.extend(dice.bool().then(|| (fault, scale * [0.05, 0.1, 0.2][dice.usize(..3)])));
            }
        }
        let mut blows = vec![Blow::CtrlC, Blow::CtrlCTwice, Blow::FullDisk, Blow::KillCommand];
        blows.extend([
            Blow::KillAll,
            Blow::KillAll,
            if scene.is_engine() { Blow::KillProvider } else { Blow::KillAll },
        ]);
        let blow = blows[dice.usize(..blows.len())];
        let last = scene.span(goal).max(1);
        let moment = Moment {
            steps: dice.u32(0..=last).min(dice.u32(1..=last)),
            requests: if dice.bool() { 0 } else { dice.u32(1..6) },
            unheard: dice.u32(..4) == 0,
        };
        Self { blow: (faults.is_empty() || dice.u32(..4) > 0).then_some((blow, moment)), faults }
    }

    /// Runs the scene's command to its end, and counts the blow if it fell before that.
    pub(crate) fn run(&self, scene: &dyn Scene, goal: Goal, tally: &mut Tally) -> Result<Outcome> {
        let cloud = scene.simulator();
        cloud.map(|cloud| cloud.set_faults(&json!(self.faults))).transpose()?;
        let command = scene.command(goal);
        let Some((blow, moment)) = self.blow else { return Running::start_job(command, TIME_LIMIT)?.wait() };

        let mut disk = if blow == Blow::FullDisk { SmallDisk::under(&scene.records())? } else { None };
        let command = disk.as_ref().map(|disk| disk.enclose(&command)).unwrap_or(command);
        let due = scene.progress()? + moment.steps;
        let hold = |moment: Value| cloud.map(|cloud| cloud.hold(&moment)).transpose();
        hold(json!({"tasks": due, "requests": moment.requests, "unheard": moment.unheard}))?;

        let mut running = Running::start_job(command, TIME_LIMIT)?;
        let has_come = wait_for("the moment of the blow", || {
            thread::sleep(Duration::from_millis(15));
            let is_due = cloud.map_or_else(|| Ok(scene.progress()? >= due), vmuster_testkit::Simulator::is_holding)?;
            Ok(if running.has_ended()? { Some(false) } else { is_due.then_some(true) })
        })?;
        let providers = if has_come && scene.is_engine() { running.providers() } else { Vec::new() };
        // A blow can also find that its process has just ended.
        let fell = has_come && blow.strike(&mut running, disk.as_mut()).unwrap_or(false);
        hold(Value::Null)?;
        let outcome = running.wait()?;
        wait_for("the providers to end", || Ok((!providers.iter().any(|it| it.is_running())).then_some(())))?;
        disk.map(SmallDisk::remove).transpose()?;

        // A disk that fills after the last write troubles no one.
        let was_felt = blow != Blow::FullDisk || !outcome.status.success();
        tally.struck(blow.name(), u32::from(fell && was_felt));
        Ok(outcome)
    }
}

impl Blow {
    fn strike(self, running: &mut Running, disk: Option<&mut SmallDisk>) -> Result<bool> {
        match self {
            Self::CtrlC => running.interrupt()?,
            Self::CtrlCTwice => {
                running.interrupt()?;
                // Two signals that are both pending are one.
                thread::sleep(Duration::from_millis(100));
                running.interrupt()?;
            }
            Self::KillAll => running.kill_all()?,
            Self::KillCommand => running.kill_engine()?,
            Self::KillProvider => running.kill_providers()?,
            Self::FullDisk => return Ok(disk.map(SmallDisk::fill).transpose()?.is_some()),
        }
        Ok(true)
    }

    fn name(self) -> &'static str {
        match self {
            Self::CtrlC => "Ctrl-C",
            Self::CtrlCTwice => "Ctrl-C twice",
            Self::KillAll => "kill -9 of all",
            Self::KillCommand => "kill -9 of the command",
            Self::KillProvider => "kill -9 of the provider",
            Self::FullDisk => "full disk",
        }
    }
}
