//! From documents to the model. Nothing stops at the first mistake, and one mistake is not reported again as another.

mod addons;
mod addresses;
mod attachments;
mod catalog;
mod cloud;
mod compilation;
mod groups;
mod jobs;
mod limits;
mod links;
mod networks;
mod releases;
mod subnets;
mod update;
mod values;

use vmuster_document::{Fields, Node, Problems, Reader};

use self::cloud::Cloud;
use self::jobs::Jobs;
pub use self::releases::anchor_releases;
use crate::Deployment;

const MANIFEST_KEYS: &[&str] = &[
    "name",
    "instance_groups",
    "jobs",
    "stemcells",
    "releases",
    "update",
    "addons",
    "properties",
    "variables",
    "features",
    "tags",
    "manifest_version",
    "director_uuid",
];

/// What the command line adds to the documents.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The deployment's name. A manifest that has one must agree.
    pub name: Option<String>,
    /// No job will run, so only the form of what jobs use is checked, and its variables may be unresolved.
    pub vms_only: bool,
}

/// Checks an interpolated manifest with its cloud configs, and reports every mistake that needs no placement.
pub fn load(manifest: &Node, cloud_configs: &[Node], options: &Options) -> Result<Deployment, Problems> {
    let reader = Reader::default();
    let deployment = read(&reader, manifest, cloud_configs, options, true);
    let mut problems = reader.problems();
    if !options.vms_only {
        problems.extend(manifest.missing_variables());
    }
    problems.or_some(deployment)
}

/// As [`load`], for documents that were deployed. What had no effect on that deploy is not checked again, so that a
/// stricter release of vmuster still opens them.
pub fn reload(manifest: &Node, cloud_configs: &[Node], options: &Options) -> Result<Deployment, Problems> {
    let reader = Reader::default();
    let deployment = read(&reader, manifest, cloud_configs, options, false);
    reader.problems().or_some(deployment)
}

fn read(
    reader: &Reader,
    manifest: &Node,
    cloud_configs: &[Node],
    options: &Options,
    is_new: bool,
) -> Option<Deployment> {
    let manifest = reader.root(manifest, "a manifest").fields("a manifest", &[MANIFEST_KEYS, cloud::KEYS].concat())?;
    manifest.refuse("director_uuid", "there is no director: remove it");
    let randomize_zones = features(manifest, options.vms_only, is_new).unwrap_or_default();
    let name = name(manifest, options).unwrap_or_default();

    let configs =
        cloud_configs.iter().map(|node| reader.root(node, "a cloud config").fields("a cloud config", cloud::KEYS));
    let documents: Vec<Fields> = configs.flatten().chain([manifest]).collect();
    let cloud = Cloud::read(&documents);
    if is_new {
        compilation::check(&documents, &cloud);
        reader.inert_if(true, || (manifest.text("manifest_version"), manifest.list("variables")));
    }
    let jobs = Jobs::read(manifest, &name, &cloud, options.vms_only, is_new);
    let groups = groups::read(manifest, &cloud, &jobs);
    let releases = jobs.into_releases();
    let networks = cloud.networks.into_values().filter_map(|known| known.network);
    Some(Deployment {
        releases,
        name,
        zones: cloud.zones.into_values().collect(),
        networks: networks.map(|network| (network.name.clone(), network)).collect(),
        groups,
        randomize_zones,
    })
}

fn name(manifest: Fields, options: &Options) -> Option<String> {
    let Some(field) = manifest.get("name") else {
        return match &options.name {
            Some(name) if values::is_name(name) => Some(name.clone()),
            Some(name) => manifest.whole.fail(format!("`{name}` cannot be a deployment's name"), values::NAME_HINT),
            None => manifest.whole.fail("the deployment has no name", "add `name: ...`, or pass `-d NAME`"),
        };
    };
    let name = values::name(field)?;
    match &options.name {
        Some(given) if *given != name => {
            let message = format!("this manifest is for deployment {}, not `{given}`", field.quoted());
            field.fail(message, "change `name`, or the `-d` flag or BOSH_DEPLOYMENT")
        }
        _ => Some(name),
    }
}

/// Whether zones are chosen at random. The other features are for jobs, and are refused if on.
fn features(manifest: Fields, vms_only: bool, is_new: bool) -> Option<bool> {
    const RANDOM_ZONES: &str = "randomize_az_placement";
    const NO_DNS: &str = "there is no DNS server, so jobs are given IP addresses: remove it";
    const REFUSED: [(&str, &str); 5] = [
        ("converge_variables", "delete a value from the vars store to have it made again"),
        ("use_dns_addresses", NO_DNS),
        ("use_short_dns_addresses", NO_DNS),
        ("use_link_dns_names", NO_DNS),
        ("use_tmpfs_config", "jobs' files are written to disk: remove it"),
    ];
    let known = [&[RANDOM_ZONES], &REFUSED.map(|(key, _)| key)[..]].concat();
    let features = manifest.get("features")?.fields("`features`", &known)?;
    for (key, hint) in REFUSED.into_iter().filter(|_| is_new || !vms_only) {
        if features.whole.reader.inert_if(vms_only, || features.boolean(key)) == Some(true) && !vms_only {
            features.refuse(key, hint);
        }
    }
    features.boolean(RANDOM_ZONES)
}
