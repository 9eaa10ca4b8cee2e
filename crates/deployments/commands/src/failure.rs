//! How a failed command reads: what went wrong, why, and what to do about it.

use std::error::Error;
use std::fmt;
use std::process::ExitCode;

use vmuster_document::{Problem, Problems};

/// What shells report for a command that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// An error that comes with advice.
#[derive(Debug)]
pub struct Hinted {
    error: anyhow::Error,
    hints: Vec<String>,
}

impl Hinted {
    pub fn new(error: anyhow::Error) -> Self {
        Self { error, hints: Vec::new() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl fmt::Display for Hinted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)
    }
}

impl Error for Hinted {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error.source()
    }
}

/// A failure that passes on the exit status of another program.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Exited {
    pub(crate) message: String,
    pub(crate) code: u8,
}

/// The error, then a line for each cause, then a line for each hint.
pub fn render(error: &anyhow::Error) -> String {
    let has_problems = matches!(error.downcast_ref(), Some(vmuster_executor::Error::Problems(_)));
    if has_problems || error.is::<Problems>() || error.is::<Problem>() {
        return format!("{error}\n");
    }
    let causes = error.chain().skip(1).map(|cause| format!("  caused by: {cause}\n"));
    let hints = error.chain().flat_map(hints).map(|hint| format!("  hint: {hint}\n"));
    std::iter::once(format!("error: {error}\n")).chain(causes).chain(hints).collect()
}

fn hints<'a>(cause: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a str> {
    let own = cause.downcast_ref::<Hinted>().into_iter().flat_map(|hinted| &hinted.hints).map(String::as_str);
    own.chain(cause.downcast_ref().and_then(vmuster_executor::Error::hint))
        .chain(cause.downcast_ref().and_then(vmuster_store::Error::hint))
}

pub(crate) fn exit_code(error: &anyhow::Error) -> ExitCode {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Exited { code, .. }), _) => ExitCode::from(*code),
        (_, Some(vmuster_executor::Error::Interrupted)) => ExitCode::from(INTERRUPTED),
        _ => ExitCode::FAILURE,
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn hints_follow_the_causes_from_any_depth() {
        let inner = Hinted::new(anyhow!("disk full").context("cannot copy")).hint("free some space");
        let error = anyhow::Error::from(inner).context("cannot install");
        assert_eq!(
            render(&error),
            "error: cannot install\n  caused by: cannot copy\n  caused by: disk full\n  hint: free some space\n"
        );
    }
}
