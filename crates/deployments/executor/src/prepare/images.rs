//! Finds the cloud's image for each group's stemcell.

use std::collections::{BTreeMap, HashSet};

use vmuster_document::{Problem, Problems};
use vmuster_manifest::{self as manifest, Deployment, Lifecycle};
use vmuster_planner::Instance;
use vmuster_store::{self as store, Stemcell};

/// By group. `--image` wins over the `uploaded` stemcells, of which one that `kept` instances have wins over a newer.
pub(super) fn choose(
    deployment: &Deployment,
    settings: &store::Deployment,
    uploaded: &[Stemcell],
    kept: &[Instance],
) -> Result<BTreeMap<String, String>, Problems> {
    let in_use: HashSet<&String> = kept.iter().flat_map(Instance::vms).map(|vm| &vm.spec.stemcell.image).collect();
    let mut images = BTreeMap::new();
    let mut missing = BTreeMap::new();
    for group in deployment.groups.iter().filter(|group| group.lifecycle == Lifecycle::Service && group.instances > 0) {
        let wanted = &group.stemcell;
        let mut names = [&wanted.alias, &wanted.name, &wanted.os].into_iter().flatten();
        let given = names.clone().find_map(|name| settings.images.get(name)).or(settings.default_image.as_ref());
        let best = || {
            let fitting = uploaded.iter().filter(|stemcell| fits(wanted, stemcell));
            fitting
                .max_by_key(|stemcell| (in_use.contains(&stemcell.cid), numbers(&stemcell.version)))
                .map(|stemcell| &stemcell.cid)
        };
        if let Some(image) = given.or_else(best) {
            images.insert(group.name.clone(), image.clone());
        } else {
            let name = names.next().map_or("", String::as_str);
            let message = format!("there is no image for the stemcell `{name}`, version {}", wanted.version);
            let hint = format!(
                "give one with `--image IMAGE` or `--image {name}=IMAGE`, or use `vmuster upload-stemcell` with a CPI"
            );
            missing.entry(message.clone()).or_insert(Problem::new(&wanted.origin, message).hint(hint));
        }
    }
    missing.into_values().collect::<Problems>().or(images)
}

/// A version is exact, `latest`, or the likes of `621.latest`.
fn fits(wanted: &manifest::Stemcell, stemcell: &Stemcell) -> bool {
    let named = wanted.name.as_ref().map_or(wanted.os == stemcell.os, |name| *name == stemcell.name);
    named
        && match wanted.version.strip_suffix("latest") {
            Some(start) => format!("{}.", stemcell.version).starts_with(start),
            None => wanted.version == stemcell.version,
        }
}

fn numbers(version: &str) -> Vec<u64> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}
