//! What is swept: one type, with an input of any size.

use serde_json::{Map, Value};
use vmuster_testkit::Config;

/// The name of every resource and data source that is timed.
pub(super) const NAME: &str = "it";

/// In the place of a resource type: all of a provider's data sources.
pub(super) const DATA_SOURCES: &str = "data sources";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cloud {
    Vcd,
    Vra7,
    Vra7Legacy,
    Vra8,
    Azure,
    Classic,
}

impl Cloud {
    pub(super) const ALL: [Self; 6] = [Self::Vcd, Self::Vra7, Self::Vra7Legacy, Self::Vra8, Self::Azure, Self::Classic];

    pub(super) fn provider(self) -> &'static str {
        ["vcd", "vra7", "vra7-legacy", "vra", "azurerm", "azure"][self as usize]
    }

    pub(super) fn local_name(self) -> &'static str {
        if self == Self::Vra7Legacy { "vra7" } else { self.provider() }
    }

    pub(super) fn simulator(self) -> &'static str {
        ["vcd", "vra7", "vra7", "vra8", "azure", "azure"][self as usize]
    }
}

/// How much of a type the official provider has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    Whole,
    LacksImport,
    LacksType,
}

#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub(super) cloud: Cloud,
    pub(super) kind: &'static str,
    /// What a size counts, in the plural.
    pub(super) unit: &'static str,
    /// Timed beside the official provider.
    pub(super) sizes: &'static [u32],
    /// Costs are compared at this size and at ten times it.
    pub(super) growth_from: u32,
    pub(super) peer: Peer,
    pub(super) world: fn(u32) -> String,
    /// What must exist first.
    pub(super) base: fn(u32) -> Config,
    /// Of the resource at a size, in edition 0 as created and in edition 1 as updated. Of data sources, by their type.
    pub(super) arguments: fn(u32, u32) -> Value,
    /// From the attributes of an instance.
    pub(super) import_id: fn(&Value) -> String,
}

impl Subject {
    pub(super) const fn new(cloud: Cloud, kind: &'static str, unit: &'static str) -> Self {
        Self {
            cloud,
            kind,
            unit,
            sizes: &[1],
            growth_from: 13,
            peer: Peer::Whole,
            world: |_| String::new(),
            base: |_| Config::default(),
            arguments: |_, _| Value::Object(Map::new()),
            import_id: |it| text(it, "id").to_owned(),
        }
    }

    pub(super) fn name(&self) -> String {
        let is_ambiguous = self.is_data() || self.cloud == Cloud::Vra7Legacy;
        if is_ambiguous { format!("{} {}", self.cloud.provider(), self.kind) } else { self.kind.to_owned() }
    }

    pub(super) fn is_data(&self) -> bool {
        self.kind == DATA_SOURCES
    }

    pub(super) fn has_update(&self) -> bool {
        (self.arguments)(1, 0) != (self.arguments)(1, 1)
    }

    pub(super) fn config(&self, size: u32, edition: u32) -> Config {
        let base = (self.base)(size);
        match (self.arguments)(size, edition) {
            Value::Object(sources) if self.is_data() => sources.into_iter().fold(base, |config, (kind, mut own)| {
                own["count"] = size.into();
                config.with_data(&format!("{kind}.{NAME}"), own)
            }),
            arguments => base.with(&format!("{}.{NAME}", self.kind), arguments),
        }
    }
}

pub(super) fn text<'a>(attributes: &'a Value, name: &str) -> &'a str {
    attributes[name].as_str().unwrap_or_default()
}

/// A map of so many entries, whose values differ between editions.
pub(super) fn entries(size: u32, edition: u32) -> Value {
    (0..size).map(|index| (format!("key-{index}"), format!("value {index} of edition {edition}"))).collect()
}
