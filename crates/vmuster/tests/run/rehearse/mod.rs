//! `vmuster rehearse`.

mod first_use;
mod report;
mod safety;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use tempfile::TempDir;
use vmuster_testkit::{Engine, Outcome, Provider, Tool, Workspace};

use crate::support::{PROVIDER, VMUSTER, engine};

/// A user's files, with the root module in `env`, and an engine that installs providers from our mirror.
struct Project {
    workspace: Workspace,
    engine: Engine,
    _mirror: Option<TempDir>,
}

impl Project {
    fn new(tool: Tool) -> Result<Self> {
        let engine = engine(tool)?;
        Ok(Self { workspace: Workspace::new(&engine, &PROVIDER)?, engine, _mirror: None })
    }

    /// The mirror also has the official azurerm provider, as `localhost/hashicorp/azurerm`.
    fn with_official_azurerm(tool: Tool) -> Result<Self> {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let official = Tool::OFFICIAL_AZURERM.find(&scratch.join("..")).context("`cargo xtask test` installs it")?;
        let (engine, mirror) = (engine(tool)?, TempDir::new_in(scratch)?);
        let provider = Provider::vmuster("azurerm", VMUSTER.as_ref(), mirror.path())?;
        let provider = provider.released("hashicorp/azurerm", "4.74.0", &official)?;
        Ok(Self { workspace: Workspace::new(&engine, &provider)?, engine, _mirror: Some(mirror) })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.workspace.path().join("project").join(name)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        fs::create_dir_all(self.path(name).parent().context("a folder")?)?;
        Ok(fs::write(self.path(name), text)?)
    }

    fn rehearse(&self, arguments: &[&str]) -> Result<Outcome> {
        let mut command = self.workspace.command(VMUSTER);
        command.args(["rehearse", "project/env", "--speed=100", "--engine"]).arg(self.engine.path()).args(arguments);
        self.workspace.finish(command)
    }

    /// Every entry, with its time of change and what it holds or links to.
    fn snapshot(&self) -> Result<BTreeMap<PathBuf, String>> {
        let (mut entries, mut open) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(path) = open.pop() {
            let metadata = fs::symlink_metadata(&path)?;
            let content = match fs::read_link(&path) {
                Ok(target) => target.display().to_string(),
                Err(_) if metadata.is_file() => fs::read_to_string(&path)?,
                Err(_) => {
                    open.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
                    String::new()
                }
            };
            entries.insert(path, format!("{:?} {content}", metadata.modified()?));
        }
        Ok(entries)
    }
}

/// A module that requires one of our own providers.
fn module(provider: &str, body: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{ source = \"localhost/vmuster/{provider}\" }}\n  }}\n}}\n{body}"
    )
}

/// The lines below a title of the report.
fn section<'a>(outcome: &'a Outcome, title: &str) -> Vec<&'a str> {
    let lines = outcome.stdout.lines().skip_while(|line| !line.starts_with(title)).skip(1);
    lines.map_while(|line| line.strip_prefix("  ")).collect()
}

#[track_caller]
fn assert_lists(outcome: &Outcome, title: &str, expected: &[&str]) {
    let (mut lines, mut expected) = (section(outcome, title), expected.to_vec());
    lines.sort_unstable();
    expected.sort_unstable();
    assert_eq!(lines, expected, "{outcome}");
}
