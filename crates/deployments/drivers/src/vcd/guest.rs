//! The guest properties that cloud-init's OVF data source reads.

use std::collections::BTreeMap;
use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use vmuster_vcd::{Properties, Vm};

use crate::{Addressing, NetworkRequest, VmRequest};

/// Our own: the manifest's name for the network of each card, as a JSON list.
const NETWORKS: &str = "vmuster-networks";

/// Several cards can be told apart only by their MAC addresses, which a VM has once it exists.
pub(super) fn needs_macs(request: &VmRequest) -> bool {
    request.cards().len() > 1
}

/// `macs` is empty unless they are needed.
pub(super) fn properties(request: &VmRequest, user: &str, macs: &[&str]) -> Properties {
    let (guest, cards) = (request.guest(), request.cards());
    let ethernets: Map<String, Value> = (cards.iter().enumerate())
        .map(|(slot, card)| (format!("eth{slot}"), ethernet(card, slot, macs.get(slot).copied())))
        .collect();
    let network = json!({"network": {"version": 2, "ethernets": ethernets}});
    let names: Vec<&str> = cards.iter().map(|card| card.name.as_str()).collect();
    let properties = [
        ("instance-id", request.agent_id.clone()),
        ("hostname", guest.hostname()),
        ("user-data", BASE64_STANDARD.encode(guest.user_data_for(user))),
        ("network-config", BASE64_STANDARD.encode(network.to_string())),
        (NETWORKS, json!(names).to_string()),
    ];
    properties.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Only the first card has the default route.
fn ethernet(card: &NetworkRequest, slot: usize, mac: Option<&str>) -> Value {
    let mut ethernet = match mac {
        Some(mac) => json!({"match": {"macaddress": mac.to_lowercase()}, "set-name": format!("eth{slot}")}),
        None => json!({"match": {"name": "e*"}}),
    };
    if let Addressing::Manual { ip, prefix_len, gateway } = card.addressing {
        ethernet["addresses"] = json!([format!("{ip}/{prefix_len}")]);
        if let Some(via) = gateway.filter(|_| slot == 0) {
            ethernet["routes"] = json!([{"to": if via.is_ipv4() { "0.0.0.0/0" } else { "::/0" }, "via": via}]);
        }
    } else {
        ethernet["dhcp4"] = true.into();
        if slot > 0 {
            ethernet["dhcp4-overrides"] = json!({"use-routes": false});
        }
    }
    if !card.dns.is_empty() && (mac.is_none() || card.is_default_for("dns")) {
        ethernet["nameservers"] = json!({"addresses": card.dns});
    }
    ethernet
}

/// The addresses that DHCP gave, by the manifest's networks.
pub(super) fn dynamic_addresses(vm: &Vm) -> BTreeMap<String, IpAddr> {
    let names = vm.properties.get(NETWORKS).and_then(|list| serde_json::from_str::<Vec<String>>(list).ok());
    let cards = names.into_iter().flatten().zip(&vm.nics.all).filter(|(_, nic)| nic.mode == "DHCP");
    cards.filter_map(|(name, nic)| Some((name, nic.ip.parse().ok()?))).collect()
}
