//! What a user asks of a deployment.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{Error, Power, Properties, Result, Subject};

/// The key for the number of machines of a component.
pub const CLUSTER: &str = "_cluster";
/// The keys that can be set and are also read back.
pub const SIZES: [&str; 3] = ["cpu", "memory", "storage"];
/// Stands for the value of a custom property in which the machines of a component may differ. It is never sent.
pub const UNCERTAIN: &str = "(may differ between machines)";
/// The deployment's property for the length of its lease.
pub const LEASE_DAYS: &str = "_leaseDays";

/// The keys that are read back, with their places in a machine's data.
pub(super) const FACTS: [(&str, &str); 14] = [
    ("cpu", "MachineCPU"),
    ("memory", "MachineMemory"),
    ("storage", "MachineStorage"),
    ("name", "MachineName"),
    ("ip_address", "ip_address"),
    ("primary_ip_address", "ip_address"),
    ("id", "machineId"),
    ("type", "MachineType"),
    ("guest_operating_system", "MachineGuestOperatingSystem"),
    ("blueprint_name", "MachineBlueprintName"),
    ("reservation_name", "MachineReservationName"),
    ("interface_type", "MachineInterfaceType"),
    ("group_name", "MachineGroupName"),
    ("destruction_date", "MachineDestructionDate"),
];
pub(super) const NIC_FACTS: [(&str, &str); 3] =
    [("IPAddress", "NETWORK_ADDRESS"), ("MACAddress", "NETWORK_MAC_ADDRESS"), ("Name", "NETWORK_NAME")];

/// A catalog item or a business group. With both parts given, they must agree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reference {
    pub id: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Components {
    ByName(BTreeMap<String, Properties>),
    /// Each key is a component, a dot and a property. Both parts may hold dots.
    Dotted(Properties),
}

impl Default for Components {
    fn default() -> Self {
        Self::ByName(BTreeMap::new())
    }
}

/// `None` asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Wish {
    pub item: Reference,
    pub group: Reference,
    pub description: Option<String>,
    pub reasons: Option<String>,
    /// Of the deployment itself.
    pub properties: Properties,
    pub components: Components,
    /// The dotted keys that were once in `components` and are no longer. They go back to what the blueprint has.
    pub withdrawn: BTreeSet<String>,
    pub lease_days: Option<i64>,
    /// It wins over `lease_days`.
    pub lease_end: Option<jiff::Timestamp>,
    pub owner: Option<String>,
    pub power: Option<Power>,
}

impl Wish {
    pub(super) fn days(&self) -> Option<i64> {
        self.properties.get(LEASE_DAYS).and_then(|days| days.parse().ok()).or(self.lease_days)
    }
}

impl Components {
    /// Every property, under a dotted key.
    pub fn dotted(&self) -> Properties {
        match self {
            Self::Dotted(properties) => properties.clone(),
            Self::ByName(components) => (components.iter())
                .flat_map(|(name, it)| it.iter().map(move |(key, text)| (format!("{name}.{key}"), text.clone())))
                .collect(),
        }
    }

    /// Keeps the properties whose dotted keys pass.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        match self {
            Self::Dotted(properties) => properties.retain(|key, _| keep(key)),
            Self::ByName(components) => {
                for (name, properties) in components {
                    properties.retain(|key, _| keep(&format!("{name}.{key}")));
                }
            }
        }
    }

    /// Sets the properties that `more` has.
    pub fn extend(&mut self, more: Self) {
        match (self, more) {
            (Self::ByName(components), Self::ByName(more)) => {
                for (name, properties) in more {
                    components.entry(name).or_default().extend(properties);
                }
            }
            (any, more) => *any = Self::Dotted(any.dotted().into_iter().chain(more.dotted()).collect()),
        }
    }

    /// The components that are named outright.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let named = if let Self::ByName(components) = self { Some(components) } else { None };
        named.into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// The components that are named, if none of them has a dot in its name.
    pub(super) fn likely_names(&self) -> Vec<&str> {
        match self {
            Self::ByName(_) => self.names().collect(),
            Self::Dotted(properties) => properties.keys().filter_map(|key| Some(key.split_once('.')?.0)).collect(),
        }
    }

    /// The properties of each component, without the placeholders. `known` are the components that there are.
    pub(super) fn resolve(&self, known: &[&str]) -> Result<BTreeMap<String, Properties>> {
        let unknown = |problem: String| Error::unknown(Subject::Components, &problem, known.iter().copied());
        let mut resolved = BTreeMap::<String, Properties>::new();
        match self {
            Self::ByName(components) => match components.keys().find(|name| !known.contains(&name.as_str())) {
                Some(name) => return Err(unknown(format!("the catalog item has no component {name:?}"))),
                None => resolved.clone_from(components),
            },
            Self::Dotted(properties) => {
                for (key, value) in properties {
                    let problem = || unknown(format!("{key:?} does not start with a component and a dot"));
                    let (component, property) = split_key(key, known).ok_or_else(problem)?;
                    resolved.entry(component.into()).or_default().insert(property.into(), value.clone());
                }
            }
        }
        for properties in resolved.values_mut() {
            properties.retain(|key, value| !(value.is_empty() && is_read_back(key)));
        }
        Ok(resolved)
    }
}

/// Splits a dotted key after the longest component that it starts with.
pub fn split_key<'a>(key: &'a str, components: &[&str]) -> Option<(&'a str, &'a str)> {
    let mut splits = key.rmatch_indices('.').map(|(dot, _)| (&key[..dot], &key[dot + 1..]));
    splits.find(|(component, property)| components.contains(component) && !property.is_empty())
}

/// Whether vRA shows the value of a key, so that `""` asks for it.
pub fn is_read_back(key: &str) -> bool {
    FACTS.iter().any(|(name, _)| *name == key) || nic_fact(key).is_some()
}

/// The NIC and the field that a key such as `Network0.IPAddress` names.
pub(super) fn nic_fact(key: &str) -> Option<(usize, &'static str)> {
    let (nic, name) = key.strip_prefix("Network")?.split_once('.')?;
    Some((nic.parse().ok()?, NIC_FACTS.iter().find(|(fact, _)| *fact == name)?.1))
}

/// Refuses a value for a key that only vRA sets, or that must be a count and is not.
pub(super) fn check_settable(component: &str, key: &str, value: &str) -> Result<()> {
    let problem = if SIZES.contains(&key) || key == CLUSTER {
        if value.parse::<u32>().is_ok_and(|number| number.to_string() == value) {
            return Ok(());
        }
        "must be a whole number"
    } else if is_read_back(key) {
        "is chosen by vRA. Give it the value \"\" to have it filled in"
    } else {
        return Ok(());
    };
    Err(Error::invalid(Subject::Components, format!("{key:?} of component {component:?} {problem}")))
}
