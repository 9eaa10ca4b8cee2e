use vmuster_document::Node;
use vmuster_manifest::unused_keys;

use crate::{BASE, edited};

fn unused(manifest: &str, variables: &str, vms_only: bool) -> Option<String> {
    let parse = |text| Node::parse("file.yml", text).unwrap();
    unused_keys(&parse(manifest), &[parse("{}")], parse(variables).as_list().unwrap(), vms_only)
}

#[test]
fn with_jobs_only_what_needs_a_director_is_named() {
    let text = edited("version: 1}", "version: 1, url: x}").replace("{name: small,", "{name: small, network: back,");
    let text = text.replace("release: shop}", "provides: {a: nil, b: {shared: true}}}");
    assert_eq!(
        unused(&text, "[]", false).unwrap(),
        "these keys have no effect on this deploy: compilation, vm_types.network, releases.url, \
         instance_groups.jobs.provides.*.shared"
    );
}

#[test]
fn without_jobs_what_they_use_is_named_too() {
    assert_eq!(
        unused(BASE, "[{name: a, update_mode: converge}]", true).unwrap(),
        "these keys have no effect with --vms-only: compilation, releases, update.canary_watch_time, \
         instance_groups.jobs, variables.update_mode"
    );
}

#[test]
fn a_key_that_asks_for_nothing_is_not_named() {
    let text = "{releases: [], properties: {}, variables: [], features: {use_dns_addresses: false}, jobs: [{jobs: ~}]}";
    assert_eq!(unused(text, "[{name: a}]", true), None);
}
