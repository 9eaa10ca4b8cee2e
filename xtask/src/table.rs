//! Markdown tables that also line up in a terminal.

use std::fmt;

pub(crate) struct Table<const N: usize> {
    header: [String; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(header: [&str; N]) -> Self {
        Self { header: header.map(str::to_owned), rows: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: [&dyn fmt::Display; N]) {
        self.rows.push(row.map(ToString::to_string));
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: [usize; N] = std::array::from_fn(|column| {
            let rows = self.rows.iter().chain([&self.header]);
            rows.map(|row| row[column].chars().count()).fold(3, usize::max)
        });
        let rule = widths.map(|width| "-".repeat(width));
        for row in [&self.header, &rule].into_iter().chain(&self.rows) {
            for (cell, width) in row.iter().zip(widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

pub(crate) fn or_dash(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "-".to_owned())
}
