use vmuster_document::{Node, Problems};

use crate::{Bench, assert_refused, yaml};

fn fill(manifest: &str, vars: &str) -> Result<Node, Problems> {
    let mut bench = Bench::new();
    bench.evaluator.variables.load_file(&bench.write("vars.yml", vars))?;
    bench.evaluate(manifest)
}

#[test]
fn placeholders_are_replaced_once_in_values_and_keys() {
    let manifest = "{((s)): ((m)), b: '((s)):((!i)) $(( i )) ((z))', c: [(( i )), ((m.l.1)), ((again))]}";
    let filled = fill(manifest, "{s: x, i: 7, m.l: [p, q], again: ((i))}");
    assert_eq!(filled, Ok(yaml("{x: {l: [p, q]}, b: 'x:7 $(( i )) ((z))', c: [7, q, ((i))]}")));
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    assert_refused(fill("a: 1\nb: v((f))", "f: 1.0"), 2, "only text or a whole number");
    assert_refused(fill("a: ((m.cert))", "m: {certs: 1}"), 1, "did you mean `certs`?");
    assert_refused(fill("((m)): 1", "m: []"), 1, "a key cannot be a list");
    assert_refused(fill("a: 1", "- x"), 1, "must be a map");
    assert_refused(fill(&format!("[{}]", "((s)), ".repeat(70)), &format!("s: {}", "x".repeat(1 << 20))), 1, "64 MiB");
}

#[test]
fn inline_values_are_yaml_but_text_is_kept_whole() {
    let mut bench = Bench::new();
    for argument in ["a=010", "b='010'", "c=[x]", "d=x # y", "e=one\ntwo", "f=!x"] {
        bench.evaluator.variables.set_inline(argument).unwrap();
    }
    let expected = yaml(r#"[8, '010', [x], 'x # y', "one\ntwo", '!x']"#);
    assert_eq!(bench.evaluate("[((a)), ((b)), ((c)), ((d)), ((e)), ((f))]"), Ok(expected));
}

#[test]
fn files_and_the_environment_give_values_that_win_over_the_store() {
    let mut bench = Bench::new();
    let (store, file) = (bench.write("store.yml", "{a: 0, b: 0, c: 0}"), bench.write("text", "1\n"));
    let variables = &mut bench.evaluator.variables;
    variables.load_environment("P", [("P_a", "[1]"), ("PQ_c", "1")].map(|(k, v)| (k.into(), v.into()))).unwrap();
    variables.set_from_file(&format!("b={}", file.display())).unwrap();
    variables.open_store(&store).unwrap();
    assert_eq!(bench.evaluate("[((a)), ((b)), ((c))]"), Ok(yaml(r#"[[1], "1\n", 0]"#)));
}

#[test]
fn missing_and_unused_variables_are_listed() {
    let mut bench = Bench::new();
    bench.evaluator.variables.load_file(&bench.write("vars.yml", "given: 1\nspare: 1")).unwrap();
    let document =
        bench.evaluate("a: [((x.k)), ((x))]\nvariables:\n- {name: given}\n- {name: p, type: password}").unwrap();
    assert_eq!(document.get("variables"), Some(&yaml("[{name: p, type: password}]")));
    let missing: Vec<_> = document.missing_variables().into_iter().map(|p| (p.origin.line(), p.message)).collect();
    assert_eq!(missing, [(1, "variable `x` has no value".into()), (4, "variable `p` has no value".into())]);
    assert_refused(bench.evaluator.variables.unused().or(()), 2, "`spare` is never used");
}
