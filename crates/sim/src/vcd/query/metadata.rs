//! Metadata in a query: `fields=metadata:KEY` and `filter=metadata:KEY==STRING:value`.

use jiff::Timestamp;

use super::filter::Term;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Domain, Metadata, ValueKind};

const MAX_KEYS: usize = 8;
/// In lower case, as the values of terms are.
const KINDS: [(&str, ValueKind); 4] = [
    ("string:", ValueKind::String),
    ("number:", ValueKind::Number),
    ("boolean:", ValueKind::Boolean),
    ("datetime:", ValueKind::DateTime),
];

#[derive(PartialEq)]
pub(super) struct MetadataField<'a>(Domain, &'a str);

fn typed(term: &Term) -> Option<(ValueKind, &str)> {
    KINDS.into_iter().find_map(|(prefix, kind)| Some((kind, term.value.strip_prefix(prefix)?)))
}

pub(super) fn check_term(term: &Term) -> Result<()> {
    let untyped = || {
        ApiError::bad_request(format!(
            "The value for {} must start with STRING:, NUMBER:, BOOLEAN: or DATETIME:.",
            term.field
        ))
    };
    typed(term).map(drop).ok_or_else(untyped)
}

impl<'a> MetadataField<'a> {
    pub(super) fn named(field: &'a str) -> Option<Self> {
        let general = field.strip_prefix("metadata:").map(|key| Self(Domain::General, key));
        general.or_else(|| field.strip_prefix("metadata@SYSTEM:").map(|key| Self(Domain::System, key)))
    }

    pub(super) fn all_in(fields: &'a str) -> Result<Vec<Self>> {
        let keys: Vec<_> = fields.split(',').filter_map(Self::named).collect();
        if keys.len() > MAX_KEYS {
            return Err(ApiError::bad_request(format!("A query can name at most {MAX_KEYS} metadata fields.")));
        }
        Ok(keys)
    }

    pub(super) fn pick(fields: &[Self], mut metadata: Metadata) -> Metadata {
        metadata.0.retain(|(domain, key), _| fields.iter().any(|field| *field == MetadataField(*domain, key)));
        metadata
    }

    pub(super) fn satisfies(&self, metadata: &Metadata, term: &Term) -> bool {
        let order = || {
            let (kind, wanted) = typed(term)?;
            let text = &metadata.get(self.0, self.1).ok().filter(|value| value.kind == kind)?.text;
            Some(match kind {
                ValueKind::Number => text.parse::<i64>().ok()?.cmp(&wanted.parse().ok()?),
                ValueKind::DateTime => text.parse::<Timestamp>().ok()?.cmp(&wanted.parse().ok()?),
                ValueKind::String | ValueKind::Boolean => Term::new("", term.operator, wanted).compare_text(text),
            })
        };
        term.operator.accepts(order())
    }
}
