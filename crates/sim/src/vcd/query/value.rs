//! The value of one attribute of a record.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::filter::Term;
use crate::vcd::refs::Ref;
use crate::vcd::render::View;

pub(super) enum Value {
    /// The record does not show the attribute.
    Absent,
    Text(String),
    Number(u64),
    Entity(Ref),
    Time(Timestamp),
}

impl Value {
    pub(super) fn satisfies(&self, term: &Term) -> bool {
        term.operator.accepts(match self {
            Self::Absent => None,
            Self::Text(text) => Some(term.compare_text(text)),
            Self::Number(number) => term.value.parse().ok().map(|wanted| number.cmp(&wanted)),
            Self::Entity(entity) => (term.id == Some(entity.id)).then_some(Ordering::Equal),
            Self::Time(moment) => {
                let shown = moment.as_millisecond();
                term.value.parse().ok().map(|wanted: Timestamp| shown.cmp(&wanted.as_millisecond()))
            }
        })
    }

    /// Orders the values of one attribute, text without regard to case.
    pub(super) fn sort_key(self) -> (u128, String) {
        match self {
            Self::Absent => (0, String::new()),
            Self::Text(text) => (0, text.to_lowercase()),
            Self::Number(number) => (number.into(), String::new()),
            Self::Entity(entity) => (entity.id.as_u128(), String::new()),
            Self::Time(moment) => (moment.as_nanosecond().unsigned_abs(), String::new()),
        }
    }

    pub(super) fn show(self, view: View, as_urn: bool) -> Option<String> {
        match self {
            Self::Absent => None,
            Self::Text(text) => Some(text),
            Self::Number(number) => Some(number.to_string()),
            Self::Entity(entity) => Some(if as_urn { entity.urn() } else { view.href(entity) }),
            Self::Time(moment) => Some(format!("{moment:.3}")),
        }
    }

    pub(super) fn count<T>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Number(items.into_iter().count() as u64)
    }
}

macro_rules! shown_as_text {
    ($($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::Text(value.to_string())
            }
        }
    )*};
}
shown_as_text!(&str, &String, String, bool, std::net::IpAddr);

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<Ref> for Value {
    fn from(entity: Ref) -> Self {
        Self::Entity(entity)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}
