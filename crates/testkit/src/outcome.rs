//! What a finished command left behind.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

pub struct Outcome {
    pub(crate) description: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    /// The highest peak memory of any provider process, where the system tells it.
    pub provider_peak_kib: Option<u32>,
    /// The processor time of all provider processes, where the system tells it.
    pub provider_cpu_time: Option<Duration>,
}

/// An error or a warning from an engine.
#[derive(Debug, Deserialize)]
pub struct Diagnostic {
    severity: String,
    pub summary: String,
    #[serde(default)]
    pub detail: String,
    /// The resource instance that it is about.
    pub address: Option<String>,
    snippet: Option<Snippet>,
}

#[derive(Debug, Deserialize)]
struct Snippet {
    code: String,
}

/// A line of an engine's `-json` output.
#[derive(Deserialize)]
struct Event {
    #[serde(rename = "@message")]
    message: String,
    diagnostic: Option<Diagnostic>,
}

impl Outcome {
    /// Fails, with all of the output, unless the command succeeded.
    pub fn success(self) -> Result<Self> {
        ensure!(self.status.success(), "{self}");
        Ok(self)
    }

    /// The errors of a command that must have failed with at least one.
    pub fn errors(&self) -> Result<Vec<Diagnostic>> {
        let errors = self.diagnostics("error");
        ensure!(!self.status.success() && !errors.is_empty(), "expected an error, but {self}");
        Ok(errors)
    }

    /// The error of a command that must have failed with exactly one.
    pub fn only_error(&self) -> Result<Diagnostic> {
        match <[Diagnostic; 1]>::try_from(self.errors()?) {
            Ok([error]) => Ok(error),
            Err(errors) => bail!("expected one error, not {}: {self}", errors.len()),
        }
    }

    /// The warnings whose summary or detail holds `word`.
    pub fn warnings_about(&self, word: &str) -> Vec<Diagnostic> {
        let mut warnings = self.diagnostics("warning");
        warnings.retain(|warning| warning.summary.contains(word) || warning.detail.contains(word));
        warnings
    }

    fn diagnostics(&self, severity: &str) -> Vec<Diagnostic> {
        let events = self.stdout.lines().filter_map(|line| serde_json::from_str::<Event>(line).ok());
        events.filter_map(|event| event.diagnostic).filter(|diagnostic| diagnostic.severity == severity).collect()
    }
}

impl Diagnostic {
    /// The line of configuration that the engine shows with it.
    pub fn source_line(&self) -> &str {
        self.snippet.as_ref().map_or("", |snippet| &snippet.code)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.summary)?;
        if let Some(address) = &self.address {
            write!(f, " ({address})")?;
        }
        write!(f, "\n  {}", self.detail)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ended with {}", self.description, self.status)?;
        for line in self.stdout.lines() {
            match serde_json::from_str::<Event>(line) {
                Ok(Event { diagnostic: Some(diagnostic), .. }) => writeln!(f, "{diagnostic}")?,
                Ok(event) => writeln!(f, "{}", event.message)?,
                Err(_) => writeln!(f, "{line}")?,
            }
        }
        f.write_str(&self.stderr)
    }
}
