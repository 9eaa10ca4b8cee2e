//! A map of machines' properties, in which `""` asks for a value that vRA chooses.

use std::collections::BTreeMap;

use vmuster_plugin::Attr;
use vmuster_vra::Properties;
use vmuster_vra::v7::{CLUSTER, Instance, SIZES, is_read_back};

pub(super) type Map = BTreeMap<String, Attr<String>>;

/// The keys that a map starts with when nothing says which are wanted, as after an import.
pub(super) const USUAL_KEYS: [&str; 5] = ["cpu", "memory", "storage", "name", "ip_address"];

/// Whether a key may name a property for which `holds`. Dotted keys start with a component, which is not known yet.
pub(super) type Names = fn(key: &str, holds: fn(&str) -> bool) -> bool;

/// [`Names`] for a dotted key. A property has at most one dot of its own if vRA reads it back.
pub(super) fn ends_with(key: &str, holds: fn(&str) -> bool) -> bool {
    key.rmatch_indices('.').take(2).any(|(dot, _)| holds(&key[dot + 1..]) && !key[..dot].ends_with(".VirtualMachine"))
}

/// For a dotted key.
pub(super) fn is_placeholder(key: &str, text: &str) -> bool {
    text.is_empty() && ends_with(key, is_read_back)
}

pub(super) fn known(map: &Attr<Map>) -> Properties {
    map.get().into_iter().flatten().filter_map(|(key, value)| Some((key.clone(), value.cloned()?))).collect()
}

/// A placeholder is unknown until it is filled, and then keeps its value. A key that is left out is a change only if
/// it `is_given`.
pub(super) fn plan(
    config: &Attr<Map>,
    prior: Option<&Attr<Map>>,
    names: Names,
    is_given: impl Fn(&str) -> bool,
) -> Attr<Map> {
    let Attr::Known(config) = config else {
        let mut planned = prior.filter(|_| config.is_null()).cloned().unwrap_or(Attr::Unknown);
        planned.get_mut().into_iter().for_each(|map| map.retain(|key, _| !is_given(key)));
        return planned;
    };
    let before = |key: &String| prior?.get()?.get(key);
    let mut planned = config.clone();
    for (key, value) in &mut planned {
        if *value == "".into() && names(key, is_read_back) {
            *value = before(key).cloned().unwrap_or(Attr::Unknown);
        }
    }
    let keeps_all = |prior: &Attr<Map>| {
        prior.get().into_iter().flat_map(Map::keys).all(|key| config.contains_key(key) || !is_given(key))
    };
    match prior {
        Some(prior) if keeps_all(prior) && config.keys().all(|key| before(key) == planned.get(key)) => prior.clone(),
        _ => planned.into(),
    }
}

pub(super) fn forget_addresses(map: &mut Attr<Map>, names: Names) {
    let is_address = |key: &str| is_read_back(key) && (key.ends_with("ip_address") || key.ends_with(".IPAddress"));
    for (_, value) in map.get_mut().into_iter().flatten().filter(|(key, _)| names(key, is_address)) {
        *value = Attr::Unknown;
    }
}

/// Brings one entry up to date from the machines of its component.
pub(super) fn show<'a>(value: &mut Attr<String>, key: &str, instances: impl Iterator<Item = &'a Instance>) {
    if key == CLUSTER {
        *value = instances.count().to_string().into();
        return;
    }
    let mut shown: Vec<_> = instances.filter_map(|instance| instance.read_back(key)).collect();
    if SIZES.contains(&key) {
        // Machines that disagree give a list, which equals no configured size.
        shown.retain(|size| !size.is_empty());
        shown.dedup();
    } else {
        shown.truncate(1);
    }
    if !shown.is_empty() || value.is_unknown() {
        *value = shown.join(",").into();
    }
}
