//! Measurements held against their targets.

use anyhow::{Result, ensure};

use crate::table::Table;

pub(crate) struct Verdict {
    pub(crate) subject: String,
    pub(crate) target: String,
    pub(crate) measured: String,
    /// None when this run cannot tell.
    pub(crate) is_met: Option<bool>,
}

impl Verdict {
    /// Of a check that returns an error unless it passes.
    pub(crate) fn passed(subject: &str, target: &str) -> Self {
        Self {
            subject: subject.to_owned(),
            target: target.to_owned(),
            measured: "passed".to_owned(),
            is_met: Some(true),
        }
    }

    /// Work that could not finish is a miss like any other.
    pub(crate) fn failure(subject: String) -> Self {
        Self {
            subject,
            target: "runs to its end".to_owned(),
            measured: "failed, as printed above".to_owned(),
            is_met: Some(false),
        }
    }
}

pub(crate) struct Verdicts(pub(crate) Vec<Verdict>);

impl Verdicts {
    /// Prints them as a table, and fails if any target was missed.
    pub(crate) fn pronounce(&self) -> Result<()> {
        let mut table = Table::new(["What", "Target", "Measured", "Met"]);
        for verdict in &self.0 {
            let met = match verdict.is_met {
                Some(true) => "yes",
                Some(false) => "**no**",
                None => "not judged",
            };
            table.push([&verdict.subject, &verdict.target, &verdict.measured, &met]);
        }
        print!("\n{table}");
        let missed = self.0.iter().filter(|v| v.is_met == Some(false)).count();
        ensure!(missed == 0, "missed {missed} of {} targets", self.0.len());
        Ok(())
    }
}

/// Prints the findings, and is met if there are none.
pub(crate) fn none_of(findings: &[String], subject: String, target: &str) -> Verdict {
    if !findings.is_empty() {
        eprintln!("{subject}\n  {}", findings.join("\n  "));
    }
    Verdict {
        subject,
        target: target.to_owned(),
        measured: format!("{} differences", findings.len()),
        is_met: Some(findings.is_empty()),
    }
}
