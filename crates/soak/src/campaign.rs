//! One seeded life of a fleet: made, changed and destroyed, with trouble at each stage.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::sync::PoisonError;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use fs_err as fs;
use vmuster_testkit::Simulator;

use crate::trouble::Trouble;
use crate::{Goal, Kit, Scene, Subject, Tally};

/// How many untroubled runs a goal may take after the troubled ones.
const CALM_RUNS: u32 = 3;

/// The step that no error explains, so the log of its campaign is kept.
const REPEAT: &str = "repeat a run that failed with no trouble";

/// In a provider's warning of what a killed run made and no resource asks for.
const LEFTOVER: &str = "left something outside the state";

#[derive(Clone, Copy)]
pub struct Campaign {
    pub subject: Subject,
    pub seed: u64,
}

pub struct Ending {
    pub tally: Tally,
    /// An error names the command that replays it, and the folder that was kept.
    pub result: Result<()>,
}

impl Campaign {
    /// `count` campaigns with the seeds from `first` on. The subjects take turns, each as often as its share.
    pub fn series(subjects: &[Subject], first: u64, count: usize) -> Vec<Self> {
        let most = subjects.iter().map(|subject| subject.share).max().unwrap_or_default();
        let turns = (0..most).flat_map(|turn| subjects.iter().filter(move |subject| subject.share > turn));
        turns.cycle().zip(first..).take(count).map(|(&subject, seed)| Self { subject, seed }).collect()
    }

    /// Runs `jobs` of them at a time, and reports each as it ends. Failures leave a folder in `kept`.
    pub fn run_all(all: &[Self], kit: &Kit, jobs: usize, kept: &Path, report: impl FnMut(Self, Ending) + Send) {
        let (waiting, report) = (Mutex::new(all.iter().copied()), Mutex::new(report));
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        thread::scope(|scope| {
            for _ in 0..jobs {
                scope.spawn(|| {
                    while let Some(campaign) = next() {
                        let ending = campaign.run(kit, kept);
                        report.lock().unwrap_or_else(PoisonError::into_inner)(campaign, ending);
                    }
                });
            }
        });
    }

    fn run(self, kit: &Kit, kept: &Path) -> Ending {
        let (name, mut tally) = (self.subject.name, Tally::default());
        // Neighbouring seeds would otherwise start alike.
        let mut dice = Rng::with_seed(self.seed).fork();
        let result = (self.subject.start)(kit, &mut dice.fork()).and_then(|scene| {
            let mut play = Play { scene, tally: &mut tally, log: Vec::new() };
            let folder = kept.join(format!("{name}-{}", self.seed));
            play.all(&mut dice).map_err(|error| match play.keep(&folder) {
                Ok(()) => error.context(format!("its files and its log are in {}", folder.display())),
                Err(cause) => error.context(format!("its files could not be kept: {cause}")),
            })?;
            if play.tally.manual_steps.contains_key(REPEAT) { play.keep(&folder) } else { Ok(()) }
        });
        let replay = || format!("replay it with `cargo xtask soak --campaigns 1 --seed {} {name}`", self.seed);
        Ending { result: result.with_context(replay), tally }
    }
}

struct Play<'a> {
    scene: Box<dyn Scene>,
    tally: &'a mut Tally,
    log: Vec<String>,
}

impl Play<'_> {
    /// Each stage forks its own dice, so that what timing changes in one does not change the next.
    fn all(&mut self, dice: &mut Rng) -> Result<()> {
        for round in 0..dice.u32(2..=3) {
            let (mut edits, mut drifts, mut troubles) = (dice.fork(), dice.fork(), dice.fork());
            self.log.push(format!("== wish: {}", self.scene.edit(&mut edits)?));
            for _ in 0..if round == 0 { 0 } else { drifts.u32(0..3) } {
                self.drift(&mut drifts)?;
            }
            self.reach(Goal::Apply, &mut troubles)?;
            self.scene.check_settled()?;
        }
        ensure!(self.scene.judge(Goal::Destroy).is_err(), "the judge sees no leak in a fleet that still stands");
        if dice.u32(..3) == 0 {
            self.drift(&mut dice.fork())?;
        }
        self.reach(Goal::Destroy, dice)?;

        for (fault, times) in self.scene.simulator().map(Simulator::faults_struck).transpose()?.unwrap_or_default() {
            self.tally.struck(&fault, times);
        }
        self.scene.count(self.tally)
    }

    fn drift(&mut self, dice: &mut Rng) -> Result<()> {
        if let Some(change) = self.scene.drift(dice)? {
            self.tally.struck("drift", 1);
            self.log.push(format!("== drift: {change}"));
        }
        Ok(())
    }

    /// Repeats the command, in trouble and then in calm, until it succeeds. Then the cloud must be right.
    fn reach(&mut self, goal: Goal, dice: &mut Rng) -> Result<()> {
        let troubled = dice.u32(1..=3);
        for run in 0..troubled + CALM_RUNS {
            let trouble = if run < troubled { Trouble::draw(&*self.scene, goal, dice) } else { Trouble::default() };
            self.log.push(format!("== {goal:?} at step {}: {trouble:?}", self.scene.progress()?));
            let outcome = trouble.run(&*self.scene, goal, self.tally)?;
            self.log.push(outcome.to_string());
            if outcome.status.success() {
                // The wish has not changed since any kill, so all that a killed run made is still asked for.
                ensure!(!outcome.stdout.contains(LEFTOVER), "{goal:?} succeeded, but told of a leftover");
                if let Some(cloud) = self.scene.simulator() {
                    cloud.set_faults(&serde_json::json!({}))?;
                    // What a killed run began may still change the cloud.
                    cloud.wait_until_idle()?;
                }
                return self.scene.judge(goal).with_context(|| format!("{goal:?} succeeded, but the cloud is wrong"));
            }
            if let Some(step) = self.scene.remedy(&outcome)?.or((run >= troubled).then_some(REPEAT)) {
                self.tally.took(step);
                self.log.push(format!("== by hand: {step}"));
            }
        }
        bail!("{goal:?} still fails after {CALM_RUNS} runs with no trouble:\n{}", self.log.last().map_or("", |it| it))
    }

    fn keep(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        fs::write(folder.join("log"), self.log.join("\n"))?;
        if let Some(cloud) = self.scene.simulator() {
            for view in ["condition", "vms", "tasks"] {
                let shown: serde_json::Value = cloud.get(&format!("/{view}"))?;
                fs::write(folder.join(view).with_extension("json"), format!("{shown:#}"))?;
            }
        }
        let copied = Command::new("cp").arg("-a").arg(self.scene.folder()).arg(folder.join("user")).status()?;
        ensure!(copied.success(), "`cp` ended with {copied}");
        Ok(())
    }
}
