//! Which groups have VMs with other tags than the manifest's.

use std::collections::HashSet;

use vmuster_manifest::Deployment;
use vmuster_store::{self as store, Snapshot};

/// Notes the manifest's tags in `settings`, and which groups have yet to get them.
pub(super) fn compare(settings: &mut store::Deployment, deployment: &Deployment, snapshot: &Snapshot) {
    let tagged = deployment.groups.iter().filter(|group| !group.tags.is_empty());
    settings.tags = tagged.map(|group| (group.name.clone(), group.tags.clone())).collect();
    settings.stale_tags.clear();
    let Some(last) = &snapshot.deployment else { return };
    let with_vms = snapshot.instances.iter().filter(|instance| instance.vm.is_some());
    let with_vms: HashSet<&String> = with_vms.map(|instance| &instance.group).collect();
    for group in &deployment.groups {
        let sources = group.migrated_from.iter().map(|migration| &migration.name).chain([&group.name]);
        for source in sources.filter(|source| with_vms.contains(source)) {
            let (had, stale) = (last.tags.get(source), last.stale_tags.get(source));
            if stale.is_some() || had != settings.tags.get(&group.name) {
                let former = had.into_iter().flat_map(|tags| tags.keys()).chain(stale.into_iter().flatten());
                settings.stale_tags.entry(group.name.clone()).or_default().extend(former.cloned());
            }
        }
    }
}

pub(super) fn notes(settings: &store::Deployment) -> impl Iterator<Item = String> {
    settings.stale_tags.keys().map(|group| format!("The VMs of {group} get its new tags."))
}
