//! How a failed command reads: what went wrong, why, and what to do about it.

use std::error::Error;
use std::fmt;

/// An error that comes with advice.
#[derive(Debug)]
pub(crate) struct Hinted {
    error: anyhow::Error,
    hints: Vec<String>,
}

impl Hinted {
    pub(crate) fn new(error: anyhow::Error) -> Self {
        Self { error, hints: Vec::new() }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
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

/// The error, then a line for each cause, then a line for each hint.
pub(crate) fn render(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(|cause| format!("  caused by: {cause}\n"));
    let hints = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<Hinted>())
        .flat_map(|hinted| &hinted.hints)
        .map(|hint| format!("hint: {hint}\n"));
    std::iter::once(format!("error: {error}\n")).chain(causes).chain(hints).collect()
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
            "error: cannot install\n  caused by: cannot copy\n  caused by: disk full\n\
             hint: free some space\n"
        );
    }
}
