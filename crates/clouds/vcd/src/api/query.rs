//! The query service, and the lists of the JSON API.

use std::collections::HashMap;

use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Api, Tenant};
use crate::model::{Record, RecordPage};
use crate::xml::{self, Node, Read};
use crate::{Metadata, Result};

/// The most rows that the server puts on a page.
const PAGE_SIZE: usize = 128;

/// What a System user must ask for in place of a tenant's type. Other types are the same for both.
const ADMIN_KINDS: [(&str, &str); 11] = [
    ("catalog", "adminCatalog"),
    ("catalogItem", "adminCatalogItem"),
    ("disk", "adminDisk"),
    ("media", "adminMedia"),
    ("orgVdc", "adminOrgVdc"),
    ("orgVdcStorageProfile", "adminOrgVdcStorageProfile"),
    ("task", "adminTask"),
    ("vApp", "adminVApp"),
    ("vAppNetwork", "adminVAppNetwork"),
    ("vAppTemplate", "adminVAppTemplate"),
    ("vm", "adminVM"),
];

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// A query by a tenant's name for its type. It adapts itself to a System login.
#[derive(Clone, Debug)]
pub(crate) struct Query<'a> {
    kind: &'static str,
    /// Conditions that must all hold.
    filter: Vec<String>,
    exact: Vec<(&'static str, &'a str)>,
    /// All of them when `None`.
    fields: Option<String>,
    tenant: Option<Tenant>,
}

#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) records: Vec<Record>,
    /// The server's clock when it answered.
    pub(crate) as_of: Timestamp,
}

impl<'a> Query<'a> {
    pub(crate) fn new(kind: &'static str) -> Self {
        Self { kind, filter: Vec::new(), exact: Vec::new(), fields: None, tenant: None }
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

    /// Keeps rows that have a metadata entry of this type and value.
    pub(crate) fn with_metadata(self, key: &str, system: bool, kind: &str, value: &str) -> Self {
        self.matching(&metadata_field(key, system), &[&format!("{kind}:{value}")])
    }

    /// Has a System user see what the organization's own users see.
    pub(crate) fn seen_by(self, tenant: Tenant) -> Self {
        Self { tenant: Some(tenant), ..self }
    }

    fn path(&self, is_system: bool, page: usize) -> String {
        let admin = ADMIN_KINDS.iter().find(|(kind, _)| *kind == self.kind && is_system && self.tenant.is_none());
        let kind = admin.map_or(self.kind, |(_, admin)| admin);
        let filter = (!self.filter.is_empty()).then(|| self.filter.join(";"));
        let (filter, fields) = (parameter("filter", filter.as_deref()), parameter("fields", self.fields.as_deref()));
        format!("query?type={kind}&format=records&pageSize={PAGE_SIZE}&page={page}{filter}{fields}")
    }
}

fn parameter(name: &str, value: Option<&str>) -> String {
    value.map(|value| format!("&{name}={}", encode(value))).unwrap_or_default()
}

fn metadata_field(key: &str, system: bool) -> String {
    format!("metadata{}:{}", if system { "@SYSTEM" } else { "" }, escape(key))
}

/// The href of each row, with the metadata that was asked for.
struct MetadataPage {
    rows: Vec<(String, Metadata)>,
    has_next: bool,
}

impl Read for MetadataPage {
    const ROOT: &str = RecordPage::ROOT;

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let rows = node.elements().filter(|row| row.name().ends_with("Record"));
        let rows = rows.map(|row| Ok((row.text("@href"), row.read_or_default()?))).collect::<Result<_>>()?;
        Ok(Self { rows, has_next: node.link("nextPage").is_some() })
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
            let reply = self.fetch_as(query.tenant.as_ref(), &query.path(self.is_system(), number)).await?;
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

    /// The value of one metadata entry for each row that has it, by the row's href.
    pub(crate) async fn metadata_values(
        &self,
        query: Query<'_>,
        key: &str,
        system: bool,
    ) -> Result<HashMap<String, String>> {
        let query = Query { fields: Some(format!("name,{}", metadata_field(key, system))), ..query };
        let mut values = HashMap::new();
        for number in 1.. {
            let reply = self.fetch_as(query.tenant.as_ref(), &query.path(self.is_system(), number)).await?;
            let page: MetadataPage = xml::parse(&reply.body)?;
            let is_last = !page.has_next || page.rows.is_empty();
            values.extend(page.rows.into_iter().filter_map(|(href, metadata)| {
                Some((href, metadata.0.into_iter().find(|entry| entry.key == key)?.value))
            }));
            if is_last {
                break;
            }
        }
        Ok(values)
    }

    /// Every page of a list under `/cloudapi`. The filter must hold no user's text, since it has no escapes.
    pub(crate) async fn list_json<T: DeserializeOwned>(&self, path: &str, filter: Option<&str>) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page<T> {
            page_count: Option<usize>,
            values: Vec<T>,
        }

        let (mut all, filter) = (Vec::new(), parameter("filter", filter));
        for number in 1.. {
            let page: Page<T> = self.get_json(&format!("{path}?pageSize={PAGE_SIZE}&page={number}{filter}")).await?;
            let is_last = page.values.is_empty() || page.page_count.is_none_or(|count| number >= count);
            all.extend(page.values);
            if is_last {
                break;
            }
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_add_a_condition_or_a_parameter() {
        let path = Query::new("vApp")
            .exactly("name", r"a&page=9;x==(1),\ é")
            .matching("status", &["on", "off"])
            .path(false, 2);
        let parameters: Vec<_> = url::form_urlencoded::parse(path.strip_prefix("query?").unwrap().as_bytes()).collect();
        assert_eq!(parameters.len(), 5);
        assert_eq!(parameters[4].1, r"name==a&page=9\;x==\(1\)\,\\ é;(status==on,status==off)");
    }

    #[test]
    fn a_system_user_asks_for_admin_types_unless_looking_as_a_tenant() {
        let tenant = Tenant { id: uuid::Uuid::nil(), name: "lab".into() };
        assert!(Query::new("vm").path(true, 1).contains("type=adminVM&"));
        assert!(Query::new("orgVdcNetwork").path(true, 1).contains("type=orgVdcNetwork&"));
        assert!(Query::new("catalog").seen_by(tenant).path(true, 1).contains("type=catalog&"));
    }
}
