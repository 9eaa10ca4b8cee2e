use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::Attr;
use crate::model::Data;
use crate::testing::{UNKNOWN, Vm, seeded, summaries, value, vm};

fn any_type() -> impl Strategy<Value = Type> {
    let primitive = prop_oneof![Just(Type::Bool), Just(Type::Number), Just(Type::String)];
    primitive.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|ty| Type::List(ty.into())),
            inner.clone().prop_map(|ty| Type::Set(ty.into())),
            inner.clone().prop_map(|ty| Type::Map(ty.into())),
            btree_map("[a-c]", inner, 0..3).prop_map(Type::Object),
        ]
    })
}

fn any_value(ty: &Type) -> BoxedStrategy<Value> {
    let known = match ty {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::String => vec(any::<char>(), 0..3).prop_map(|text| Value::String(String::from_iter(text))).boxed(),
        Type::Number => prop_oneof![
            any::<i64>().prop_map(Number::Integer),
            any::<f64>().prop_map(Number::from_float),
            "[1-9][0-9]{20}".prop_map(Number::Decimal),
        ]
        .prop_map(Value::Number)
        .boxed(),
        Type::List(ty) | Type::Set(ty) => vec(any_value(ty), 0..3).prop_map(Value::List).boxed(),
        Type::Map(ty) => btree_map("[a-c]?", any_value(ty), 0..3).prop_map(Value::Map).boxed(),
        Type::Object(types) => (types.iter())
            .map(|(name, ty)| (Just(name.clone()), any_value(ty)))
            .collect::<Vec<_>>()
            .prop_map(|attributes| Value::Map(BTreeMap::from_iter(attributes)))
            .boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 1 => Just(Value::Unknown), 6 => known].boxed()
}

fn two_values() -> impl Strategy<Value = (Type, Value, Value)> {
    any_type().prop_flat_map(|ty| (Just(ty.clone()), any_value(&ty), any_value(&ty)))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn msgpack_round_trips((ty, value, _) in two_values()) {
        prop_assert_eq!(msgpack::decode(&ty, &msgpack::encode(&value)), Ok(value));
    }

    #[test]
    fn truncated_msgpack_is_an_error((ty, value, _) in two_values(), cut: prop::sample::Index) {
        let bytes = msgpack::encode(&value);
        prop_assert!(msgpack::decode(&ty, &bytes[..cut.index(bytes.len())]).is_err());
    }

    #[test]
    fn an_overlay_changes_only_the_spelling_of_known_values((ty, mut base, mut new) in two_values()) {
        base.clear_unknowns();
        new.clear_unknowns();
        prop_assert!(ty.equivalent(&ty.overlay(Some(&base), &new), &new));
    }

    #[test]
    fn an_untouched_model_writes_back_what_it_was_read_from(object in any_value(&Vm::ty())) {
        if let Ok(model) = Attr::<Vm>::decode(&object) {
            prop_assert_eq!(Vm::ty().overlay(Some(&object), &model.encode()), object);
        }
    }
}

#[test]
fn every_extension_is_an_unknown() {
    let refined_as_not_null = [0xc7, 3, 12, 0x81, 1, 0xc2];
    for bytes in [&[0xd4, 0, 0][..], &refined_as_not_null, &[0xd4, 99, 7]] {
        assert_eq!(msgpack::decode(&Type::String, bytes), Ok(Value::Unknown));
    }
}

#[test]
fn deep_nesting_is_refused() {
    let text_in_lists = |levels| [vec![0x91; levels], b"\xa1a".into()].concat();
    let ty = (0..62).fold(Type::String, |inner, _| Type::List(inner.into()));
    msgpack::decode(&ty, &text_in_lists(62)).unwrap();
    for levels in [63, 100_000] {
        assert!(msgpack::decode(&ty, &text_in_lists(levels)).unwrap_err().expected.contains("at most 62 levels"));
    }
    assert!(json::parse("[".repeat(100_000).as_bytes()).is_err());
}

#[test]
fn a_whole_number_is_an_integer_however_it_is_sent() {
    let float = [&[0xcb][..], &8.0_f64.to_be_bytes()].concat();
    for bytes in [&[8][..], &float, b"\xa18"] {
        assert_eq!(msgpack::decode(&Type::Number, bytes), Ok(8.encode()));
    }
}

#[test]
fn a_mismatch_names_the_attribute_and_not_the_value() {
    let raw = json!({"network": [{}, {"connected": "hunter2"}]});
    let error = Diagnostics::from(json::decode(&Vm::ty(), raw).unwrap_err());
    assert_eq!(summaries(&error), ["network[1].connected: Invalid value"]);
    assert_eq!(error[0].detail, "`network[1].connected` must be true or false.");
}

#[test]
fn an_unknown_element_makes_a_collection_unknown_but_an_unknown_attribute_does_not() {
    let object = vm(json!({
        "dns": ["a", UNKNOWN],
        "properties": {"a": UNKNOWN},
        "network": [{"type": "org", "ip": UNKNOWN}],
    }));
    let model = Vm::decode(&object).unwrap();
    assert!(model.dns.is_unknown() && model.properties.is_unknown());
    assert!(model.network.items()[0].ip.is_unknown());
}

#[test]
fn null_is_absent_in_a_map_and_keeps_its_place_in_a_list() {
    let object = vm(json!({"dns": [null, "a"], "properties": {"a": null, "b": ""}}));
    let model = Vm::decode(&object).unwrap();
    assert_eq!(model.dns.items(), ["", "a"]);
    assert_eq!(model.properties, BTreeMap::from([("b".to_owned(), String::new())]).into());
}

#[test]
fn an_empty_entry_or_element_is_a_difference() {
    let differ = |ty: Type, a, b| !ty.equivalent(&value(&ty, &a), &value(&ty, &b));
    assert!(differ(Type::Map(Type::String.into()), json!({"a": ""}), json!({})));
    assert!(differ(Type::List(Type::String.into()), json!([""]), json!([])));
    assert!(differ(Type::List(Type::String.into()), json!(["a", "b"]), json!(["b", "a"])));
    assert!(!differ(Type::Set(Type::String.into()), json!(["a", "b"]), json!(["b", "a"])));
}
