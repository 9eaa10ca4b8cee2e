//! The query service.

use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Api;
use crate::model::{Record, RecordPage};
use crate::{Result, xml};

/// The most rows that the server puts on a page.
const PAGE_SIZE: usize = 128;

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[derive(Debug)]
pub(crate) struct Query<'a> {
    kind: &'static str,
    /// Conditions that must all hold.
    filter: Vec<String>,
    exact: Vec<(&'static str, &'a str)>,
}

#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) records: Vec<Record>,
    /// The server's clock when it answered.
    pub(crate) as_of: Timestamp,
}

impl<'a> Query<'a> {
    pub(crate) fn new(kind: &'static str) -> Self {
        Self { kind, filter: Vec::new(), exact: Vec::new() }
    }

    /// Keeps rows whose `field` matches one of `values` by the server's rules: any letter case, `*` as a wildcard,
    /// and any spelling of an id.
    pub(crate) fn matching(mut self, field: &str, values: &[&str]) -> Self {
        let conditions: Vec<_> = values.iter().map(|value| format!("{field}=={}", escape(value))).collect();
        self.filter.push(match conditions.as_slice() {
            [only] => only.clone(),
            _ => format!("({})", conditions.join(",")),
        });
        self
    }

    /// Keeps rows whose `field` is exactly `value`.
    pub(crate) fn exactly(mut self, field: &'static str, value: &'a str) -> Self {
        self.exact.push((field, value));
        self.matching(field, &[value])
    }

    fn path(&self, page: usize) -> String {
        let path = format!("query?type={}&format=records&pageSize={PAGE_SIZE}&page={page}", self.kind);
        if self.filter.is_empty() { path } else { format!("{path}&filter={}", encode(&self.filter.join(";"))) }
    }
}

fn escape(value: &str) -> String {
    value
        .chars()
        .flat_map(|c| matches!(c, '(' | ')' | ',' | ';' | '\\').then_some('\\').into_iter().chain([c]))
        .collect()
}

impl Api {
    pub(crate) async fn query(&self, query: Query<'_>) -> Result<Rows> {
        self.query_pages(query, usize::MAX).await
    }

    pub(super) async fn query_pages(&self, query: Query<'_>, most_pages: usize) -> Result<Rows> {
        let mut rows = Rows { records: Vec::new(), as_of: Timestamp::now() };
        for number in 1..=most_pages {
            let reply = self.fetch(&query.path(number)).await?;
            let page: RecordPage = xml::parse(&reply.body)?;
            let is_last = !page.has_next || page.records.is_empty();
            let is_exact = |record: &Record| query.exact.iter().all(|(field, value)| record.get(field) == *value);
            rows.records.extend(page.records.into_iter().filter(is_exact));
            rows.as_of = reply.date().unwrap_or(rows.as_of);
            if is_last {
                break;
            }
        }
        Ok(rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_add_a_condition_or_a_parameter() {
        let path =
            Query::new("vApp").exactly("name", r"a&page=9;x==(1),\ é").matching("status", &["on", "off"]).path(2);
        let parameters: Vec<_> = url::form_urlencoded::parse(path.strip_prefix("query?").unwrap().as_bytes()).collect();
        assert_eq!(parameters.len(), 5);
        assert_eq!(parameters[4].1, r"name==a&page=9\;x==\(1\)\,\\ é;(status==on,status==off)");
    }
}
