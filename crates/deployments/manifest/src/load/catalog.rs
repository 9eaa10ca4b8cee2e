//! Things that are defined under a name and referred to elsewhere.

use indexmap::IndexMap;
use vmuster_document::{Field, Fields, Origin};

/// What sort of thing a catalog holds, and how one is written.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// As in "zone".
    pub(super) noun: &'static str,
    /// As in "a zone".
    pub(super) one: &'static str,
    /// The key of the list, in each dialect.
    pub(super) sections: &'static [&'static str],
    /// The keys of an item. The first gives its name.
    pub(super) keys: &'static [&'static str],
}

pub(super) struct Catalog<T> {
    kind: Kind,
    /// An item with a mistake keeps its name but has no value, so that uses of it are not blamed too.
    items: IndexMap<String, (Origin, Option<T>)>,
    /// False if a name could not be read, so that an unknown name may be no mistake.
    is_complete: bool,
}

impl<T> Catalog<T> {
    /// Joins the lists of all `documents`. `read` is given each item and its name.
    pub(super) fn read<'a>(
        kind: Kind,
        documents: &[Fields<'a>],
        read: impl FnMut(Fields<'a>, String) -> Option<T>,
    ) -> Self {
        Self::read_at_most(usize::MAX, kind, documents, read)
    }

    pub(super) fn read_at_most<'a>(
        most: usize,
        kind: Kind,
        documents: &[Fields<'a>],
        mut read: impl FnMut(Fields<'a>, String) -> Option<T>,
    ) -> Self {
        let mut catalog = Self { kind, items: IndexMap::new(), is_complete: true };
        for (_, section) in documents.iter().filter_map(|document| document.either(kind.sections)) {
            let items = section.list_of_at_most(most, &format!("{}s", kind.noun));
            catalog.is_complete &= items.is_some();
            for item in items.into_iter().flatten() {
                let fields = item.fields(kind.one, kind.keys);
                let name = fields.and_then(|fields| fields.require(kind.keys[0])).and_then(|f| Some((f, f.text()?)));
                let value = fields.and_then(|fields| read(fields, name.clone().map(|name| name.1).unwrap_or_default()));
                match name {
                    Some((field, name)) => catalog.define(field, name, value),
                    None => catalog.is_complete = false,
                }
            }
        }
        catalog
    }

    fn define(&mut self, field: Field, name: String, value: Option<T>) {
        if let Some((first, _)) = self.items.get(&name) {
            let message = format!("duplicate {} name {}", self.kind.noun, field.quoted());
            field.report(message, format!("the first is at {first}: rename or remove one"));
        } else {
            self.items.insert(name, (field.origin.clone(), value));
        }
    }

    /// The item that `reference` names. An unknown name is reported.
    pub(super) fn find(&self, reference: Field) -> Option<&T> {
        let name = reference.text()?;
        if let Some((_, value)) = self.items.get(&name) {
            return value.as_ref();
        }
        if self.is_complete {
            let hint = if self.items.is_empty() {
                format!("define it under `{}`", self.kind.sections.join("` or `"))
            } else {
                reference.reader.suggestion(&name, self.items.keys().map(String::as_str))
            };
            reference.report(format!("unknown {} {}", self.kind.noun, reference.quoted()), hint);
        }
        None
    }

    /// Names that differ only in case, `_` for `-`, or other signs would be one name in DNS.
    pub(super) fn refuse_similar_names(&self, at: Field) {
        let mut seen = IndexMap::new();
        for (name, (origin, _)) in &self.items {
            let mut canonical = name.to_lowercase().replace('_', "-");
            canonical.retain(|c| c.is_alphanumeric() || c == '-');
            if let Some(first) = seen.insert(canonical, origin) {
                let message = format!("{} name {} is too like another", self.kind.noun, origin.quote(name));
                let hint = format!("case, `_` for `-` and other signs do not tell it from the one at {first}");
                at.reader.report(origin, message, hint);
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.items.get(name)?.1.as_ref()
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.items.contains_key(name)
    }

    /// Whether it is certain that nothing was defined.
    pub(super) fn is_empty(&self) -> bool {
        self.is_complete && self.items.is_empty()
    }

    /// Stops reporting unknown names, if there are no known ones.
    pub(super) fn excuse_if_empty(&mut self) {
        self.is_complete &= !self.items.is_empty();
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.items.values().filter_map(|(_, value)| value.as_ref())
    }

    pub(super) fn into_values(self) -> impl Iterator<Item = T> {
        self.items.into_values().filter_map(|(_, value)| value)
    }
}
