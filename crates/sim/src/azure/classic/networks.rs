//! The one document that describes all of the subscription's networks, and the security groups of their subnets.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::tree::{NETWORKS, SERVICES, Tree};
use super::{Answer, Classic, Result, bad, demand, missing};
use crate::azure::http::Call;
use crate::tasks::Work;

/// No hosted service can have this name.
pub(super) const SUBJECT: &str = "(networks)";
pub(super) const SITES: &str = "VirtualNetworkConfiguration/VirtualNetworkSites/VirtualNetworkSite";
const DNS_SERVERS: &str = "VirtualNetworkConfiguration/Dns/DnsServers/DnsServer";
/// Azure keeps the first addresses of a subnet.
const RESERVED_HOSTS: usize = 3;

pub(super) fn initial() -> Tree {
    let document = format!(
        "<NetworkConfiguration xmlns='{}'><VirtualNetworkConfiguration><Dns><DnsServers>\
         <DnsServer name='lab-dns' IPAddress='192.0.2.53'/>\
         </DnsServers></Dns></VirtualNetworkConfiguration></NetworkConfiguration>",
        NETWORKS[0].1
    );
    Tree::parse(document.as_bytes(), NETWORKS).ok().expect("a sound document")
}

pub(super) fn route(classic: &Classic, call: &Call, path: &[&str]) -> Option<Result<Answer>> {
    Some(match (call.method, path) {
        ("GET", ["media"]) => Ok(Answer::Networks(classic.networks.clone())),
        ("PUT", ["media"]) => replace(classic, call),
        ("GET", ["virtualnetwork"]) => {
            Ok(Answer::Xml(Tree::new("VirtualNetworkSites").with(classic.networks.all(SITES).into_iter().map(show))))
        }
        ("GET" | "POST", ["virtualnetwork", site, "subnets", subnet, "networksecuritygroups"])
        | ("DELETE", ["virtualnetwork", site, "subnets", subnet, "networksecuritygroups", _]) => {
            guard(classic, call, ((*site).into(), (*subnet).into()), path.get(5).copied())
        }
        _ => return None,
    })
}

pub(super) fn named<'a>(parent: &'a Tree, path: &str, name: &str) -> Option<&'a Tree> {
    parent.all(path).into_iter().find(|it| it.attribute("name") == name)
}

fn subnet_in<'a>(document: &'a Tree, site: &str, subnet: &str) -> Option<&'a Tree> {
    named(named(document, SITES, site)?, "Subnets/Subnet", subnet)
}

fn prefix(text: &str) -> Result<Ipv4Net> {
    let net = text.parse().ok().filter(|net: &Ipv4Net| *net == net.trunc());
    net.ok_or_else(|| bad(format!("The address prefix '{text}' is not valid.")))
}

fn replace(classic: &Classic, call: &Call) -> Result<Answer> {
    let document = Tree::of(call, &["NetworkConfiguration"], NETWORKS)?;
    let mut names = HashSet::new();
    for site in document.all(SITES) {
        let name = site.attribute("name");
        demand(!name.is_empty() && names.insert(name.to_lowercase()), format!("The name '{name}' is not unique."))?;
        check_site(classic, &document, site)?;
    }
    for (_, deployment, role) in classic.roles() {
        let site = deployment.head.text("VirtualNetworkName");
        let range = |document| subnet_in(document, site, &role.subnet).map(|it| it.text("AddressPrefix"));
        let message = format!("Cannot delete or modify the subnet '{}' of '{site}' while it is in use.", role.subnet);
        demand(range(&document) == range(&classic.networks), message)?;
    }
    Ok(Answer::later("setNetworks", Work::Network, SUBJECT, move |classic| {
        classic.guards.retain(|(site, subnet), _| subnet_in(&document, site, subnet).is_some());
        classic.networks = document;
    }))
}

fn check_site(classic: &Classic, document: &Tree, site: &Tree) -> Result {
    classic.offers.check_location(site.attribute("Location"))?;
    let space = site.all("AddressSpace/AddressPrefix").iter().map(|it| prefix(&it.text)).collect::<Result<Vec<_>>>()?;
    let mut earlier: Vec<(&str, Ipv4Net)> = Vec::new();
    for subnet in site.all("Subnets/Subnet") {
        let (name, range) = (subnet.attribute("name"), prefix(subnet.text("AddressPrefix"))?);
        let is_inside = space.iter().any(|space| space.contains(&range));
        demand(is_inside, format!("The subnet '{name}' is outside of the address space."))?;
        let is_alone = earlier.iter().all(|it| it.0 != name && !it.1.contains(&range) && !range.contains(&it.1));
        demand(is_alone, format!("The subnet '{name}' overlaps another, or has its name."))?;
        earlier.push((name, range));
    }
    site.all("DnsServersRef/DnsServerRef").iter().map(|it| it.attribute("name")).try_for_each(|name| {
        demand(named(document, DNS_SERVERS, name).is_some(), format!("The DNS server '{name}' is not defined."))
    })
}

fn guard(classic: &Classic, call: &Call, subnet: (String, String), group: Option<&str>) -> Result<Answer> {
    subnet_in(&classic.networks, &subnet.0, &subnet.1).ok_or_else(|| missing("The subnet does not exist."))?;
    let present = classic.guards.get(&subnet).filter(|present| group.is_none_or(|group| group == *present));
    match (call.method, present) {
        ("POST", Some(_)) => Err(bad("The subnet has a network security group already.")),
        ("POST", None) => {
            let name = Tree::of(call, &["NetworkSecurityGroup"], SERVICES)?.text("Name").to_owned();
            classic.offers.check_security_group(&name)?;
            Ok(Answer::later("guardSubnet", Work::Network, SUBJECT, move |it| drop(it.guards.insert(subnet, name))))
        }
        (_, None) => Err(missing("The subnet has no such network security group.")),
        ("GET", Some(name)) => Ok(Answer::Xml(Tree::new("NetworkSecurityGroup").leaf("Name", name))),
        _ => Ok(Answer::later("unguardSubnet", Work::Network, SUBJECT, move |it| drop(it.guards.remove(&subnet)))),
    }
}

/// The subnet and the address of a new role that asks for this network and subnet. Either may be empty.
pub(super) fn lease(classic: &Classic, location: &str, (network, subnet): (&str, &str)) -> Result<(String, Ipv4Addr)> {
    let (subnet, range) = if network.is_empty() {
        demand(subnet.is_empty(), "A subnet needs a VirtualNetworkName.")?;
        ("", prefix("100.64.0.0/16")?)
    } else {
        let site = named(&classic.networks, SITES, network);
        let site = site.ok_or_else(|| bad(format!("The virtual network '{network}' does not exist.")))?;
        demand(site.attribute("Location") == location, "The network and the hosted service differ in location.")?;
        let found =
            site.all("Subnets/Subnet").into_iter().find(|it| subnet.is_empty() || it.attribute("name") == subnet);
        let found = found.ok_or_else(|| bad(format!("The subnet '{subnet}' does not exist in '{network}'.")))?;
        (found.attribute("name"), prefix(found.text("AddressPrefix"))?)
    };
    let neighbours = classic.roles().filter(|(_, deployment, _)| deployment.head.text("VirtualNetworkName") == network);
    let taken: HashSet<_> = neighbours.map(|(_, _, role)| role.address).collect();
    let free = range.hosts().skip(RESERVED_HOSTS).find(|address| !taken.contains(address));
    Ok((subnet.into(), free.ok_or_else(|| bad(format!("The subnet '{subnet}' is full.")))?))
}

fn show(site: &Tree) -> Tree {
    let prefixes = Tree::new("AddressPrefixes").taking(site, &["AddressSpace/AddressPrefix"]);
    let subnet = |it: &Tree| Tree::new("Subnet").leaf("Name", it.attribute("name")).taking(it, &["AddressPrefix"]);
    (Tree::new("VirtualNetworkSite").leaf("Name", site.attribute("name")).leaf("State", "Created"))
        .with([Tree::new("AddressSpace").with([prefixes])])
        .with([Tree::new("Subnets").with(site.all("Subnets/Subnet").into_iter().map(subnet))])
        .leaf("Location", site.attribute("Location"))
}
