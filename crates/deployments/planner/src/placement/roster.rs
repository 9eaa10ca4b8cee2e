//! Which group each existing instance belongs to, after `migrated_from`.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use vmuster_document::{Problem, Problems};
use vmuster_manifest::{Group, Migration};

use crate::Instance;

pub(super) struct Roster<'a> {
    /// For each group, in the order in which they are kept.
    pub(super) members: Vec<Vec<Member<'a>>>,
    /// Those of no group.
    pub(super) strays: Vec<&'a Instance>,
}

/// An existing instance that a group may keep.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) record: &'a Instance,
    /// The record's, or the one that a migration gives it.
    pub(super) zone: Option<&'a str>,
}

impl Member<'_> {
    /// Those of its VMs, or else those that were promised to it. The first kind counts for more.
    pub(super) fn addresses(&self, on_vm: bool) -> Vec<IpAddr> {
        if on_vm {
            self.record.vms().flat_map(|vm| vm.spec.ips()).collect()
        } else {
            self.record.addresses.iter().map(|address| address.ip).collect()
        }
    }

    /// Whether it has data on a disk that the group still lists.
    pub(super) fn has_data(&self, group: &Group) -> bool {
        group.disks.iter().any(|listed| self.record.disk_for(listed).is_some())
    }
}

impl<'a> Roster<'a> {
    pub(super) fn take(groups: &[&'a Group], existing: &'a [Instance], problems: &mut Problems) -> Self {
        let mut owners: HashMap<&str, (usize, Option<&Migration>)> = HashMap::new();
        for (position, group) in groups.iter().enumerate() {
            owners.insert(&group.name, (position, None));
            owners.extend(group.migrated_from.iter().map(|from| (from.name.as_str(), (position, Some(from)))));
        }
        let mut roster = Self { members: vec![Vec::new(); groups.len()], strays: Vec::new() };
        let mut refused = HashSet::new();
        for record in existing {
            let Some(&(position, migration)) = owners.get(record.group.as_str()) else {
                roster.strays.push(record);
                continue;
            };
            if let Some(problem) = migration.and_then(|migration| refuse(migration, groups[position], record))
                && refused.insert(&record.group)
            {
                problems.push(problem);
            }
            let zone = record.zone.as_deref().or_else(|| migration?.zone.as_deref());
            roster.members[position].push(Member { record, zone });
        }
        for (members, group) in roster.members.iter_mut().zip(groups) {
            members.sort_by_key(|Member { record, .. }| {
                (!record.ignore, record.leaving, record.index, record.group != group.name, &record.group)
            });
        }
        roster
    }
}

fn refuse(migration: &Migration, group: &Group, record: &Instance) -> Option<Problem> {
    let (old, renamed) = (&migration.name, migration.name != group.name);
    let (message, hint) = match (&record.zone, &migration.zone) {
        (None, None) if !group.zones.is_empty() => (
            format!("the instances of `{old}` have no zone, and group `{}` needs one", group.name),
            "add `az` to this entry, naming the zone that they are really in".to_owned(),
        ),
        // A group that names itself has since spread over its other zones.
        (Some(real), Some(given)) if renamed && real != given => (
            format!("{record} is in zone `{real}`, not in `{given}`"),
            "remove `az` from this entry: an instance never changes its zone".to_owned(),
        ),
        _ => return None,
    };
    Some(Problem::new(&migration.origin, message).hint(hint))
}
