//! The metadata attributes that several resources share, and the provider's rules for ignoring entries.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex_lite::Regex;
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, block};
use vmuster_vcd::{Metadata, MetadataWish};

use crate::common::{is_true, sendable, text};

pub(crate) type TextMap = BTreeMap<String, String>;

const TEXT: &str = "MetadataStringValue";
const TYPES: &[&str] = &[TEXT, "MetadataNumberValue", "MetadataBooleanValue", "MetadataDateTimeValue"];

block! {
    pub struct Labels {
        /// Metadata as plain text.
        metadata: TextMap = optional_computed().deprecated("Use metadata_entry.").conflicts_with(&["metadata_entry"]),
        /// All of the metadata. Without any block it is left alone, and one empty block removes it all.
        metadata_entry: Vec<MetadataEntry> = set_block().computed(),
    }

    /// One typed metadata entry. All but `is_system` must be set.
    pub struct MetadataEntry {
        /// The entry's name.
        key: String = optional().check(sendable),
        /// Its value.
        value: String = optional().check(sendable),
        /// The type of the value.
        r#type: String = optional().one_of(TYPES),
        /// What other users may do with it.
        user_access: String = optional().one_of(&["READWRITE", "READONLY", "PRIVATE"]),
        /// Whether it is in the SYSTEM domain, which only a System user can write.
        is_system: bool = optional(),
    }

    /// Entries that something else manages. They are left out of `metadata_entry`, and never removed.
    pub struct IgnoredMetadata {
        /// Only on resources of this type.
        resource_type: String = optional(),
        /// Only on resources of this name.
        resource_name: String = optional(),
        /// Only keys in which this regular expression is found.
        key_regex: String = optional().check(regular_expression),
        /// Only values in which this regular expression is found.
        value_regex: String = optional().check(regular_expression),
        /// What a `metadata_entry` that matches causes.
        conflict_action: String = optional().default("error").one_of(&["error", "warn", "none"]),
    }
}

pub(crate) fn regular_expression(pattern: &str) -> Result<(), String> {
    Regex::new(pattern).map(drop).map_err(|cause| format!("must be a regular expression: {cause}"))
}

/// The provider's `ignore_metadata_changes`, or those of them that apply to one resource.
#[derive(Clone, Default)]
pub(crate) struct Ignored(Vec<Arc<Rule>>);

struct Rule {
    block: IgnoredMetadata,
    key: Option<Regex>,
    value: Option<Regex>,
}

impl Ignored {
    pub(crate) fn new(blocks: &[IgnoredMetadata]) -> Result<Self, Diagnostic> {
        let rule = |block: &IgnoredMetadata| {
            let parts = [&block.resource_type, &block.resource_name, &block.key_regex, &block.value_regex];
            if parts.iter().all(|part| part.non_empty().is_none() && !part.is_unknown()) {
                let detail = "Each `ignore_metadata_changes` block must say what it ignores.";
                return Err(Diagnostic::error("Invalid provider settings", detail)
                    .at(Path::attribute("ignore_metadata_changes")));
            }
            let compiled = |pattern: &Attr<String>| Regex::new(pattern.non_empty()?).ok();
            Ok(Arc::new(Rule {
                block: block.clone(),
                key: compiled(&block.key_regex),
                value: compiled(&block.value_regex),
            }))
        };
        blocks.iter().map(rule).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn on(&self, resource_type: &str, name: &str) -> Self {
        // A rule names a kind of entity, whichever resource type manages it.
        fn entity(resource_type: &str) -> &str {
            match resource_type {
                "vcd_vm" => "vcd_vapp_vm",
                "vcd_composed_vapp" => "vcd_vapp",
                other => other,
            }
        }
        let applies = |rule: &&Arc<Rule>| {
            rule.block.resource_type.non_empty().is_none_or(|kind| entity(kind) == entity(resource_type))
                && rule.block.resource_name.non_empty().is_none_or(|only| only == name)
        };
        Self(self.0.iter().filter(applies).cloned().collect())
    }

    fn rule_for(&self, key: &str, value: &str) -> Option<&Rule> {
        let finds = |pattern: &Option<Regex>, text| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text));
        self.0.iter().find(|rule| finds(&rule.key, key) && finds(&rule.value, value)).map(|rule| &**rule)
    }
}

impl MetadataEntry {
    fn parts(&self) -> [&Attr<String>; 4] {
        [&self.key, &self.value, &self.r#type, &self.user_access]
    }

    fn is_blank(&self) -> bool {
        self.parts().iter().all(|part| !part.is_unknown() && part.non_empty().is_none())
    }
}

impl Labels {
    /// Checks the entries, and marks the form that was not written as changing with the one that was.
    pub(crate) fn plan(
        &mut self,
        prior: Option<&Self>,
        config: &Self,
        ignored: &Ignored,
        at: &Path,
        diagnostics: &mut Diagnostics,
    ) {
        let path = at.child("metadata_entry");
        let entries = config.metadata_entry.items();
        for (position, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.is_blank()) {
            let key = text(&entry.key);
            let is_twin =
                |other: &MetadataEntry| other.key == entry.key && is_true(other.is_system) == is_true(entry.is_system);
            let action = entry.key.get().zip(entry.value.get()).and_then(|(key, value)| ignored.rule_for(key, value));
            let conflict = format!("The entry {key:?} matches a block of the provider's `ignore_metadata_changes`.");
            let problem = match action.map(|rule| text(&rule.block.conflict_action)) {
                _ if entry.parts().iter().any(|part| part.is_null()) => Diagnostic::error(
                    "Invalid value",
                    format!("The entry {key:?} must set `key`, `value`, `type` and `user_access`."),
                ),
                _ if !entry.key.is_unknown() && entries[..position].iter().any(is_twin) => {
                    Diagnostic::error("Invalid value", format!("The key {key:?} is in more than one `metadata_entry`."))
                }
                None | Some("none") => continue,
                Some("warn") => Diagnostic::warning("Ignored metadata is set", conflict),
                Some(_) => Diagnostic::error("Ignored metadata is set", conflict),
            };
            diagnostics.push(problem.at(path.clone()));
        }
        let Some(prior) = prior else { return };
        let is_bare =
            |labels: &Self| labels.metadata_entry.get().is_some_and(|all| all.iter().all(MetadataEntry::is_blank));
        if is_bare(prior) && is_bare(self) {
            self.metadata_entry.clone_from(&prior.metadata_entry);
        }
        if !same_set(&self.metadata_entry, &prior.metadata_entry) {
            self.metadata = Attr::Unknown;
        } else if self.metadata != prior.metadata {
            self.metadata_entry = Attr::Unknown;
        }
    }

    /// What the plan changes. `prior` is `None` for a new entity, which may have inherited entries from its source.
    pub(crate) fn wish(&self, prior: Option<&Self>, config: &Self, ignored: &Ignored) -> Option<MetadataWish> {
        let has_domains = !config.metadata_entry.items().is_empty();
        let entries = if has_domains {
            let changes = prior.is_none_or(|prior| !same_set(&prior.metadata_entry, &self.metadata_entry));
            changes.then(|| {
                self.metadata_entry.items().iter().filter(|block| !block.is_blank()).map(typed_entry).collect()
            })?
        } else {
            let changes = !config.metadata.is_null() && prior.is_none_or(|prior| prior.metadata != self.metadata);
            self.metadata.get().filter(|_| changes)?.iter().map(|(key, value)| plain_entry(key, value)).collect()
        };
        let before = prior.map(|prior| prior.metadata.cloned().unwrap_or_default());
        let ignored = ignored.clone();
        let removes = move |entry: &vmuster_vcd::MetadataEntry| {
            let was_shown = before.as_ref().map_or(!entry.system, |before| before.contains_key(&entry.key));
            was_shown && (has_domains || !entry.system) && ignored.rule_for(&entry.key, &entry.value).is_none()
        };
        Some(MetadataWish { entries, removes: Arc::new(removes) })
    }

    /// These attributes as the server shows them.
    pub(crate) fn showing(&self, metadata: &Metadata, ignored: &Ignored) -> Self {
        let own = || metadata.0.iter().filter(|entry| !entry.is_origin());
        let is_set_here = |key: &str| self.metadata_entry.items().iter().any(|block| text(&block.key) == key);
        let blocks = own()
            .filter(|entry| ignored.rule_for(&entry.key, &entry.value).is_none() || is_set_here(&entry.key))
            .map(|entry| MetadataEntry {
                key: entry.key.clone().into(),
                value: entry.value.clone().into(),
                r#type: entry.kind.clone().into(),
                user_access: entry.visibility.clone().into(),
                is_system: entry.system.into(),
            });
        let mut blocks: Vec<_> = blocks.collect();
        if blocks.is_empty() {
            blocks.extend(self.metadata_entry.items().iter().filter(|block| block.is_blank()).cloned());
        }
        Self {
            metadata: own().map(|entry| (entry.key.clone(), entry.value.clone())).collect::<TextMap>().into(),
            metadata_entry: blocks.into(),
        }
    }
}

/// `inherited_metadata`: what Cloud Director wrote about an entity's origin.
pub(crate) fn inherited(metadata: &Metadata) -> Attr<TextMap> {
    let origin = metadata.0.iter().filter(|entry| entry.is_origin());
    origin.map(|entry| (entry.key.clone(), entry.value.clone())).collect::<TextMap>().into()
}

/// Whether two sets of blocks are equal, in whatever order.
pub(crate) fn same_set<T: PartialEq>(one: &Attr<Vec<T>>, other: &Attr<Vec<T>>) -> bool {
    let (ones, others) = (one.items(), other.items());
    one.is_unknown() == other.is_unknown()
        && ones.len() == others.len()
        && ones.iter().all(|item| others.contains(item))
}

fn plain_entry(key: &str, value: &str) -> vmuster_vcd::MetadataEntry {
    vmuster_vcd::MetadataEntry {
        key: key.into(),
        value: value.into(),
        kind: TEXT.into(),
        visibility: "READWRITE".into(),
        system: false,
    }
}

fn typed_entry(block: &MetadataEntry) -> vmuster_vcd::MetadataEntry {
    vmuster_vcd::MetadataEntry {
        kind: text(&block.r#type).into(),
        visibility: text(&block.user_access).into(),
        system: is_true(block.is_system),
        ..plain_entry(text(&block.key), text(&block.value))
    }
}
