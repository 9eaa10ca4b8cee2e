//! The variables with which one start of an engine uses our providers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::cli_config::CliConfig;
use super::engine::Invocation;
use super::installed::{Installed, LockFile};
use super::{StandIn, parallelism};

/// Looks a variable up as the user has it.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

#[derive(Default)]
pub(super) struct Launch {
    pub(super) variables: Vec<(String, OsString)>,
    /// The addresses that are overridden.
    pub(super) sources: Vec<String>,
    /// What was chosen, for the user.
    notes: Vec<String>,
}

impl Launch {
    /// Writes what the engine will need below `parent`.
    pub(super) fn prepare(invocation: &Invocation, parent: &Path, variables: Variables) -> Result<Self> {
        let mut launch = Self::default();
        if !invocation.uses_providers() {
            return Ok(launch);
        }
        let config = CliConfig::of_user(invocation.engine, variables)?;
        let lock = LockFile::read(&invocation.folder)?;
        let folder = tempfile::tempdir_in(parent)?.keep();

        let (mut overrides, mut fronted) = (Vec::<(String, PathBuf)>::new(), Vec::new());
        for source in lock.sources_with_named_ones(invocation.engine, variables) {
            let own_override = config.override_of(&source);
            let Some(installed) = Installed::find(&source, &invocation.folder, &lock, own_override, variables) else {
                continue;
            };
            if installed.stand_in().is_none() {
                launch.notes.push(format!("{installed} runs by itself, as vmuster does not know that major version"));
                continue;
            }
            let place = folder.join(overrides.len().to_string());
            StandIn::lay_out(&place, &source, own_override)?;
            fronted.push(installed.to_string());
            overrides.push((source, place));
        }
        if overrides.is_empty() {
            if invocation.engine.is_some() && launch.notes.is_empty() {
                launch.notes.push("no provider that vmuster stands in for is installed here; has `init` run?".into());
            }
            return Ok(launch);
        }

        let file = folder.join("config.tfrc");
        fs::write(&file, config.with_overrides(&overrides))?;
        launch.variables.push(("TF_CLI_CONFIG_FILE".into(), file.into()));
        launch.sources = overrides.into_iter().map(|(source, _)| source).collect();
        fronted.dedup();
        launch.notes.push(format!("standing in for {}; the engine will warn of overrides", fronted.join(" and ")));

        let others: Vec<_> = lock.sources().filter(|source| !launch.sources.iter().any(|it| it == source)).collect();
        let choice = parallelism::choose(invocation, &others, variables);
        launch.variables.extend(choice.variables);
        launch.notes.extend(choice.note);
        Ok(launch)
    }

    /// Prints the notes, unless they are the ones that this run printed last.
    pub(super) fn announce(&self, folder: &Path) {
        let lines: Vec<_> = self.notes.iter().map(|note| format!("vmuster: {note}\n")).collect();
        let (text, last) = (lines.concat(), folder.join("announced"));
        if !text.is_empty() && fs::read_to_string(&last).ok().as_ref() != Some(&text) {
            eprint!("{text}");
            _ = fs::write(last, text);
        }
    }
}
