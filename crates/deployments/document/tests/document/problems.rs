use vmuster_document::{Node, Problem, Problems, Reader, Value};

use crate::{Bench, yaml};

/// A problem at every key and value.
fn everywhere(node: &Node) -> Problems {
    let mut problems = Problems::from(Problem::new(&node.origin, node.origin.quote("")));
    match &node.value {
        Value::List(items) => problems.extend(items.iter().flat_map(everywhere)),
        Value::Map(map) => problems.extend(map.iter().flat_map(|(key, value)| [key, value]).flat_map(everywhere)),
        _ => {}
    }
    problems
}

#[test]
fn problems_quote_their_line_in_order() {
    let document = yaml("name: web # a remark\nazs: [z1, z9]\npasword: hunter2\n");
    let reader = Reader::default();
    let fields = reader.root(&document, "a group").fields("a group", &["name", "azs", "password"]).unwrap();
    fields.list("azs")[1].choice("zone", &["z1", "z2"]);
    fields.boolean("name");
    insta::assert_snapshot!(reader.problems().or(()).unwrap_err(), @r"
    error: `name` must be true or false, but is text
      --> test.yml:1:7
         1 | name: web
           |       ^
      hint: write true or false, without quotes

    error: unknown zone `z9`
      --> test.yml:2:11
         2 | azs: [z1, z9]
           |           ^
      hint: use one of: z1, z2

    error: unknown key `pasword` in a group
      --> test.yml:3:1
         3 | pasword: <redacted>
           | ^
      hint: did you mean `password`?
    ");
}

#[test]
fn no_place_in_a_document_shows_a_secret() {
    let mut bench = Bench::new();
    bench.evaluator.variables.set_inline("v={k: SECRET}").unwrap();
    let document = bench.evaluate(
        "a: {name: web, cloud_properties: {name: SECRET, l: [SECRET]}, az: z1} # SECRET\n\
         properties:\n  url: 'x://u:SECRET@((host))'\n  key: |\n    name: SECRET\n  name: &SECRET SECRET\n\
         value: [SECRET, {name: *SECRET, k: SECRET}]\nname: ((v))\n",
    );
    let shown = everywhere(&document.unwrap()).to_string();
    assert!(shown.contains("{name: web, cloud_properties: {name: <redacted>, l: [<redacted>]}, az: z1}"), "{shown}");
    assert!(!shown.contains("SECRET"), "{shown}");
}

#[test]
fn a_block_of_text_masks_nothing_of_the_next_line() {
    let document = yaml("a:\n  motd: |\n    hello\n  name: web\n");
    let problem = Problem::new(&document.get("a").unwrap().get("name").unwrap().origin, "wrong");
    assert!(problem.to_string().contains("4 |   name: web"), "{problem}");
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    let shown = everywhere(&yaml(&"- x\n".repeat(1200))).to_string();
    assert_eq!((shown.matches("-->").count(), shown.lines().last()), (1000, Some("error: 201 more are not shown")));
}

#[test]
fn no_broken_input_shows_a_secret() {
    let mut shown = Vec::new();
    for value in
        ["'SECRET", "*SECRET", "!SECRET", "@SECRET", "SECRET: SECRET", "[SECRET", "\"\\SECRET\"", "x\n\tk: SECRET"]
    {
        let text = format!("a: 1\npassword: {value}\n");
        let mut bench = Bench::new();
        shown.push(bench.evaluate(&text).unwrap_err());
        shown.push(bench.evaluator.variables.load_file(&bench.write("vars.yml", &text)).unwrap_err());
        shown.push(bench.evaluator.variables.set_inline(&format!("p={text}")).unwrap_err());
    }
    shown.push(Bench::new().evaluator.variables.set_inline("SECRET").unwrap_err());
    for problems in shown {
        assert!(!format!("{problems}{problems:?}").contains("SECRET"), "{problems}");
    }
}
