//! The same filters and pages, for the lists of the JSON API.

use serde_json::{Value, json};

use super::Query;
use super::filter::Term;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::version::Api;

/// The text of a field such as `ownerRef.id`.
fn field_of(value: &Value, field: &str) -> String {
    match field.split('.').fold(value, |value, key| &value[key]) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Query {
    pub(crate) fn parse_for_list(text: &str, api: Api) -> Result<Self> {
        Self::parse_among(&["filter", "filterEncoded", "page", "pageSize", "sortAsc", "sortDesc"], text, api)
    }

    /// Filters and sorts `values`, by `fields` only.
    pub(crate) fn select(&self, fields: &[&str], mut values: Vec<Value>) -> Result<Vec<Value>> {
        let mut named = self.filter.terms().into_iter().map(|term| term.field.as_str()).chain(self.sort_field());
        if let Some(unknown) = named.find(|field| !fields.contains(field)) {
            return Err(ApiError::not_simulated(format_args!("filtering or sorting this list by \"{unknown}\"")));
        }
        let satisfies =
            |value: &Value, term: &Term| term.operator.accepts(Some(term.compare_text(&field_of(value, &term.field))));
        values.retain(|value| self.filter.holds(&|term| satisfies(value, term)));
        if let Some(field) = self.sort_field() {
            self.sort(&mut values, |value| field_of(value, field).to_lowercase());
        }
        Ok(values)
    }

    pub(crate) fn json_page(&self, total: usize, values: &[Value]) -> Value {
        json!({
            "resultTotal": total,
            "pageCount": total.div_ceil(self.page_size),
            "page": self.page,
            "pageSize": self.page_size,
            "associations": null,
            "values": values,
        })
    }
}
