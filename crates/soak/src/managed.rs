//! The scene of a provider: a simulator, and an engine that applies a fleet's configuration.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use fs_err as fs;
use serde_json::Value;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Outcome, Simulator, State, Workspace};

use crate::{Goal, Kit, Scene, Tally};

/// The part of a [`Scene`] that differs between providers. Its methods mean the same as there.
pub trait Fleet {
    /// Makes the first configuration, or changes it. Returns it whole, and the change in words.
    fn edit(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<(Config, String)>;

    fn drift(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<Option<String>>;

    /// Fails unless the cloud holds exactly what was wished for, and the state names those very things.
    fn judge(&mut self, cloud: &Simulator, state: &State) -> Result<()>;

    /// Fails if anything is left.
    fn judge_destroyed(&mut self, cloud: &Simulator) -> Result<()>;

    /// About how many tasks the coming command takes.
    fn span(&self, goal: Goal) -> u32;

    fn remedy(&mut self, _workspace: &mut Workspace, _failed: &Outcome) -> Result<Option<&'static str>> {
        Ok(None)
    }

    fn count(&self, _cloud: &Simulator, _tally: &mut Tally) -> Result<()> {
        Ok(())
    }
}

pub struct Managed<F> {
    pub fleet: F,
    pub workspace: Workspace,
    pub cloud: Simulator,
    /// As the last command that did not tear it left it. The engine's own backup can be older.
    whole_state: Vec<u8>,
}

impl<F: Fleet> Managed<F> {
    /// `provider` is the name under which it is installed, such as `vra7-legacy`.
    pub fn start(kit: &Kit, provider: &'static str, cloud: &Options, fleet: F, dice: &mut Rng) -> Result<Self> {
        let cloud = Simulator::start(&kit.vmuster, cloud)?;
        let mut workspace = kit.workspace(provider, provider.split('-').next().unwrap_or(provider), dice)?;
        workspace.connect(&cloud);
        workspace.set_parallelism([None, None, Some(2), Some(50)][dice.usize(..4)]);
        Ok(Self { fleet, workspace, cloud, whole_state: Vec::new() })
    }

    /// An engine rewrites its state in place, so a kill can leave it empty or cut short. Whether it had to be restored.
    fn keep_state_whole(&mut self) -> Result<bool> {
        let state = self.workspace.state_file();
        let Ok(text) = fs::read(&state) else { return Ok(false) };
        if text == self.whole_state || serde_json::from_slice::<Value>(&text).is_ok() {
            self.whole_state = text;
            return Ok(false);
        }
        fs::write(&state, &self.whole_state)?;
        Ok(true)
    }
}

impl<F: Fleet> Scene for Managed<F> {
    fn edit(&mut self, dice: &mut Rng) -> Result<String> {
        let (config, words) = self.fleet.edit(&self.cloud, dice)?;
        self.workspace.configure(&config)?;
        Ok(words)
    }

    fn drift(&mut self, dice: &mut Rng) -> Result<Option<String>> {
        self.fleet.drift(&self.cloud, dice)
    }

    fn command(&self, goal: Goal) -> Command {
        let verb = if goal == Goal::Apply { "apply" } else { "destroy" };
        self.workspace.engine_command(&[verb, "-auto-approve", "-json"])
    }

    fn remedy(&mut self, failed: &Outcome) -> Result<Option<&'static str>> {
        if self.keep_state_whole()? {
            return Ok(Some("restore a state file that the engine tore"));
        }
        self.fleet.remedy(&mut self.workspace, failed)
    }

    fn judge(&mut self, goal: Goal) -> Result<()> {
        self.keep_state_whole()?;
        let state = self.workspace.state()?;
        match goal {
            Goal::Apply => self.fleet.judge(&self.cloud, &state),
            Goal::Destroy => {
                self.fleet.judge_destroyed(&self.cloud)?;
                ensure!(state.addresses().is_empty(), "the state still holds {:?}", state.addresses());
                Ok(())
            }
        }
    }

    fn check_settled(&mut self) -> Result<()> {
        self.workspace.check_plan_is_empty()
    }

    fn folder(&self) -> PathBuf {
        self.workspace.path().to_owned()
    }

    fn records(&self) -> PathBuf {
        self.workspace.path().join(".terraform/vmuster")
    }

    fn simulator(&self) -> Option<&Simulator> {
        Some(&self.cloud)
    }

    fn span(&self, goal: Goal) -> u32 {
        self.fleet.span(goal)
    }

    fn is_engine(&self) -> bool {
        true
    }

    fn count(&self, tally: &mut Tally) -> Result<()> {
        self.fleet.count(&self.cloud, tally)
    }
}
