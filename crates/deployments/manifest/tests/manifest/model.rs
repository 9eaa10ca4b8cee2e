use std::net::IpAddr;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use vmuster_document::Node;
use vmuster_manifest::{Amount, Consumes, Group, Job, NetworkKind, Options, Provides, Subnet, anchor_releases, reload};

use crate::{BASE, edited, load, load_with, vms_only};

#[track_caller]
fn group(text: &str, name: &str) -> Group {
    load(text).unwrap().group(name).unwrap().clone()
}

fn layers(job: &Job) -> Value {
    job.properties.iter().map(|layer| json!(*layer.values)).collect()
}

fn subnet(fields: &str) -> Subnet {
    let text = format!("{{name: d, instance_groups: [], networks: [{{name: net, subnets: [{{{fields}}}]}}]}}");
    let NetworkKind::Manual(mut subnets) = load(&text).unwrap().networks["net"].kind.clone() else {
        panic!("not manual")
    };
    subnets.remove(0)
}

#[test]
fn both_dialects_give_one_model() {
    let older = "
name: d
availability_zones: [{name: z1, cloud_properties: {zone: a}}]
networks: [{name: net, subnets: [{range: 10.0.0.0/24, gateway: 10.0.0.1, availability_zone: z1}]}]
resource_pools: [{name: vm, network: net, stemcell: {name: tiny, version: 28}, cloud_properties: {ram: 1}}]
disk_pools: [{name: disk, disk_size: 10_000}]
jobs:
- {name: web, instances: 3, templates: [{name: web}], availability_zones: [z1], resource_pool: vm,
   persistent_disk_pool: disk, networks: [{name: net}]}";
    let today = "
name: d
azs: [{name: z1, cloud_properties: {zone: a}}]
networks: [{name: net, subnets: [{range: 10.0.0.0/24, gateway: 10.0.0.1, az: z1}]}]
vm_types: [{name: vm, cloud_properties: {ram: 1}}]
stemcells: [{alias: default, name: tiny, version: '28'}]
disk_types: [{name: disk, disk_size: 10000}]
instance_groups:
- {name: web, instances: 3, jobs: [{name: web}], azs: [z1], vm_type: vm, stemcell: default,
   persistent_disk_type: disk, networks: [{name: net}]}";
    let mut today = load(today).unwrap();
    today.groups[0].stemcell.alias = None;
    assert_eq!(load(older).unwrap(), today);
    assert_eq!((today.groups[0].disks[0].size_mib, today.groups[0].jobs.len()), (10_000, 1));
}

#[test]
fn a_group_without_zones_takes_those_that_its_networks_share() {
    assert_eq!(group(BASE, "db").zones[..], ["z1", "z3"]);
    assert_eq!(group(&edited("{name: back}", "{name: public}"), "db").zones[..], ["z1", "z2", "z3"]);
    let flat = edited("{name: front, default: [dns, gateway]}\n  - {name: back}", "{name: flat}");
    assert_eq!(group(&flat.replace("mysql, az: z1", "mysql"), "db").zones[..], [""; 0]);
}

#[test]
fn defaults_and_overrides_are_folded_into_each_group() {
    let text = format!("{BASE}  tags: {{tier: 2}}\ntags: {{tier: 1, team: a}}\n");
    let (web, db) = (group(&text, "web"), group(&text, "db"));
    assert_eq!(web.networks[0].default, ["dns", "gateway"]);
    assert_eq!((web.update.canaries, db.update.canaries), (Amount::Count(2), Amount::Count(0)));
    assert_eq!((db.update.max_in_flight.of(11), db.update.canary_watch_time.max.as_millis()), (2, 200));
    assert_eq!(json!(db.tags), json!({"team": "a", "tier": "2"}));
    assert_eq!(group(&edited("persistent_disk_type: fast", "persistent_disk: 0"), "db").disks, []);
}

#[test]
fn a_job_has_its_own_properties_or_else_inherits() {
    let text =
        edited("release: shop}", "release: shop}\n  - {name: own, properties: {c: 3}}\n  properties: {a: {b: 2}}");
    let jobs = group(&format!("{text}properties: {{a: {{a: 1, b: 1}}}}"), "web").jobs;
    let properties: Vec<Value> = jobs.iter().map(layers).collect();
    assert_eq!(properties, [json!([{"a": {"a": 1, "b": 1}}, {"a": {"b": 2}}]), json!([{"c": 3}])]);
    assert_eq!(jobs[1].release.as_deref(), Some("shop"));
}

#[test]
fn links_are_read_in_each_form() {
    let links = "provides: {p: {as: x, shared: true}, q: nil}, consumes: {a: ~, b: {from: x}, c: {instances: [{}]}}}";
    let job = group(&edited("release: shop}", links), "web").jobs.remove(0);
    assert!(matches!(
        (&job.provides["p"], &job.provides["q"]),
        (Provides::On { alias: Some(_), .. }, Provides::Off { .. })
    ));
    let consumes: Vec<_> = job.consumes.into_values().collect();
    assert!(matches!(
        consumes[..],
        [Consumes::Off { .. }, Consumes::Provider { from: Some(_), .. }, Consumes::Manual { .. }]
    ));
}

#[test]
fn addons_join_the_groups_that_their_rules_select() {
    for (rules, expected) in [
        ("", ["web", "db"].as_slice()),
        ("include: {stemcell: [{os: tiny}], azs: [z3]}", &["db"]),
        ("include: {jobs: [{name: server, release: shop}], deployments: [shop]}", &["web"]),
        ("exclude: {networks: [back]}", &["web"]),
        ("exclude: {instance_groups: [web], lifecycle: errand}", &["web", "db"]),
    ] {
        let groups = load(&format!("{BASE}addons: [{{name: a, jobs: [{{name: extra}}], {rules}}}]")).unwrap().groups;
        let joined = groups.iter().filter(|group| group.jobs.iter().any(|job| job.name == "extra"));
        assert_eq!(joined.map(|group| &group.name).collect::<Vec<_>>(), expected, "{rules}");
    }
}

#[test]
fn addons_apply_in_order_and_inherit_only_their_own_properties() {
    let addons = "properties: {global: 1}
addons:
- {name: a, jobs: [{name: first}], properties: {own: 1}, include: {instance_groups: [db]}}
- {name: b, jobs: [{name: second}], include: {jobs: [{name: first, release: shop}]}}";
    let jobs = group(&format!("{BASE}{addons}"), "db").jobs;
    let found: Vec<Value> = jobs.iter().map(|job| json!([job.name, layers(job)])).collect();
    assert_eq!(found, [json!(["first", [{"own": 1}]]), json!(["second", [{}]])]);
}

#[test]
fn the_strongest_checksum_of_a_release_counts() {
    // The digests of "abc", from FIPS 180.
    let sha1 = "A9993E364706816ABA3E25717850C26C9CD0D89D";
    let sha256 = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    for written in [sha1, sha256, &format!("{sha256};sha1:{}", "0".repeat(40))] {
        let releases = load(&edited("version: 1}", &format!("version: 1, sha1: '{written}'}}"))).unwrap().releases;
        let (checksum, _) = releases[0].checksum.as_ref().unwrap();
        assert!(checksum.matches(&b"abc"[..]).unwrap() && !checksum.matches(&b"abd"[..]).unwrap(), "{written}");
    }
}

#[test]
fn vms_only_leaves_what_jobs_use_unresolved() {
    let text = edited("release: shop}", "release: ((r)), properties: {a: ((a))}}")
        .replace("version: 1", "version: ((v)), url: '', sha1: ''");
    let text = format!("{text}addons: ((addons))\nproperties: {{b: ((b))}}\nfeatures: {{use_dns_addresses: true}}");
    assert!(load_with(&text, &vms_only()).unwrap().groups.iter().all(|group| group.jobs.is_empty()));
    assert_eq!(load(&text).unwrap_err().len(), 6);
    assert!(load_with(&edited("  instances: 1", "  instances: 1\n  env: {a: ((a))}"), &vms_only()).is_err());
}

#[test]
fn what_was_deployed_with_open_variables_opens_again_but_does_not_render() {
    let text = edited("release: shop}", "release: ((r)), properties: {a: ((a))}}").replace("workers: 1", "workers: 0");
    let stored = Node::parse("stored", &text).unwrap();
    assert_eq!(reload(&stored, &[], &vms_only()).unwrap().groups.len(), 2);
    let problems = reload(&stored.with_variables_open().unwrap(), &[], &Options::default()).unwrap_err();
    let messages: Vec<_> = problems.into_iter().map(|problem| problem.message).collect();
    assert_eq!(messages, ["variable `r` has no value", "variable `a` has no value"]);
}

#[test]
fn a_local_url_means_the_same_from_any_folder() {
    let here = std::env::current_dir().unwrap();
    for (url, path) in [
        ("file://r.tgz", Some(here.join("r.tgz"))),
        (".", Some(here.clone())),
        ("file:///srv/r", Some("/srv/r".into())),
        ("git+https://example.test/r", None),
    ] {
        let mut manifest = Node::parse("m", &edited("version: 1}", &format!("version: 1, url: '{url}'}}"))).unwrap();
        anchor_releases(&mut manifest);
        let release = reload(&manifest, &[], &Options::default()).unwrap().releases.remove(0);
        assert_eq!(release.url.unwrap().path, path);
    }
}

#[test]
fn an_ipv6_subnet_is_a_few_ranges() {
    let subnet = subnet("range: 'fd00::/64', gateway: 'fd00::1', reserved: 'fd00::/65', static: 'fd00::9000:0:0:0/68'");
    let automatic = subnet.automatic();
    assert_eq!(automatic.ranges().len(), 2);
    assert_eq!(automatic.addresses().next(), "fd00::8000:0:0:0".parse().ok());
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(100) })]

    #[test]
    fn automatic_addresses_are_all_that_is_not_taken(
        gateway in 1..31_u8,
        reserved in prop::collection::vec((0..32_u8, 0..6_u8), 0..5),
    ) {
        let reserved: Vec<_> = reserved.into_iter().map(|(first, more)| first..=(first + more).min(31)).collect();
        let written: Vec<_> = reserved.iter().map(|r| format!("0.0.0.{} - 0.0.0.{}", r.start(), r.end())).collect();
        let subnet = subnet(&format!("range: 0.0.0.0/27, gateway: 0.0.0.{gateway}, reserved: {written:?}"));
        let free = (1..31).filter(|host| *host != gateway && !reserved.iter().any(|range| range.contains(host)));
        let free: Vec<IpAddr> = free.map(|host| [0, 0, 0, host].into()).collect();
        prop_assert_eq!(subnet.automatic().addresses().collect::<Vec<_>>(), free);
    }

    #[test]
    fn a_spoilt_manifest_loads_or_every_problem_has_a_line_and_a_hint(
        line in 0..BASE.lines().count(),
        value in prop::sample::select(vec!["", "[]", "{}", "[[]]", "[{}]", "-1", "((x))", "''", "true"]),
    ) {
        let spoil = |text: &str| text.split_once(": ").map(|(key, _)| format!("{}: {value}", key.replace('{', "")));
        let lines = BASE.lines().enumerate().map(|(n, text)| spoil(text).filter(|_| n == line).unwrap_or(text.into()));
        for problem in load(&lines.collect::<Vec<_>>().join("\n")).err().unwrap_or_default() {
            prop_assert!(problem.origin.line() > 0 && problem.hint.is_some(), "{problem}");
        }
    }
}
