//! Manifests that others wrote.

use std::path::PathBuf;

use vmuster_document::{Evaluator, Problems};
use vmuster_manifest::{Deployment, Options};

use crate::{load_with, vms_only};

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").expect("VMUSTER_CONFORMANCE_DIR is set")).join(path)
}

/// Each of `inputs` is an ops file, a `versions.yml`, or `NAME=VALUE`.
fn load(manifest: &str, cloud_config: &str, inputs: &[String], options: &Options) -> Result<Deployment, Problems> {
    let path = |name: &str| shared("recorded/bosh").join(name);
    let (mut evaluator, mut problems) = (Evaluator::default(), Problems::default());
    for input in inputs {
        match input {
            _ if input.contains('=') => evaluator.variables.set_inline(input)?,
            _ if input.ends_with("versions.yml") => evaluator.variables.load_file(&path(input))?,
            _ => evaluator.add_ops_file(&path(input))?,
        }
    }
    let manifest = evaluator.manifest(&path(manifest), &mut problems);
    let cloud_config = evaluator.cloud_config(&path(cloud_config), &mut problems);
    let (manifest, cloud_config) = problems.or_some(manifest.zip(cloud_config))?;
    vmuster_manifest::load(&manifest, &[cloud_config], options)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn for_each_zone(text: &str) -> Vec<String> {
    ["1", "2", "3"].iter().flat_map(|zone| words(&text.replace('#', zone))).collect()
}

#[track_caller]
fn size(manifest: &str, cloud_config: &str, inputs: &[String]) -> (usize, u32) {
    let groups =
        load(manifest, cloud_config, inputs, &vms_only()).unwrap_or_else(|problems| panic!("{problems}")).groups;
    (groups.len(), groups.iter().map(|group| group.instances).sum())
}

const CF: &str = "cf-deployment/cf-deployment.yml";
const LITE: &str = "cf-deployment/iaas-support/bosh-lite/cloud-config.yml";
const WARDEN: &str = "bosh-deployment/warden/cloud-config.yml";
const ZOOKEEPER: &str = "zookeeper-release/manifests/zookeeper.yml";

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn cloud_foundry_loads_on_three_clouds() {
    let mut openstack = for_each_zone("availability_zone#=a network_id#=b");
    openstack.push("cf-deployment/operations/openstack.yml".into());
    assert_eq!(size(CF, &LITE.replace("bosh-lite", "openstack"), &openstack), (17, 31));
    assert_eq!(size(CF, LITE, &words("cf-deployment/operations/bosh-lite.yml")), (17, 17));
    let vsphere = for_each_zone(
        "z#_cluster=c z#_resource_pool=p z#_datacenter_name=d z#_network_name=net z#_network_range=10.0.#.0/24 \
         z#_network_gateway=10.0.#.1 z#_network_dns_array=[10.0.0.2] z#_network_reserved_array=[10.0.#.2-10.0.#.9]",
    );
    assert_eq!(size(CF, &LITE.replace("bosh-lite", "vsphere"), &vsphere), (17, 31));

    let problems = load(CF, LITE, &[], &vms_only()).unwrap_err();
    assert!(problems.len() == 2 && problems.iter().all(|problem| problem.message.starts_with("unknown VM extension")));
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn smaller_deployments_load() {
    for cloud_config in [WARDEN, LITE] {
        assert_eq!(size(ZOOKEEPER, cloud_config, &[]), (2, 6));
        assert_eq!(size("cf-mysql-deployment/cf-mysql-deployment.yml", cloud_config, &[]), (7, 9));
    }
    assert_eq!(load(ZOOKEEPER, WARDEN, &[], &Options::default()).unwrap().groups[0].jobs.len(), 2);
    let vars = words(
        "internal_cidr=10.0.0.0/24 internal_gw=10.0.0.1 az=a subnet_id=a security_group=a subnet_name=a vnet_name=a \
         network=a subnetwork=a tags=[a] zone=a network_name=a vcenter_cluster=a",
    );
    for cloud in ["aws", "azure", "docker", "gcp", "vsphere"] {
        assert_eq!(size(ZOOKEEPER, &WARDEN.replace("warden", cloud), &vars), (2, 6));
    }
    let inputs = words(
        &"@/versions.yml @/cluster/operations/scale.yml @/cluster/operations/static-web.yml deployment_name=ci azs=[z1] \
          network_name=concourse web_vm_type=concourse db_vm_type=concourse worker_vm_type=concourse \
          db_persistent_disk_type=db web_instances=1 worker_instances=2 web_ip=10.244.15.2"
            .replace('@', "concourse-bosh-deployment"),
    );
    let cluster = "concourse-bosh-deployment/cluster";
    assert_eq!(
        size(&format!("{cluster}/concourse.yml"), &format!("{cluster}/cloud_configs/vbox.yml"), &inputs),
        (3, 4)
    );
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn with_jobs_cloud_foundry_lacks_only_values_and_what_needs_a_director() {
    let inputs = words("cf-deployment/operations/bosh-lite.yml");
    for problem in load(CF, LITE, &inputs, &Options::default()).unwrap_err() {
        assert!(problem.message.ends_with("has no value") || problem.message.contains("not supported"), "{problem}");
    }
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_design_notes_example_shows_its_three_faults_at_once() {
    let notes = std::fs::read_dir(shared("seeds")).unwrap().flatten();
    let mut notes = notes.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    let note = notes.find(|text| text.contains("\navailability_zones:")).unwrap();
    let example = &note[note.find("\navailability_zones:").unwrap()..note.find("\nCLI changes").unwrap()];
    let options = Options { name: Some("example".into()), vms_only: false };

    let messages: Vec<String> = load_with(example, &options).unwrap_err().into_iter().map(|p| p.message).collect();
    let (tab, network) = ("this line is indented with a tab", "unknown network `default`");
    assert_eq!(messages, [tab, network, network, "`...` ends the YAML document here, but the file goes on"]);

    let corrected = example.replace('\t', "  ").replace("\n...\n", "\n").replace("network: default", "network: my-net");
    assert_eq!(load_with(&corrected, &options).unwrap().groups[0].zones[..], ["z1", "z2"]);
}
