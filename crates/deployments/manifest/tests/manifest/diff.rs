use vmuster_document::{Node, Problems};
use vmuster_manifest::DiffLine;

use crate::{BASE, evaluate};

/// The old document has been through the store, and no longer knows which values came from variables.
fn diff(old: Option<&str>, new: &str, redact: bool) -> String {
    let read = |text| evaluate(text, &["secret=hunter2"], &mut Problems::default()).0;
    let old = old.map(|text| Node::parse("stored", &read(text).to_yaml()).unwrap());
    let lines = vmuster_manifest::diff(old.as_ref(), &read(new), redact).into_iter().map(|line| match line {
        DiffLine::Context(text) => format!(". {text}\n"),
        DiffLine::Added(text) => format!("+ {text}\n"),
        DiffLine::Removed(text) => format!("- {text}\n"),
    });
    lines.collect()
}

#[test]
fn equal_data_has_no_diff() {
    assert_eq!(diff(Some(BASE), BASE, true), "");
    assert_eq!(diff(Some("{a: 1.0, b: 0x10}"), "{b: 16, a: 1.0}", true), "");
}

#[test]
fn items_are_matched_by_name() {
    let old = "jobs: [{name: a, instances: 1, azs: [z1, z2]}, {name: gone}, {name: b}, {name: c, dns: [p, q]}]";
    let new = "jobs: [{name: new}, {name: b}, {name: a, instances: 2, azs: [z2, z3]}, {name: c, dns: [q, p]}]";
    insta::assert_snapshot!(diff(Some(old), new, true), @r"
    . jobs:
    + - name: new
    . - name: a
    -   instances: 1
    +   instances: 2
    .   azs:
    -   - z1
    +   - z3
    . - name: c
    .   dns:
    -   - p
    -   - q
    +   - q
    +   - p
    - - name: gone
    + # now in the order b, a, c
    ");
}

#[test]
fn secrets_are_hidden_on_both_sides() {
    let old = "{properties: {users: [{name: hunter2, pin: 1}]}, tags: {t: ((secret))}, cloud_properties: {ram: 1}}";
    let new =
        "{properties: {users: [{name: hunter2, pin: 2}]}, name: ((secret)), cloud_properties: {ram: 2, k: hunter2}}";
    insta::assert_snapshot!(diff(Some(old), new, true), @r"
    . properties:
    .   users:
    .   - name: <redacted>
    -     pin: <redacted>
    +     pin: <redacted>
    + name: <redacted>
    . cloud_properties:
    -   ram: 1
    +   ram: 2
    +   k: <redacted>
    - tags:
    -   t: <redacted>
    ");
    assert!(!diff(None, new, true).contains("hunter2"));
    assert_eq!(diff(Some(old), new, false).matches("hunter2").count(), 4);
}
