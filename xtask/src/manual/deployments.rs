//! The manual's commands for manifests.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use vmuster_test_cpi::TestCpi;
use vmuster_testkit::Postgres;
use vmuster_testkit::clouds::Cloud;

use super::Scene;
use super::reader::{Reader, check_says};
use crate::guest;

pub(super) const SCENES: &[Scene] = &[
    Scene {
        name: "manual: local VMs",
        blocks: &[
            ("docs/deployments.md", "debian.qcow2"),
            ("docs/jobs.md", "debian.qcow2"),
            ("docs/local-cloud.md", "-L "),
        ],
        play: local,
    },
    Scene {
        name: "manual: a CPI and a shared store",
        blocks: &[
            ("docs/cpi.md", "upload-stemcell"),
            ("docs/state.md", "state export"),
            ("docs/state.md", "sslrootcert"),
        ],
        play: cpi_and_store,
    },
    Scene { name: "manual: interpolate", blocks: &[("docs/manifests.md", "interpolate")], play: interpolate },
    Scene { name: "manual: deploying to vcd", blocks: &[("docs/deployments-vcd.md", "--cloud vcd")], play: vcd },
    Scene {
        name: "manual: deploying to Azure",
        blocks: &[("docs/deployments-azure.md", "--cloud azure")],
        play: azure,
    },
];

const CPI_PATH: &str = "/opt/cpi/bin/cpi";
const SHOP: &str = "
name: shop
stemcells: [{alias: default, os: linux, version: latest}]
update: {canaries: 1, max_in_flight: 1, canary_watch_time: 1, update_watch_time: 1}
variables: [{name: admin_password, type: password}]
instance_groups:
- {name: web, instances: 1, azs: [z1], vm_type: small, stemcell: default, networks: [{name: private}], jobs: []}
";
const CLOUD_CONFIG: &str = "
azs: [{name: z1}]
vm_types: [{name: small}]
networks: [{name: private, type: manual, subnets: [{az: z1, range: 10.9.0.0/24, gateway: 10.9.0.1}]}]
";
const SCALE: &str = "[{type: replace, path: /instance_groups/name=web/instances, value: 2}]";

/// A CPI, and the files that the manual deploys with it under these names.
fn shop(reader: &Reader, manifest: &str, ops: &str) -> Result<TestCpi> {
    reader.install()?;
    reader.write(manifest, SHOP.replace("variables: [{name: admin_password, type: password}]\n", ""))?;
    reader.write("cloud.yml", CLOUD_CONFIG)?;
    reader.write(ops, SCALE)?;
    Ok(TestCpi::new(&reader.path("cloud"), 2))
}

fn local(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let cpi = shop(reader, "cf.yml", "aws.yml")?;
    reader.take("zones/release", "web-release")?;
    let manifest = fs::read_to_string(reader.shelf.project.root.join("examples/zones/manifest.yml"))?;
    reader.write("web.yml", manifest.replace("instances: 3", "instances: 1"))?;
    fs::os::unix::fs::symlink(guest::ensure(reader.shelf.project)?, reader.path("debian.qcow2"))?;

    let mut play = || {
        reader.run_with(scripts[0], &[(CPI_PATH, "cloud/cpi")])?;
        ensure!(cpi.vms().len() == 2, "the CPI's deployment is not scaled");
        reader.run(scripts[1])?;
        ensure!(reader.path("rendered/web/0/web").is_dir(), "nothing is rendered");
        reader.set("BOSH_DEPLOYMENT", "zones");
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
        let script = format!("echo 'echo in the $((6 * 7))nd guest' | {}", scripts[2]);
        check_says(&reader.run_with(&script, &[("8080", &port)])?, &["42nd guest"])
    };
    let result = play();
    // The VM would outlive us.
    let deleted = reader.run("vmuster -d zones delete-deployment");
    result.and(deleted.map(drop))
}

fn cpi_and_store(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let cpi = shop(reader, "shop.yml", "unused.yml")?;
    reader.write("stemcell.MF", "{name: light, operating_system: linux, version: '1', cloud_properties: {}}")?;
    reader.run("touch image; tar -czf light-stemcell.tgz stemcell.MF image")?;
    reader.run_with(scripts[0], &[(CPI_PATH, "cloud/cpi")])?;
    ensure!((cpi.stemcells().len(), cpi.vms().len()) == (1, 1), "the CPI lacks the stemcell or the VM");

    let postgres = Postgres::start(&reader.shelf.project.target)?;
    let url = postgres.url();
    let server = ("postgres://vmuster@db.example.com/vmuster", url.split('?').next().context("a URL has a start")?);
    reader.run_with(scripts[1], &[server])?;
    let authority = postgres.authority().display().to_string();
    check_says(&reader.run_with(scripts[2], &[server, ("/etc/ssl/db-ca.pem", &authority)])?, &["shop"])
}

fn interpolate(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    reader.install()?;
    reader.write("shop.yml", SHOP)?;
    reader.write("scale.yml", SCALE)?;
    let outcome = reader.run(scripts[0])?;
    let password = outcome.stdout.lines().last().unwrap_or_default();
    let store = fs::read_to_string(reader.path("creds.yml"))?;
    ensure!(store.trim() == format!("admin_password: {password}"), "{outcome}");
    check_says(&outcome, &["instances: 2"])
}

fn vcd(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    deploy(reader, Cloud::Vcd, scripts[0], &[("shared-catalog/ubuntu", Cloud::Vcd.image())])
}

fn azure(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    deploy(reader, Cloud::Azure, scripts[0], &[("=web", "=lab"), ("--gw-host jump.example.com", "")])
}

/// Simulated VMs have no SSH, so the jobs are left out.
fn deploy(reader: &mut Reader, cloud: Cloud, script: &str, stand_ins: &[(&str, &str)]) -> Result<()> {
    reader.install()?;
    let simulator = reader.connect(&cloud.options())?;
    reader.write("web.yml", cloud.example())?;
    // The simulator's login stays, and must have a value for each variable that the manual names.
    let (login, command) = script.split_once('\n').context("the login comes first")?;
    let names = login.split(' ').filter_map(|word| word.split_once('='));
    reader.run(&names.fold(":".to_owned(), |line, (name, _)| format!("{line} \"${name}\"")))?;
    reader.run_with(command, &[stand_ins, &[("--release ./web-release", "--vms-only")]].concat())?;
    ensure!(simulator.machines()?.len() == 3, "the cloud lacks the example's three VMs");
    Ok(())
}
