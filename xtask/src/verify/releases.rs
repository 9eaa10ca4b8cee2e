//! `vmuster render` on the public zookeeper release, whose templates build a cluster's configuration from links.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;
use vmuster_testkit::deployments::Operator;

use super::checks::Checks;
use crate::project::{self, Project};
use crate::setup;
use crate::verdict::Verdict;

const SUBJECT: &str = "zookeeper release";

/// A subnet for each zone, so that an address also shows where an instance was placed.
const CLOUD_CONFIG: &str = "
azs: [{name: z1}, {name: z2}, {name: z3}]
vm_types: [{name: default}]
networks:
- name: default
  subnets:
  - {az: z1, range: 10.1.0.0/24, gateway: 10.1.0.1}
  - {az: z2, range: 10.2.0.0/24, gateway: 10.2.0.1}
  - {az: z3, range: 10.3.0.0/24, gateway: 10.3.0.1}
";
/// By index, for the manifest's five instances.
const ADDRESSES: [&str; 5] = ["10.1.0.2", "10.2.0.2", "10.3.0.2", "10.1.0.3", "10.2.0.3"];

/// A port that consumers can learn only through a link. Errands are not rendered, so this one becomes a service.
const OPERATIONS: &str = "
- {type: replace, path: '/instance_groups/name=zookeeper/jobs/name=zookeeper/properties/client_port?', value: 2999}
- {type: remove, path: /instance_groups/name=smoke-tests/lifecycle}
";

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {
    /// A checkout of cppforlife/zookeeper-release 0.0.10, to render
    #[arg(long, value_name = "PATH")]
    zookeeper: Option<PathBuf>,
}

pub(super) fn run(project: &Project, vmuster: &Path, peers: &Peers, checks: &mut Checks) -> Result<()> {
    let recorded = env::var_os("VMUSTER_CONFORMANCE_DIR")
        .map(|folder| Path::new(&folder).join("recorded/bosh/zookeeper-release"))
        .filter(|release| release.join("jobs").is_dir());
    let Some(release) = peers.zookeeper.clone().or(recorded) else {
        checks.lacks(SUBJECT, "--zookeeper");
        return Ok(());
    };
    let release = fs::canonicalize(release)?;
    checks.run(SUBJECT, |subject| {
        let operator = Operator::new(vmuster)?;
        operator.write("cloud.yml", CLOUD_CONFIG)?;
        operator.write("ops.yml", OPERATIONS)?;
        let [ruby] = setup::tools(project, [setup::RUBY])?;
        let mut render = operator.command("render --cloud-config cloud.yml -o ops.yml");
        render.arg(release.join("manifests/zookeeper.yml")).arg("--release").arg(&release);
        project::run(render.env(setup::RUBY.variable(), ruby))?;

        let rendered = operator.path("rendered");
        let mut files = check_smoke_tests(&rendered)?;
        for index in 0..ADDRESSES.len() {
            files += check_server(&release, &rendered, index)?;
        }
        Ok(vec![Verdict {
            subject: subject.to_owned(),
            target: "its templates render, links included".to_owned(),
            measured: format!("{files} files as expected"),
            is_met: Some(true),
        }])
    });
    Ok(())
}

/// Returns how many files it checked.
fn check_server(release: &Path, rendered: &Path, index: usize) -> Result<usize> {
    const PLAIN: [(&str, &str); 6] = [
        ("zookeeper/templates/ctl.erb", "zookeeper/bin/ctl"),
        ("zookeeper/templates/pre-start.erb", "zookeeper/bin/pre-start"),
        ("zookeeper/templates/configuration.xsl", "zookeeper/config/configuration.xsl"),
        ("zookeeper/templates/log4j.properties", "zookeeper/config/log4j.properties"),
        ("zookeeper/monit", "zookeeper/monit"),
        ("status/templates/run", "status/bin/run"),
    ];
    let read = |file: &str| fs::read_to_string(rendered.join(format!("zookeeper/{index}/{file}")));
    for (source, file) in PLAIN {
        ensure!(read(file)? == fs::read_to_string(release.join("jobs").join(source))?, "{file} is not its template");
    }

    let id = read("zookeeper/config/myid")?;
    ensure!(id.trim() == (index + 1).to_string(), "the instance with index {index} has the id {id}");

    let config = read("zookeeper/config/zoo.cfg")?;
    let servers = ADDRESSES.iter().enumerate().map(|(other, address)| {
        format!("server.{}={}:2888:3888", other + 1, if other == index { "0.0.0.0" } else { address })
    });
    let has_servers = config.lines().filter(|line| line.starts_with("server.")).eq(servers);
    let settings = ["clientPort=2999", "tickTime=2000", "leaderServes=yes", "syncEnabled=true"];
    let has_settings = settings.iter().all(|setting| config.lines().any(|line| line == *setting));
    ensure!(has_servers && has_settings && !config.contains("<%"), "index {index} has this zoo.cfg:\n{config}");
    Ok(PLAIN.len() + 2)
}

fn check_smoke_tests(rendered: &Path) -> Result<usize> {
    let script = fs::read_to_string(rendered.join("smoke-tests/0/smoke-tests/bin/run"))?;
    let servers = format!("ZOOKEEPER_SERVERS={}\n", ADDRESSES.map(|address| format!("{address}:2999")).join(","));
    ensure!(script.contains(&servers), "the smoke tests do not list the servers:\n{script}");
    Ok(1)
}
