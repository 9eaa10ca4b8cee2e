//! Spreads a group without static addresses over its zones.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};

use vmuster_manifest::Group;

use super::Inputs;
use super::roster::Member;
use crate::Address;

/// A place in a group, and the existing instance that keeps it.
pub(super) struct Seat<'a> {
    pub(super) member: Option<Member<'a>>,
    /// A position in [`Zones::names`].
    pub(super) zone: usize,
    /// Its share of the group's `static_ips`.
    pub(super) listed: Vec<Address>,
}

/// A group's zones. A group without any has one, with no name.
pub(super) struct Zones<'a> {
    pub(super) names: Vec<Option<&'a str>>,
    positions: OnceCell<HashMap<Option<&'a str>, usize>>,
}

impl<'a> Zones<'a> {
    pub(super) fn of(group: &'a Group) -> Self {
        let mut names: Vec<_> = group.zones.iter().map(|zone| Some(zone.as_str())).collect();
        if names.is_empty() {
            names.push(None);
        }
        Self { names, positions: OnceCell::new() }
    }

    pub(super) fn position(&self, member: &Member<'a>) -> Option<usize> {
        self.positions.get_or_init(|| self.names.iter().copied().zip(0..).collect()).get(&member.zone).copied()
    }
}

/// The members in one zone, each list in the order in which they are kept.
#[derive(Clone, Default)]
struct Tenants<'a> {
    ignored: Vec<Member<'a>>,
    with_data: Vec<Member<'a>>,
    others: VecDeque<Member<'a>>,
}

impl Tenants<'_> {
    fn anchored(&self) -> usize {
        self.ignored.len() + self.with_data.len()
    }
}

/// Ignored members and those with data stay where they are. Each other seat goes to the emptiest zone.
pub(super) fn seat<'a>(group: &Group, zones: &Zones<'a>, members: &[Member<'a>], inputs: Inputs) -> Vec<Seat<'a>> {
    let mut tenants = vec![Tenants::default(); zones.names.len()];
    for &member in members {
        let Some(zone) = zones.position(&member) else { continue };
        match () {
            () if member.record.ignore => tenants[zone].ignored.push(member),
            () if member.has_data(group) => tenants[zone].with_data.push(member),
            () => tenants[zone].others.push_back(member),
        }
    }
    let wanted = group.instances as usize;
    shrink(&mut tenants, wanted);

    let mut seats = Vec::with_capacity(wanted);
    for (zone, tenants) in tenants.iter().enumerate() {
        let anchored = tenants.ignored.iter().chain(&tenants.with_data);
        seats.extend(anchored.map(|&member| Seat { member: Some(member), zone, listed: Vec::new() }));
    }
    let sizes: Vec<_> = tenants.iter().map(|tenants| tenants.anchored() + tenants.others.len()).collect();
    let shuffle = |name: &str| inputs.context.new_id(&format!("zone {} {name}", group.name));
    let name_rank = |name: Option<&'a str>| (name.filter(|_| inputs.deployment.randomize_zones).map(shuffle), name);
    let name_ranks: Vec<_> = zones.names.iter().copied().map(name_rank).collect();
    // Among equally empty zones, one with a member to keep wins: the one that had most, and then the first listed.
    let rank = |zone: usize, seated: usize, tenants: &Tenants| {
        let kept = tenants.others.front().map(|next| (next.record.leaving, Reverse(sizes[zone]), zone));
        Reverse((seated, kept.is_none(), kept, name_ranks[zone], zone))
    };
    let mut emptiest: BinaryHeap<_> = tenants.iter().zip(0..).map(|(it, zone)| rank(zone, it.anchored(), it)).collect();
    while seats.len() < wanted
        && let Some(Reverse((seated, .., zone))) = emptiest.pop()
    {
        seats.push(Seat { member: tenants[zone].others.pop_front(), zone, listed: Vec::new() });
        emptiest.push(rank(zone, seated + 1, &tenants[zone]));
    }
    seats
}

/// Drops members with data, each from the fullest zone, until no more are anchored than are wanted.
fn shrink(tenants: &mut [Tenants], wanted: usize) {
    let rank = |zone: usize, tenants: &Tenants| {
        let last = tenants.with_data.last()?.record;
        Some((tenants.anchored(), last.leaving, last.index, zone))
    };
    let mut fullest: BinaryHeap<_> = tenants.iter().zip(0..).filter_map(|(it, zone)| rank(zone, it)).collect();
    for _ in wanted..tenants.iter().map(Tenants::anchored).sum() {
        let Some((.., zone)) = fullest.pop() else { return };
        tenants[zone].with_data.pop();
        fullest.extend(rank(zone, &tenants[zone]));
    }
}
