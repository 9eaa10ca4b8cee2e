//! Releases on disk, manifests as text, and the real `ruby` and `sh`.
#![cfg(unix)]

mod errors;
mod guest;
mod limits;
mod links;
mod releases;
mod templates;

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use vmuster_document::{Node, Problems};
use vmuster_jobs::{Files, Instance, Jobs, Releases};
use vmuster_manifest::{Deployment, Options};

const CLOUD: &str = "
azs: [{name: z1}, {name: z2}]
vm_types: [{name: small}]
disk_types: [{name: fast, disk_size: 64}]
networks:
- name: main_net
  subnets: [{range: 10.0.0.0/16, gateway: 10.0.0.1, dns: [10.0.0.2], azs: [z1, z2], cloud_properties: {vlan: 7}}]
- {name: side, subnets: [{range: 10.1.0.0/16, gateway: 10.1.0.1, azs: [z1, z2]}]}
- {name: open, type: dynamic, subnets: [{azs: [z1, z2]}]}
";

/// A release folder whose release is named `r`.
struct Release(TempDir);

impl Release {
    fn new() -> Self {
        let release = Self(TempDir::new().unwrap());
        release.file("config/final.yml", "name: r");
        release
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, contents)).unwrap();
        self
    }

    /// Each template has the same path as its file.
    fn job(&self, name: &str, spec: &str, templates: &[(&str, &str)]) -> &Self {
        let paths: Vec<String> = templates.iter().map(|(path, _)| format!("'{path}': '{path}'")).collect();
        for (path, contents) in templates {
            self.file(&format!("jobs/{name}/templates/{path}"), contents);
        }
        self.file(&format!("jobs/{name}/spec"), format!("name: {name}\ntemplates: {{{}}}\n{spec}", paths.join(", ")))
    }

    fn resolve(&self, deployment: &Deployment) -> Result<Jobs, String> {
        resolve(self.path(), deployment)
    }

    fn render(&self, groups: &[String]) -> Result<Vec<Files>, String> {
        let deployment = deployment(groups);
        self.resolve(&deployment)?.render(&place(&deployment)).map_err(|problems| shown(&problems, self.path()))
    }
}

fn resolve(release: &Path, deployment: &Deployment) -> Result<Jobs, String> {
    let jobs = Releases::load(&[release.to_owned()]).and_then(|releases| Jobs::resolve(deployment, &releases));
    jobs.map_err(|problems| shown(&problems, release))
}

/// One line for each problem: its file and line, message and hint.
fn shown(problems: &Problems, release: &Path) -> String {
    let lines = problems.iter().map(|problem| {
        let (origin, hint) = (&problem.origin, problem.hint.as_deref().unwrap_or_default());
        format!("{}:{}: {} [{hint}]\n", origin.file().unwrap_or_default(), origin.line(), problem.message)
    });
    lines.collect::<Vec<_>>().concat().replace(release.to_str().unwrap(), "R")
}

/// One line of a manifest. `jobs` are the insides of flow maps, and `rest` may be empty.
fn group(name: &str, instances: u32, jobs: &[&str], rest: &str) -> String {
    let jobs: Vec<String> = jobs.iter().map(|job| format!("{{release: r, name: {job}}}")).collect();
    let networks = if rest.contains("networks") { "" } else { "networks: [{name: main_net}], " };
    let usual = "azs: [z1, z2], vm_type: small, stemcell: s";
    format!("- {{name: {name}, instances: {instances}, {usual}, jobs: [{}], {networks}{rest}}}\n", jobs.join(", "))
}

/// Its groups start at line 2 of `m.yml`.
fn deployment(groups: &[String]) -> Deployment {
    let rest = "name: shop\nreleases: [{name: r, version: 7}]\nstemcells: [{alias: s, os: linux, version: 1}]
update: {canaries: 1, max_in_flight: 1, canary_watch_time: 1, update_watch_time: 1}";
    let manifest = Node::parse("m.yml", &format!("instance_groups:\n{}{rest}", groups.concat())).unwrap();
    let loaded = vmuster_manifest::load(&manifest, &[Node::parse("c.yml", CLOUD).unwrap()], &Options::default());
    loaded.unwrap_or_else(|problems| panic!("{problems}"))
}

/// Zones alternate, and addresses count up from `.10` over all groups.
fn place(deployment: &Deployment) -> Vec<Instance> {
    let all = deployment.groups.iter().flat_map(|group| (0..group.instances).map(move |index| (&group.name, index)));
    let instance = |((group, index), host): ((&String, u32), u16)| {
        let [high, low] = host.to_be_bytes();
        Instance {
            group: group.clone(),
            id: format!("id{index}"),
            index,
            az: Some(format!("z{}", index % 2 + 1)),
            az_index: index / 2,
            bootstrap: index == 0,
            addresses: [("main_net".into(), [10, 0, high, low].into()), ("side".into(), [10, 1, high, low].into())]
                .into(),
        }
    };
    all.zip(10..).map(instance).collect()
}

fn text<'a>(files: &'a Files, path: &str) -> &'a str {
    str::from_utf8(files.get(path).unwrap()).unwrap()
}

/// Each line of `shown` has its part, and there are no more lines.
#[track_caller]
fn assert_lines(shown: &str, parts: &[&str]) {
    let is_right = shown.lines().count() == parts.len() && parts.iter().all(|part| shown.contains(part));
    assert!(is_right, "expected {parts:#?} in:\n{shown}");
}
