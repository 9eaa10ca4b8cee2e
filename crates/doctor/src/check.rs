//! One line of the doctor's findings.

use std::fmt::Display;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine,
    /// Not set up, which matters only to those who want what it serves.
    Absent,
    Warning,
    Failed,
}

pub struct Check {
    status: Status,
    subject: String,
    detail: String,
}

impl Check {
    pub fn fine(subject: &str, detail: impl Display) -> Self {
        Self::new(Status::Fine, subject, detail)
    }

    pub fn absent(subject: &str, detail: impl Display) -> Self {
        Self::new(Status::Absent, subject, detail)
    }

    pub fn warning(subject: &str, detail: impl Display) -> Self {
        Self::new(Status::Warning, subject, detail)
    }

    pub fn failed(subject: &str, detail: impl Display) -> Self {
        Self::new(Status::Failed, subject, detail)
    }

    fn new(status: Status, subject: &str, detail: impl Display) -> Self {
        // The detail can come from a server or another program, and stays on its line.
        let detail = detail.to_string();
        let lines: Vec<_> = detail.split(char::is_control).map(str::trim).filter(|line| !line.is_empty()).collect();
        Self { status, subject: subject.into(), detail: lines.join(" ") }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.status == Status::Failed
    }
}

pub(crate) fn render(sections: &[(&str, Vec<Check>)]) -> String {
    let all = sections.iter().flat_map(|(_, checks)| checks);
    let width = all.map(|check| check.subject.len()).max().unwrap_or_default();
    let line = |Check { status, subject, detail }: &Check| {
        let status = match status {
            Status::Fine => "ok",
            Status::Absent => "-",
            Status::Warning => "warning",
            Status::Failed => "FAILED",
        };
        format!("  {status:7}  {subject:width$}  {detail}\n")
    };
    let section =
        |(title, checks): &(&str, Vec<Check>)| format!("{title}\n{}", checks.iter().map(line).collect::<String>());
    sections.iter().map(section).collect::<Vec<_>>().join("\n")
}
