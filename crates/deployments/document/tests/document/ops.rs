use vmuster_document::{Node, Pointer, Problems};

use crate::{Bench, assert_refused, yaml};

const DOCUMENT: &str = "{l: [{name: a}, {name: b, i: 1}], 'x/y': 1}";

fn apply(ops: &str) -> Result<Node, Problems> {
    let mut bench = Bench::new();
    bench.evaluator.add_ops_file(&bench.write("ops.yml", ops))?;
    bench.evaluate(DOCUMENT)
}

fn replace(path: &str) -> Result<Node, Problems> {
    apply(&format!("- type: replace\n  path: '{path}'\n  value: v\n"))
}

#[test]
fn replace_reaches_every_kind_of_step() {
    for (path, at, expected) in [
        ("", "", "v"),
        ("/x~1y", "/x~1y", "v"),
        ("/l/-", "/l/2", "v"),
        ("/l/-1/i", "/l/1", "{name: b, i: v}"),
        ("/l/name=a:after", "/l", "[{name: a}, v, {name: b, i: 1}]"),
        ("/l/name=b:prev:before", "/l/0", "v"),
        ("/l/name=a:next/name", "/l/1/name", "v"),
        ("/l/name=c?/m/k/-", "/l/2", "{name: c, m: {k: [v]}}"),
        ("/l/name=c?", "/l/2", "v"),
    ] {
        assert_eq!(at.parse::<Pointer>().unwrap().find(&replace(path).unwrap()), Ok(yaml(expected)), "{path}");
    }
}

#[test]
fn ops_apply_in_order() {
    let ops = "[{type: remove, path: /l/0}, {type: remove, path: '/z?/a'}, {type: test, path: /l/1, absent: true},
      {type: test, path: /l/0/name, value: b}, {type: remove, path: /l/name=b/i}]";
    assert_eq!(apply(ops), Ok(yaml("{l: [{name: b}], x/y: 1}")));
}

#[test]
fn a_path_that_leads_nowhere_is_explained_in_the_ops_file() {
    for (path, words) in [
        ("/l/0/nmae", "did you mean `name`?"),
        ("/l/name=c", "use one of: a, b"),
        ("/l/i=1", "only text matches"),
        ("/l/2", "`/l` has no index 2"),
        ("/l/name", "`/l` is a list, not a map"),
        ("/z?/0", "`/z?` is missing"),
        ("l", "must start with `/`"),
        ("/l/0:up", "`:up` is none of"),
    ] {
        assert_refused(replace(path), 2, words);
    }
}

#[test]
fn malformed_and_failing_ops_are_refused() {
    assert_refused(apply("type: replace"), 1, "must be a list");
    assert_refused(apply("- {type: replace, path: /l, value: null}"), 1, "needs `value`");
    assert_refused(apply("- {type: remove, path: /l, value: 1}"), 1, "takes only a path");
    assert_refused(apply("- {type: test, path: /p, absent: true, value: 1}"), 1, "either `value` or `absent: true`");
    assert_refused(apply("- {type: delete, path: /l}"), 1, "unknown operation type `delete`");
    assert_refused(apply("- {type: test, path: /l, value: 1, error: apply base.yml first}"), 1, "apply base.yml first");
    assert_eq!(apply("- {type: remove, path: /p}\n- {type: remove, path: /q}").unwrap_err().len(), 2);
}

#[test]
fn after_a_lost_input_the_document_can_be_checked_but_no_variable_is_blamed() {
    let mut bench = Bench::new();
    let mut problems = bench.evaluator.variables.load_file(&bench.folder.path().join("absent.yml")).unwrap_err();
    bench.evaluator.go_on_despite(&problems);
    bench.evaluator.add_ops_file(&bench.write("ops.yml", "- {type: remove, path: /b, release: db}")).unwrap();
    let document = bench.evaluator.manifest(&bench.write("manifest.yml", "a: ((a))"), &mut problems).unwrap();
    problems.extend(document.missing_variables());
    assert_eq!(problems.len(), 3);

    let problems = bench.evaluator.conclude(problems, Some(document)).unwrap_err();
    let [unread, failed] = problems.iter().as_slice() else { panic!("{problems}") };
    assert!(unread.message.contains("cannot read") && failed.message.ends_with("for `db`)"), "{problems}");
}

#[test]
fn a_value_keeps_the_place_where_it_was_written() {
    let document = replace("/x~1y").unwrap();
    assert!(document.get("x/y").unwrap().origin.to_string().ends_with("ops.yml:3:10"));
}
