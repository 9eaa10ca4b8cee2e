//! A model that uses every rule, and short ways to write its values.

use std::collections::{BTreeMap, BTreeSet};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;

use crate::model::Data;
use crate::schema::Schema;
use crate::value::{Type, Value, json};
use crate::{Block, Diagnostics, block};

block! {
    /// A machine
    /// for tests.
    pub(crate) struct Vm {
        id: String = id(),
        /// Its name.
        name: String = required().replace(),
        href: String = computed().endpoint(),
        description: String = optional(),
        org: String = optional().replace(),
        host_name: String = optional_computed(),
        memory: i64 = optional_computed().multiple_of(4).at_least(4),
        power_on: bool = optional().default(true),
        thin: bool = optional().default(true).replace(),
        template: String = optional().replace().deprecated("Use image.").conflicts_with(&["image"]).same_when(was_imported),
        image: String = optional().conflicts_with(&["template"]),
        password: String = optional().sensitive().check(is_long),
        eula: bool = optional().default(true).unsupported(),
        tags: BTreeSet<String> = optional_computed().unsupported(),
        properties: BTreeMap<String, String> = optional(),
        dns: Vec<String> = optional(),
        network: Vec<Nic> = list_block(),
        boot: Vec<Boot> = list_block().max_items(1).computed(),
        disk: Vec<Disk> = set_block(),
        seed: Vec<Disk> = list_block().replace(),
    }

    pub(crate) struct Nic {
        r#type: String = required().one_of(&["org", "none"]).ignore_case(),
        ip: String = optional_computed(),
        connected: bool = optional().default(true),
        slot: i64 = optional().replace(),
    }

    pub(crate) struct Boot {
        delay: i64 = optional_computed().between(0, 10),
    }

    pub(crate) struct Disk {
        name: String = required(),
        size: i64 = optional_computed().at_least(1),
        bus: String = optional().replace(),
    }
}

fn was_imported(prior: &str, _configured: &str) -> bool {
    prior == "imported"
}

fn is_long(password: &str) -> Result<(), String> {
    if password.len() < 8 { Err("is too short".to_owned()) } else { Ok(()) }
}

/// Stands for an unknown in the JSON that [`value`] takes.
pub(crate) const UNKNOWN: &str = "(unknown)";

/// Decodes JSON in which [`UNKNOWN`] may stand for a value of any type.
pub(crate) fn value(ty: &Type, raw: &Json) -> Value {
    match (ty, raw) {
        _ if raw == UNKNOWN => Value::Unknown,
        (Type::List(element) | Type::Set(element), Json::Array(items)) => {
            Value::List(items.iter().map(|item| value(element, item)).collect())
        }
        (Type::Map(element), Json::Object(entries)) => {
            Value::Map(entries.iter().map(|(key, raw)| (key.clone(), value(element, raw))).collect())
        }
        (Type::Object(types), Json::Object(_)) => {
            Value::Map(types.iter().map(|(name, ty)| (name.clone(), value(ty, &raw[name]))).collect())
        }
        _ => json::decode(ty, raw.clone()).unwrap(),
    }
}

/// A [`Vm`] as the engine sends it: `{"name": "a"}` with these attributes added.
pub(crate) fn vm(mut attributes: Json) -> Value {
    attributes.as_object_mut().unwrap().entry("name").or_insert("a".into());
    let mut vm = value(&Vm::ty(), &attributes);
    let schema = Schema::declared(0, Vm::declaration(), &crate::environment::Environment::default());
    schema.block.fill_absent_blocks(&mut vm);
    vm
}

/// Each diagnostic as `path: summary`.
pub(crate) fn summaries(diagnostics: &Diagnostics) -> Vec<String> {
    diagnostics.iter().map(|it| format!("{}: {}", it.path, it.summary)).collect()
}

/// Makes a property test try the same cases on every run.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
