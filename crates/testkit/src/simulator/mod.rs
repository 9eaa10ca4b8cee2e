//! A simulator process, and its controls.

mod controls;
mod views;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use fs_err as fs;
use rustix::process::{Signal, kill_process};
use tempfile::TempDir;

pub use self::views::{Group, Nic, Peaks, Power, Stats, Task, Vm};
use crate::wait::PATIENCE;
use crate::{Outcome, Running, wait_for};

/// The speed at which every task has ended by its first poll.
pub const INSTANT: u32 = 1_000_000;

/// How to start a simulator. By default, every task ends at once.
#[derive(Clone, Debug)]
pub struct Options {
    cloud: &'static str,
    speed: u32,
    world: Option<String>,
    args: Vec<String>,
}

impl Options {
    pub fn new(cloud: &'static str) -> Self {
        Self { cloud, speed: INSTANT, world: None, args: Vec::new() }
    }

    pub fn speed(self, speed: u32) -> Self {
        Self { speed, ..self }
    }

    /// The text of a world file.
    pub fn world(self, world: impl Into<String>) -> Self {
        let world = Some(world.into());
        Self { world, ..self }
    }

    pub fn profile(self, name: &str) -> Self {
        self.flag("--profile", name.to_owned())
    }

    pub fn fault(self, kind: &str, rate: f64) -> Self {
        self.flag("--fault", format!("{kind}={rate}"))
    }

    /// Each transient fault strikes one request in twenty.
    pub fn unreliable(self) -> Self {
        let faults = ["busy", "error-500", "lost-reply", "expired-login"];
        faults.iter().fold(self, |options, fault| options.fault(fault, 0.05))
    }

    pub fn seed(self, seed: u64) -> Self {
        self.flag("--seed", seed.to_string())
    }

    fn flag(mut self, name: &str, value: String) -> Self {
        self.args.extend([name.to_owned(), value]);
        self
    }
}

/// A running `vmuster sim`, which ends when dropped.
pub struct Simulator {
    process: Running,
    controls: String,
    env: BTreeMap<String, String>,
    _scratch: TempDir,
}

impl Simulator {
    pub fn start(vmuster: &Path, options: &Options) -> Result<Self> {
        let scratch = TempDir::with_prefix("simulator-")?;
        let mut command = Command::new(vmuster);
        command
            .env("TMPDIR", scratch.path())
            .args(["sim", options.cloud, "--speed", &options.speed.to_string()])
            .args(&options.args);
        if let Some(world) = &options.world {
            let file = scratch.path().join("world.toml");
            fs::write(&file, world)?;
            command.arg("--world").arg(file);
        }

        let mut process = Running::start(command, PATIENCE)?;
        let announced = wait_for("the simulator to start", || {
            let url = controls_url(&process.stdout()?);
            Ok((url.is_some() || process.has_ended()?).then_some(url))
        })?;
        let Some(controls) = announced else {
            bail!("{}", process.wait()?);
        };
        let mut simulator = Self { process, controls, env: BTreeMap::new(), _scratch: scratch };
        simulator.env = simulator.get("/env")?;
        Ok(simulator)
    }

    /// The variables that point a client at this simulator.
    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// Ends it as a user would, and returns what it printed.
    pub fn stop(self) -> Result<Outcome> {
        kill_process(self.process.pid(), Signal::TERM)?;
        self.process.wait()
    }
}

fn controls_url(stdout: &str) -> Option<String> {
    let (_, rest) = stdout.split_once("export VMUSTER_SIM='")?;
    Some(rest.split_once('\'')?.0.to_owned())
}
