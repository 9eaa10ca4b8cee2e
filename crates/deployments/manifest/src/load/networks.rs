//! The `networks` section.

use indexmap::IndexSet;
use vmuster_document::{Field, Fields};

use super::addresses::{dns, ranges};
use super::catalog::{Catalog, Kind};
use super::limits::MAX_SUBNETS;
use super::subnets;
use super::values::properties;
use crate::{DynamicSubnet, Network, NetworkKind, VipSubnet, Zone};

/// A subnet's zone, in each dialect.
const ZONE_KEYS: &[&str] = &["az", "azs", "availability_zone", "availability_zones"];

const NETWORKS: Kind = Kind {
    noun: "network",
    one: "a network",
    sections: &["networks"],
    keys: &["name", "type", "subnets", "dns", "cloud_properties", "managed", "az", "azs", "availability_zone"],
};

/// As much of a network as could be read.
pub(super) struct KnownNetwork {
    pub(super) is_vip: bool,
    /// The zones that its subnets serve. None if a mistake leaves that in doubt.
    pub(super) zones: Option<IndexSet<String>>,
    pub(super) network: Option<Network>,
}

impl KnownNetwork {
    /// Reports at `at` if the network, which `reference` names, has no subnet in `zone`.
    pub(super) fn require_zone(&self, reference: Field, zone: &str, at: Field) {
        if !self.is_vip && self.zones.as_ref().is_some_and(|zones| !zones.contains(zone)) {
            let message = format!("network {} has no subnet in availability zone {}", reference.quoted(), at.quoted());
            at.report(message, "give the network a subnet in that zone, or leave the zone out here");
        }
    }
}

pub(super) fn read(documents: &[Fields], zones: &Catalog<Zone>) -> Catalog<KnownNetwork> {
    let networks = Catalog::read(NETWORKS, documents, |fields, name| network(fields, name, zones));
    networks.refuse_similar_names(documents[0].whole);
    networks
}

/// The known zones among the `items` of `list`, each once.
pub(super) fn zone_list<'a>(list: Field<'a>, items: &[Field<'a>], zones: &Catalog<Zone>) -> Vec<(Field<'a>, String)> {
    if items.is_empty() {
        list.report(format!("{} is empty", list.label()), "list at least one zone, or remove the key");
    }
    let mut seen = IndexSet::new();
    let known = items.iter().filter_map(|&item| Some((item, zones.find(item)?.name.clone())));
    known
        .filter(|(item, name)| {
            let is_new = seen.insert(name.clone());
            if !is_new {
                item.report(format!("availability zone {} is listed twice", item.quoted()), "remove one");
            }
            is_new
        })
        .collect()
}

fn network(fields: Fields, name: String, zones: &Catalog<Zone>) -> Option<KnownNetwork> {
    let reader = fields.whole.reader;
    let kind =
        fields.get("type").map_or(Some("manual"), |at| at.choice("network type", &["manual", "dynamic", "vip"]))?;
    if fields.boolean("managed") == Some(true) {
        fields.refuse("managed", "create the subnets in the cloud first, and give their ranges here");
    }
    let has_subnets = fields.get("subnets").is_some();
    let (subnet_keys, own_keys): (&[&str], &[&str]) = match kind {
        "manual" => (subnets::KEYS, &[]),
        "dynamic" if has_subnets => (&["dns", "cloud_properties"], &[]),
        "dynamic" => (&[], &["dns", "cloud_properties"]),
        _ => (&["static"], &["cloud_properties"]),
    };
    for key in ZONE_KEYS.iter().chain(&["dns", "cloud_properties"]).filter(|key| !own_keys.contains(key)) {
        if let Some(field) = fields.get(key) {
            field
                .report(format!("`{key}` does not belong at the top of this {kind} network"), "move it into `subnets`");
        }
    }
    if kind == "manual" && fields.require("subnets").is_some_and(|list| list.node.as_list() == Some(&[])) {
        fields.whole.report("a manual network needs a subnet", "add one, with `range` and `gateway`");
    }

    let (subnets, are_zones_sure) = subnets_with_zones(fields, subnet_keys, zones);
    let served = subnets.iter().flat_map(|(_, zones)| zones.iter().cloned()).collect();
    let zones = (are_zones_sure && (has_subnets || kind != "manual")).then_some(served);
    let contents = reader.flawless(|| match kind {
        "manual" => subnets::read_all(&subnets).map(NetworkKind::Manual),
        "dynamic" if subnets.is_empty() => Some(NetworkKind::Dynamic(vec![dynamic_subnet((fields, Vec::new()))])),
        "dynamic" => Some(NetworkKind::Dynamic(subnets.into_iter().map(dynamic_subnet).collect())),
        _ => Some(NetworkKind::Vip {
            subnets: subnets.into_iter().map(vip_subnet).collect(),
            cloud_properties: properties(fields, "cloud_properties"),
        }),
    });
    let origin = fields.whole.origin.clone();
    let network = contents.filter(|_| zones.is_some()).map(|kind| Network { name, kind, origin });
    Some(KnownNetwork { is_vip: kind == "vip", zones, network })
}

/// Also says whether every subnet's zones could be read.
fn subnets_with_zones<'a>(
    network: Fields<'a>,
    keys: &[&str],
    zones: &Catalog<Zone>,
) -> (Vec<(Fields<'a>, Vec<String>)>, bool) {
    let Some(items) =
        network.get("subnets").map_or(Some(Vec::new()), |list| list.list_of_at_most(MAX_SUBNETS, "subnets"))
    else {
        return (Vec::new(), false);
    };
    let keys = [keys, ZONE_KEYS].concat();
    let subnets: Vec<Fields> = items.iter().filter_map(|item| item.fields("a subnet", &keys)).collect();
    let mut are_sure = subnets.len() == items.len();
    let any_has_zones = subnets.iter().any(|subnet| ZONE_KEYS.iter().any(|key| subnet.get(key).is_some()));
    let zones_of = |subnet: Fields| {
        let Some((key, field)) = subnet.either(ZONE_KEYS) else {
            let message = "this subnet has no availability zone, but others of its network have";
            return if any_has_zones {
                subnet.whole.fail(message, "give all of them a zone, or none")
            } else {
                Some(Vec::new())
            };
        };
        let items = if key.ends_with('s') { field.list()? } else { vec![field] };
        let names: Vec<String> = zone_list(field, &items, zones).into_iter().map(|(_, name)| name).collect();
        (names.len() == items.len()).then_some(names)
    };
    let subnets = subnets.into_iter().map(|subnet| {
        let names = network.whole.reader.flawless(|| zones_of(subnet));
        are_sure &= names.is_some();
        (subnet, names.unwrap_or_default())
    });
    (subnets.collect(), are_sure)
}

fn dynamic_subnet((fields, zones): (Fields, Vec<String>)) -> DynamicSubnet {
    let cloud_properties = properties(fields, "cloud_properties");
    DynamicSubnet { dns: dns(fields), zones, cloud_properties, origin: fields.whole.origin.clone() }
}

fn vip_subnet((fields, zones): (Fields, Vec<String>)) -> VipSubnet {
    fields.require("static");
    let statics = ranges(fields, "static").into_iter().map(|(_, range)| range).collect();
    VipSubnet { statics, zones, origin: fields.whole.origin.clone() }
}
