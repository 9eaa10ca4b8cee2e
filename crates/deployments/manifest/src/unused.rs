//! The keys that load, but that mean nothing to the deploy that was asked for.

use vmuster_document::Node;

/// A path of keys. It passes through lists, and `*` stands for any key.
type Path = &'static str;

/// What serves only compilation, idle VMs, downloads or other deployments, and a label.
const NEVER_USED: &[Path] = &["compilation", "vm_types.network", "resource_pools.network", "manifest_version"];
const UNUSED_WITH_JOBS: &[Path] = &[
    "releases.url",
    "releases.stemcell",
    "releases.exported_from",
    "instance_groups.jobs.provides.*.shared",
    "jobs.templates.provides.*.shared",
    "jobs.jobs.provides.*.shared",
    "instance_groups.templates.provides.*.shared",
    "addons.jobs.provides.*.shared",
];
const ONLY_FOR_JOBS: &[Path] = &[
    "releases",
    "addons",
    "properties",
    "update.canary_watch_time",
    "update.update_watch_time",
    "features.converge_variables",
    "features.use_dns_addresses",
    "features.use_short_dns_addresses",
    "features.use_link_dns_names",
    "features.use_tmpfs_config",
];
/// Within `instance_groups`, or the older dialect's `jobs`.
const OF_GROUPS_ONLY_FOR_JOBS: &[Path] =
    &["jobs", "templates", "properties", "update.canary_watch_time", "update.update_watch_time"];

/// A sentence that names them, if there are any. `variables` are the manifest's, as they were before interpolation.
pub fn unused_keys(manifest: &Node, cloud_configs: &[Node], variables: &[Node], vms_only: bool) -> Option<String> {
    let mut paths: Vec<String> = NEVER_USED.iter().map(ToString::to_string).collect();
    if vms_only {
        paths.extend(ONLY_FOR_JOBS.iter().map(ToString::to_string));
        for groups in ["instance_groups", "jobs"] {
            paths.extend(OF_GROUPS_ONLY_FOR_JOBS.iter().map(|path| format!("{groups}.{path}")));
        }
    } else {
        paths.extend(UNUSED_WITH_JOBS.iter().map(ToString::to_string));
    }
    paths.retain(|path| cloud_configs.iter().chain([manifest]).any(|document| is_set(document, path)));

    // Interpolation leaves those that it could not give a value.
    if is_set(manifest, "variables") {
        paths.push("variables".into());
    } else if vms_only {
        let keys = ["update_mode", "update"].into_iter().filter(|key| variables.iter().any(|it| is_set(it, key)));
        paths.extend(keys.map(|key| format!("variables.{key}")));
    }
    let occasion = if vms_only { "with --vms-only" } else { "on this deploy" };
    (!paths.is_empty()).then(|| format!("these keys have no effect {occasion}: {}", paths.join(", ")))
}

/// Whether anything at `path` asks for something, which null, false and empty values do not.
fn is_set(node: &Node, path: &str) -> bool {
    if path.is_empty() {
        let is_empty = !node.is_scalar() && node.children().next().is_none();
        return !(is_empty || node.is_null() || node.as_bool() == Some(false));
    }
    match (node.as_list(), path.split_once('.').unwrap_or((path, ""))) {
        (Some(items), _) => items.iter().any(|item| is_set(item, path)),
        (None, ("*", rest)) => node.as_map().is_some_and(|map| map.values().any(|value| is_set(value, rest))),
        (None, (key, rest)) => node.get(key).is_some_and(|value| is_set(value, rest)),
    }
}
