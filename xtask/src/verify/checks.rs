//! Running the checks that were asked for, and keeping their verdicts.

use anyhow::{Result, ensure};

use crate::project::step;
use crate::verdict::{Verdict, Verdicts};

pub(super) struct Checks<'a> {
    filters: &'a [String],
    verdicts: Vec<Verdict>,
}

impl<'a> Checks<'a> {
    pub(super) fn matching(filters: &'a [String]) -> Self {
        Self { filters, verdicts: Vec::new() }
    }

    /// Runs `check` if its subject was asked for. An error is a miss, and the other checks go on.
    pub(super) fn run(&mut self, subject: impl Into<String>, check: impl FnOnce(&str) -> Result<Vec<Verdict>>) {
        let subject = subject.into();
        if self.wants(&subject) {
            step(&subject);
            self.verdicts.extend(check(&subject).unwrap_or_else(|error| {
                eprintln!("{error:#}");
                vec![Verdict::failure(subject)]
            }));
        }
    }

    /// Lists checks that cannot run for want of the peer that `flag` names.
    pub(super) fn lacks(&mut self, subject: &str, flag: &str) {
        if self.filters.is_empty() {
            let (target, measured) = ("runs".to_owned(), format!("needs {flag}"));
            self.verdicts.push(Verdict { subject: subject.to_owned(), target, measured, is_met: None });
        }
    }

    pub(super) fn pronounce(self) -> Result<()> {
        ensure!(!self.verdicts.is_empty(), "no check matches {:?}, or its peer was not named", self.filters);
        Verdicts(self.verdicts).pronounce()
    }

    fn wants(&self, subject: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| subject.contains(filter))
    }
}
