//! Addresses and ranges as they are written.

use std::net::IpAddr;

use ipnet::IpNet;
use vmuster_document::{Field, Fields};

use super::limits::MAX_PARTS;
use crate::AddressRange;

pub(super) fn address(field: Field) -> Option<IpAddr> {
    field.parse("an IP address", "write it like 10.0.0.1 or fd00::1")
}

pub(super) fn dns(parent: Fields) -> Vec<IpAddr> {
    let Some(field) = parent.get("dns") else { return Vec::new() };
    let items = field.one_or_more();
    let is_few = field.holds_at_most(MAX_PARTS, items.len(), "name servers");
    items.into_iter().filter(|_| is_few).filter_map(address).collect()
}

/// Each address, `first - last` or CIDR block under `key`, with the field that holds it.
pub(super) fn ranges<'a>(parent: Fields<'a>, key: &str) -> Vec<(Field<'a>, AddressRange)> {
    let items = parent.get(key).into_iter().flat_map(|field| field.one_or_more());
    items.filter_map(|item| Some((item, range(item)?))).collect()
}

fn range(field: Field) -> Option<AddressRange> {
    let text = field.text()?;
    let parse = |text: &str| text.trim().parse::<IpAddr>().ok();
    let range = match text.split_once('-') {
        Some((first, last)) => parse(first).zip(parse(last)).map(|(first, last)| AddressRange { first, last }),
        None => parse(&text).map(AddressRange::from).or_else(|| text.trim().parse::<IpNet>().ok().map(Into::into)),
    };
    let (fault, hint) = match range {
        None => ("is not an address or a range", "write 10.0.0.5, 10.0.0.5 - 10.0.0.9 or 10.0.0.8/29"),
        Some(range) if range.first.is_ipv4() != range.last.is_ipv4() => ("mixes IPv4 and IPv6", "use one of them"),
        Some(range) if range.first > range.last => ("runs backwards", "put the lower address first"),
        Some(range) => return Some(range),
    };
    field.fail(format!("{} {fault}", field.quoted()), hint)
}
