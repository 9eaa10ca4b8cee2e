use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value as Json, json};

use super::*;
use crate::Block;
use crate::model::Data;
use crate::testing::{UNKNOWN, Vm, seeded, vm};
use crate::value::Type;

/// A state that has the defaults, and these attributes.
fn state(attributes: Json) -> Value {
    let mut state = json!({"id": "1", "power_on": true, "thin": true, "eula": true});
    let Json::Object(attributes) = attributes else { unreachable!() };
    state.as_object_mut().unwrap().extend(attributes);
    vm(state)
}

fn update(prior: &Value, config: &Value) -> (Value, Vec<String>) {
    let planned = plan(Vm::declaration(), config, Some(prior));
    let paths = replacement_paths(Vm::declaration(), config, prior, &planned);
    (planned, paths.iter().map(ToString::to_string).collect())
}

#[track_caller]
fn assert_no_change(prior: Json, config: Json) {
    let prior = state(prior);
    assert_eq!(update(&prior, &vm(config)), (prior, vec![]));
}

fn replaced(prior: Json, config: Json) -> Vec<String> {
    update(&state(prior), &vm(config)).1
}

#[test]
fn a_create_has_defaults_and_unknowns() {
    let config = vm(json!({"host_name": "", "network": [{"type": "org"}], "disk": [{"name": "d"}]}));
    let expected = state(json!({
        "id": UNKNOWN, "href": UNKNOWN, "host_name": UNKNOWN, "memory": UNKNOWN, "tags": UNKNOWN,
        "network": [{"type": "org", "ip": UNKNOWN, "connected": true}],
        "boot": UNKNOWN,
        "disk": [{"name": "d", "size": UNKNOWN}],
    }));
    assert_eq!(plan(Vm::declaration(), &config, None), expected);
}

#[test]
fn what_is_computed_and_unset_keeps_its_value() {
    let prior = json!({"href": "h", "memory": 8, "host_name": "h", "boot": [{"delay": 1}]});
    assert_no_change(prior.clone(), json!({}));
    assert_no_change(prior, json!({"host_name": "", "boot": [{}]}));
}

#[test]
fn null_and_zero_are_no_difference() {
    let zeros = json!({"description": "", "org": "", "properties": {}, "dns": []});
    assert_no_change(zeros.clone(), json!({}));
    assert_no_change(json!({}), zeros);
}

#[test]
fn spelling_does_not_depend_on_other_changes() {
    let (planned, _) = update(&state(json!({"org": ""})), &vm(json!({"description": UNKNOWN})));
    assert_eq!(planned, state(json!({"org": "", "description": UNKNOWN})));
}

#[test]
fn unsetting_an_optional_attribute_clears_it_or_restores_its_default() {
    let prior = state(json!({"description": "d", "power_on": false, "network": [{"type": "org"}]}));
    assert_eq!(update(&prior, &vm(json!({}))), (state(json!({})), vec![]));
}

#[test]
fn values_that_a_rule_calls_the_same_are_no_change() {
    assert_no_change(json!({"template": "imported"}), json!({"template": "t"}));
    assert_no_change(json!({"template": "imported"}), json!({}));
    let network = json!([{"type": "ORG", "connected": true}]);
    assert_no_change(json!({"network": network}), json!({"network": [{"type": "org"}]}));
}

#[test]
fn an_unsupported_attribute_is_never_changed() {
    assert_no_change(json!({"eula": false, "tags": ["t"]}), json!({"tags": []}));
}

#[test]
fn list_blocks_are_planned_by_index() {
    let first = json!({"type": "org", "ip": "10.0.0.1", "connected": true});
    let config = vm(json!({"network": [{"type": "org"}, {"type": "none"}]}));
    let second = json!({"type": "none", "ip": UNKNOWN, "connected": true});
    assert_eq!(
        update(&state(json!({"network": [first]})), &config),
        (state(json!({"network": [first, second]})), vec![])
    );
}

#[test]
fn a_vague_set_block_leaves_a_specific_one_its_prior() {
    let prior = state(json!({"disk": [{"name": "d", "size": 5}, {"name": "d", "size": 7}]}));
    let (planned, _) = update(&prior, &vm(json!({"disk": [{"name": "d"}, {"name": "d", "size": 5}]})));
    assert!(Vm::ty().equivalent(&planned, &prior));
}

#[test]
fn only_real_changes_replace() {
    assert_eq!(replaced(json!({}), json!({"name": "b", "description": "d"})), ["name"]);
    assert_eq!(replaced(json!({}), json!({"org": UNKNOWN})), ["org"]);
    assert_eq!(replaced(json!({"org": "o"}), json!({})), ["org"]);
    assert_eq!(replaced(json!({"thin": false}), json!({})), ["thin"]);
}

#[test]
fn a_default_is_stored_over_null_without_replacing() {
    let prior = state(json!({"thin": null}));
    assert_eq!(update(&prior, &vm(json!({}))), (state(json!({})), vec![]));
}

#[test]
fn changes_inside_blocks_replace_by_their_own_rules() {
    let nics = |slot| json!({"network": [{"type": "org"}, {"type": "org", "slot": slot}]});
    assert_eq!(replaced(nics(1), nics(2)), ["network[1].slot"]);
    assert_eq!(replaced(nics(1), json!({})), ["network[1].slot"]);
    assert_eq!(replaced(nics(0), json!({})), [""; 0]);

    let disk = |name, bus| json!({"disk": [{"name": name, "bus": bus, "size": 1}]});
    assert_eq!(replaced(disk("d", "ide"), disk("e", "ide")), [""; 0]);
    assert_eq!(replaced(disk("d", "ide"), disk("d", "sata")), ["disk"]);
    assert_eq!(replaced(disk("d", "ide"), json!({"disk": UNKNOWN})), ["disk"]);

    let seed = |name| json!({"seed": [{"name": name}]});
    assert_eq!(replaced(seed("d"), seed("e")), ["seed[0].name"]);
    assert_eq!(replaced(seed("d"), json!({})), ["seed"]);
}

fn any_config() -> impl Strategy<Value = Value> {
    let text = || select(vec![json!(null), json!(""), json!("x"), json!("imported")]);
    let flag = || select(vec![json!(null), json!(true), json!(false)]);
    let number = || select(vec![json!(null), json!(0), json!(4), json!(8)]);
    let nic = (select(vec!["org", "ORG", "none"]), text(), flag(), number())
        .prop_map(|(ty, ip, on, slot)| json!({"type": ty, "ip": ip, "connected": on, "slot": slot}));
    let disks = || {
        let disk = (select(vec!["d", "e"]), number(), text());
        vec(disk.prop_map(|(name, size, bus)| json!({"name": name, "size": size, "bus": bus})), 0..4)
    };
    let boot = vec(number().prop_map(|delay| json!({"delay": delay})), 0..2);
    let properties = select(vec![json!(null), json!({}), json!({"a": ""}), json!({"a": null})]);
    let plain = (text(), text(), text(), number(), flag(), flag(), properties);
    (plain, vec(nic, 0..3), boot, disks(), disks()).prop_map(|(plain, network, boot, disk, seed)| {
        let (org, host_name, template, memory, power_on, thin, properties) = plain;
        vm(json!({
            "org": org, "host_name": host_name, "template": template, "memory": memory,
            "power_on": power_on, "thin": thin, "properties": properties,
            "network": network, "boot": boot, "disk": disk, "seed": seed,
        }))
    })
}

/// Decides every unknown and reorders every set, as an apply and the engine would.
fn applied(ty: &Type, planned: &Value) -> Value {
    match (ty, planned) {
        (Type::String, Value::Unknown) => "decided".to_owned().encode(),
        (Type::Number, Value::Unknown) => 12.encode(),
        (_, Value::Unknown) => Value::List(Vec::new()),
        (Type::List(element), Value::List(items)) => {
            Value::List(items.iter().map(|item| applied(element, item)).collect())
        }
        (Type::Set(element), Value::List(items)) => {
            Value::List(items.iter().rev().map(|item| applied(element, item)).collect())
        }
        (Type::Object(types), _) => {
            Value::Map((types.iter()).map(|(name, ty)| (name.clone(), applied(ty, planned.attribute(name)))).collect())
        }
        _ => planned.clone(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn planning_on_the_state_that_a_plan_produced_is_a_no_op(edits in vec(any_config(), 1..4)) {
        let mut state = None;
        for config in &edits {
            let new = applied(&Vm::ty(), &plan(Vm::declaration(), config, state.as_ref()));
            let (again, replaced) = update(&new, config);
            prop_assert!(Vm::ty().equivalent(&again, &new), "{again:?} after {new:?}");
            prop_assert_eq!(replaced, [""; 0]);
            state = Some(new);
        }
    }
}

#[test]
fn only_a_removal_replaces_what_can_be_added_and_changed() {
    crate::block! {
        struct Disk {
            key: String = optional().replace_on_removal(),
        }
    }
    let replaces = |before: Option<&str>, after: Option<&str>| {
        let [before, after] = [before, after].map(|key| Disk { key: key.map(String::from).into() });
        !replacing_changes(&before, &after, &after).is_empty()
    };
    assert!(replaces(Some("a"), None));
    assert!(!replaces(None, Some("a")) && !replaces(Some("a"), Some("b")) && !replaces(None, None));
}

#[test]
fn only_the_first_value_is_set_in_place() {
    crate::block! {
        struct Address {
            scope: String = optional().replace_once_set(),
        }
    }
    let replaces = |before: &str, after: &str| {
        let [before, after] = [before, after].map(|scope| Address { scope: scope.into() });
        !replacing_changes(&before, &after, &after).is_empty()
    };
    assert!(replaces("a", "b") && replaces("a", "") && !replaces("", "a") && !replaces("a", "a"));
}

#[test]
fn a_set_block_finds_its_prior_under_every_rule_of_sameness() {
    crate::block! {
        struct Group {
            rule: Vec<Entry> = set_block(),
        }

        struct Entry {
            name: String = optional().ignore_case(),
            region: String = optional().stored_as(str::to_lowercase),
            port: String = optional().same_when(|a: &str, b: &str| a.trim() == b.trim()),
            note: String = optional(),
        }
    }
    let group = |texts: [&str; 3], note| {
        let [name, region, port] = texts.map(Into::into);
        Group { rule: vec![Entry { name, region, port, note }].into() }.to_object()
    };
    let prior = group(["SSH", "west", " 22"], crate::Attr::Null);
    assert_eq!(plan(Group::declaration(), &group(["ssh", "West", "22"], "".into()), Some(&prior)), prior);
}

#[test]
fn values_are_planned_as_they_will_be_stored() {
    crate::block! {
        struct Group {
            region: String = optional().stored_as(str::to_lowercase),
            rule: Vec<Entry> = set_block().computed().as_attribute(),
        }

        struct Entry {
            note: String = optional(),
        }
    }
    let planned = |rule| plan_as_new(&Group { region: "West".into(), rule }).unwrap();
    let expected = Group { region: "west".into(), rule: vec![Entry { note: "".into() }].into() };
    assert_eq!(planned(vec![Entry::default()].into()), expected);
    assert_eq!(planned(Vec::new().into()).rule, Vec::new().into());
    assert!(planned(crate::Attr::Null).rule.is_unknown());
}
