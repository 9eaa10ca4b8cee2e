//! The checkout, and running commands in it.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Project {
    #[serde(rename = "workspace_root")]
    pub(crate) root: PathBuf,
    #[serde(rename = "target_directory")]
    pub(crate) target: PathBuf,
}

#[derive(Clone, Copy)]
pub(crate) enum Build {
    Debug,
    Release,
}

impl Project {
    /// Asks Cargo, which knows every way of moving the target directory.
    pub(crate) fn locate() -> Result<Self> {
        let mut metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]);
        Ok(serde_json::from_str(&read(&mut metadata)?)?)
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root);
        command
    }

    /// Builds `vmuster`, and returns its path.
    pub(crate) fn build(&self, build: Build) -> Result<PathBuf> {
        let (profile, directory) = match build {
            Build::Debug => ("dev", "debug"),
            Build::Release => ("release", "release"),
        };
        step("Building vmuster");
        run(&mut cargo(&["build", "--package=vmuster", "--profile", profile]))?;
        Ok(self.target.join(directory).join("vmuster"))
    }

    /// A directory under the target directory, made if need be.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        let directory = self.target.join(name);
        fs::create_dir_all(&directory)?;
        Ok(directory)
    }
}

pub(crate) fn cargo(args: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(args);
    // These describe xtask itself, and would make build scripts that watch them run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// Announces a step. Progress goes to stderr, and results to stdout.
pub(crate) fn step(what: &str) {
    eprintln!("==> {what}");
}

/// Runs a command on our own terminal, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    read(command.stdout(Stdio::inherit())).map(drop)
}

/// Like [`run`], but returns what the command wrote to stdout.
pub(crate) fn read(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run `{program}`"))?;
    ensure!(output.status.success(), "`{program}` ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
