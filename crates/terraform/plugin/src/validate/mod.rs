//! Checks a configuration against its declared rules.
//!
//! An unknown value passes, and is checked when it comes again, known, with a plan. Messages never
//! quote a value: any of them may come from a sensitive variable.

#[cfg(test)]
mod tests;

use crate::diagnostics::{Diagnostic, Diagnostics, Path};
use crate::model::{Declaration, Field, Presence};
use crate::value::Value;

/// Every error and warning in `config`.
///
/// A value equal to the one in `prior` is not checked. For `ignore_changes`, the engine copies
/// values from the state into the configuration that it plans, and the user wrote none of those.
pub(crate) fn validate(declaration: &Declaration, config: &Value, prior: &Value) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    let scope = Scope { declaration, config, prior, path: Path::default(), in_set: false };
    scope.validate(&mut diagnostics);
    diagnostics
}

/// The same, followed by the outcome of a type's own checks, which fails if the model cannot be read.
pub(crate) fn validate_with(
    declaration: &Declaration,
    config: &Value,
    prior: &Value,
    own: Result<Diagnostics, Diagnostics>,
) -> Diagnostics {
    let mut diagnostics = validate(declaration, config, prior);
    match own {
        // The declared rules have said why the model cannot be read.
        Err(_) if diagnostics.has_errors() => {}
        Ok(more) | Err(more) => diagnostics.extend(more),
    }
    diagnostics
}

/// One block of the configuration.
struct Scope<'a> {
    declaration: &'a Declaration,
    config: &'a Value,
    prior: &'a Value,
    path: Path,
    /// The protocol cannot point into a set, so `path` is that of the enclosing set.
    in_set: bool,
}

impl Scope<'_> {
    fn validate(&self, diagnostics: &mut Diagnostics) {
        for (field, value) in self.declaration.fields_in(self.config) {
            diagnostics.extend(self.not_exactly_one(field));
            let is_absent = value.is_null() || field.nested.is_some() && field.is_unset(value);
            if is_absent && field.presence == Presence::Required {
                diagnostics.push(self.missing(field));
            }
            if is_absent || value.is_unknown() || value == self.prior.attribute(field.name) {
                continue;
            }
            if let Some(refusal) = self.refusal(field, value) {
                diagnostics.push(refusal);
                continue;
            }
            if let Some(advice) = field.deprecated {
                let summary = format!("`{}` is deprecated", field.name);
                diagnostics.push(Diagnostic::warning(summary, advice).at(self.path_to(field)));
            }
            diagnostics.extend(self.conflicts(field));
            diagnostics.extend(self.invalid(field, value));
            self.validate_nested(field, value, diagnostics);
        }
    }

    fn validate_nested(&self, field: &Field, blocks: &Value, diagnostics: &mut Diagnostics) {
        let Some(nested) = &field.nested else { return };
        let in_set = self.in_set || field.is_set();
        let path = self.path_to(field);
        if let Value::Map(_) = blocks {
            let prior = self.prior.attribute(field.name);
            return Scope { declaration: nested.declaration, config: blocks, prior, path, in_set }
                .validate(diagnostics);
        }
        let priors = self.prior.attribute(field.name).items();
        for (index, config) in blocks.items().iter().enumerate() {
            let scope = Scope {
                declaration: nested.declaration,
                config,
                prior: priors.get(index).unwrap_or(&Value::Null),
                path: if in_set { path.clone() } else { path.index(index) },
                in_set,
            };
            scope.validate(diagnostics);
        }
    }

    fn missing(&self, field: &Field) -> Diagnostic {
        let problem = match field.env {
            Some(variable) => format!("must be set, here or through {variable}"),
            None => "must be set".to_owned(),
        };
        self.error("Missing required argument", field, &problem)
    }

    /// The error for a field that may not be set at all.
    fn refusal(&self, field: &Field, value: &Value) -> Option<Diagnostic> {
        if field.presence == Presence::Id {
            let problem = "is chosen by the provider. To manage an existing object, import it";
            return Some(self.error("Invalid argument", field, problem));
        }
        // The engine refuses these itself, except inside blocks that are an attribute.
        if field.presence == Presence::Computed {
            return Some(self.error("Invalid argument", field, "is read-only. Leave it out, or write null"));
        }
        let asks_for_nothing = || match &field.default {
            Some(default) => value == default,
            None if field.is_computed() => field.is_unset(value) || value.is_empty_collection(),
            None => field.ty.is_zero(value),
        };
        (field.unsupported && !asks_for_nothing()).then(|| {
            let problem = "is not supported by this provider yet. Remove it from the configuration";
            self.error(&format!("Unsupported argument `{}`", field.name), field, problem)
        })
    }

    fn not_exactly_one(&self, field: &Field) -> Option<Diagnostic> {
        let values = field.exactly_one_of.iter().map(|name| self.config.attribute(name));
        let (unknown, known): (Vec<_>, Vec<_>) =
            values.filter(|value| !value.is_null() && !value.is_empty_collection()).partition(|it| it.is_unknown());
        // `ignore_changes` may have copied a computed one in beside the one that the user wrote.
        let is_copied = |name: &&&str| {
            let value = self.config.attribute(name);
            !value.is_null() && !value.is_empty_collection() && value == self.prior.attribute(name)
        };
        let copied = field.exactly_one_of.iter().filter(is_copied).count();
        let is_wrong = known.len() > 1 + copied || known.is_empty() && unknown.is_empty();
        (is_wrong && !field.exactly_one_of.is_empty()).then(|| {
            let detail = format!("Set exactly one of `{}`.", field.exactly_one_of.join("`, `"));
            Diagnostic::error("Invalid combination of arguments", detail).at(self.path_to(field))
        })
    }

    fn conflicts(&self, field: &Field) -> Vec<Diagnostic> {
        let is_written = |field: &Field| {
            let value = self.config.attribute(field.name);
            !(value.is_null() || value.is_unknown() || value.is_empty_collection())
                && value != self.prior.attribute(field.name)
        };
        // A conflict that both sides declare is reported once.
        let reports_it = |other: &Field| other.name < field.name && other.conflicts_with.contains(&field.name);
        (field.conflicts_with.iter())
            .filter_map(|name| self.declaration.field(name))
            .filter(|other| is_written(field) && is_written(other) && !reports_it(other))
            .map(|other| {
                let problem = format!("cannot be set together with `{}`", other.name);
                self.error("Conflicting arguments", field, &problem)
            })
            .collect()
    }

    fn invalid(&self, field: &Field, value: &Value) -> Vec<Diagnostic> {
        // The attributes of a nested block are each checked in their own scope.
        if field.nested.is_none()
            && let Err(mismatch) = (field.fits)(value)
        {
            let error = mismatch.below(&self.path.child(field.name));
            return vec![if self.in_set { error.at(self.path.clone()) } else { error }];
        }
        let mut problems: Vec<_> = field.checks.iter().filter_map(|check| check(value).err()).collect();
        if value.items().iter().any(Value::is_null) {
            problems.push("must not contain null".to_owned());
        }
        if let Some(text) = value.as_str()
            && !field.one_of.is_empty()
            && !field.one_of.iter().any(|allowed| field.same_text(allowed, text))
        {
            problems.push(format!("must be one of: {}", field.one_of.join(", ")));
        }
        let error = |problem: &String| self.error("Invalid value", field, problem);
        problems.iter().map(error).collect()
    }

    fn error(&self, summary: &str, field: &Field, problem: &str) -> Diagnostic {
        let name = self.path.child(field.name);
        let detail = format!("`{name}` {}.", problem.trim_end_matches('.'));
        Diagnostic::error(summary, detail).at(self.path_to(field))
    }

    fn path_to(&self, field: &Field) -> Path {
        if self.in_set { self.path.clone() } else { self.path.child(field.name) }
    }
}
