//! Passes all static addresses of a replaced instance to one heir, so that each heir costs one deletion.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use uuid::Uuid;
use vmuster_manifest::Group;

use super::addresses::Book;
use super::zones::Seat;

/// Exchanges addresses that are new to their seats: within a zone, or anywhere on the networks that are `floating`.
pub(super) fn pair(group: &Group, seats: &mut [Seat], floating: &[&str], book: &Book) {
    let mut predecessors: HashMap<usize, Uuid> = HashMap::new();
    let mut networks: Vec<_> = group.networks.iter().map(|network| network.name.as_str()).collect();
    networks.sort_by_key(|network| floating.contains(network));
    for network in networks {
        let mut exchanges: BTreeMap<Option<usize>, Vec<(usize, &mut IpAddr)>> = BTreeMap::new();
        for (position, Seat { member, zone, listed }) in seats.iter_mut().enumerate() {
            let Some(address) = listed.iter_mut().find(|address| address.network == network) else { continue };
            if member.is_none_or(|member| member.record.held_addresses().all(|held| held != address.ip)) {
                let zone = (!floating.contains(&network)).then_some(*zone);
                exchanges.entry(zone).or_default().push((position, &mut address.ip));
            }
        }
        for takers in exchanges.into_values() {
            exchange(takers, &mut predecessors, book);
        }
    }
}

fn exchange(takers: Vec<(usize, &mut IpAddr)>, predecessors: &mut HashMap<usize, Uuid>, book: &Book) {
    let user = |ip: IpAddr| book.user(ip).map(|user| user.id);
    let mut offered: Vec<IpAddr> = takers.iter().map(|(_, ip)| **ip).collect();
    let mut estates: HashMap<Uuid, IpAddr> = offered.iter().filter_map(|&ip| Some((user(ip)?, ip))).collect();
    if estates.is_empty() {
        return;
    }
    let (mut inherited, mut others) = (HashSet::new(), Vec::new());
    for (seat, slot) in takers {
        match predecessors.get(&seat).and_then(|predecessor| estates.remove(predecessor)) {
            Some(ip) => {
                *slot = ip;
                inherited.insert(ip);
            }
            None => others.push((seat, slot)),
        }
    }
    // What is still in use goes to seats that have no predecessor yet.
    offered.retain(|ip| !inherited.contains(ip));
    offered.sort_by_key(|&ip| user(ip).is_none());
    others.sort_by_key(|(seat, _)| predecessors.contains_key(seat));
    for ((seat, slot), ip) in others.into_iter().zip(offered) {
        *slot = ip;
        if let Some(user) = user(ip) {
            predecessors.entry(seat).or_insert(user);
        }
    }
}
