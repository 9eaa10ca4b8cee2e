//! The subnets of manual networks.

use std::net::IpAddr;

use ipnet::IpNet;
use vmuster_document::{Field, Fields};

use super::addresses::{address, dns, ranges};
use super::values::properties;
use crate::{AddressRange, AddressSet, Subnet};

pub(super) const KEYS: &[&str] = &["range", "gateway", "dns", "reserved", "static", "cloud_properties", "prefix"];

/// None if any has a mistake.
pub(super) fn read_all(subnets: &[(Fields, Vec<String>)]) -> Option<Vec<Subnet>> {
    let blocks: Vec<_> = subnets.iter().map(|(fields, _)| block(*fields)).collect();
    refuse_overlaps(blocks.iter().flatten().copied().collect());
    let read = subnets.iter().zip(blocks).map(|((fields, zones), block)| read(*fields, zones, block.map(|b| b.1)));
    read.collect::<Vec<_>>().into_iter().collect()
}

fn block(subnet: Fields<'_>) -> Option<(Field<'_>, IpNet)> {
    let field = subnet.require("range")?;
    let lone = field.node.as_str().and_then(|text| text.parse::<IpAddr>().ok()).map(IpNet::from);
    let block = lone.or_else(|| field.parse::<IpNet>("a CIDR block", "write it like 10.0.0.0/24 or fd00::/64"))?;
    if block.prefix_len() == block.max_prefix_len() {
        return field.fail(format!("range {} is a single address", field.quoted()), "give it a length such as /24");
    }
    Some((field, block.trunc()))
}

fn refuse_overlaps(mut blocks: Vec<(Field, IpNet)>) {
    blocks.sort_by_key(|(_, block)| *block);
    // A block sorts just before those that it contains.
    blocks.dedup_by(|(field, block), (outer_field, outer)| {
        let overlaps = outer.contains(&*block);
        if overlaps {
            let message = format!("subnet {} overlaps subnet {}", field.quoted(), outer_field.quoted());
            field.report(message, format!("the other is at {}; one subnet can list several zones", outer_field.origin));
        }
        overlaps
    });
}

fn read(fields: Fields, zones: &[String], range: Option<IpNet>) -> Option<Subnet> {
    fields.refuse("prefix", "each VM gets one address on a network, never a block");
    let gateway = fields.require("gateway").and_then(|field| Some((field, address(field)?)));
    let (dns, cloud_properties) = (dns(fields), properties(fields, "cloud_properties"));
    let [reserved, statics] = ["reserved", "static"].map(|key| ranges(fields, key));

    let range = range?;
    let whole = AddressRange::from(range);
    let name = fields.get("range")?.quoted();
    let is_inside = |what: &str, field: Field, part: AddressRange| {
        let is_inside = whole.first <= part.first && part.last <= whole.last;
        if !is_inside {
            let message = format!("{what} {} is outside the subnet's range {name}", field.quoted());
            field.report(message, "change it, or widen `range`");
        }
        is_inside
    };
    let mut special = vec![(whole.first, "network address"), (whole.last, "broadcast address")];
    if let Some((field, gateway)) = gateway.filter(|&(field, gateway)| is_inside("gateway", field, gateway.into())) {
        if let Some((_, role)) = special.iter().find(|(address, _)| *address == gateway) {
            field.report(format!("gateway {} is the subnet's {role}", field.quoted()), "use an address in between");
        }
        special.push((gateway, "gateway"));
    }

    let inside = |what, parts: Vec<_>| parts.into_iter().filter(move |&(field, part)| is_inside(what, field, part));
    let reserved: AddressSet = inside("reserved", reserved).map(|(_, part)| part).collect();
    let statics = inside("static", statics).map(|(field, part)| {
        if let Some((_, role)) = special.iter().find(|(address, _)| (part.first..=part.last).contains(address)) {
            field.report(format!("static {} includes the subnet's {role}", field.quoted()), "leave that address out");
        } else if reserved.first_within(part).is_some() {
            let message = format!("static {} includes reserved addresses", field.quoted());
            field.report(message, "an address is either `static` or `reserved`: take it out of one");
        }
        part
    });
    let statics = statics.collect();
    let origin = fields.whole.origin.clone();
    Some(Subnet { range, gateway: gateway?.1, dns, reserved, statics, zones: zones.to_vec(), cloud_properties, origin })
}
