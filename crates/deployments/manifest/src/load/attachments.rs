//! A group's zones and networks, which decide one another.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use vmuster_document::{Field, Fields, Node, Origin};

use super::addresses::ranges;
use super::cloud::Cloud;
use super::limits::MAX_PARTS;
use super::networks::{KnownNetwork, zone_list};
use crate::{GroupNetwork, NetworkKind, StaticIp};

const DEFAULTS: &[&str] = &["addressable", "dns", "gateway"];

/// An item of a group's `networks`.
pub(super) struct Attachment<'a> {
    fields: Fields<'a>,
    name: Field<'a>,
    known: Option<&'a KnownNetwork>,
}

pub(super) struct Attachments<'a> {
    group: Fields<'a>,
    items: Vec<Attachment<'a>>,
    /// Every item could be read, and names a network.
    is_complete: bool,
}

/// Where each static address of the deployment was first listed.
pub(super) type StaticIps = HashMap<IpAddr, Origin>;

/// The zones of earlier groups, by the networks and zones that those list. Most groups list the same.
pub(super) type KnownZones<'a> = HashMap<(Vec<&'a str>, Option<Vec<&'a str>>), Arc<[String]>>;

impl<'a> Attachments<'a> {
    pub(super) fn read(group: Fields<'a>, cloud: &'a Cloud) -> Self {
        let list = group.require("networks");
        if let Some(list) = list.filter(|list| list.node.as_list() == Some(&[])) {
            list.report("an instance group needs a network", "add one, as in `networks: [{name: default}]`");
        }
        let written = list.and_then(|list| list.list_of_at_most(MAX_PARTS, "networks")).unwrap_or_default();
        let mut names = HashSet::new();
        let read = |item: &Field<'a>| {
            let fields = item.fields("a group's network", &["name", "static_ips", "default", "nic_group"])?;
            fields.refuse("nic_group", "each network gets an interface of its own");
            let name = fields.require("name")?;
            if !names.insert(name.text()?) {
                return name.fail(format!("network {} is listed twice", name.quoted()), "remove one");
            }
            Some(Attachment { fields, name, known: cloud.networks.find(name) })
        };
        let items: Vec<Attachment> = written.iter().filter_map(read).collect();
        let is_complete =
            !items.is_empty() && items.iter().filter(|item| item.known.is_some()).count() == written.len();
        Self { group, items, is_complete }
    }

    /// The group's zones, or none if a mistake leaves them in doubt.
    pub(super) fn zones(&self, cloud: &Cloud, known: &mut KnownZones<'a>) -> Option<Arc<[String]>> {
        let list = self.group.either(&["azs", "availability_zones"]).map(|(_, list)| list);
        let key = self.key(list).filter(|_| self.is_complete);
        if let Some(zones) = key.as_ref().and_then(|key| known.get(key)) {
            return Some(Arc::clone(zones));
        }
        let mut zones = None;
        let sound = self.group.whole.reader.flawless(|| {
            zones = list.map_or_else(|| self.shared_zones(cloud), |list| self.listed_zones(list, cloud)).map(Arc::from);
            zones.clone()
        });
        known.extend(key.zip(sound));
        zones
    }

    fn key(&self, list: Option<Field<'a>>) -> Option<(Vec<&'a str>, Option<Vec<&'a str>>)> {
        let networks = self.items.iter().map(|item| item.name.node.as_str()).collect::<Option<_>>()?;
        let Some(list) = list else { return Some((networks, None)) };
        Some((networks, Some(list.node.as_list()?.iter().map(Node::as_str).collect::<Option<_>>()?)))
    }

    fn listed_zones(&self, list: Field, cloud: &Cloud) -> Option<Vec<String>> {
        let written = list.list()?;
        let zones = zone_list(list, &written, &cloud.zones);
        for (network, known) in self.items.iter().filter_map(|item| Some((item.name, item.known?))) {
            for (at, zone) in &zones {
                known.require_zone(network, zone, *at);
            }
        }
        (!zones.is_empty() && zones.len() == written.len()).then(|| zones.into_iter().map(|(_, zone)| zone).collect())
    }

    fn shared_zones(&self, cloud: &Cloud) -> Option<Vec<String>> {
        let networks = self.items.iter().filter_map(|item| item.known).filter(|known| !known.is_vip);
        let served: Vec<_> =
            networks.map(|known| known.zones.as_ref()).collect::<Option<_>>().filter(|_| self.is_complete)?;
        if served.iter().all(|zones| zones.is_empty()) {
            return Some(Vec::new());
        }
        let all = cloud.zones.values().map(|zone| &zone.name);
        let shared: Vec<String> =
            all.filter(|&zone| served.iter().all(|zones| zones.contains(zone))).cloned().collect();
        if shared.is_empty() {
            let hint = "give each of them a subnet in the same zone, or give none of them zones";
            return self.group.get("networks")?.fail("this group's networks have no availability zone in common", hint);
        }
        Some(shared)
    }

    /// `instances` and `zones` are none where they are in doubt.
    pub(super) fn resolve(
        &self,
        instances: Option<u32>,
        zones: Option<&[String]>,
        listed: &mut StaticIps,
    ) -> Vec<GroupNetwork> {
        let networks = self.items.iter().zip(self.defaults()).map(|(item, default)| GroupNetwork {
            name: item.name.node.key_text(),
            static_ips: item.static_ips(instances, zones, listed).unwrap_or_default(),
            default,
            origin: item.fields.whole.origin.clone(),
        });
        networks.collect()
    }

    /// What each network is the default for.
    fn defaults(&self) -> Vec<Vec<String>> {
        let mut holders: HashMap<&str, usize> = HashMap::new();
        let claimed = self.group.whole.reader.flawless(|| {
            for (position, item) in self.items.iter().enumerate() {
                for field in item.fields.list("default") {
                    let Some(role) = field.choice("default", DEFAULTS) else { continue };
                    if item.is_vip() {
                        field.report("a vip network cannot be a default", "move `default` to another network");
                    } else if *holders.entry(role).or_insert(position) != position {
                        field.report(format!("two networks are the default for `{role}`"), "keep it on only one");
                    }
                }
            }
            Some(())
        });
        let unclaimed: Vec<&str> = ["dns", "gateway"].into_iter().filter(|role| !holders.contains_key(role)).collect();
        if let Some(list) = self.group.get("networks").filter(|_| self.is_complete && claimed.is_some()) {
            if self.items.iter().all(Attachment::is_vip) {
                list.report("this group has only vip networks", "add a manual or dynamic network");
            } else if self.items.len() == 1 {
                holders.extend(unclaimed.into_iter().map(|role| (role, 0)));
            } else if !unclaimed.is_empty() {
                let message = format!("no network is the default for `{}`", unclaimed.join("` and `"));
                list.report(message, format!("add `default: [{}]` to one of them", unclaimed.join(", ")));
            }
        }
        let roles = |position| {
            DEFAULTS.iter().filter(|&role| holders.get(role) == Some(&position)).map(|&role| role.to_owned()).collect()
        };
        (0..self.items.len()).map(roles).collect()
    }
}

impl Attachment<'_> {
    fn is_vip(&self) -> bool {
        self.known.is_some_and(|known| known.is_vip)
    }

    fn static_ips(
        &self,
        instances: Option<u32>,
        zones: Option<&[String]>,
        listed: &mut StaticIps,
    ) -> Option<Vec<StaticIp>> {
        let list = self.fields.get("static_ips")?;
        let network = self.name.quoted();
        let kind = self.known.and_then(|known| known.network.as_ref()).map(|network| &network.kind);
        match kind {
            Some(NetworkKind::Dynamic(_)) => {
                let message = format!("`static_ips` cannot be used on dynamic network {network}");
                return list.fail(message, "the cloud picks its addresses: remove them, or use a manual network");
            }
            Some(NetworkKind::Vip { subnets, .. }) if !subnets.is_empty() => {
                let message = format!("`static_ips` cannot be used on vip network {network}, which lists its own");
                return list.fail(message, "remove either these or the network's `subnets`");
            }
            _ => {}
        }
        let ranges = list.reader.flawless(|| Some(ranges(self.fields, "static_ips")))?;
        let count = ranges.iter().fold(0_u128, |count, (_, range)| count.saturating_add(range.count()));
        let instances = instances?;
        if count != u128::from(instances) {
            let message = format!("`static_ips` lists {count} addresses, but `instances` is {instances}");
            list.report(message, "list exactly one address for each instance");
        }

        // A range that is too long has been reported, and need not be walked to its end.
        let mut ips = Vec::new();
        for (field, range) in ranges {
            let mut first_fault = None;
            for address in range.addresses().take((instances as usize + 1).saturating_sub(ips.len()).max(1)) {
                let earlier = listed.insert(address, field.origin.clone());
                let twice = earlier.map(|at| ("is listed twice".to_owned(), format!("it is also at {at}: change one")));
                let fault = twice.or_else(|| misfit(address, kind?, zones, &network));
                first_fault = first_fault.or(fault.map(|fault| (address, fault)));
                ips.push(StaticIp { address, origin: field.origin.clone() });
            }
            if let Some((address, (fault, hint))) = first_fault {
                field.report(format!("static IP {} {fault}", field.node.origin.quote(&address.to_string())), hint);
            }
        }
        Some(ips)
    }
}

/// What is wrong with a static address on a manual network, and what to do about it.
fn misfit(address: IpAddr, kind: &NetworkKind, zones: Option<&[String]>, network: &str) -> Option<(String, String)> {
    let NetworkKind::Manual(subnets) = kind else { return None };
    let Some(subnet) = subnets.iter().find(|subnet| subnet.statics.contains(address)) else {
        let fault = format!("is not in the `static` list of any subnet of network {network}");
        return Some((fault, "add it to its subnet's `static`, or pick an address from there".to_owned()));
    };
    let zones = zones?;
    (!subnet.zones.is_empty() && !subnet.zones.iter().any(|zone| zones.contains(zone))).then(|| {
        let hint = format!("add the zone of the subnet at {} to the group, or pick another address", subnet.origin);
        ("is in none of this group's availability zones".to_owned(), hint)
    })
}
