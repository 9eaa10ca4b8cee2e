//! Spoilt files, all the way from their bytes to a plan. Each gives a plan or problems, and none a panic or a secret.

use fastrand::Rng;
use vmuster_document::{Evaluator, Node, Problems};
use vmuster_manifest::{Options, diff, load, reload};
use vmuster_planner::{Context, Digests, Request, place};

const MANIFEST: &str = "---
name: shop
azs: [{name: z1, cloud_properties: {zone: a}}, {name: z2}]
networks:
- name: front
  subnets:
  - &first
    range: 10.0.1.0/24
    gateway: 10.0.1.1
    az: z1
    static: [10.0.1.10 - 10.0.1.19]
  - {<<: *first, range: 'fd00::/64', gateway: 'fd00::1', az: z2, static: ['fd00::10/124'], reserved: 'fd00::2'}
- {name: back, type: dynamic, subnets: [{azs: [z1, z2], dns: [10.0.0.2]}]}
- {name: public, type: vip, subnets: [{static: 192.0.2.0/30}]}
vm_types: [{name: small, cloud_properties: ((size))}]
disk_types: [{name: fast, disk_size: 1_024}]
compilation: {network: back, az: z1, workers: 1}
releases: [{name: shop, version: 1, url: 'file://r', exported_from: [{os: tiny, version: 1}]}]
stemcells: [{alias: default, os: tiny, version: latest}]
update: {canaries: 2, max_in_flight: 25%, canary_watch_time: 100-200}
addons: [{name: logs, jobs: [{name: agent}], include: {azs: [z1]}}]
variables: [{name: key, type: password, options: {length: 5}}]
instance_groups:
- name: web
  instances: 2
  azs: [z1, z2]
  networks:
  - {name: front, static_ips: [10.0.1.10, 'fd00::10'], default: [dns, gateway]}
  - name: public
  vm_type: small
  stemcell: default
  jobs:
  - name: server
    consumes: {db: {from: main}}
    properties:
      motd: |
        text ((key))
      password: x-((secret))
- name: db
  instances: ((count))
  networks: [{name: back}]
  vm_resources: {cpu: 1, ram: 512, ephemeral_disk_size: 0}
  stemcell: default
  persistent_disks: [{name: data, type: fast}]
  migrated_from: [{name: mysql, az: z1}]
";
const OPS: &str = "- type: replace
  path: /instance_groups/name=web/tags?/team
  value: !!str shop
- {type: replace, path: '/azs/name=z2:after', value: {name: z3}}
- {type: test, path: /update/canaries, value: 2}
- {type: remove, path: '/instance_groups/-1:prev/env?'}
";
const VARS: &str = "secret: hunter2\ncount: 3\nsize:\n  ram: 256\n";

/// Separated by `¦`.
const PIECES: &str = "\t¦\n¦\r¦\n\t¦\n...\n¦\n---\n¦ ¦- ¦: ¦? ¦#¦'¦\"¦\\¦[¦]¦{¦}¦,¦&first ¦*first¦<<: ¦!¦!!binary ¦|¦>-¦%¦~¦((¦))¦\
    ((size))¦((size.ram.0))¦((none))¦é¦\u{a0}¦\u{feff}¦\u{2028}¦\0¦0¦-1¦1e999¦300¦18446744073709551615¦/0¦/127¦::¦0.0.0.0/0¦::/0¦\
    255.255.255.255¦-9223372036854775808¦?¦:next¦=¦/¦[]¦{}¦null¦true¦z2¦front¦web";

fn spoil(text: &mut Vec<u8>, rng: &mut Rng) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    let at = rng.usize(..=text.len());
    let start_of = |at: usize, ends: &dyn Fn(&u8) -> bool| text[..at].iter().rposition(ends).map_or(0, |end| end + 1);
    let end_of = |at: usize, ends: &dyn Fn(&u8) -> bool| at + text[at..].iter().take_while(|it| !ends(it)).count();
    let word = start_of(at, &|byte| !is_word(byte))..end_of(at, &|byte| !is_word(byte));
    let line = start_of(at, &|&byte| byte == b'\n')..text.len().min(end_of(at, &|&byte| byte == b'\n') + 1);
    let piece = rng.choice(PIECES.split('¦').collect::<Vec<_>>()).unwrap().as_bytes().to_vec();
    let (old, new) = match rng.u8(..10) {
        0..4 => (word, piece),
        4 => (at..at, piece),
        5 => (line.start..line.start + usize::from(!line.is_empty()), b"\t".to_vec()),
        6 => (line, Vec::new()),
        7 => (line.start..line.start, text[line].to_vec()),
        8 => (at..text.len().min(at + rng.usize(..40)), Vec::new()),
        _ => (at..text.len().min(at + 1), vec![rng.u8(..)]),
    };
    text.splice(old, new);
}

/// How many instances the plan makes.
fn plan(files: &[Vec<u8>; 3], vms_only: bool) -> Result<usize, Problems> {
    let folder = tempfile::tempdir().unwrap();
    let [manifest, ops, vars, store] = ["manifest", "ops", "vars", "store"].map(|name| folder.path().join(name));
    for (path, bytes) in [&manifest, &ops, &vars].into_iter().zip(files) {
        std::fs::write(path, bytes).unwrap();
    }
    let (mut evaluator, mut problems) = (Evaluator::default(), Problems::default());
    problems.keep(evaluator.add_ops_file(&ops));
    problems.keep(evaluator.variables.load_file(&vars));
    problems.keep(evaluator.variables.open_store(&store));
    evaluator.go_on_despite(&problems);
    let Some(manifest) = evaluator.manifest(&manifest, &mut problems) else { return Err(problems) };
    let stored = Node::decode("stored", manifest.to_yaml().as_bytes()).unwrap();
    assert!(stored == manifest && diff(Some(&stored), &manifest, true).is_empty());

    let options = Options { name: None, vms_only };
    let deployment = problems.keep(load(&manifest, &[], &options));
    problems.extend(evaluator.variables.check_definitions(vms_only));
    let deployment = evaluator.conclude(problems, deployment)?;
    assert_eq!(reload(&stored, &[], &options).unwrap().groups, deployment.groups);
    assert!(!format!("{:?}", diff(None, &manifest, true)).contains("hunter2"));
    let (request, context) = (Request::default(), Context { vms_only, ..Context::default() });
    Ok(place(&deployment, &[], &request, &context)?.plan(&Digests::new()).changes.len())
}

#[test]
fn a_spoilt_file_gives_a_plan_or_problems() {
    let clean = [MANIFEST, OPS, VARS].map(|text| text.as_bytes().to_vec());
    assert_eq!(plan(&clean, false), Ok(5));
    let fails = |&seed: &u64| {
        let (mut rng, mut files) = (Rng::with_seed(seed), clean.clone());
        for _ in 0..rng.u8(1..4) {
            spoil(&mut files[rng.usize(..8).saturating_sub(5)], &mut rng);
        }
        let outcome = std::panic::catch_unwind(|| {
            if let Err(problems) = plan(&files, seed.is_multiple_of(2)) {
                let shown = problems.to_string();
                assert!(shown.starts_with("error: ") && !shown.contains("hunter2"), "{shown}");
            }
        });
        outcome.inspect_err(|_| eprintln!("seed {seed}:\n{}", String::from_utf8_lossy(&files.concat()))).is_err()
    };
    assert_eq!(crate::seeds(0..400).filter(fails).take(10).collect::<Vec<_>>(), [0; 0], "these seeds failed");
}
