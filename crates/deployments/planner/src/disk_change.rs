//! How a disk that holds data becomes what its group lists.

use vmuster_document::Problem;
use vmuster_manifest::{Disk as Listed, Group};

use crate::{Context, Disk, Request, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DiskChange {
    None,
    GrowInPlace,
    /// Onto a new disk. The old one is then orphaned.
    Copy,
}

impl DiskChange {
    pub(crate) fn of(disk: &Disk, listed: &Listed, forced: bool, context: &Context) -> Self {
        let only_larger = *disk.cloud_properties == *listed.cloud_properties.values && listed.size_mib > disk.size_mib;
        match () {
            () if forced => Self::Copy,
            () if disk.is_like(listed) => Self::None,
            () if only_larger && context.cloud.grows_disks => Self::GrowInPlace,
            () => Self::Copy,
        }
    }
}

impl Request {
    pub(crate) fn recreates_disks_of(&self, id: uuid::Uuid) -> bool {
        matches!(self.verb, Verb::Deploy { recreate_disks: true, .. }) && self.is_about(id)
    }
}

/// `disk`, or `disk logs`.
pub(crate) fn label(name: Option<&str>) -> String {
    name.map_or_else(|| "disk".into(), |name| format!("disk `{name}`"))
}

/// What is asked of a disk, to follow `to`.
pub(crate) fn difference(disk: &Disk, listed: &Listed) -> String {
    let (from, to) = (disk.size_mib, listed.size_mib);
    match () {
        () if *disk.cloud_properties != *listed.cloud_properties.values => "change its cloud_properties".into(),
        () if to > from => format!("grow from {from} to {to} MiB"),
        () if to < from => format!("shrink from {from} to {to} MiB"),
        () => "be recreated".into(),
    }
}

/// For a copy that `--vms-only` cannot make.
pub(crate) fn refusal(group: &Group, disk: &Disk, listed: &Listed) -> Problem {
    let (label, difference) = (label(disk.name.as_deref()), difference(disk, listed));
    let message = format!(
        "for the {label} of group `{}` to {difference}, its data must be copied inside the guest, \
        and --vms-only does not enter guests",
        group.name
    );
    Problem::new(&listed.origin, message).hint(
        "leave the disk as it is; or, for an empty one, deploy once without it, which orphans it, and then add it again",
    )
}
