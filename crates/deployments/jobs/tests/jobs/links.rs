//! Matching consumers to providers.

use super::*;

const SHOW: &str = "<% if_link('store') do |l| %><%= l.p('port', '-') %> <%= l.p('password', '-') %> \
                    <%= l.instances.map(&:address) * ',' %><% end.else do %>none<% end %>";

fn release() -> Release {
    let release = Release::new();
    let db = "provides: [{name: db, type: sql, properties: [port]}]\nproperties: {port: {default: 5432}, password: {default: x}}";
    release.job("db", db, &[]);
    release.job("app", "consumes: [{name: store, type: sql}]", &[("out", SHOW)]);
    release.job("lax", "consumes: [{name: store, type: sql, optional: true}]", &[("out", SHOW)]);
    release
}

/// What the consumer shows, beside a group of two instances for each provider.
fn consume(consumer: &str, providers: &[&str]) -> Result<String, String> {
    let networks = "networks: [{name: main_net, default: [dns, gateway]}, {name: side}]";
    let providers = providers.iter().zip(1..).map(|(job, number)| group(&format!("db{number}"), 2, &[job], networks));
    let groups: Vec<String> = [group("web", 1, &[consumer], "")].into_iter().chain(providers).collect();
    release().render(&groups).map(|files| text(&files[0], &format!("{}/out", &consumer[..3])).to_owned())
}

#[test]
fn a_link_is_found_by_type_name_or_hand() {
    let other = "db, provides: {db: {as: other, shared: true}}, properties: {port: 1}";
    let custom =
        "db, provides: {db: nil}, custom_provider_definitions: [{name: admin, type: sql, properties: [password]}]";
    for (consumer, providers, expected) in [
        ("app", &["db"][..], "5432 - 10.0.0.11,10.0.0.12"),
        ("app, consumes: {store: {from: other}}", &["db", other], "1 - 10.0.0.13,10.0.0.14"),
        ("app", &["db, provides: {db: nil}", other], "1 - 10.0.0.13,10.0.0.14"),
        ("app, consumes: {store: {network: side}}", &["db"], "5432 - 10.1.0.11,10.1.0.12"),
        ("app", &[custom], "- x 10.0.0.11,10.0.0.12"),
        ("app, consumes: {store: {instances: [{address: far}], properties: {port: 9}}}", &["db"], "9 - far"),
        ("lax", &["db"], "5432 - 10.0.0.11,10.0.0.12"),
        ("lax", &[], "none"),
        ("lax, consumes: {store: nil}", &["db"], "none"),
    ] {
        assert_eq!(consume(consumer, providers).as_deref(), Ok(expected), "{consumer}");
    }
}

#[test]
fn a_link_that_cannot_be_made_is_explained() {
    for (consumer, providers, expected) in [
        ("app", &[][..], "m.yml:2: the link `store` of `app` has no provider of type `sql`"),
        ("lax", &["db", "db"], "has 2 providers, such as `db` of db1/db, `db` of db2/db"),
        ("lax, consumes: {store: {from: dbb}}", &["db"], "named `dbb` [did you mean `db`?]"),
        ("app, consumes: {store: nil}", &["db"], "is not optional"),
        ("app, consumes: {store: {network: open}}", &["db"], "is not on the network `open`"),
        ("app, consumes: {stor: {from: db}}", &["db"], "consumes no link `stor` [did you mean `store`?]"),
        ("app", &["db, provides: {sql: {as: x}}"], "m.yml:3: the job `db` provides no link `sql`"),
        ("app", &["db, custom_provider_definitions: [{name: db, type: x}]"], "already provides a link `db`"),
        ("app", &["db, custom_provider_definitions: [{name: a, type: x, properties: [prot]}]"], "shares `prot`"),
    ] {
        assert_lines(&consume(consumer, providers).unwrap_err(), &[expected]);
    }
}

#[test]
fn a_link_lists_instances_and_gives_an_address_for_one() {
    let release = Release::new();
    let spec = "provides: [{name: peers, type: p}]\nconsumes: [{name: peers, type: p}, {name: data, type: disk}]";
    let list = "<% l = link('peers') %><%= l.instances.map { [_1.name, _1.id, _1.index, _1.az, _1.bootstrap] * '/' } * ' ' %>\
                <% l.instances.clear %> <%= link('peers').address(azs: ['z2']) %> <%= link('data').p('name') %>";
    let groups = [group("web", 3, &["app"], "persistent_disks: [{name: logs, type: fast}]")];
    let rendered = release.job("app", spec, &[("out", list)]).render(&groups).unwrap();
    assert_eq!(text(&rendered[2], "app/out"), "web/id0/0/z1/true web/id1/1/z2/false web/id2/2/z1/false 10.0.0.11 logs");

    let deployment = deployment(&groups);
    assert_eq!(release.resolve(&deployment).unwrap().render_one(&place(&deployment), 1).unwrap(), rendered[1]);

    let refused = release.job("app", spec, &[("out", "<%= link('peers').address %>")]).render(&groups).unwrap_err();
    assert_lines(&refused, &["a link of 3 instances needs BOSH DNS"]);
}
