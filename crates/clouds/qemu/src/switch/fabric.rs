//! Where each frame goes. There is no I/O here, and `K` is whatever names a port.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::IpAddr;

use smoltcp::wire::{EthernetAddress, EthernetFrame};

use super::router::{self, ROUTER_MAC};
use crate::network::Nic;

pub(super) struct Fabric<K> {
    nics: HashMap<K, Nic>,
    by_mac: HashMap<EthernetAddress, K>,
    by_address: HashMap<IpAddr, (K, EthernetAddress)>,
}

impl<K: Clone + Eq + Hash> Fabric<K> {
    pub(super) fn new(nics: impl IntoIterator<Item = (K, Nic)>) -> Self {
        let mut fabric = Self { nics: nics.into_iter().collect(), by_mac: HashMap::new(), by_address: HashMap::new() };
        for (port, nic) in &fabric.nics {
            let mac = EthernetAddress(nic.mac().0);
            fabric.by_mac.insert(mac, port.clone());
            let addresses = nic.floating.iter().copied().chain([nic.ip()]);
            fabric.by_address.extend(addresses.map(|address| (address, (port.clone(), mac))));
        }
        fabric
    }

    /// The frames that leave, each with its port, when this one arrives.
    pub(super) fn forward(&self, from: &K, frame: Vec<u8>) -> Vec<(K, Vec<u8>)> {
        let (Some(sender), Ok(parsed)) = (self.nics.get(from), EthernetFrame::new_checked(&frame[..])) else {
            return Vec::new();
        };
        let stands_in_for = |address| sender.link.gateway == Some(address) || self.floats_elsewhere(address, from);
        if let Some(answer) = router::answer_neighbour_query(&parsed, stands_in_for) {
            return vec![(from.clone(), answer)];
        }
        if parsed.dst_addr() == ROUTER_MAC {
            return self.route(from, frame).into_iter().collect();
        }
        let is_neighbour = |port: &&K| *port != from && share_subnet(sender, &self.nics[port]);
        match self.by_mac.get(&parsed.dst_addr()) {
            Some(port) => Some(port).filter(is_neighbour).map(|port| (port.clone(), frame)).into_iter().collect(),
            None => self.nics.keys().filter(is_neighbour).map(|port| (port.clone(), frame.clone())).collect(),
        }
    }

    fn route(&self, from: &K, frame: Vec<u8>) -> Option<(K, Vec<u8>)> {
        let packet = EthernetFrame::new_unchecked(&frame[..]);
        let destination = router::destination(&packet)?;
        if let Some((port, mac)) = self.by_address.get(&destination) {
            return Some((port.clone(), router::pass_on(frame, *mac)?));
        }
        let answer = if self.nics.values().any(|nic| nic.link.gateway == Some(destination)) {
            router::answer_ping(&packet)
        } else {
            router::report_unreachable(&packet, self.nics[from].link.gateway?)
        };
        Some((from.clone(), answer?))
    }

    fn floats_elsewhere(&self, address: IpAddr, asker: &K) -> bool {
        self.by_address.get(&address).is_some_and(|(port, _)| port != asker && self.nics[port].ip() != address)
    }
}

fn share_subnet(one: &Nic, other: &Nic) -> bool {
    one.link.address.contains(&other.ip()) || other.link.address.contains(&one.ip())
}

#[cfg(test)]
mod tests;
