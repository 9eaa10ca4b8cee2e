use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use vmuster_document::Node;
use x509_parser::pem::parse_x509_pem;

use crate::{Bench, assert_refused, yaml};

const PASSWORD: &str = "{variables: [{name: p, type: password}], a: ((p))}";

fn with_store(path: &Path) -> Bench {
    let mut bench = Bench::new();
    bench.evaluator.variables.open_store(path).unwrap();
    bench
}

fn generate(definitions: &str) -> Result<Node, vmuster_document::Problems> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.yml");
    let mut bench = with_store(&path);
    bench.evaluate(&format!("variables:\n{definitions}"))?;
    bench.evaluator.save()?;
    Node::read(&path)
}

#[test]
fn values_are_made_in_memory_saved_privately_and_kept() {
    let home = Bench::new();
    let (real, link) = (home.write("real.yml", "old: 1"), home.folder.path().join("link.yml"));
    symlink(&real, &link).unwrap();
    let mut bench = with_store(&link);
    let first = bench.evaluate(PASSWORD).unwrap();
    assert_eq!(fs::read_to_string(&real).unwrap(), "old: 1");

    bench.evaluator.save().unwrap();
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Node::read(&real).unwrap().get("old"), Some(&yaml("1")));
    assert_eq!(first.get("a").and_then(Node::as_str).map(str::len), Some(20));
    assert_eq!(with_store(&link).evaluate(PASSWORD), Ok(first));
}

#[test]
fn two_commands_never_overwrite_each_other() {
    let home = Bench::new();
    let path = home.folder.path().join("new/store.yml");
    let [mut first, mut same, mut other] = [PASSWORD, PASSWORD, "variables: [{name: q, type: password}]"].map(|text| {
        let mut bench = with_store(&path);
        bench.evaluate(text).unwrap();
        bench
    });
    first.evaluator.save().unwrap();
    other.evaluator.save().unwrap();
    assert_refused(same.evaluator.save(), 0, "another command stored `p`");
    assert_eq!(Node::read(&path).unwrap().as_map().unwrap().len(), 2);
}

#[test]
fn certificates_are_signed_by_their_ca_in_any_order() {
    let store = generate(
        "- {name: leaf, type: certificate, options: {ca: middle, common_name: ((cn)), key_length: 2048, duration: 2,
             alternative_names: [a.test, 10.0.0.1], extended_key_usage: [client_auth]}}\n\
         - {name: middle, type: certificate, options: {ca: root, is_ca: true, common_name: middle, key_length: 2048}}\n\
         - {name: root, type: certificate, options: {is_ca: true, common_name: root, key_length: 2048}}\n\
         - {name: cn, type: password, options: {length: 5}}",
    );
    let store = store.unwrap().to_json();
    let pems = ["leaf", "middle", "root"].map(|name| store[name]["certificate"].as_str().unwrap());
    let pems = pems.map(|text| parse_x509_pem(text.as_bytes()).unwrap().1);
    let [leaf, middle, root] = pems.each_ref().map(|pem| pem.parse_x509().unwrap());
    for (certificate, issuer) in [(&leaf, &middle), (&middle, &root), (&root, &root)] {
        certificate.verify_signature(Some(issuer.public_key())).unwrap();
        assert!(issuer.is_ca() && certificate.issuer() == issuer.subject());
    }
    assert_eq!(store["leaf"]["ca"], store["middle"]["certificate"]);
    assert_eq!(leaf.subject().to_string(), format!("C=US, O=Cloud Foundry, CN={}", store["cn"].as_str().unwrap()));
    assert_eq!((leaf.validity().not_after - leaf.validity().not_before).unwrap().whole_days(), 2);
    assert_eq!(leaf.subject_alternative_name().unwrap().unwrap().value.general_names.len(), 2);
    let usage = leaf.extended_key_usage().unwrap().unwrap().value;
    assert!(usage.client_auth && !usage.server_auth && !leaf.is_ca());
}

#[test]
fn keys_have_the_parts_that_manifests_use() {
    let store = generate("- {name: r, type: rsa}\n- {name: s, type: ssh}").unwrap().to_json();
    let part = |name: &str, key: &str| store[name][key].as_str().unwrap();
    let private = rcgen::KeyPair::from_pem(part("r", "private_key")).unwrap();
    assert!(part("r", "private_key").starts_with("-----BEGIN RSA PRIVATE KEY-----\n"));
    assert_eq!(part("r", "public_key"), private.public_key_pem());
    assert!(part("s", "public_key").starts_with("ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQ"));
    assert_eq!(part("s", "public_key_fingerprint").split(':').count(), 16);
}

#[test]
fn a_deploy_refuses_to_promise_new_values() {
    let renewals = |keys: &str| {
        let mut bench = Bench::new();
        bench.evaluator.variables.set_inline("p=given").unwrap();
        bench.evaluate(&format!("variables:\n- {{name: p, type: password, {keys}}}")).unwrap();
        bench.evaluator.variables.check_definitions(false).or(())
    };
    assert_eq!(renewals("update_mode: no-overwrite, update: {strategy: on-deploy}"), Ok(()));
    assert_refused(renewals("update_mode: converge"), 2, "`update_mode` of a variable is supported only as");
    assert_refused(renewals("update_mode: converg"), 2, "did you mean `converge`?");
    assert_refused(renewals("update: {strategy: on-stemcell-change}"), 2, "`strategy` of a variable");
}

#[test]
fn a_definition_that_cannot_be_met_is_refused() {
    let certificate = |options| format!("- {{name: c, type: certificate, options: {{key_length: 2048, {options}}}}}");
    assert_refused(generate("- {name: u, type: user}"), 2, "unknown variable type `user`");
    assert_refused(generate("- {name: p, type: password, options: {lenght: 3}}"), 2, "did you mean `length`?");
    assert_refused(generate(&certificate("common_name: x")), 2, "needs a `ca`");
    assert_refused(generate(&certificate("ca: nowhere")), 2, "no variable `nowhere`");
    assert_refused(generate(&certificate("ca: c")), 2, "depends on itself");
}

#[test]
fn too_many_definitions_are_refused_before_any_is_generated() {
    let definitions: Vec<String> = (0..2001).map(|number| format!("- {{name: k{number}, type: rsa}}\n")).collect();
    assert_refused(generate(&definitions.concat()), 2, "2001 variables to generate are past the limit of 2000");
}
