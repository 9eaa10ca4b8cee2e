//! What a template sees.

use super::*;

/// Renders each template for the last of three instances, and compares.
#[track_caller]
fn check(spec: &str, job: &str, rest: &str, cases: &[(&str, &str)]) {
    let names: Vec<String> = (0..cases.len()).map(|number| format!("t{number}")).collect();
    let templates: Vec<(&str, &str)> = names.iter().zip(cases).map(|(name, case)| (name.as_str(), case.0)).collect();
    let rendered = Release::new().job("app", spec, &templates).render(&[group("web_a", 3, &[job], rest)]);
    let rendered = rendered.unwrap_or_else(|problems| panic!("{problems}"));
    for (name, (template, expected)) in names.iter().zip(cases) {
        assert_eq!(text(&rendered[2], &format!("app/{name}")), *expected, "{template}");
    }
}

#[test]
fn the_spec_describes_the_instance() {
    let rest = "persistent_disk: 32, networks: [{name: main_net, default: [dns, gateway]}, {name: side, default: [addressable]}, {name: open}]";
    check(
        "",
        "app",
        rest,
        &[
            ("<%= [spec.deployment, spec.name, name, spec.id, spec.index, index] * ' ' %>", "shop web_a web_a id2 2 2"),
            ("<%= [spec.az, spec.availability_zone, spec.az_index, spec.bootstrap] * ' ' %>", "z1 z1 1 false"),
            ("<%= [spec.ip, spec.address, spec.persistent_disk] * ' ' %>", "10.1.0.12 10.1.0.12 32"),
            ("<%= [spec.release.name, spec.release.version, spec.job.name] * ' ' %>", "r 7 web_a"),
            ("<%= spec.networks.methods(false).sort * ' ' %>", "main_net open side"),
            (
                "<% n = spec.networks.main_net %><%= [n.ip, n.netmask, n.gateway, n.dns, n.default, n.cloud_properties.vlan] * ' ' %>",
                "10.0.0.12 255.255.0.0 10.0.0.1 10.0.0.2 dns gateway 7",
            ),
            (
                "<%= [spec.respond_to?(:az), spec.to_h.key?(:properties), spec.networks.is_a?(OpenStruct)] %>",
                "[true, true, true]",
            ),
            ("<%= spec.networks['main_net'].dns_record_name %>", "2.web-a.main-net.shop.bosh"),
            ("<%= spec.networks.to_h[:open].ip %> <%= spec.networks.send('open').type %>", "127.0.0.1 dynamic"),
        ],
    );
}

#[test]
fn properties_come_from_the_manifest_or_the_spec() {
    let spec = "properties: {port: {default: 80}, tls.enabled: {default: true}, tls.key: {}, none: , users: {default: {z: 1}}, note: {}}";
    let job = "app, properties: {tls: {enabled: false}, port: null, users: {b: 2, a: 1}, note: '<%= 1 %> #{2} é'}";
    check(
        spec,
        job,
        "",
        &[
            ("<%= p('port') %> <%= p('tls.enabled') %> <%= p('users').to_json %>", r#"80 false {"a":1,"b":2}"#),
            (
                "<%= p('none', 5) %> <%= p('none', nil).inspect %> <%= p(['none', 'tls.enabled', 'port']) %>",
                "5 nil false",
            ),
            (
                "<%= properties.tls.enabled %> <%= spec.properties.port %> <%= p('tls').keys * ',' %>",
                "false 80 enabled,key",
            ),
            ("<% if_p('port', 'tls.enabled') do |a, b| %><%= a %><%= b %><% end.else do %>no<% end %>", "80false"),
            ("<% if_p('none') do %>1<% end.else_if_p('tls.key') do %>2<% end.else do %>3<% end %>", "3"),
            ("<%= p('note') %>", "<%= 1 %> #{2} é"),
        ],
    );
}

#[test]
fn a_groups_properties_merge_deeply_over_the_deployments() {
    let release = Release::new();
    let spec = "properties: {a.kept: {}, a.set: {}, whole: {}, hidden.x: {default: 0}, shown.x: {}}";
    release.job("app", spec, &[("out", "<%= raw_properties.to_json %>")]);
    let own = "properties: {a: {set: 2}, whole: {m: {k: 2}}, hidden: null, shown: {x: 2}}";
    let shared = "properties: {a: {kept: 1, set: 1}, whole: {m: {j: 1}}, hidden: {x: 1}, shown: text}\n";
    let rendered = release.render(&[group("web", 1, &["app"], own), shared.into()]).unwrap();
    let expected = r#"{"a":{"kept":1,"set":2},"whole":{"m":{"j":1,"k":2}},"hidden":{"x":0},"shown":{"x":2}}"#;
    assert_eq!(text(&rendered[0], "app/out").parse::<serde_json::Value>().ok(), expected.parse().ok());
}

#[test]
fn ruby_is_as_templates_expect_it() {
    check(
        "",
        "app",
        "",
        &[
            ("a\n  <%- if true -%>\nb\n<% end -%>\n<%% c %>\r\n", "a\nb\n<% c %>\r\n"),
            ("<%= ['a b'.shellescape, ' '.blank?, [1].present?, nil.blank?] * ' ' %>", r"a\ b true true true"),
            ("<%= { 'a' => [1] }.to_yaml %><%= YAML.load('b: 2')['b'] %>", "---\na:\n- 1\n2"),
            ("<%= Base64.strict_encode64('a') %> <%= IPAddr.new('::1').ipv6? %>", "YQ== true"),
            ("<% def twice(x) = x * 2\nSIZE = 3\nclass Link; def n = SIZE; end %><%= twice(Link.new.n) %>", "6"),
            ("<% puts 'noise'; warn 'noise' %><%= ENV.keys * ',' %>", "PATH"),
            ("<%# a comment %>x", "x"),
        ],
    );
}

#[test]
fn what_one_template_changes_no_other_sees() {
    let template = "<% p('list') << 1; spec.id << '!'; name << '!' %><%= p('list').size %> <%= spec.id %> <%= name %>";
    check("properties: {list: {default: []}}", "app", "", &[(template, "1 id2! web_a"); 2]);
}

#[test]
fn digests_follow_what_matters() {
    let release = Release::new();
    let digests = |port: u32, template: &str, bootstrap: bool| {
        release.job("app", "properties: {port: {}}", &[("conf", template)]);
        let deployment = deployment(&[group("web", 1, &[&format!("app, properties: {{port: {port}}}")], "")]);
        let (jobs, instances) =
            (release.resolve(&deployment).unwrap(), [Instance { bootstrap, ..place(&deployment).remove(0) }]);
        (jobs.inputs_digest(&instances), jobs.render(&instances).unwrap()[0].digest())
    };
    let port = "<%= p('port') %>";
    let first = digests(1, port, true);
    // Stores hold this digest, so a change to it would restart every job.
    assert_eq!(first.1, "646479a371398c39bc4a66eabe26217a6cb81360030baa2a4e75efa0609e8ad8");
    for (other, expected) in [
        (digests(1, port, true), (true, true)),
        (digests(2, port, true), (false, false)),
        (digests(1, port, false), (false, true)),
        (digests(1, "1", true), (false, true)),
    ] {
        assert_eq!((first.0 == other.0, first.1 == other.1), expected);
    }
    assert_ne!(digests(1, "1", true).0, digests(1, "2", true).0);
}

#[test]
fn any_text_in_a_property_comes_out_unchanged() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces = ["<%", "%>", "\\", "\"", "'", "\n", "\r", "\0", "#{x}", "é", "😀", "\u{2028}", " ", "$(x)"];
    let mut string = |_| (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
    let strings: Vec<String> = (0..200).map(&mut string).collect();
    let release = Release::new();
    release.job("app", "properties: {all: {}}", &[("conf", "<%= p('all').join('|') %>")]);
    let mut deployment = deployment(&[group("web", 1, &["app"], "")]);
    std::sync::Arc::make_mut(&mut deployment.groups[0].jobs[0].properties[0].values)
        .insert("all".into(), strings.clone().into());
    let rendered = release.resolve(&deployment).unwrap().render(&place(&deployment)).unwrap();
    assert_eq!(text(&rendered[0], "app/conf"), strings.join("|"));
}
