//! Finds the changes that cannot be made in place.

use crate::diagnostics::Path;
use crate::model::{Declaration, Field, Presence};
use crate::value::Value;

/// The paths of the real changes that replace the resource.
pub(crate) fn replacement_paths(
    declaration: &Declaration,
    config: &Value,
    prior: &Value,
    planned: &Value,
) -> Vec<Path> {
    let mut paths = Vec::new();
    let change = Change { config, prior, planned };
    change.collect(declaration, &Path::default(), false, &mut paths);
    paths
}

/// One value on each side of a plan. A block that a side lacks is null there.
#[derive(Clone, Copy)]
struct Change<'a> {
    config: &'a Value,
    prior: &'a Value,
    planned: &'a Value,
}

impl<'a> Change<'a> {
    fn narrow(self, part: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self { config: part(self.config), prior: part(self.prior), planned: part(self.planned) }
    }

    /// `inherited` says that an enclosing block replaces the resource on any change.
    fn collect(self, declaration: &Declaration, path: &Path, inherited: bool, paths: &mut Vec<Path>) {
        let is_removed = |field: &&Field| {
            let [before, after] = [self.prior, self.planned].map(|block| field.ty.is_zero(block.attribute(field.name)));
            let is_changed = self.prior.attribute(field.name) != self.planned.attribute(field.name);
            !before && (field.replace_on_removal && after || field.replace_once_set && is_changed)
        };
        paths.extend(declaration.fields.iter().filter(is_removed).map(|field| path.child(field.name)));
        for field in declaration.fields.iter().filter(|field| can_replace(field, inherited)) {
            let change = self.narrow(|block| block.attribute(field.name));
            let path = path.child(field.name);
            let replaces = inherited || field.replace;
            let (before, after) = (change.prior.items().len(), change.planned.items().len());

            if let Some(nested) = &field.nested
                && !field.is_set()
                && !change.planned.is_unknown()
                && (before == after || !replaces)
            {
                for index in 0..before.max(after) {
                    let block = change.narrow(|list| list.items().get(index).unwrap_or(&Value::Null));
                    block.collect(nested.declaration, &path.index(index), replaces, paths);
                }
                continue;
            }
            // An import, or state older than the attribute, does not say what the value is.
            let only_gains_default =
                field.default.is_some() && !self.prior.is_null() && change.prior.is_null() && change.config.is_null();
            if !only_gains_default
                && fixed_part(field, change.prior, inherited) != fixed_part(field, change.planned, inherited)
            {
                paths.push(path);
            }
        }
    }
}

fn can_replace(field: &Field, inherited: bool) -> bool {
    let mut fields_inside =
        field.nested.iter().filter(|nested| nested.key.is_none()).flat_map(|nested| &nested.declaration.fields);
    field.replace
        || inherited && field.presence != Presence::Computed
        || fields_inside.any(|field| can_replace(field, false))
}

/// The part of a value that cannot change in place, in canonical form.
fn fixed_part(field: &Field, value: &Value, inherited: bool) -> Value {
    let Some(nested) = field.nested.as_ref().filter(|_| !value.is_unknown()) else {
        return field.ty.canonical(value);
    };
    let replaces = inherited || field.replace;
    let fixed_attributes = |block: &Value| -> Vec<_> {
        (nested.declaration.fields.iter())
            .filter(|field| can_replace(field, replaces))
            .map(|field| fixed_part(field, block.attribute(field.name), replaces))
            .collect()
    };
    let mut blocks: Vec<_> = (value.items().iter().map(fixed_attributes))
        .filter(|attributes| replaces || !attributes.iter().all(Value::is_null))
        .map(Value::List)
        .collect();
    if field.is_set() {
        blocks.sort();
    }
    if blocks.is_empty() { Value::Null } else { Value::List(blocks) }
}
