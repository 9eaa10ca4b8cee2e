//! Runs the deployment commands, away from the user's own store and settings.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::Value;
use tempfile::TempDir;

use crate::wait::PATIENCE;
use crate::{Outcome, Running};

/// A row of a table, by the keys of `--json`.
pub type Row = BTreeMap<String, String>;

/// Someone who runs `vmuster` in a folder of their own, which also holds their store.
///
/// A command line is split at spaces, with no quoting.
pub struct Operator {
    vmuster: PathBuf,
    folder: TempDir,
    /// Set for each command.
    pub variables: BTreeMap<String, String>,
}

impl Operator {
    pub fn new(vmuster: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self { vmuster: vmuster.into(), folder: TempDir::new()?, variables: BTreeMap::new() })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.path("state/state.db")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().context("a file is in a folder")?)?;
        Ok(fs::write(path, contents)?)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.vmuster);
        command.args(line.split_whitespace()).current_dir(&self.folder).env_clear();
        command.envs(["PATH", "VMUSTER_RUBY"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("HOME", self.folder.path()).env("VMUSTER_STATE", self.state());
        command.envs(&self.variables);
        command
    }

    pub fn start(&self, line: &str) -> Result<Running> {
        Running::start_job(self.command(line), PATIENCE)
    }

    /// Runs a command that must succeed.
    pub fn run(&self, line: &str) -> Result<Outcome> {
        self.start(line)?.wait()?.success()
    }

    /// The rows of all the tables that a command prints.
    pub fn rows(&self, line: &str) -> Result<Vec<Row>> {
        let report: Value = serde_json::from_str(&self.run(&format!("--json {line}"))?.stdout)?;
        let tables = report["Tables"].as_array().context("the report has no tables")?;
        let rows = tables.iter().filter_map(|table| table["Rows"].as_array()).flatten();
        Ok(rows.cloned().map(serde_json::from_value).collect::<Result<_, _>>()?)
    }
}
