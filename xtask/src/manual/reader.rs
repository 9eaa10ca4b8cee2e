//! Someone with an empty home directory, who types what the manual says.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::{Map, Value};
use tempfile::TempDir;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Outcome, Running, Simulator};

use super::Shelf;

/// Long enough for `cargo install`.
const TIME_LIMIT: Duration = Duration::from_hours(1);

pub(super) struct Reader<'a> {
    pub(super) shelf: &'a Shelf<'a>,
    home: TempDir,
    variables: BTreeMap<String, OsString>,
}

impl<'a> Reader<'a> {
    /// Has the engine and the system's tools, says yes to every question, and has yet to install vmuster.
    pub(super) fn new(shelf: &'a Shelf<'a>) -> Result<Self> {
        let home = TempDir::with_prefix("reader-")?;
        ensure!(!fs::canonicalize(home.path())?.starts_with(&shelf.project.root), "TMPDIR is inside the checkout");
        let others = env::split_paths(&shelf.path).filter(|folder| !folder.join("vmuster").exists());
        let path = env::join_paths([home.path().join(".local/bin")].into_iter().chain(others))?;
        let mut reader = Self { shelf, home, variables: BTreeMap::new() };
        reader.set("PATH", path);
        reader.set("HOME", reader.path(""));
        reader.set("CHECKPOINT_DISABLE", "1");
        reader.set("TF_CLI_ARGS_apply", "-auto-approve");
        reader.set("TF_CLI_ARGS_state_replace_provider", "-auto-approve");
        reader.set("BOSH_NON_INTERACTIVE", "true");
        Ok(reader)
    }

    pub(super) fn install(&self) -> Result<()> {
        fs::create_dir_all(self.path(".local/bin"))?;
        Ok(fs::os::unix::fs::symlink(self.shelf.vmuster, self.path(".local/bin/vmuster"))?)
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// Starts a simulator, and takes its login.
    pub(super) fn connect(&mut self, options: &Options) -> Result<Simulator> {
        let simulator = Simulator::start(self.shelf.vmuster, options)?;
        simulator.env().iter().for_each(|(name, value)| self.set(name, value));
        Ok(simulator)
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    pub(super) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().context("a file is in a folder")?)?;
        Ok(fs::write(path, contents)?)
    }

    /// Copies a file or a folder from `examples/`.
    pub(super) fn take(&self, example: &str, name: &str) -> Result<()> {
        let source = self.shelf.project.root.join("examples").join(example);
        fs::create_dir_all(self.path(name).parent().context("a file is in a folder")?)?;
        crate::project::run(Command::new("cp").arg("-R").arg(source).arg(self.path(name)))
    }

    /// Runs a script in the home directory. Every command in it must succeed.
    pub(super) fn run(&self, script: &str) -> Result<Outcome> {
        let mut shell = Command::new("sh");
        // Under `-e` alone, a failure before `&&` would pass.
        shell.args(["-euc", &script.replace(" && ", "; ")]).current_dir(&self.home).env_clear().envs(&self.variables);
        Running::start_job(shell, TIME_LIMIT)?.wait()?.success()
    }

    /// Likewise, with something real in the place of each placeholder.
    pub(super) fn run_with(&self, script: &str, stand_ins: &[(&str, &str)]) -> Result<Outcome> {
        let mut script = script.to_owned();
        for (placeholder, real) in stand_ins {
            ensure!(script.contains(placeholder), "`{placeholder}` is not in:\n{script}");
            script = script.replace(placeholder, real);
        }
        self.run(&script)
    }

    /// Fails unless the state in `folder` says that the VMs of `examples/eight-vms` run, with addresses.
    pub(super) fn check_eight_vms_are_up(&self, folder: &str) -> Result<()> {
        let output = self.run(&format!("tofu -chdir={folder} output -json machines"))?.stdout;
        let machines: Map<String, Value> = serde_json::from_str(&output)?;
        let is_up =
            |vm: &&Value| vm["status"] == "POWERED_ON" && vm["address"].as_str().is_some_and(|ip| !ip.is_empty());
        ensure!(machines.values().filter(is_up).count() == 8, "not all of eight VMs are up: {output}");
        Ok(())
    }
}

/// Fails unless a command printed all of these, on either stream.
pub(super) fn check_says(outcome: &Outcome, parts: &[&str]) -> Result<()> {
    for part in parts {
        ensure!(outcome.stdout.contains(part) || outcome.stderr.contains(part), "`{part}` is missing: {outcome}");
    }
    Ok(())
}
