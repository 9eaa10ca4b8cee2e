//! Everything that the user sees: data on stdout, and logs, prompts and progress on stderr.

mod progress;
mod prompt;
mod table;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use console::style;
use serde::Serialize;

pub(crate) use self::progress::Progress;
use self::table::JsonTable;
pub(crate) use self::table::{Column, Table};
use crate::failure;
use crate::globals::Globals;

pub(crate) struct Ui {
    globals: Globals,
    output: Mutex<Output>,
}

#[derive(Default)]
struct Output {
    report: Report,
    /// The first failure to write to stdout. It ends the output, and never the work.
    write_error: Option<io::Error>,
}

/// What `--json` prints when the command ends.
#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    tables: Vec<JsonTable>,
    blocks: Vec<String>,
    lines: Vec<String>,
}

impl Ui {
    pub(crate) fn new(globals: &Globals) -> Self {
        if globals.no_color || globals.json {
            console::set_colors_enabled(false);
            console::set_colors_enabled_stderr(false);
        }
        Self { globals: globals.clone(), output: Mutex::default() }
    }

    /// Prints text, such as a document, exactly as it is.
    pub(crate) fn block(&self, text: &str) {
        if self.globals.json {
            self.output().report.blocks.push(text.to_owned());
        } else {
            self.output().write(text);
        }
    }

    /// Prints whole lines, such as those of a plan.
    pub(crate) fn lines(&self, text: &str) {
        if self.globals.json {
            self.output().report.lines.extend(text.lines().map(str::to_owned));
        } else {
            self.output().write(text);
        }
    }

    pub(crate) fn table(&self, mut table: Table) -> Result<()> {
        table.keep_columns(&self.globals.columns)?;
        if self.globals.json {
            self.output().report.tables.push(table.into_json());
            return Ok(());
        }
        let title = table.title.as_ref().map(|title| format!("{title}\n\n")).unwrap_or_default();
        if self.globals.tty || io::stdout().is_terminal() {
            let layout = table.lay_out("  ");
            let header = style(layout.header.trim_end()).bold();
            self.output().write(&format!("{title}{header}\n{}\n{}\n\n", layout.rows, table.footer()));
        } else {
            // A pipe gets the rows alone, as `cut` and `awk` want them.
            let layout = table.lay_out("\t");
            log(&format!("{title}{}", layout.header.trim_end()));
            self.output().write(&layout.rows);
        }
        Ok(())
    }

    /// Says how things stand, apart from the data.
    pub(crate) fn note(&self, text: &str) {
        if self.globals.json {
            self.output().report.lines.push(text.to_owned());
        }
        log(text);
    }

    pub(crate) fn warn(&self, text: &str) {
        self.note(&format!("{} {text}", style("warning:").for_stderr().yellow().bold()));
    }

    /// Reports how the command ended.
    pub(crate) fn finish(self, result: Result<()>) -> ExitCode {
        let failed = |error: anyhow::Error| {
            self.note(failure::render(&error).trim_end());
            failure::exit_code(&error)
        };
        let code = result.map_or_else(failed, |()| ExitCode::SUCCESS);
        self.flush(code == ExitCode::SUCCESS).map_or_else(failed, |()| code)
    }

    /// Whether stdout can take no more, as when its reader has gone.
    pub(crate) fn is_closed(&self) -> bool {
        self.output().write_error.is_some()
    }

    fn flush(&self, has_succeeded: bool) -> Result<()> {
        let mut output = self.output();
        if self.globals.json {
            output.report.lines.push(if has_succeeded { "Succeeded" } else { "Failed" }.to_owned());
            let report = serde_json::to_string_pretty(&output.report)?;
            output.write(&(report + "\n"));
        }
        match output.write_error.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
            _ => Ok(()),
        }
    }

    fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output {
    fn write(&mut self, text: &str) {
        if self.write_error.is_none() {
            let mut stdout = io::stdout().lock();
            self.write_error = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).err();
        }
    }
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub(crate) fn log(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// "1 disk", "2 disks".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// As the BOSH CLI writes sizes: "512 MiB", "9.8 GiB", "20 GiB".
pub(crate) fn size(mebibytes: u64) -> String {
    let (unit, name) = match mebibytes {
        0..1024 => (1, "MiB"),
        1024..1_048_576 => (1024, "GiB"),
        _ => (1_048_576, "TiB"),
    };
    match (mebibytes.saturating_mul(10).saturating_add(unit / 2)) / unit {
        tenths @ 0..100 => format!("{}.{} {name}", tenths / 10, tenths % 10),
        tenths => format!("{} {name}", tenths.saturating_add(5) / 10),
    }
}

/// A table's cell that holds several items.
pub(crate) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("\n")
}
