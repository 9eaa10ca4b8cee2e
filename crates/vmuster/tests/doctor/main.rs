//! What a newcomer runs first: `vmuster doctor` and `vmuster init`.

mod checks;
mod init;
mod trial;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use fs_err as fs;
use tempfile::TempDir;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Outcome, Running, Simulator};

const VMUSTER: &str = env!("CARGO_BIN_EXE_vmuster");

/// Someone with an empty home directory, which is also all of their `PATH`.
struct User {
    home: TempDir,
    env: BTreeMap<String, OsString>,
}

impl User {
    fn new() -> Result<Self> {
        let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let env = ["HOME", "PATH"].map(|name| (name.to_owned(), home.path().into())).into();
        Ok(Self { home, env })
    }

    fn of(options: &Options) -> Result<(Simulator, Self)> {
        let (cloud, mut user) = (Simulator::start(VMUSTER.as_ref(), options)?, Self::new()?);
        user.env.extend(cloud.env().iter().map(|(name, value)| (name.clone(), value.into())));
        Ok((cloud, user))
    }

    /// As `of`, with nothing to tell vmuster that the cloud on loopback is simulated.
    fn as_if_real(options: &Options) -> Result<(Simulator, Self)> {
        let (cloud, mut user) = Self::of(options)?;
        user.env.retain(|name, _| !name.starts_with("VMUSTER_SIM"));
        Ok((cloud, user))
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn give_program(&self, name: &str, script: &str) -> Result<()> {
        fs::write(self.path(name), format!("#!/bin/sh\n{script}\n"))?;
        Ok(fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755))?)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(VMUSTER);
        command.args(line.split(' ')).env_clear().envs(&self.env).current_dir(self.home.path());
        command
    }

    fn start(&self, line: &str) -> Result<Running> {
        Running::start_job(self.command(line), Duration::from_mins(5))
    }

    fn run(&self, line: &str) -> Result<Outcome> {
        self.start(line)?.wait()
    }
}
