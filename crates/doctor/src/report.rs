//! A trial's findings as Markdown, to paste into a bug report. Nothing that names a server or a user gets this far.

use std::env::consts::{ARCH, OS};
use std::fmt;

use vmuster_vcd::{Answer, Findings, Guess, Survey};

pub(crate) struct Report {
    pub(crate) survey: Survey,
    pub(crate) findings: Findings,
    pub(crate) is_simulated: bool,
    pub(crate) is_removed: bool,
}

impl Report {
    pub(crate) fn has_failures(&self) -> bool {
        Guess::ALL.iter().any(|&guess| matches!(self.findings.answer(guess), Answer::Failed(_)))
    }

    fn row(&self, guess: Guess) -> [String; 4] {
        let (verdict, seen) = match self.findings.answer(guess) {
            Answer::Seen(what, detail) => (
                if what == guess.assumed() { "same" } else { "**differs**" },
                detail.map_or_else(|| what.clone(), |detail| format!("{what} ({detail})")),
            ),
            Answer::NotTried(reason) => ("not tried", reason),
            Answer::Failed(cause) => ("**failed**", cause),
        };
        [guess.question().into(), guess.assumed().into(), verdict.into(), seen]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Survey { spoken_version, newest_version, .. } = &self.survey;
        let server = if self.is_simulated { "the simulated Cloud Director" } else { "Cloud Director" };
        writeln!(f, "## Trial of {server}\n")?;
        writeln!(f, "- vmuster {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"))?;
        writeln!(f, "- API {spoken_version}; the server offers up to {newest_version}")?;
        writeln!(
            f,
            "- {}\n",
            if self.is_removed { "Nothing was left behind" } else { "The vApp could not be deleted" }
        )?;

        let heads = ["Question", "Assumed", "Verdict", "This server"].map(String::from);
        let rows: Vec<_> = Guess::ALL.iter().map(|&guess| self.row(guess)).collect();
        let widths: [_; 3] = std::array::from_fn(|at| rows.iter().chain([&heads]).map(|row| row[at].len()).max());
        let [a, b, c] = widths.map(Option::unwrap_or_default);
        let rule = [a, b, c, 3].map(|width| "-".repeat(width));
        for [question, assumed, verdict, seen] in [heads, rule].iter().chain(&rows) {
            writeln!(f, "| {question:a$} | {assumed:b$} | {verdict:c$} | {seen} |")?;
        }
        Ok(())
    }
}
