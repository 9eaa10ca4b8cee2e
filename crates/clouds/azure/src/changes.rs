//! Carries the difference between two wishes over to a resource, and leaves alone all that neither mentions.

use serde_json::{Value, json};

use crate::{Fields, same};

/// Makes in `object` the changes that lead from `before`, which is null for a new resource, to `after`.
///
/// In an object that changes, null removes a field. Elements that have a name are matched by it, so they keep their
/// other fields, and one that someone else has added stays.
pub fn apply_changes(object: &mut Value, before: &Value, after: &Value) {
    if before == after {
        return;
    }
    let before = if object.is_null() { &Value::Null } else { before };
    match after {
        Value::Object(fields) => {
            if !object.is_object() {
                *object = json!({});
            }
            for (key, wanted) in fields {
                match wanted {
                    Value::Null => object[key] = Value::Null,
                    _ => apply_changes(&mut object[key], &before[key], wanted),
                }
                if object[key].is_null() {
                    remove(object, key);
                }
            }
            let dropped = before.as_object().into_iter().flatten().filter(|(key, _)| !fields.contains_key(*key));
            dropped.for_each(|(key, _)| remove(object, key));
        }
        Value::Array(wanted) if wanted.iter().chain(before.items("")).all(|item| name(item).is_some()) => {
            let mut others = std::mem::take(object.items_mut(""));
            for item in wanted {
                let mut element = position(&others, item).map_or(Value::Null, |at| others.remove(at));
                let earlier = position(before.items(""), item).filter(|_| !element.is_null());
                apply_changes(&mut element, earlier.map_or(&Value::Null, |at| &before[at]), item);
                object.items_mut("").push(element);
            }
            others.retain(|other| position(before.items(""), other).is_none());
            object.items_mut("").append(&mut others);
        }
        _ => object.clone_from(after),
    }
}

fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().map(|fields| fields.remove(key));
}

fn name(element: &Value) -> Option<&str> {
    element["name"].as_str().or(element["service"].as_str())
}

fn position(elements: &[Value], like: &Value) -> Option<usize> {
    elements.iter().position(|element| name(element).zip(name(like)).is_some_and(|(a, b)| same(a, b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(mut object: Value, before: &Value, after: &Value) -> Value {
        apply_changes(&mut object, before, after);
        let mut again = object.clone();
        apply_changes(&mut again, before, after);
        assert_eq!(again, object, "an edit must accept its own result");
        object
    }

    #[test]
    fn a_new_resource_has_all_but_the_nulls() {
        let wish = json!({"a": null, "b": {"c": [], "d": [{"name": "x", "e": null}], "f": ["1"]}});
        assert_eq!(changed(json!({}), &Value::Null, &wish), json!({"b": {"c": [], "d": [{"name": "x"}], "f": ["1"]}}));
    }

    #[test]
    fn what_did_not_change_and_what_is_not_modelled_stay() {
        let object = json!({"tags": {"a": "1", "b/c": "2"}, "size": 9, "list": [
            {"name": "KEPT", "n": 1, "foreign": true}, {"name": "gone"}, {"name": "theirs"}]});
        let before =
            json!({"tags": {"a": "1", "b/c": "2"}, "size": 1, "list": [{"name": "kept", "n": 1}, {"name": "gone"}]});
        let after = json!({"tags": {"a": "3"}, "size": 1, "list": [{"name": "new"}, {"name": "kept", "n": 2}]});
        let expected = json!({"tags": {"a": "3"}, "size": 9, "list": [
            {"name": "new"}, {"name": "KEPT", "n": 2, "foreign": true}, {"name": "theirs"}]});
        assert_eq!(changed(object, &before, &after), expected);
    }

    #[test]
    fn one_of_two_forms_gives_way_to_the_other() {
        let wish = |prefix| json!({"prefix": prefix, "prefixes": null});
        assert_eq!(changed(json!({"prefixes": ["a"]}), &wish("a"), &wish("b")), json!({"prefix": "b"}));
    }

    #[test]
    fn a_list_of_plain_values_is_replaced_whole() {
        assert_eq!(changed(json!(["a", "x"]), &json!(["a"]), &json!([])), json!([]));
    }
}
