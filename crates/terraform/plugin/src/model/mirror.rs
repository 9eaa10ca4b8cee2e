//! Derives the declaration of a data source from that of a resource.

use super::declaration::{Declaration, Field, Presence};

/// How a data source differs from the resource whose model it reuses.
///
/// Every attribute that is not named here, `id` aside, becomes a computed one with no default and no rules, and every
/// nested block becomes a computed list or set of objects. An argument keeps the checks on its own value, and loses its
/// default and its ties to other attributes. A deprecation stays, unless it was declared with `deprecated_input`.
#[derive(Clone, Copy, Debug)]
pub struct Mirror {
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    pub optional_computed: &'static [&'static str],
    /// Left out of the schema. They are null in the model, and whatever a read puts there is dropped.
    pub omitted: &'static [&'static str],
}

impl Mirror {
    pub(crate) fn of(&self, resource: &Declaration) -> Declaration {
        for name in [self.required, self.optional, self.optional_computed, self.omitted].concat() {
            assert!(resource.field(name).is_some(), "a mirror names `{name}`, which is not in the model");
        }
        let kept = resource.fields.iter().filter(|field| !self.omitted.contains(&field.name));
        Declaration { description: resource.description.clone(), fields: kept.map(|it| self.reflect(it)).collect() }
    }

    fn reflect(&self, field: &Field) -> Field {
        let arguments = [
            (self.required, Presence::Required),
            (self.optional, Presence::Optional),
            (self.optional_computed, Presence::OptionalComputed),
        ];
        let plain = Field {
            default: None,
            deprecated: field.deprecated.filter(|_| !field.deprecated_as_input),
            conflicts_with: &[],
            exactly_one_of: &[],
            replace: false,
            replace_on_removal: false,
            replace_once_set: false,
            unsupported: false,
            ..field.clone()
        };
        match arguments.into_iter().find(|(names, _)| names.contains(&field.name)) {
            Some((_, presence)) => Field { presence, ..plain },
            None if field.presence == Presence::Id => plain,
            None => Field { presence: Presence::Computed, nested: None, one_of: &[], checks: Vec::new(), ..plain },
        }
    }
}
