//! Plans a block from its declared rules, with the semantics of the old SDK, so that this
//! provider and an official one each plan clean on the other's state.
//!
//! Each attribute keeps its prior spelling unless it really changes. That is decided attribute by
//! attribute, never for the whole resource, because the engine plans again before it applies and
//! rejects a known value that differs between the two plans.

#[cfg(test)]
mod keyed_tests;
mod matching;
mod replace;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub(crate) use replace::replacement_paths;

use crate::diagnostics::{Diagnostics, Path};
use crate::model::{Block, Declaration, Field, Nested};
use crate::value::{Type, Value};

/// Plans a block as if it did not exist yet.
pub fn plan_as_new<B: Block>(config: &B) -> Result<B, Diagnostics> {
    Ok(B::from_object(&plan(B::declaration(), &config.to_object(), None))?)
}

/// The changes to a block that its rules say cannot be made in place.
pub fn replacing_changes<B: Block>(prior: &B, config: &B, planned: &B) -> Vec<Path> {
    replacement_paths(B::declaration(), &config.to_object(), &prior.to_object(), &planned.to_object())
}

/// The state that `config` asks for. `prior` is `None` for a block that does not exist yet.
pub(crate) fn plan(declaration: &Declaration, config: &Value, prior: Option<&Value>) -> Value {
    let Value::Map(attributes) = config else {
        return config.clone();
    };
    let planned = attributes.iter().map(|(name, configured)| {
        let prior = prior.map(|prior| prior.attribute(name));
        let planned = match declaration.field(name) {
            Some(field) => plan_field(field, configured, prior),
            None => plan_undeclared(configured, prior),
        };
        (name.clone(), planned)
    });
    Value::Map(planned.collect())
}

/// We know no rule for an attribute that only the advertised schema has, so we leave it alone.
fn plan_undeclared(configured: &Value, prior: Option<&Value>) -> Value {
    let is_unset = configured.is_null() || configured.is_empty_collection();
    prior.filter(|_| is_unset).unwrap_or(configured).clone()
}

fn plan_field(field: &Field, configured: &Value, prior: Option<&Value>) -> Value {
    if field.unsupported
        && !configured.is_unknown()
        && let Some(prior) = prior.and_then(Value::non_null)
    {
        return prior.clone();
    }
    let wanted = match (&field.default, &field.nested) {
        (Some(default), _) if field.is_unset(configured) => default.clone(),
        _ if field.is_unset(configured) && field.is_computed() => {
            return prior.cloned().unwrap_or(Value::Unknown);
        }
        (_, Some(Nested { declaration, key: Some(key), .. })) if !configured.items().is_empty() => {
            plan_keyed(declaration, key, configured.items(), prior.map_or(&[][..], Value::items))
        }
        (_, Some(nested)) if !configured.items().is_empty() => {
            let priors = prior.map_or(&[][..], Value::items);
            let plan_blocks = if field.is_set() { plan_set } else { plan_list };
            Value::List(plan_blocks(nested.declaration, configured.items(), priors))
        }
        _ => match field.stored_as.zip(configured.as_str()) {
            Some((normalise, text)) => Value::String(normalise(text)),
            None => configured.clone(),
        },
    };
    match prior {
        Some(prior) if is_no_change(field, prior, &wanted) => prior.clone(),
        _ if field.as_attribute => with_zeros(&field.ty, wanted),
        _ => wanted,
    }
}

/// Inside blocks that are an attribute, the old SDK stores a zero value for all that is not set.
fn with_zeros(ty: &Type, value: Value) -> Value {
    match (ty, value) {
        (Type::List(element) | Type::Set(element), Value::List(items)) => {
            Value::List(items.into_iter().map(|item| with_zeros(element, item)).collect())
        }
        (Type::Object(types), Value::Map(mut attributes)) => {
            for (name, ty) in types {
                attributes.entry(name.clone()).and_modify(|it| *it = with_zeros(ty, it.clone()));
            }
            Value::Map(attributes)
        }
        (Type::List(_) | Type::Set(_), Value::Null) => Value::List(Vec::new()),
        (Type::String, Value::Null) => Value::String(String::new()),
        (_, value) => value,
    }
}

fn is_no_change(field: &Field, prior: &Value, wanted: &Value) -> bool {
    let is_respelled = match (prior, wanted) {
        (Value::String(prior), Value::String(wanted)) => field.same_text(prior, wanted),
        // Blocks have kept their own spelling, and may differ in attributes that are not declared.
        (_, Value::List(blocks)) if field.nested.is_some() && !blocks.is_empty() => false,
        _ => field.ty.equivalent(prior, wanted),
    };
    is_respelled || field.same_when.iter().any(|same| same(prior, wanted))
}

/// Whether [`plan_field`] keeps the prior value only if the configured one is equivalent to it.
fn is_taken_literally(field: &Field) -> bool {
    !field.unsupported
        && !field.ignore_case
        && field.nested.is_none()
        && field.stored_as.is_none()
        && field.same_when.is_empty()
}

fn plan_list(declaration: &Declaration, configs: &[Value], priors: &[Value]) -> Vec<Value> {
    let plan_block = |(index, config)| plan(declaration, config, priors.get(index));
    configs.iter().enumerate().map(plan_block).collect()
}

/// Blocks keep their prior order, and new ones follow. Until every key is known, nothing about the list is.
fn plan_keyed(declaration: &Declaration, key: &str, configs: &[Value], priors: &[Value]) -> Value {
    if configs.iter().any(|config| config.attribute(key).is_unknown()) {
        return Value::Unknown;
    }
    let positions: BTreeMap<_, _> = priors.iter().enumerate().rev().map(|(at, it)| (it.attribute(key), at)).collect();
    let position = |config: &Value| positions.get(config.attribute(key)).copied();
    let mut matched: Vec<_> = configs.iter().map(|config| (position(config), config)).collect();
    matched.sort_by_key(|(position, _)| position.unwrap_or(usize::MAX));
    let plan_block = |(position, config): (Option<usize>, _)| plan(declaration, config, position.map(|at| &priors[at]));
    Value::List(matched.into_iter().map(plan_block).collect())
}

fn plan_set(declaration: &Declaration, configs: &[Value], priors: &[Value]) -> Vec<Value> {
    let ty = declaration.ty();
    // Trying every pair would be quadratic. Only priors that agree in these fields can be unchanged.
    let is_decisive = |field: &&Field| {
        is_taken_literally(field) && configs.iter().all(|it| !field.is_unset(it.attribute(field.name)))
    };
    let decisive: Vec<_> = declaration.fields.iter().filter(is_decisive).collect();
    let key =
        |block: &Value| -> Vec<_> { decisive.iter().map(|it| it.ty.canonical(block.attribute(it.name))).collect() };
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (index, prior) in priors.iter().enumerate() {
        alike.entry(key(prior)).or_default().push(index);
    }
    let unchanged_priors = |config| {
        let is_unchanged = |&index: &usize| {
            let prior = &priors[index];
            ty.equivalent(&plan(declaration, config, Some(prior)), prior)
        };
        alike.get(&key(config)).into_iter().flatten().copied().filter(is_unchanged).collect()
    };
    let candidates: Vec<_> = configs.iter().map(unchanged_priors).collect();
    (configs.iter().zip(matching::largest(&candidates, priors.len())))
        .map(|(config, prior)| plan(declaration, config, prior.map(|index| &priors[index])))
        .collect()
}
