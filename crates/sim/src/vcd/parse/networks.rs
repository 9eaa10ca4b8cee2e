//! A vApp's `NetworkConfigSection`.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::element::{Children, Element};
use super::vm::entity_name;
use crate::addresses::{Subnet, is_host};
use crate::ids::Ids;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Dhcp, Dns, NO_NETWORK, Scope, Site, Vapp, VappNetwork, Wiring};
use crate::vcd::version::Api;

/// All the networks that the vApp is to have. One that keeps its name keeps its id.
pub(crate) fn networks(section: Element, vapp: &Vapp, site: &Site, ids: &mut Ids) -> Result<Vec<VappNetwork>> {
    let configs = section.read_section(|children| {
        children.skip_links();
        Ok(children.many("NetworkConfig"))
    })?;
    let mut networks = Vec::<VappNetwork>::new();
    for config in configs {
        let name = entity_name(config.required_attribute("networkName")?)?;
        if name == NO_NETWORK || networks.iter().any(|network| network.name == name) {
            return Err(ApiError::duplicate_name(format!("There is already a network named \"{name}\" in the vApp.")));
        }
        let id = vapp.network(&name).map_or_else(|| ids.fresh(), |network| network.id);
        networks.push(config.read(&["networkName", "href", "type"], |children| {
            children.skip_links();
            let description = children.text("Description")?.unwrap_or_default();
            let network = children.required("Configuration")?.read(&[], |children| {
                let (wiring, retain_addresses, guest_vlan) = configuration(children, &name, site)?;
                Ok(VappNetwork { id, name: name.clone(), description, wiring, retain_addresses, guest_vlan })
            })?;
            children.flag("IsDeployed")?;
            Ok(network)
        })?);
    }
    Ok(networks)
}

#[derive(Clone, Copy)]
enum FenceMode {
    Bridged,
    Routed,
    Isolated,
}

/// The wiring, whether it retains addresses, and whether it allows guest VLANs.
fn configuration(children: &mut Children, name: &str, site: &Site) -> Result<(Wiring, bool, bool)> {
    children.fixed("BackwardCompatibilityMode", false)?;
    let scope = children.optional("IpScopes").map(own_scope).transpose()?.flatten();
    let parent = children.optional("ParentNetwork").map(Element::reference).transpose()?;
    let parent = parent.map(|parent| site.network(parent.id).cloned().map(Box::new)).transpose()?;
    let modes = [("bridged", FenceMode::Bridged), ("natRouted", FenceMode::Routed), ("isolated", FenceMode::Isolated)];
    let mode = children.required("FenceMode")?.choice(&modes)?;
    let retain = children.flag("RetainNetInfoAcrossDeployments")?.unwrap_or(false);
    let dhcp = children.optional("Features").map(features).transpose()?.flatten();
    for name in ["SyslogServerSettings", "RouterInfo"] {
        children.unmodelled(name)?;
    }
    for name in ["AdvancedNetworkingEnabled", "SubInterface", "DistributedInterface"] {
        children.fixed(name, false)?;
    }
    let guest_vlan = children.flag("GuestVlanAllowed")?.unwrap_or(false);

    if scope.is_none() && dhcp.is_some() {
        return Err(ApiError::not_simulated("a DhcpService on a network without an IpScope of its own"));
    }
    let invalid = |problem: String| ApiError::bad_request(format!("The network \"{name}\" is not valid: {problem}."));
    let scope = scope.map(|scope| with_dhcp(scope, dhcp)).transpose().map_err(invalid)?;
    let wiring = match (mode, parent, scope) {
        (FenceMode::Bridged, Some(parent), None) => Ok(Wiring::Bridged(parent)),
        (FenceMode::Routed, Some(parent), None) => Ok(Wiring::Fenced(parent)),
        (FenceMode::Routed, Some(parent), Some(scope)) => Ok(Wiring::Routed(parent, scope)),
        (FenceMode::Isolated, None, Some(scope)) => Ok(Wiring::Isolated(scope)),
        (FenceMode::Isolated, ..) => Err("an isolated network needs an IpScope of its own and no ParentNetwork"),
        (_, None, _) => Err("a bridged or routed network needs a ParentNetwork"),
        (FenceMode::Bridged, _, Some(_)) => Err("a bridged network inherits its IpScope"),
    };
    Ok((wiring.map_err(|problem| invalid(problem.to_owned()))?, retain, guest_vlan))
}

fn own_scope(scopes: Element) -> Result<Option<Scope>> {
    let scopes = scopes.read(&[], |children| Ok(children.many("IpScope")))?;
    let own = scopes.into_iter().filter_map(|element| element.read(&[], scope).transpose());
    let mut own = own.collect::<Result<Vec<_>>>()?;
    if own.len() > 1 {
        return Err(ApiError::not_simulated("a vApp network with more than one IpScope of its own"));
    }
    Ok(own.pop())
}

/// An inherited scope is the parent's, whatever else it says.
fn scope(children: &mut Children) -> Result<Option<Scope>> {
    let inherited = children.required("IsInherited")?.flag()?;
    let gateway = children.value::<IpAddr>("Gateway")?;
    let netmask = children.value::<Ipv4Addr>("Netmask")?;
    let prefix = if children.knows(Api::PREFIX_LENGTH) { children.value::<u8>("SubnetPrefixLength")? } else { None };
    let (first, second) = (children.value("Dns1")?, children.value("Dns2")?);
    let dns = Dns { first, second, suffix: children.text("DnsSuffix")?.filter(|suffix| !suffix.is_empty()) };
    children.flag("IsEnabled")?;
    let ranges = |children: &mut Children| children.many("IpRange").into_iter().map(range).collect::<Result<Vec<_>>>();
    let mut pools = children.optional("IpRanges").map(|all| all.read(&[], ranges)).transpose()?.unwrap_or_default();
    pools.sort_by_key(|pool| *pool.start());
    children.skip(&["AllocatedIpAddresses", "SubAllocations"]);
    if inherited {
        return Ok(None);
    }

    let prefix = prefix.or_else(|| ipnet::ipv4_mask_to_prefix(netmask?).ok());
    let net = gateway.zip(prefix).and_then(|(gateway, prefix)| IpNet::new(gateway, prefix).ok()).ok_or_else(|| {
        ApiError::bad_request("An IpScope needs a Gateway, and a valid Netmask or SubnetPrefixLength.")
    })?;
    Ok(Some(Scope { subnet: Subnet { net: net.trunc(), gateway: net.addr(), pools, dhcp: None }, dns, dhcp: None }))
}

fn range(element: Element) -> Result<RangeInclusive<IpAddr>> {
    element.read(&[], |children| {
        Ok(children.required("StartAddress")?.value()?..=children.required("EndAddress")?.value()?)
    })
}

fn features(element: Element) -> Result<Option<Dhcp>> {
    let service = |children: &mut Children| {
        let dhcp = Dhcp {
            enabled: children.flag("IsEnabled")?.unwrap_or(false),
            default_lease: children.value("DefaultLeaseTime")?.unwrap_or(Dhcp::DEFAULT.default_lease),
            max_lease: children.value("MaxLeaseTime")?.unwrap_or(Dhcp::DEFAULT.max_lease),
            range: children.optional("IpRange").map(range).transpose()?,
        };
        for name in ["RouterIp", "SubMask", "PrimaryNameServer", "SecondaryNameServer", "DomainName"] {
            children.unmodelled(name)?;
        }
        Ok(dhcp)
    };
    element.read(&[], |children| {
        let dhcp = children.optional("DhcpService").map(|dhcp| dhcp.read(&[], service)).transpose()?;
        for name in ["FirewallService", "NatService", "StaticRoutingService"] {
            children.unmodelled(name)?;
        }
        Ok(dhcp)
    })
}

/// Completes a scope, and checks that its addresses fit together.
fn with_dhcp(mut scope: Scope, dhcp: Option<Dhcp>) -> Result<Scope, String> {
    let Subnet { net, gateway, .. } = scope.subnet;
    let gateway = gateway..=gateway;
    let leased = dhcp.as_ref().and_then(|dhcp| dhcp.range.as_ref());
    let mut ranges: Vec<_> = scope.subnet.pools.iter().chain(leased).chain([&gateway]).collect();
    ranges.sort_by_key(|range| range.start());
    let is_inside =
        |range: &RangeInclusive<_>| !range.is_empty() && is_host(net, *range.start()) && is_host(net, *range.end());
    if let Some(range) = ranges.iter().find(|range| !is_inside(range)) {
        return Err(format!("{} to {} is not a range of hosts in {net}", range.start(), range.end()));
    }
    if let Some(pair) = ranges.windows(2).find(|pair| pair[0].end() >= pair[1].start()) {
        return Err(format!("its gateway, static pools and DHCP range overlap at {}", pair[1].start()));
    }
    scope.subnet.dhcp = dhcp.as_ref().filter(|dhcp| dhcp.enabled).and_then(|dhcp| dhcp.range.clone());
    Ok(Scope { dhcp, ..scope })
}
