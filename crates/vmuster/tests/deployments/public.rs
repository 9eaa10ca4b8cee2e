//! Manifests that others wrote, deployed whole.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::site::{CLOUD, Site, assert_has, column};

const CF: &str = "bosh/cf-deployment/cf-deployment.yml";
const LITE: &str = "bosh/cf-deployment/iaas-support/bosh-lite/cloud-config.yml";
const WARDEN: &str = "bosh/bosh-deployment/warden/cloud-config.yml";

fn shared(path: &str) -> Result<PathBuf> {
    Ok(PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").context("VMUSTER_CONFORMANCE_DIR is set")?).join(path))
}

/// Deploys, checks that a second deploy has nothing to do, and counts the groups and instances that have VMs.
fn deploy(arguments: &str) -> Result<(usize, usize)> {
    let site = Site::new()?;
    fs::os::unix::fs::symlink(shared("recorded/bosh")?, site.path("bosh"))?;
    site.run(&format!("-n deploy {CLOUD} {arguments}"))?;
    site.assert_in_step()?;
    assert_eq!(site.run(&format!("deploy {CLOUD} {arguments}"))?.stdout, "Plan: no instance changes.\n");
    let vms = site.cpi.vms();
    let groups: BTreeSet<_> = vms.values().map(|vm| vm["metadata"]["instance_group"].as_str()).collect();
    Ok((groups.len(), vms.len()))
}

/// `-v` for each of three zones, whose number replaces `#`.
fn zoned(variables: &str) -> String {
    let flags = variables.split_whitespace().flat_map(|variable| [" -v ", variable]).collect::<String>();
    ["1", "2", "3"].map(|zone| flags.replace('#', zone)).concat()
}

/// Two of its 17 groups are errands, of one instance each.
#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn cloud_foundry_deploys_with_three_cloud_configs() -> Result<()> {
    let on = |cloud: &str| format!("{CF} --cloud-config {}", LITE.replace("bosh-lite", cloud));
    let with_ops = |cloud: &str| format!("{} -o bosh/cf-deployment/operations/{cloud}.yml", on(cloud));
    assert_eq!(deploy(&with_ops("bosh-lite"))?, (15, 15));
    assert_eq!(deploy(&(with_ops("openstack") + &zoned("availability_zone#=a# network_id#=n#")))?, (15, 29));
    let vsphere = zoned(
        "z#_cluster=c z#_resource_pool=p z#_datacenter_name=d z#_network_name=net z#_network_range=10.0.#.0/24 \
         z#_network_gateway=10.0.#.1 z#_network_dns_array=[10.0.0.2] z#_network_reserved_array=[10.0.#.2-10.0.#.9]",
    );
    assert_eq!(deploy(&(on("vsphere") + &vsphere))?, (15, 29));
    Ok(())
}

/// The first has one errand, and the second four.
#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn zookeeper_mysql_and_concourse_deploy() -> Result<()> {
    for config in [WARDEN, LITE] {
        assert_eq!(deploy(&format!("bosh/zookeeper-release/manifests/zookeeper.yml --cloud-config {config}"))?, (1, 5));
        assert_eq!(
            deploy(&format!("bosh/cf-mysql-deployment/cf-mysql-deployment.yml --cloud-config {config}"))?,
            (3, 5)
        );
    }
    let concourse = "@/cluster/concourse.yml -l @/versions.yml --cloud-config @/cluster/cloud_configs/vbox.yml \
        -o @/cluster/operations/scale.yml -o @/cluster/operations/static-web.yml -v deployment_name=ci -v azs=[z1] \
        -v network_name=concourse -v web_vm_type=concourse -v db_vm_type=concourse -v worker_vm_type=concourse \
        -v db_persistent_disk_type=db -v web_instances=1 -v worker_instances=2 -v web_ip=10.244.15.2";
    assert_eq!(deploy(&concourse.replace('@', "bosh/concourse-bosh-deployment"))?, (3, 4));
    Ok(())
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_design_notes_example_deploys_once_its_three_faults_are_corrected() -> Result<()> {
    let mut notes = fs::read_dir(shared("seeds")?)?.flatten().filter_map(|entry| fs::read_to_string(entry.path()).ok());
    let example =
        notes.find_map(|note| Some(note[note.find("\navailability_zones:")?..note.find("\nCLI changes")?].to_owned()));
    let example = example.context("a note has the example")?;
    let (site, deploy) = (Site::new()?, format!("-n -d shop deploy note.yml {CLOUD}"));
    site.write("note.yml", &example)?;
    assert_has(&site.refusal(&deploy)?, &["indented with a tab", "`...` ends", "unknown network `default`"]);

    let corrected = example.replace('\t', "  ").replace("\n...\n", "\n").replace("network: default", "network: my-net");
    site.write("note.yml", corrected)?;
    site.run(&deploy)?;
    let (instances, vms) = (site.instances()?, site.cpi.vms());
    assert_eq!(column(&instances, "ips"), ["10.0.0.2", "10.1.0.2", "10.0.0.3"]);
    assert_eq!(
        vms[&instances[1]["vm_cid"]]["cloud_properties"],
        serde_json::json!({ "availability_zone": "us-east-1c", "instance_type": "m1.small" })
    );
    site.assert_in_step()
}
