//! How one of our declarations fits the schema of an older or newer official provider.

use std::collections::BTreeMap;

use crate::model::{Declaration, Field, Presence};
use crate::schema::BlockSchema;
use crate::value::{Type, Value};

/// The attributes of the official schema that we do not act on.
#[derive(Debug, Default)]
pub(super) struct Fit {
    gaps: Vec<Gap>,
}

#[derive(Debug)]
struct Gap {
    /// Attribute names. Lists, sets and maps on the way are passed through.
    path: Vec<String>,
    ty: Type,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    /// We have no such attribute.
    Undeclared { settable: bool, computed: bool, is_block: bool },
    /// We compute it, and take no value for it.
    ReadOnly,
    /// We refuse any value but this one.
    Refused { harmless: Value },
}

impl Fit {
    /// `None` if an attribute has another type in each.
    pub(super) fn of(ours: &Declaration, theirs: &BlockSchema) -> Option<Self> {
        let mut fit = Self::default();
        fit.compare(ours, &theirs.attribute_types(), Some(theirs), (true, false), &[])?;
        Some(fit)
    }

    /// Objects within an attribute have no `schema`, and take after that attribute: `inherited` says whether it is
    /// settable and computed.
    fn compare(
        &mut self,
        ours: &Declaration,
        theirs: &BTreeMap<String, Type>,
        schema: Option<&BlockSchema>,
        inherited: (bool, bool),
        path: &[String],
    ) -> Option<()> {
        for (name, ty) in theirs {
            let block = schema.and_then(|schema| schema.blocks.get(name)).map(|nested| &nested.block);
            let attribute = schema.and_then(|schema| schema.attributes.get(name));
            let (settable, computed) = attribute.map_or(inherited, |it| (it.required || it.optional, it.computed));
            let path = [path, std::slice::from_ref(name)].concat();
            let kind = match ours.field(name) {
                None => Kind::Undeclared { settable, computed, is_block: block.is_some() },
                Some(field) => {
                    match (objects_in(&field.ty, ty)?, field.shape) {
                        (Some(theirs), Some(ours)) => self.compare(ours, theirs, block, (settable, computed), &path)?,
                        (Some(_), None) if field.ty != *ty => return None,
                        _ => {}
                    }
                    let Some(kind) = declared_gap(field, settable) else { continue };
                    kind
                }
            };
            self.gaps.push(Gap { path, ty: ty.clone(), kind });
        }
        Some(())
    }

    pub(super) fn is_whole(&self) -> bool {
        !self.gaps.iter().any(|gap| matches!(gap.kind, Kind::Undeclared { .. }))
    }

    /// Whether only the official provider can read some of the attributes.
    pub(super) fn lacks_computed(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap.kind, Kind::Undeclared { computed: true, .. }))
    }

    /// Whether the official provider may plan a default or an unknown in this configuration that we know nothing of.
    pub(super) fn lacks_rules_for(&self, config: &Value) -> bool {
        (self.gaps.iter().filter(|gap| matches!(gap.kind, Kind::Undeclared { is_block: false, .. })))
            .any(|gap| any_at(config, &gap.path, &Value::is_null))
    }

    /// An attribute that the configuration sets and we would not act on. Validation finds those that we refuse.
    pub(super) fn lacked_in_config(&self, config: &Value) -> Option<String> {
        let is_set = |value: &Value| !value.is_null() && !matches!(value, Value::List(items) if items.is_empty());
        let is_lacked = |gap: &&Gap| !matches!(gap.kind, Kind::Refused { .. }) && any_at(config, &gap.path, &is_set);
        self.gaps.iter().find(is_lacked).map(|gap| gap.path.join("."))
    }

    /// Whether the state may hold a setting that we would neither keep up nor undo.
    pub(super) fn lacks_in_state(&self, state: &Value) -> bool {
        self.gaps.iter().any(|gap| match &gap.kind {
            Kind::Undeclared { settable: true, .. } => any_at(state, &gap.path, &|value| !gap.ty.is_zero(value)),
            Kind::Refused { harmless } => any_at(state, &gap.path, &|it| !gap.ty.is_zero(it) && it != harmless),
            Kind::Undeclared { .. } | Kind::ReadOnly => false,
        })
    }
}

fn declared_gap(field: &Field, settable: bool) -> Option<Kind> {
    if field.unsupported && !field.is_computed() {
        Some(Kind::Refused { harmless: field.default.clone().unwrap_or(Value::Null) })
    } else {
        (settable && field.presence == Presence::Computed).then_some(Kind::ReadOnly)
    }
}

/// `None` if the types differ in more than the attributes of their objects, and otherwise those of `theirs`, if any.
#[expect(clippy::option_option, reason = "a conflict, and an absence")]
fn objects_in<'a>(ours: &Type, theirs: &'a Type) -> Option<Option<&'a BTreeMap<String, Type>>> {
    match (ours, theirs) {
        (Type::Object(_), Type::Object(attributes)) => Some(Some(attributes)),
        (Type::List(ours), Type::List(theirs))
        | (Type::Set(ours), Type::Set(theirs))
        | (Type::Map(ours), Type::Map(theirs)) => objects_in(ours, theirs),
        _ => (ours == theirs).then_some(None),
    }
}

fn any_at(value: &Value, path: &[String], test: &dyn Fn(&Value) -> bool) -> bool {
    match (path.split_first(), value) {
        (None, _) => test(value),
        (Some((name, rest)), Value::Map(entries)) => match entries.get(name) {
            Some(inner) => any_at(inner, rest, test),
            None => entries.values().any(|entry| any_at(entry, path, test)),
        },
        _ => value.items().iter().any(|item| any_at(item, path, test)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::environment::Environment;
    use crate::schema::Schema;
    use crate::testing::value;
    use crate::{Block, block};

    block! {
        struct Ours {
            name: String = required(),
            address: String = computed(),
            saml: String = optional().default("off").unsupported(),
            newest: bool = optional().default(true),
            nic: Vec<OurNic> = list_block(),
        }

        struct OurNic {
            network: String = required(),
        }

        struct Newer {
            name: String = required(),
            address: String = optional_computed(),
            saml: String = optional(),
            nic: Vec<NewerNic> = list_block(),
            gpu: Vec<OurNic> = list_block(),
        }

        struct NewerNic {
            network: String = required(),
            offload: bool = optional(),
        }

        struct Older {
            name: String = required(),
        }

        struct Reporting {
            serial: String = computed(),
        }

        struct Retyped {
            nic: Vec<OurNic> = set_block(),
        }
    }

    fn fit<Theirs: Block>() -> Option<Fit> {
        Fit::of(Ours::declaration(), &Schema::declared(0, Theirs::declaration(), &Environment::default()).block)
    }

    fn newer(attributes: &serde_json::Value) -> Value {
        value(&Newer::declaration().ty(), attributes)
    }

    #[test]
    fn an_older_schema_fits_whole_and_another_type_not_at_all() {
        assert!(fit::<Older>().unwrap().is_whole());
        assert!(fit::<Retyped>().is_none());
        assert!(fit::<Reporting>().unwrap().lacks_computed());
        assert!(!fit::<Newer>().unwrap().lacks_computed());
    }

    #[test]
    fn any_configured_value_that_we_would_not_act_on_is_found() {
        let lacked = |config| fit::<Newer>().unwrap().lacked_in_config(&newer(&config));
        assert_eq!(lacked(json!({"name": "a", "nic": [{"network": "n"}], "gpu": []})), None);
        assert_eq!(lacked(json!({"nic": [{"network": "n"}, {"offload": false}]})).unwrap(), "nic.offload");
        assert_eq!(lacked(json!({"gpu": [{}]})).unwrap(), "gpu");
        assert_eq!(lacked(json!({"address": "10.0.0.1"})).unwrap(), "address");
    }

    #[test]
    fn a_state_is_ours_unless_it_holds_such_a_setting() {
        let lacks = |state| fit::<Newer>().unwrap().lacks_in_state(&newer(&state));
        assert!(!lacks(json!({"address": "10.0.0.1", "saml": "off", "nic": [{"offload": false}]})));
        assert!(lacks(json!({"nic": [{"offload": true}]})));
        assert!(lacks(json!({"saml": "on"})));
    }

    #[test]
    fn a_default_can_hide_only_in_a_block_that_is_there() {
        let fit = fit::<Newer>().unwrap();
        assert!(!fit.lacks_rules_for(&newer(&json!({"name": "a", "nic": [], "gpu": []}))));
        assert!(fit.lacks_rules_for(&newer(&json!({"nic": [{"network": "n"}]}))));
    }
}
