//! Writing a typed model back over the dynamic value that it was read from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Type, Value};

impl Type {
    /// Writes `new` over `base`, giving a value of exactly this type.
    ///
    /// Attributes that `new` lacks keep their value in `base`, and those that the type lacks are
    /// dropped. Where `new` only respells `base`, the spelling of `base` stays.
    pub(crate) fn overlay(&self, base: Option<&Value>, new: &Value) -> Value {
        match (self, base, new) {
            (Self::Object(attributes), _, Value::Map(_)) => {
                let overlaid = attributes.iter().map(|(name, ty)| {
                    let base = base.and_then(|base| base.get(name));
                    let value = match new.get(name) {
                        Some(new) => ty.overlay(base, new),
                        None => base.cloned().unwrap_or(Value::Null),
                    };
                    (name.clone(), value)
                });
                Value::Map(overlaid.collect())
            }
            (_, Some(base), _) if self.equivalent(base, new) => base.clone(),
            // A model reads a partly unknown collection as unknown; the known part is not lost.
            (_, Some(base), Value::Unknown) if base.has_unknown_element() => base.clone(),
            (Self::List(element) | Self::Set(element), _, Value::List(items)) => {
                let bases = base.map_or(&[][..], Value::items);
                let bases = match (self, &**element) {
                    (Self::Set(_), Self::Object(attributes)) => closest(attributes, bases, items),
                    _ => (0..items.len()).map(|index| bases.get(index)).collect(),
                };
                let pairs = bases.into_iter().zip(items);
                Value::List(pairs.map(|(base, new)| element.overlay(base, new)).collect())
            }
            _ => new.clone(),
        }
    }
}

/// For each new element of a set, the old one that it most resembles. Sets have no order, so
/// resemblance is the only identity that their elements have.
fn closest<'a>(attributes: &BTreeMap<String, Type>, old: &'a [Value], new: &[Value]) -> Vec<Option<&'a Value>> {
    let shared = |old: &Value, new: &Value| {
        let agrees = |(name, ty): &(&String, &Type)| {
            let value = new.attribute(name);
            !ty.is_zero(value) && ty.equivalent(old.attribute(name), value)
        };
        attributes.iter().filter(agrees).count()
    };
    let mut candidates: Vec<_> = (0..new.len())
        .flat_map(|n| (0..old.len()).map(move |o| (n, o)))
        .map(|(n, o)| (Reverse(shared(&old[o], &new[n])), n, o))
        .filter(|(Reverse(shared), ..)| *shared > 0)
        .collect();
    candidates.sort_unstable();

    let mut unclaimed: Vec<_> = old.iter().map(Some).collect();
    let mut chosen = vec![None; new.len()];
    for (_, n, o) in candidates {
        chosen[n] = chosen[n].or_else(|| unclaimed[o].take());
    }
    chosen
}
