use serde_json::{Value as Json, json};

use super::*;
use crate::Block;
use crate::testing::{UNKNOWN, Vm, summaries, vm};

fn problems(config: Json) -> Vec<String> {
    summaries(&validate(Vm::declaration(), &vm(config), &Value::Null))
}

#[test]
fn every_error_is_reported_at_its_attribute() {
    let config = json!({
        "id": "x",
        "name": null,
        "memory": 2,
        "dns": ["a", null],
        "network": [{"type": "ORG"}, {"type": "other"}],
        "boot": [{"delay": 11}],
        "disk": [{"name": "d", "size": 0}, {"name": "e", "size": 1.5}],
    });
    assert_eq!(
        problems(config),
        [
            "id: Invalid argument",
            "name: Missing required argument",
            "memory: Invalid value",
            "memory: Invalid value",
            "dns: Invalid value",
            "network[1].type: Invalid value",
            "boot[0].delay: Invalid value",
            "disk: Invalid value",
            "disk: Invalid value",
        ]
    );
}

#[test]
fn a_number_that_is_no_i64_is_an_error() {
    for memory in [json!(4.5), json!(u64::MAX), json!(1e40)] {
        assert_eq!(problems(json!({"memory": memory})), ["memory: Invalid value"]);
    }
}

#[test]
fn unknown_values_wait() {
    let config = json!({
        "name": UNKNOWN, "memory": UNKNOWN, "tags": UNKNOWN, "eula": UNKNOWN, "template": UNKNOWN,
        "image": "i", "network": [{"type": UNKNOWN}], "disk": UNKNOWN,
    });
    assert_eq!(problems(config), [""; 0]);
}

#[test]
fn an_unsupported_attribute_may_only_ask_for_nothing() {
    assert_eq!(problems(json!({"eula": true, "tags": []})), [""; 0]);
    assert_eq!(
        problems(json!({"eula": false, "tags": [UNKNOWN]})),
        ["eula: Unsupported argument `eula`", "tags: Unsupported argument `tags`"]
    );
}

#[test]
fn a_conflict_is_reported_once_and_deprecation_only_warns() {
    assert_eq!(
        problems(json!({"template": "t", "image": "i"})),
        ["template: `template` is deprecated", "image: Conflicting arguments"]
    );
    let config = vm(json!({"template": "t"}));
    assert!(!validate(Vm::declaration(), &config, &Value::Null).has_errors());
}

#[test]
fn values_copied_from_the_state_are_not_blamed_on_the_user() {
    let state = vm(json!({"id": "x", "tags": ["t"], "template": "t", "image": "i"}));
    assert!(validate(Vm::declaration(), &state, &state).is_empty());
}

#[test]
fn a_check_speaks_for_its_attribute() {
    let config = vm(json!({"password": "hunter2"}));
    let diagnostics = validate(Vm::declaration(), &config, &Value::Null);
    assert_eq!(diagnostics[0].detail, "`password` is too short.");
}

#[test]
fn a_value_that_ignore_changes_copied_is_not_a_second_choice() {
    crate::block! {
        struct Source {
            disk: String = optional_computed().exactly_one_of(&["disk", "image"]),
            image: String = optional(),
        }
    }
    let both = Source { disk: "d".into(), image: "i".into() }.to_object();
    assert!(validate(Source::declaration(), &both, &Value::Null).has_errors());
    assert!(!validate(Source::declaration(), &both, &both).has_errors());
}
