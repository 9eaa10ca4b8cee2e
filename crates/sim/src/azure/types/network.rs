//! Virtual networks and their subnets.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{check_names_differ, commit_family, holder_list, link, nic, show_children, show_parts, take_children};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind};
use crate::azure::json::Document;
use crate::azure::operations::Job;
use crate::azure::store::Resource;
use crate::azure::writes::Draft;

const SPACE: &str = "properties.addressSpace.addressPrefixes";
const MAX_SUBNETS: usize = 3000;
const PREFIX: &str = "properties.addressPrefix";
const PREFIXES: &str = "properties.addressPrefixes";

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    let mut subnets = take_children(azure, &mut draft)?;
    check_subnet_count(subnets.len())?;
    let (id, doc) = (&draft.id, &mut draft.doc);
    let space = parse_prefixes(id, &doc.texts(SPACE))?;
    require(!space.is_empty(), || Error::bad("NetcfgInvalidVirtualNetworkSite", "The address space is empty."))?;
    check_dns_servers(&doc.texts("properties.dhcpOptions.dnsServers"))?;
    if let Some(minutes) = doc.number("properties.flowTimeoutInMinutes") {
        require((4..=30).contains(&minutes), || Error::parameter("flowTimeoutInMinutes", "not from 4 to 30."))?;
    }
    check_names_differ(doc.items("properties.virtualNetworkPeerings"), "virtualNetworkPeerings")?;
    for peering in doc.items("properties.virtualNetworkPeerings") {
        let remote = peering.text("properties.remoteVirtualNetwork.id").unwrap_or_default();
        require(azure.store.get(remote).is_some(), || {
            Error::bad(
                "InvalidResourceReference",
                format!("Resource {remote} referenced by resource {id} was not found."),
            )
        })?;
    }
    doc.fill("properties.enableDdosProtection", false);
    doc.fill("properties.privateEndpointVNetPolicies", "Disabled");

    let mut taken = Vec::new();
    for subnet in &mut subnets {
        taken.extend(complete_subnet(azure, subnet, &draft.doc, &taken)?);
    }
    let job = Job::provision(id, "writeNetwork", azure.timing.write_network);
    commit_family(azure, draft, subnets).map(|()| job)
}

pub(super) fn write_subnet(azure: &mut Azure, mut draft: Draft) -> Result<Job> {
    let network = azure.find(&draft.id.root())?;
    let family = azure.store.children(&network.id);
    check_subnet_count(family.len() + usize::from(draft.old.is_none()))?;
    let siblings = family.into_iter().filter(|other| other.id.name != draft.id.name);
    let taken: Vec<_> = siblings.flat_map(|sibling| prefixes(&sibling.doc)).collect();
    complete_subnet(azure, &mut draft, &network.doc, &taken)?;
    azure.commit(&draft.id, draft.doc);
    Ok(Job::provision(&draft.id, "writeSubnet", azure.timing.write_network))
}

fn check_subnet_count(count: usize) -> Result {
    require(count <= MAX_SUBNETS, || {
        Error::bad("SubnetCountLimitReached", format!("A network has at most {MAX_SUBNETS} subnets."))
    })
}

/// Returns its prefixes.
fn complete_subnet(azure: &Azure, draft: &mut Draft, network: &Value, taken: &[IpNet]) -> Result<Vec<IpNet>> {
    let (id, doc) = (&draft.id, &mut draft.doc);
    doc.pluck("name");
    doc.pluck(if doc.items(PREFIXES).is_empty() { PREFIXES } else { PREFIX });
    let own = parse_prefixes(id, &[doc.texts(PREFIX), doc.texts(PREFIXES)].concat())?;
    require(own.iter().any(|net| net.addr().is_ipv4()), || {
        Error::bad("NoAddressPrefixOrPoolProvided", format!("Subnet {id} needs an IPv4 address prefix."))
    })?;
    let space = parse_prefixes(id, &network.texts(SPACE))?;
    for net in &own {
        let is_sized_well = if net.addr().is_ipv4() { net.prefix_len() <= 29 } else { net.prefix_len() == 64 };
        let refuse = |code| {
            let network = id.parent.as_deref().unwrap_or_default();
            Error::bad(code, format!("Subnet '{}' is not valid in virtual network '{network}'.", id.name))
        };
        require(is_sized_well, || refuse("NetcfgInvalidSubnet"))?;
        require(space.iter().any(|whole| whole.contains(net)), || refuse("NetcfgSubnetRangeOutsideVnet"))?;
        require(!taken.iter().any(|other| overlap(net, other)), || {
            Error::bad("NetcfgSubnetRangesOverlap", format!("The range of subnet '{}' overlaps another's.", id.name))
        })?;
    }
    check_addresses_stay(azure, id, &own)?;

    let location = network.text("location").unwrap_or_default();
    link(azure, doc, "properties.networkSecurityGroup", id, location)?;
    check_names_differ(doc.items("properties.delegations"), "delegations")?;
    for endpoint in doc.items_mut("properties.serviceEndpoints") {
        endpoint.fill("locations", json!([location]));
    }
    require(!doc.has("properties.sharingScope") || *doc.at("properties.defaultOutboundAccess") == false, || {
        Error::parameter("sharingScope", "it needs defaultOutboundAccess to be false.")
    })?;
    doc.fill("properties.privateEndpointNetworkPolicies", "Disabled");
    doc.fill("properties.privateLinkServiceNetworkPolicies", "Enabled");
    Ok(own)
}

fn check_addresses_stay(azure: &Azure, id: &Id, new: &[IpNet]) -> Result {
    let old = azure.store.get(&id.key()).map(|old| prefixes(&old.doc)).unwrap_or_default();
    for lost in old.iter().filter(|net| !new.contains(net)) {
        let mut users = azure.store.holders(id, Kind::Nic).flat_map(|(_, user)| nic::addresses(&user.doc));
        require(!users.any(|address| lost.contains(&address)), || {
            Error::bad("InUseSubnetCannotBeUpdated", format!("The prefix {lost} of subnet {} is in use.", id.name))
        })?;
    }
    Ok(())
}

/// Those of a subnet that is stored.
pub(super) fn prefixes(subnet: &Value) -> Vec<IpNet> {
    [subnet.texts(PREFIX), subnet.texts(PREFIXES)].concat().into_iter().filter_map(|text| text.parse().ok()).collect()
}

fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

fn parse_prefixes(id: &Id, texts: &[&str]) -> Result<Vec<IpNet>> {
    let mut nets = Vec::new();
    for text in texts {
        let problem = |code, what| Error::bad(code, format!("Address prefix {text} of resource {id} {what}."));
        let net: IpNet = text.parse().map_err(|_| problem("InvalidAddressPrefixFormat", "is not in CIDR notation"))?;
        require(net == net.trunc(), || {
            problem("InvalidCIDRNotation", "does not start at the first address of its range")
        })?;
        require(!nets.iter().any(|other| overlap(&net, other)), || {
            problem("OverlappingAddressPrefixes", "overlaps another")
        })?;
        nets.push(net);
    }
    Ok(nets)
}

pub(super) fn check_dns_servers(servers: &[&str]) -> Result {
    let bad = servers.iter().find(|server| server.parse::<IpAddr>().is_err() && **server != "AzureProvidedDNS");
    bad.map_or(Ok(()), |server| {
        Err(Error::bad("NetcfgInvalidDnsServer", format!("DNS server '{server}' is not valid.")))
    })
}

pub(super) fn show(azure: &Azure, network: &Resource, shown: &mut Value) {
    shown.set("properties.subnets", show_children(azure, network));
    show_parts(shown, "virtualNetworkPeerings");
}

pub(super) fn show_subnet(azure: &Azure, subnet: &Resource, shown: &mut Value) {
    shown.set("properties.ipConfigurations", holder_list(azure, &subnet.id, Kind::Nic));
    show_parts(shown, "delegations");
    let state = shown.at("properties.provisioningState").clone();
    for endpoint in shown.items_mut("properties.serviceEndpoints") {
        endpoint["provisioningState"] = state.clone();
    }
}
