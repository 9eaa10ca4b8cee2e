//! What a deployment is made from.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Settings, Tier};

pub(crate) type Inputs = Map<String, Value>;

const MAX_NICS: usize = 10;

#[derive(Clone)]
pub(crate) struct Blueprint {
    pub inputs: BTreeMap<String, Input>,
    pub components: Vec<Component>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    #[serde(rename = "type")]
    pub kind: InputType,
    /// An input without one is required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(default)]
    pub encrypted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum InputType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl InputType {
    pub(crate) fn admits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Integer => value.is_i64(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Array => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

/// A kind of machine, of which a deployment has any number.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Component {
    pub name: String,
    pub count: Amount,
    pub cpus: Amount,
    pub memory: Amount,
    pub storage: u32,
    pub power: Power,
    /// Whether it runs in a public cloud.
    pub cloud: bool,
    pub nics: Vec<NicKind>,
    pub properties: BTreeMap<String, Value>,
}

impl Default for Component {
    fn default() -> Self {
        Self {
            name: String::new(),
            count: Amount::Fixed(1),
            cpus: Amount::Fixed(1),
            memory: Amount::Fixed(1024),
            storage: 8,
            power: Power::On,
            cloud: false,
            nics: vec![NicKind::Dhcp],
            properties: BTreeMap::new(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or the name of an input")]
pub(crate) enum Amount {
    Fixed(u32),
    Input(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Power {
    On,
    Off,
}

/// How a NIC comes by its address.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NicKind {
    Static,
    Dhcp,
    Never,
    LinkLocal,
    /// Link-local at the first data collection, and from DHCP after that.
    LinkLocalFirst,
}

/// The least and the most that may be asked for.
#[derive(Clone, Copy)]
pub(crate) struct Limit(pub u32, pub u32);

impl Limit {
    pub(crate) const COUNT: Self = Self(1, 500);
    pub(crate) const CPUS: Self = Self(1, 32);
    /// In MB.
    pub(crate) const MEMORY: Self = Self(256, 262_144);
    /// In GB.
    pub(crate) const STORAGE: Self = Self(1, 4096);
    pub(crate) const LEASE_DAYS: Self = Self(1, 36_500);

    /// Reads a whole number, which clients also send as text.
    pub(crate) fn read(self, name: &str, value: &Value) -> Result<u32, String> {
        let Self(least, most) = self;
        let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
        let number = number.and_then(|number| u32::try_from(number).ok());
        (number.filter(|number| (least..=most).contains(number)))
            .ok_or_else(|| format!("{name} must be a whole number from {least} to {most}, not {value}"))
    }
}

impl Blueprint {
    pub(crate) fn check(&self) -> Result<(), String> {
        for (name, input) in &self.inputs {
            if input.default.as_ref().is_some_and(|default| !input.kind.admits(default)) {
                return Err(format!("the default of the input `{name}` has another type"));
            }
        }
        let mut names = HashSet::new();
        for Component { name, nics, .. } in &self.components {
            if name.trim().is_empty() || !names.insert(name) {
                return Err(format!("each component needs a name of its own, and `{name}` is none"));
            }
            if nics.len() > MAX_NICS {
                return Err(format!("the component `{name}` has more than {MAX_NICS} NICs"));
            }
        }
        self.tiers(&self.defaults()).map(drop)
    }

    pub(crate) fn defaults(&self) -> Inputs {
        self.inputs.iter().filter_map(|(name, input)| Some((name.clone(), input.default.clone()?))).collect()
    }

    /// The machines that these inputs ask for. A size whose input has no value is the least allowed.
    pub(crate) fn tiers(&self, inputs: &Inputs) -> Result<Vec<Tier>, String> {
        let tier = |component: &Component| {
            let read = |what: &str, amount: &Amount, limit: Limit| {
                let what = format!("the {what} of `{}`", component.name);
                match amount {
                    Amount::Fixed(number) => limit.read(&what, &(*number).into()),
                    Amount::Input(name) if self.inputs.get(name).is_some_and(|input| !input.encrypted) => {
                        inputs.get(name).map_or(Ok(limit.0), |value| limit.read(&what, value))
                    }
                    Amount::Input(name) => Err(format!("{what} names `{name}`, which is no plain input")),
                }
            };
            let settings = Settings {
                cpus: read("CPU count", &component.cpus, Limit::CPUS)?,
                memory: read("memory", &component.memory, Limit::MEMORY)?,
                storage: read("storage", &Amount::Fixed(component.storage), Limit::STORAGE)?,
                description: None,
                properties: component.properties.clone(),
            };
            let count = read("count", &component.count, Limit::COUNT)?;
            Ok(Tier { component: component.clone(), count, settings })
        };
        self.components.iter().map(tier).collect()
    }
}
