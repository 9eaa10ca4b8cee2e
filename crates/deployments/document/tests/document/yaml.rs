use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use vmuster_document::{Node, Origin, Problems, Value};

use crate::{Bench, assert_refused, yaml};

fn parse(text: &str) -> Result<Node, Problems> {
    Node::decode("test.yml", text.as_bytes())
}

#[test]
fn scalars_are_those_of_yaml_1_1() {
    let read = yaml("[10_000, 0755, 0x1f, 089, 3468.20, 2.0, y, off, 'no', ~, 2001-12-14, 1:30, inf, !!str 1]");
    let expected = json!([10000, 493, 31, 89, 3468.2, 2, true, false, "no", null, "2001-12-14", "1:30", "inf", "1"]);
    assert_eq!(read.to_json(), expected);
}

#[test]
fn a_merge_overrides_only_the_keys_before_it() {
    let read = yaml("[&a {p: 1, q: 1}, &b {q: 2, r: 2}, {p: 0, <<: [*a, *b], r: 0}]");
    assert_eq!(read.to_json()[2], json!({"p": 1, "q": 1, "r": 0}));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let clean = "---\na: |\n  x\n  y\nb: [1,\n  2]\n...\n";
    assert_eq!(yaml(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), yaml(clean));
    let wide: Vec<u8> = "\u{feff}é: 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Node::read(&Bench::new().write("utf-16.yml", wide)), Ok(yaml("é: 1")));
}

#[test]
fn nothing_after_the_first_document_is_dropped() {
    assert_refused(parse("a: 1\n...\nb: 2\n"), 2, "`...` ends the YAML document");
    assert_refused(parse("a: &x 1\n... # end\nb: *x\n"), 2, "`...` ends the YAML document");
    assert_refused(parse("---\na: 1\n---\nb: 2\n"), 3, "second YAML document");
    assert_refused(parse("a: 1\n...\n---\n[\n"), 3, "second YAML document");
    assert_refused(parse("  a: 1\nb: 2\n"), 2, "invalid YAML");
    assert_eq!(yaml("a: 1\n...\n---\n# only a comment\n"), yaml("a: 1"));
}

#[test]
fn tabs_are_named_where_they_indent() {
    assert_refused(parse("a:\n\tb: 1\n"), 2, "indented with a tab");
    assert_refused(parse("a:\n  b: 1\n\tc: 1\n"), 3, "indented with a tab");
    assert_refused(parse("- a:\n  \tb: 1\n  \tc: 1\n"), 2, "here and on line 3");
    assert_eq!(yaml("a:\t|\n  x\n  \ty\n").to_json(), json!({"a": "x\n\ty\n"}));
}

#[test]
fn a_file_with_tabs_is_read_on() {
    let read = |text| {
        let (mut bench, mut problems) = (Bench::new(), Problems::default());
        (bench.evaluator.manifest(&bench.write("m.yml", text), &mut problems), problems.len())
    };
    assert_eq!(read("a:\n\tb: 1\n...\nc: 2\n"), (Some(yaml("{a: {b: 1}, c: 2}")), 2));
    assert_eq!(read("a:\n  b: 1\n\tc: 1\n"), (Some(yaml("a: {b: 1, c: 1}")), 1));
    assert_eq!(read("a:\n    - b: 1\n\tc: 1\n"), (Some(yaml("a: [{b: 1, c: 1}]")), 1));
    assert_eq!(read("a:\n  b: 1\n\tc: 1\nd: 1\ne: @\n"), (None, 2));
}

#[test]
fn what_is_not_plain_data_is_refused() {
    assert_refused(parse("a: 1\nb: !secret\n"), 2, "YAML tag");
    assert_refused(parse("a: 1\nb:\u{a0}2\nc: 3\n"), 2, "no-break space");
    assert_refused(parse("- name:\u{a0}z1\n"), 1, "no-break space");
    assert_refused(parse("a:\n\u{a0}\u{a0}b: 1\n"), 2, "no-break space");
    assert_eq!(yaml("\u{a0}stored: 1").to_yaml(), "\"\u{a0}stored\": 1\n");
    assert_refused(parse("```yaml\na: 1\n```\n"), 1, "Markdown code fence");
    assert_refused(parse("a: {{name}}"), 1, "a key cannot be a map");
    assert_refused(parse("a: &a [*a]"), 1, "inside the value");
    assert_refused(parse("<<: ((defaults))"), 1, "merges maps");
}

#[test]
fn limits_are_enforced() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse(&nested(100)).is_ok());
    assert_refused(parse(&nested(101)), 1, "100 levels");
    assert_refused(parse(&nested(100_000)), 1, "100 levels");
    assert_refused(parse(&format!("- &a {}\n- [[*a]]", nested(98))), 2, "100 levels");

    let bench = Bench::new();
    assert_refused(Node::read(&bench.write("big.yml", vec![b'#'; (16 << 20) + 1])), 0, "larger than 16 MiB");
    assert_refused(Node::read(&bench.write("latin.yml", b"a: 1\nb: caf\xe9")), 0, "line 2 is not UTF-8");
}

#[test]
fn output_is_sorted_block_yaml() {
    let text = "a:\n- k: |\n    one\n    two\n  l: []\n- - \"1:30\"\n  - \"no\"\nb: 1.0e+21\nc: 10.0.0.1\n";
    assert_eq!(yaml("{c: 10.0.0.1, b: 1e21, a: [{l: [], k: \"one\\ntwo\\n\"}, [1:30, 'no']]}").to_yaml(), text);
}

fn any_node() -> impl Strategy<Value = Node> {
    let node = |value| Node { value, origin: Origin::default() };
    let text = prop_oneof!["[-a:#?'\"\u{a0} \n\t\\\\0_.exy~<,\\[]{0,6}", "(?s).{0,6}", "k{1020,1030}"];
    let scalar = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::Bool),
        1 => any::<i64>().prop_map(|integer| Value::Integer(integer.into())),
        1 => any::<f64>().prop_map(Value::Float),
        8 => text.prop_map(Value::String),
    ];
    let scalar = scalar.prop_map(node).boxed();
    scalar.clone().prop_recursive(3, 24, 4, move |inner| {
        let entries = prop::collection::vec((scalar.clone(), inner.clone()), 0..4);
        let map = entries.prop_map(|entries| Value::Map(Box::new(entries.into_iter().collect())));
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::List), map].prop_map(node)
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn output_reads_back_the_same(node in any_node()) {
        prop_assert_eq!(parse(&node.to_yaml()), Ok(node));
    }

    #[test]
    fn any_text_gives_a_tree_or_a_problem_with_a_line(text in "(a|é|: |- |\n|\r|\t| |\\.\\.\\.|---|\\[|\\}|&a|\\*a|'|#|\\||<<|!){0,14}") {
        if let Err(problems) = parse(&text) {
            prop_assert!(!problems.is_empty() && problems.iter().all(|problem| problem.to_string().contains("test.yml:")));
        }
    }
}
