//! Mistakes in templates and properties.

use super::*;

#[test]
fn every_template_error_comes_once_with_its_place() {
    let release = Release::new();
    release.job(
        "app",
        "properties: {port: {}}",
        &[
            ("a", "one\n<% if true -%>\n<%= p('port') %>\n<% end %>"),
            ("b", "\n<%= spec.nothing.size if index == 1 %>"),
            ("c", "\n\n\n<%= 1 + ) %>"),
            ("d", "<%= link('db') %>"),
            ("e", "<% exit %>"),
            ("f", "<% def down = down\ndown if index == 0 %>"),
            ("g", "<%= 'x' * (17 << 20) if index == 2 %>"),
            ("h", "<%= prot %>"),
            ("i", "<%= String.new(capacity: 3 << 30) %>"),
        ],
    );
    assert_lines(
        &release.render(&[group("web", 3, &["app"], "")]).unwrap_err(),
        &[
            "R/jobs/app/templates/a:3: cannot render for web/id0 and 2 more: the property `port` has no value [set it",
            "templates/b:2: cannot render for web/id1: `size` is not defined for nil",
            "templates/c:4: cannot render for web/id0 and 2 more: Ruby syntax error: ",
            "templates/d:1: cannot render for web/id0 and 2 more: the job has no link `db`",
            "templates/e:1: cannot render for web/id0 and 2 more: exit",
            "templates/f:1: cannot render for web/id0: SystemStackError",
            "templates/g:0: cannot render for web/id2: the file is past the limit of 16 MiB",
            "templates/h:1: cannot render for web/id0 and 2 more: `prot` is not defined [",
            "cannot render for web/id0 and 2 more: it needs more memory than the limit of 2 GiB",
        ],
    );
}

#[test]
fn no_error_shows_a_value_of_the_manifest() {
    let templates = [
        ("a", "<% raise \"bad key #{p('key')}, #{p('key').inspect} or pin #{p('pin')}\" %>"),
        ("b", "<%= Integer(p('key')) %>"),
        ("c", "<%= JSON.parse(p('key')[2..]) %>"),
        ("d", "<%= p('key').nope %>"),
        ("e", "<%= {}.fetch(p('key').reverse) %>"),
        ("f", "<%= p('key').freeze << 'x' %>"),
        ("g", "<%= send(p('key')) %>"),
    ];
    let groups = [group("web", 1, &[r#"app, properties: {key: "hunter\"2\nretnuh", pin: 918273}"#], "")];
    let shown = Release::new().job("app", "properties: {key: {}, pin: {}}", &templates).render(&groups).unwrap_err();
    assert_eq!(shown.matches("cannot render").count(), templates.len(), "{shown}");
    assert!(shown.contains("bad key <redacted>") && shown.contains("`nope` is not defined for this String"), "{shown}");
    assert!(!["nter", "retn", "918273"].iter().any(|part| shown.contains(part)), "{shown}");
}

#[test]
fn a_template_that_ends_ruby_is_named() {
    let templates = [("a", "<%= nope %>"), ("b", "<% exit! %>")];
    let shown = Release::new().job("app", "", &templates).render(&[group("web", 1, &["app"], "")]).unwrap_err();
    assert_lines(&shown, &["`nope` is not defined", "templates/b:0: cannot render for web/id0: Ruby ended"]);
}

#[test]
fn a_property_that_no_job_can_see_is_refused() {
    let release = Release::new();
    release.job("app", "properties: {tls.key: {}, port: {}, free: {}}", &[]).job(
        "other",
        "properties: {size: {}}",
        &[],
    );
    let resolve = |properties: &str| {
        release.resolve(&deployment(&[group("web", 1, &["app", "other"], &format!("properties: {properties}"))])).err()
    };
    assert_eq!(resolve("{size: 1, free: {any.thing: 1}, tls: {key: k}}"), None);
    assert_lines(
        &resolve("{prot: 1, tls: {kye: k}}").unwrap(),
        &[
            "m.yml:2: no job declares the property `prot` [did you mean `port`?]",
            "no job declares the property `tls.kye` [did you mean `tls.key`?]",
        ],
    );
    assert_lines(&resolve("{tls: secret}").unwrap(), &["`tls` must be a map"]);
    assert_lines(&resolve("{tls.key: k}").unwrap(), &["the key `tls.key` has a dot"]);
}
