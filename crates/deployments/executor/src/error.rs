//! Why a command did not do all that was asked.

use std::fmt;

use vmuster_document::{Origin, Problem, Problems};
use vmuster_drivers::DriverError;

/// So many failures are shown, and the rest counted.
const SHOWN: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's mistakes, which show their own hints.
    #[error(transparent)]
    Problems(#[from] Problems),
    #[error(transparent)]
    Store(#[from] vmuster_store::Error),
    #[error(transparent)]
    Cloud(#[from] DriverError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// There was no way into a guest.
    #[error("{0}")]
    Unreachable(String),
    /// A script failed in a guest. `output` is the end of what a job's script wrote, with secrets masked.
    #[error("{reason}{}", indented(output))]
    Script { reason: String, output: String },
    /// All that failed in a run, which then stopped. There is at least one.
    #[error("{}", listed(.0))]
    Failed(Vec<Failure>),
    #[error("interrupted")]
    Interrupted,
}

/// What went wrong with one instance.
#[derive(Debug)]
pub struct Failure {
    /// `group/uuid`.
    pub instance: String,
    pub canary: bool,
    /// Such as `starting jobs`.
    pub doing: &'static str,
    pub cause: Error,
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Store(error) => error.hint(),
            Self::Unreachable(_) => Some("`vmuster cloud-check` finds and repairs VMs that are off, gone or silent"),
            Self::Failed(failures) => (failures.iter().find_map(|failure| failure.cause.hint()))
                .or(Some("once the cause is put right, the same command goes on from here")),
            Self::Interrupted => Some("the same command goes on from here"),
            Self::Problems(_) | Self::Cloud(_) | Self::Io(_) | Self::Script { .. } => None,
        }
    }

    pub(crate) fn refusal(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Problems(problem(message, hint))
    }
}

/// A mistake that no file holds.
pub(crate) fn problem(message: impl Into<String>, hint: impl Into<String>) -> Problems {
    Problem::new(&Origin::default(), message).hint(hint).into()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.canary { "canary " } else { "" };
        write!(f, "{role}{} failed while {}: {}", self.instance, self.doing, self.cause)
    }
}

fn indented(output: &str) -> String {
    output.lines().flat_map(|line| ["\n    | ", line]).collect()
}

fn listed(failures: &[Failure]) -> String {
    let rest = (failures.len() > SHOWN).then(|| format!("and {} more", failures.len() - SHOWN));
    failures.iter().take(SHOWN).map(Failure::to_string).chain(rest).collect::<Vec<_>>().join("\n")
}
