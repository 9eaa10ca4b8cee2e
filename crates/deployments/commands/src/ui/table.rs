//! Tables, laid out as the BOSH CLI lays them out.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use console::measure_text_width;
use serde::Serialize;

use crate::failure::Hinted;

/// A cell holds a list as one item a line.
pub(crate) struct Table {
    pub(super) title: Option<String>,
    /// What the rows are, in the plural.
    content: &'static str,
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct JsonTable {
    content: &'static str,
    header: BTreeMap<String, &'static str>,
    rows: Vec<BTreeMap<String, String>>,
    notes: [&'static str; 0],
}

/// The lines of a table, with the columns lined up.
pub(super) struct Layout {
    pub(super) header: String,
    pub(super) rows: String,
}

/// A column's title, and how to get its cell from an item.
pub(crate) type Column<T> = (&'static str, fn(&T) -> String);

impl Table {
    pub(crate) fn new<'a, T: 'a>(
        content: &'static str,
        columns: &[Column<T>],
        items: impl IntoIterator<Item = &'a T>,
    ) -> Self {
        let rows = items.into_iter().map(|item| columns.iter().map(|(_, cell)| cell(item)).collect()).collect();
        Self { title: None, content, header: columns.iter().map(|(title, _)| *title).collect(), rows }
    }

    pub(crate) fn titled(self, title: String) -> Self {
        Self { title: Some(title), ..self }
    }

    /// Keeps the columns with these titles or keys, in the table's own order. No names keep them all.
    pub(super) fn keep_columns(&mut self, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let keys: Vec<_> = self.header.iter().map(|title| key(title)).collect();
        if let Some(unknown) = names.iter().find(|name| !keys.contains(&key(name))) {
            let error = anyhow!("the table of {} has no column `{unknown}`", self.content);
            return Err(Hinted::new(error).hint(format!("its columns are {}", keys.join(", "))).into());
        }
        let is_kept: Vec<_> = keys.iter().map(|column| names.iter().any(|name| key(name) == *column)).collect();
        keep(&mut self.header, &is_kept);
        for row in &mut self.rows {
            keep(row, &is_kept);
        }
        Ok(())
    }

    pub(super) fn into_json(self) -> JsonTable {
        let keys: Vec<_> = self.header.iter().map(|title| key(title)).collect();
        JsonTable {
            content: self.content,
            header: keys.iter().cloned().zip(self.header).collect(),
            rows: self.rows.into_iter().map(|row| keys.iter().cloned().zip(row).collect()).collect(),
            notes: [],
        }
    }

    pub(super) fn footer(&self) -> String {
        match self.rows.len() {
            1 => format!("1 {}", self.content.trim_end_matches('s')),
            count => format!("{count} {}", self.content),
        }
    }

    pub(super) fn lay_out(&self, separator: &str) -> Layout {
        let mut widths: Vec<_> = self.header.iter().map(|title| title.len()).collect();
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.lines().map(measure_text_width).fold(*width, usize::max);
            }
        }
        let mut layout = Layout { header: String::new(), rows: String::new() };
        write_row(&mut layout.header, &self.header, &widths, separator);
        for row in &self.rows {
            write_row(&mut layout.rows, row, &widths, separator);
        }
        layout
    }
}

fn keep<T>(cells: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    cells.retain(|_| is_kept.next() == Some(&true));
}

fn write_row(text: &mut String, cells: &[impl AsRef<str>], widths: &[usize], separator: &str) {
    let mut columns: Vec<_> = cells.iter().map(|cell| cell.as_ref().lines()).collect();
    let height = cells.iter().map(|cell| cell.as_ref().lines().count()).fold(1, usize::max);
    for line_number in 0..height {
        let mut line = String::new();
        for (lines, width) in columns.iter_mut().zip(widths) {
            let part = lines.next().unwrap_or(if line_number == 0 { "-" } else { "" });
            line.push_str(part);
            line.extend(std::iter::repeat_n(' ', width.saturating_sub(measure_text_width(part))));
            line.push_str(separator);
        }
        text.push_str(line.trim_end());
        text.push('\n');
    }
}

/// "VM CID" is `vm_cid`, and "#" is `_`.
fn key(title: &str) -> String {
    let words: Vec<_> = title.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "_".to_owned() } else { words.join("_").to_lowercase() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn table() -> Table {
        let columns: [Column<[&str; 3]>; 3] =
            [("#", |row| row[0].into()), ("IPs", |row| row[1].into()), ("Release(s)", |row| row[2].into())];
        Table::new("vms", &columns, &[["日本", "10.0.0.2\n10.1.0.20", "a/1"], ["2", "", ""]])
    }

    #[test]
    fn lists_take_a_line_an_item_and_empty_cells_a_dash() {
        let Layout { header, rows } = table().lay_out("  ");
        assert_eq!(header, "#     IPs        Release(s)\n");
        assert_eq!(rows, "日本  10.0.0.2   a/1\n      10.1.0.20\n2     -          -\n");
    }

    #[test]
    fn columns_are_chosen_by_title_or_key() -> Result<()> {
        let mut table = table();
        table.keep_columns(&["release_s".into(), "#".into()])?;
        assert_eq!(
            serde_json::to_value(table.into_json())?,
            json!({
                "Content": "vms",
                "Header": {"_": "#", "release_s": "Release(s)"},
                "Rows": [{"_": "日本", "release_s": "a/1"}, {"_": "2", "release_s": ""}],
                "Notes": [],
            })
        );
        Ok(())
    }
}
