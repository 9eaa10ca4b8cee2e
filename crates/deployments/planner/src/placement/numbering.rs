//! Ids, indexes and the bootstrap flag.

use std::collections::{HashMap, HashSet};

use vmuster_manifest::Group;

use super::roster::Member;
use crate::{Context, Instance};

/// Hands out the lowest numbers that are not taken.
#[derive(Default)]
struct Numbers {
    taken: HashSet<u32>,
    next: u32,
}

impl Numbers {
    fn take(&mut self) -> u32 {
        while !self.taken.insert(self.next) {
            self.next += 1;
        }
        self.next
    }
}

/// The numbers of a group. Those of members about to be deleted count as taken, since both exist for a while.
pub(super) struct Numbering<'a> {
    group: &'a Group,
    indexes: Numbers,
    az_indexes: HashMap<Option<&'a str>, Numbers>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(group: &'a Group, members: &[Member<'a>]) -> Self {
        let mut numbering = Self { group, indexes: Numbers::default(), az_indexes: HashMap::new() };
        for Member { record, .. } in members.iter().filter(|member| member.record.group == group.name) {
            numbering.indexes.taken.insert(record.index);
            numbering.az_indexes.entry(record.zone.as_deref()).or_default().taken.insert(record.az_index);
        }
        numbering
    }

    /// The record of whoever takes a seat in `zone`: a member, or else a new instance.
    pub(super) fn record(&mut self, member: Option<&Instance>, zone: Option<&'a str>, context: &Context) -> Instance {
        let mut record = Instance { leaving: false, ..member.cloned().unwrap_or_default() };
        let joins = member.is_none_or(|member| member.group != self.group.name);
        if joins {
            (record.group, record.index) = (self.group.name.clone(), self.indexes.take());
        }
        if joins || record.zone.as_deref() != zone {
            (record.zone, record.az_index) = (zone.map(str::to_owned), self.az_indexes.entry(zone).or_default().take());
        }
        if member.is_none() {
            record.id = context.new_id(&format!("instance {} {}", record.group, record.index));
        }
        record
    }
}

/// The index of the bootstrap instance: the only one with the flag, or else the lowest.
pub(super) fn bootstrap_index<'r>(records: impl Iterator<Item = &'r Instance> + Clone) -> Option<u32> {
    let mut flagged = records.clone().filter(|record| record.bootstrap);
    match (flagged.next(), flagged.next()) {
        (Some(only), None) => Some(only.index),
        _ => records.map(|record| record.index).min(),
    }
}
