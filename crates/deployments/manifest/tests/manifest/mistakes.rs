//! Each mistake is made alone in the base manifest, and must be reported once, on the line that it spoils.

use vmuster_document::Node;
use vmuster_manifest::Options;

use crate::{BASE, edited, load, load_with, vms_only};

/// `old` becomes `new`, and the problem, which says `words`, is on the last line that holds `at`.
#[track_caller]
fn refused(old: &str, new: &str, at: &str, words: &str) {
    let text = edited(old, new);
    let problems = load(&text).expect_err(words);
    let [problem] = problems.iter().as_slice() else { panic!("not one problem for {words:?}:\n{problems}") };
    let line = text.lines().zip(1..).filter(|(line, _)| line.contains(at)).last().map(|(_, number)| number);
    assert!(
        Some(problem.origin.line()) == line && problem.to_string().contains(words),
        "{words:?}, {line:?}:\n{problem}"
    );
    assert!(problem.hint.is_some() && !problem.to_string().contains("hunter2"), "{problem}");
}

/// For a problem on the last line of what was changed.
#[track_caller]
fn changed(old: &str, new: &str, words: &str) {
    refused(old, new, new.lines().last().unwrap(), words);
}

#[track_caller]
fn added(after: &str, new: &str, words: &str) {
    changed(after, &format!("{after}\n{new}"), words);
}

#[test]
fn in_zones_and_types() {
    added("- name: z3", "- name: 'z1'", "duplicate availability zone name `z1`");
    added("- name: z3", "- cloud_properties: {}", "an availability zone needs `name`");
    added("- name: z3", "- name: [z4]", "`name` must be text, but is a list");
    added("- name: z3", "- name: no", "put the word in quotes");
    added("- name: z3", "  cpi: other", "`cpi` is not supported");
    changed("cloud_properties: {zone: a}", "cloud_properties: [a]", "must be a map");
    changed("{zone: a}", "{zone: ((zone))}", "variable `zone` has no value");
    added("{ram: 256}}", "- {name: 'small'}", "duplicate VM type name");
    added("- name: balanced", "- name: 'balanced'", "duplicate VM extension name");
    added("1_024}", "- {name: fast, disk_size: 1}", "duplicate disk type name");
    changed("1_024", "-1", "must not be negative");
    changed("{name: small,", "{name: small, network: bak,", "unknown network `bak`");
    added(
        "1_024}",
        "resource_pools: [{name: p, stemcell: {os: a, version: 1}, network: bak}]",
        "unknown network `bak`",
    );
}

#[test]
fn in_compilation() {
    changed("workers: 1", "workers: 0", "`workers` is out of range");
    changed("workers: 1", "orphan_workers: 1", "must be true or false");
    changed("workers: 1", "env: []", "`env` must be a map");
    changed("workers: 1", "vm_type: big", "unknown VM type `big`");
    changed("workers: 1", "vm_resources: {cpu: 1, ram: 1}", "needs `ephemeral_disk_size`");
    changed("workers: 1", "vm_type: small, cloud_properties: {a: 1}", "both `vm_type` and `cloud_properties`");
    refused("workers: 1", "vm_extensions: [balanced]", "compilation", "need a `vm_type` or `vm_resources`");
    changed("{network: back,", "{network: bak,", "did you mean `back`?");
    changed("az: z3, workers", "az: z2, workers", "network `back` has no subnet in availability zone `z2`");
}

#[test]
fn in_networks() {
    added("  type: vip", "- {name: Flat, type: vip}", "too like another");
    changed("type: vip", "type: floating", "unknown network type `floating`");
    added("  type: vip", "- {name: bare}", "a network needs `subnets`");
    added("  type: vip", "- {name: d, type: dynamic, az: z1}", "`az` does not belong at the top");
    added("[{azs: [z3, z1]}]", "  dns: [10.0.0.2]", "`dns` does not belong at the top");
    added("- name: flat", "  managed: true", "`managed` is not supported");
}

#[test]
fn in_subnets() {
    changed("    az: z1", "    az: z9", "unknown availability zone `z9`");
    added("    az: z1", "    azs: [z1]", "both `az` and `azs`");
    changed("azs: [z2, z3]", "azs: []", "`azs` is empty");
    refused("    az: z1\n", "", "10.0.1.0/24", "others of its network have");
    added("10.0.2.17/30", "  - {range: 10.0.1.128/25, gateway: 10.0.1.129, az: z1}", "overlaps subnet `10.0.1.0/24`");
    changed("10.0.2.0/24", "10.0.2.0/32", "a single address");
    changed("10.0.2.0/24", "10.0.2.0/33", "not a CIDR block");
    refused("    gateway: 10.0.2.1\n", "", "10.0.2.0/24", "a subnet needs `gateway`");
    changed("gateway: 10.0.2.1", "gateway: 10.0.3.1", "outside the subnet's range");
    changed("gateway: 10.0.2.1", "gateway: '::10.0.2.1'", "outside the subnet's range");
    changed("gateway: 10.0.2.1", "gateway: 10.0.2.0", "network address");
    changed("gateway: 10.0.2.1", "gateway: 10.0.2.255", "broadcast address");
    changed("10.0.1.2 - 10.0.1.9", "10.0.1.200 - 10.0.2.9", "is outside the subnet's range");
    changed("10.0.1.2 - 10.0.1.9", "10.0.1.9 - 10.0.1.2", "runs backwards");
    changed("10.0.1.2 - 10.0.1.9", "10.0.1.2 - 9", "not an address or a range");
    changed("10.0.2.17/30", "10.0.3.17", "static `10.0.3.17` is outside");
    changed("10.0.2.17/30", "10.0.2.1/32", "includes the subnet's gateway");
    changed("10.0.1.10-", "10.0.1.9-", "includes reserved addresses");
    added("    az: z1", "    prefix: 28", "`prefix` is not supported");
}

#[test]
fn in_groups() {
    changed("azs: [z1, z2]", "azs: []", "`azs` is empty");
    changed("azs: [z1, z2]", "azs: [z1, [z2]]", "an item of `azs` must be text");
    changed("azs: [z1, z2]", "azs: [z1, z9]", "unknown availability zone `z9`");
    changed("azs: [z1, z2]", "azs: [z1, z2, z1]", "listed twice");
    added("  instances: 1", "  azs: [z1, z2, z3]", "network `back` has no subnet in availability zone `z2`");
    refused("{name: back}", "{name: flat}", "  networks:", "no availability zone in common");
    changed("{name: back}", "{name: rear}", "unknown network `rear`");
    changed(
        "networks:\n  - {name: front, default: [dns, gateway]}\n  - {name: back}",
        "networks: []",
        "needs a network",
    );
    changed("vm_type: small", "vm_type: smal", "did you mean `small`?");
    changed("vm_type: small", "vm_type: ((secret))", "unknown VM type <value of ((secret))>");
    changed("[balanced]", "[even]", "unknown VM extension `even`");
    changed("disk_type: fast", "disk_type: slow", "unknown disk type `slow`");
    changed("stemcell: default", "stemcell: other", "unknown stemcell `other`");
    refused("  vm_type: small\n", "", "- name: web", "needs `vm_type`, `vm_resources` or `resource_pool`");
    refused("  instances: 1", "  instances: 1\n  vm_type: small", "vm_resources", "both `vm_type` and `vm_resources`");
    added("  instances: 2", "  lifecycle: daemon", "unknown lifecycle `daemon`");
    added("  instances: 2", "  persistant_disk: 1", "did you mean `persistent_disk`?");
    changed("instances: 1", "instances: ((secret))", "must be a whole number, but is text");
    changed("instances: 1", "instances: 99_999", "more than 100000 instances");
    changed("- name: db", "- name: 'web'", "duplicate instance group name `web`");
    changed("- name: db", "- name: a/b", "cannot be a name");
}

#[test]
fn in_disks() {
    let disk = "persistent_disk_type: fast";
    refused(disk, "persistent_disk: 1\n  persistent_disks: []", "disks:", "both `persistent_disk` and");
    changed(disk, "persistent_disk: -1", "must not be negative");
    changed(disk, "persistent_disks: [{type: fast}]", "needs `name`");
    changed(disk, "persistent_disks: [{name: .., type: fast}]", "cannot be a name");
    changed(disk, "persistent_disks: [{name: a, type: fast}, {name: a, type: fast}]", "duplicate disk name `a`");
}

#[test]
fn in_defaults_and_static_ips() {
    refused("[dns, gateway]", "[dns]", "  networks:", "no network is the default for `gateway`");
    changed("[dns, gateway]", "[dns, gatewy]", "did you mean `gateway`?");
    changed("{name: back}", "{name: back, default: [dns]}", "two networks are the default for `dns`");
    changed("{name: back}", "{name: public, default: [addressable]}", "cannot be a default");
    changed("{name: back}", "{name: back, static_ips: [10.9.9.9]}", "on dynamic network `back`");
    let ips = "[10.0.1.10, 10.0.2.16]";
    changed(ips, "[10.0.1.10]", "lists 1 addresses, but `instances` is 2");
    changed(ips, "[10.0.1.10, 10.0.1.10]", "`10.0.1.10` is listed twice");
    changed(ips, "[10.0.1.19 - 10.0.1.20]", "`10.0.1.20` is not in the `static` list");
    refused("azs: [z1, z2]", "azs: [z1]", ips, "`10.0.2.16` is in none of this group's availability zones");
    changed("gateway]}", "gateway], static_ips: [10.0.1.10]}", "is listed twice");
    changed("{name: back}", "{name: public, static_ips: '2001:db8::/64'}", "lists 18446744073709551616 addresses");
}

#[test]
fn in_migrations_and_updates() {
    changed("mysql, az: z1", "mysql, az: z2", "which this group is not in");
    changed("name: mysql, az", "name: web, az", "still in the manifest");
    refused("  instances: 2", "  instances: 2\n  migrated_from: [{name: mysql}]", "mysql", "a second time");
    changed("100-200", "soon", "not a whole number or a range");
    changed("100-200", "200-100", "minimum above its maximum");
    changed("25%", "-1", "not a whole number or a percentage");
    changed("{canaries: 0}", "{vm_strategy: swap}", "unknown strategy `swap`");
}

#[test]
fn in_jobs() {
    changed("release: shop}", "release: shp}", "unknown release `shp`");
    changed("version: 1}", "version: 1, sha1: 'sha256:abc'}", "`sha1` is not a checksum");
    added("release: shop}", "  - {name: server}", "job `server` is in one instance group twice");
    changed("release: shop}", "properties: {a: [((missing))]}}", "variable `missing` has no value");
    changed("release: shop}", "consumes: {db: {from: db, deployment: other}}}", "`deployment` is not supported");
    changed("release: shop}", "provides: {db: {aliases: []}}}", "`aliases` is not supported");
    added("100-200", "features: {use_dns_addresses: true}", "`use_dns_addresses` is not supported");
    added("100-200", "variables: [{name: spare, type: password}]", "variable `spare` has no value");
    added("100-200", "manifest_version: [1]", "must be text");
    changed("version: 1}", "version: 1, stemcell: {os: tiny}}", "needs `version`");
    let exported = |os| format!("version: 1, exported_from: [{{os: {os}, version: '1.2'}}]}}");
    refused("version: 1}", &exported("other"), "name: server", "is not `exported_from` the stemcell of its group");
    let on = |version| load(&edited("version: 1}", &exported("tiny")).replace("latest", version)).is_ok();
    assert_eq!(["latest", "'1.9'", "1.latest", "'2.2'"].map(on), [true, true, true, false]);
}

#[test]
fn without_jobs_their_form_is_still_checked() {
    for (old, new) in [
        ("release: shop}", "release: shp}"),
        ("release: shop}", "propertys: {}}"),
        ("release: shop}", "provides: {db: {shared: 1}}}"),
        ("version: 1}", "version: 1, sha1: abc}"),
        ("100-200", "100-200\naddons: [{jobs: []}]"),
        ("100-200", "100-200\nfeatures: {use_dns_addresses: 1}"),
    ] {
        assert_eq!(load_with(&edited(old, new), &vms_only()).unwrap_err().len(), 1, "{new}");
    }
}

#[test]
fn past_a_limit() {
    let many =
        |count: usize, item: &str| (0..count).map(|n| item.replace('#', &n.to_string())).collect::<Vec<_>>().join(", ");
    let zones = load(&edited("- name: z3\n", &"- name: z\n".repeat(255))).unwrap_err();
    assert!(zones.len() == 1 && zones.to_string().contains("257 availability zones"), "{zones}");
    changed("[{azs: [z3, z1]}]", &format!("[{}]", many(1025, "{az: z1}")), "1025 subnets are past the limit of 1024");
    added("    az: z1", &format!("    dns: [{}]", many(65, "10.0.0.#")), "65 name servers");
    let networks = load(&edited("  - {name: back}\n", &"  - {name: back}\n".repeat(64))).unwrap_err();
    assert!(networks.to_string().contains("65 networks are past the limit of 64"), "{networks}");
    refused("  instances: 1\n", "  instances: 99_999\n", "99_999", "more than 100000 instances");
    added("100-200", &format!("addons: [{}]", many(257, "{name: a#}")), "257 addons");
    let addon =
        format!("addons: [{{name: a, include: {{instance_groups: [web]}}, jobs: [{}]}}]", many(256, "{name: j#}"));
    refused("100-200", &format!("100-200\n{addon}"), "name: web", "257 jobs in one group");
    changed("[balanced]", &format!("[{}]", many(65, "balanced")), "65 VM extensions");
    changed("persistent_disk_type: fast", &format!("persistent_disks: [{}]", many(65, "{name: d#}")), "65 disks");
    added("  instances: 1", &format!("  jobs: [{}]", many(257, "{name: j#}")), "257 jobs");
    added("100-200", &format!("tags: {{{}}}", many(2000, "key#: value")), "bytes of tags are past the limit of 16384");
    changed("os: tiny", &format!("os: {}", "x".repeat(4097)), "4097 bytes are past the limit of 4096");
}

#[test]
fn a_tab_hides_no_other_mistake_and_adds_none() {
    let spoilt = edited("gateway: 10.0.2.1", "gateway: x").replace("mysql, az: z1", "mysql, az: z9");
    for (line, number) in spoilt.lines().zip(1..).filter(|(line, _)| line.starts_with(' ') && !line.contains("z9")) {
        let tabbed = spoilt
            .lines()
            .zip(1..)
            .map(|(text, n)| if n == number { format!("\t{}\n", line.trim()) } else { format!("{text}\n") });
        let problems = load(&tabbed.collect::<String>()).unwrap_err();
        let lines: Vec<u32> = problems.iter().map(|problem| problem.origin.line()).collect();
        assert!(lines.contains(&number) && lines.iter().all(|line| [number, 16, 62].contains(line)), "{problems}");
        assert!(lines.contains(&16) || (15..=17).contains(&number), "{problems}");
    }
}

#[test]
fn all_are_reported_in_one_run() {
    let text = edited("  canaries: 2", "  canaries: two\n...");
    let text = text.replace("gateway: 10.0.2.1", "gateway: x").replace("vm_type: small", "vm_type: big");
    let problems = load(&text.replace("  instances: 1", "  instances: 1\n  azs: [z2, z1]")).unwrap_err();
    assert_eq!(problems.iter().map(|problem| problem.origin.line()).collect::<Vec<_>>(), [16, 38, 39, 49, 56]);
}

#[test]
fn between_documents_and_flags() {
    let (cloud, manifest) = BASE.split_at(BASE.find("releases:").unwrap());
    let parse = |text: &str| Node::parse("file.yml", text).unwrap();
    let messages = |configs: &[&str], name: Option<&str>| {
        let options = Options { name: name.map(str::to_owned), vms_only: false };
        let configs: Vec<Node> = configs.iter().map(|text| parse(text)).collect();
        let problems = vmuster_manifest::load(&parse(manifest), &configs, &options).err().unwrap_or_default();
        problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>()
    };
    let cloud = cloud.strip_prefix("name: shop\n").unwrap();
    assert_eq!(messages(&[cloud, "azs: [{name: z4}]"], Some("shop")), [""; 0]);
    assert_eq!(messages(&[cloud], None), ["the deployment has no name"]);
    assert_eq!(messages(&[], Some("shop")), ["no networks are defined"]);
    assert_eq!(messages(&[cloud, "compilation: {}"], Some("shop")), ["`compilation` is defined twice"]);
    let renamed = load_with(BASE, &Options { name: Some("other".into()), vms_only: false });
    assert!(renamed.unwrap_err().to_string().contains("for deployment `shop`, not `other`"));
}
