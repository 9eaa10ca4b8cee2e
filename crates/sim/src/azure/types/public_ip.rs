//! Public IP addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::vm;
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::Kind;
use crate::azure::json::Document;
use crate::azure::operations::Job;
use crate::azure::store::Resource;
use crate::azure::writes::Draft;

pub(super) const VERSION: &str = "properties.publicIPAddressVersion";
const METHOD: &str = "properties.publicIPAllocationMethod";
const LABEL: &str = "properties.dnsSettings.domainNameLabel";
const LABEL_SCOPE: &str = "properties.dnsSettings.domainNameLabelScope";
const IDLE_TIMEOUT: &str = "properties.idleTimeoutInMinutes";

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    let doc = &mut draft.doc;
    doc.fill("sku.name", "Basic");
    doc.fill("sku.tier", "Regional");
    doc.fill(METHOD, "Dynamic");
    doc.fill(VERSION, "IPv4");
    doc.fill(IDLE_TIMEOUT, 4);
    doc.fill("properties.ipTags", json!([]));
    require(doc.at("sku.name") == "Basic" || doc.at(METHOD) == "Static", || {
        Error::bad("StandardSkuPublicIPAddressesMustBeStatic", format!("{} must have a static allocation.", draft.id))
    })?;
    require(doc.number(IDLE_TIMEOUT).is_some_and(|minutes| (4..=30).contains(&minutes)), || {
        Error::bad("PublicIPIdleTimeoutIsOutOfRange", "The idle timeout must be from 4 to 30 minutes.")
    })?;
    draft.keep(&["sku.tier", VERSION, "properties.publicIPPrefix.id"])?;
    if draft.before().at("sku.name") != "Basic" {
        draft.keep(&["sku.name"])?;
    }
    check_label(azure, &draft)?;
    azure.commit(&draft.id, draft.doc);
    Ok(Job::provision(&draft.id, "writePublicIp", azure.timing.write_network))
}

fn check_label(azure: &Azure, draft: &Draft) -> Result {
    let Some(label) = draft.doc.text(LABEL) else { return Ok(()) };
    let is_spelt_well = label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && label.starts_with(char::is_alphabetic)
        && !label.ends_with('-');
    require(is_spelt_well && (3..=63).contains(&label.len()), || {
        Error::bad("InvalidDomainNameLabel", format!("The domain name label {label} is invalid."))
    })?;
    let others = azure.store.all().filter(|other| other.id.kind == Kind::PublicIp && other.id.key() != draft.id.key());
    let mut rivals = others.filter(|other| other.doc.at(LABEL) == label && other.location() == draft.location());
    require(draft.doc.has(LABEL_SCOPE) || rivals.all(|rival| rival.doc.has(LABEL_SCOPE)), || {
        Error::bad("DnsRecordInUse", format!("DNS record {label} is already used by another public IP."))
    })
}

/// From ranges that are never routed. A dynamic one exists only while its VM is allocated.
pub(crate) fn address(azure: &Azure, ip: &Resource) -> Option<IpAddr> {
    let exists = if ip.doc.at(METHOD) == "Static" {
        ip.version > 1
    } else {
        azure.store.holders(&ip.id, Kind::Nic).any(|(_, nic)| azure.store.vm_of(&nic.id).is_some_and(vm::is_allocated))
    };
    let low = u32::try_from(ip.serial % (1 << 17)).expect("17 bits");
    exists.then(|| match ip.doc.text(VERSION) {
        Some("IPv6") => Ipv6Addr::from_bits(0x2001_0db8 << 96 | u128::from(low)).into(),
        _ => Ipv4Addr::from_bits(Ipv4Addr::new(198, 18, 0, 0).to_bits() + low).into(),
    })
}

pub(super) fn show(azure: &Azure, ip: &Resource, shown: &mut Value) {
    shown.set("properties.ipAddress", address(azure, ip).map(|address| address.to_string()));
    let holder = azure.store.holders(&ip.id, Kind::Nic).next();
    shown.set("properties.ipConfiguration", holder.map(|(part, _)| json!({"id": part})));
    if let Some(label) = ip.doc.text(LABEL) {
        let hash = if ip.doc.has(LABEL_SCOPE) { format!(".{:016x}", ip.guid.as_u64_pair().0) } else { String::new() };
        shown.set("properties.dnsSettings.fqdn", format!("{label}{hash}.{}.cloudapp.invalid", ip.location()));
    }
}
