use std::fmt;
use std::net::IpAddr;

use super::NO_NETWORK;
use crate::xml::{Element, Node, Vcloud};
use crate::{NetworkId, Result};

/// One `NetworkConfig` of a vApp.
#[derive(Clone, Debug)]
pub struct VappNetwork {
    pub id: NetworkId,
    pub name: String,
    pub kind: NetworkKind,
    /// Whether traffic to the parent network goes through NAT.
    pub fenced: bool,
    pub retain_addresses: bool,
    pub description: String,
    pub guest_vlan_allowed: bool,
    pub subnet: Subnet,
    pub dhcp: Option<Dhcp>,
    /// The network of the VDC that this one leads to. Empty if it is isolated.
    pub parent_name: String,
    pub(crate) parent: Option<NetworkId>,
    /// The server takes all of a vApp's networks in one write, so each must go back exactly as it came.
    pub(crate) element: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkKind {
    /// A network of the VDC, made available to the vApp.
    Org,
    /// A network with addresses of its own.
    Vapp,
}

/// The addresses of a network. What is not set is empty.
#[derive(Clone, Debug, Default)]
pub struct Subnet {
    pub gateway: Address,
    pub netmask: String,
    /// Known to servers from 10.4.1 on.
    pub prefix_length: String,
    pub dns1: Address,
    pub dns2: Address,
    pub dns_suffix: String,
    pub static_pools: Vec<AddressRange>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dhcp {
    pub enabled: bool,
    pub range: AddressRange,
    pub default_lease_seconds: i64,
    pub max_lease_seconds: i64,
}

/// Both ends are included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressRange {
    pub start: Address,
    pub end: Address,
}

/// An IP address as it was written. The spellings of one IPv6 address are equal.
#[derive(Clone, Debug, Default, Eq)]
pub struct Address(pub String);

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.0.parse::<IpAddr>().is_ok_and(|address| other.0.parse() == Ok(address))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl VappNetwork {
    pub(super) fn all_in(vapp: Node<'_, '_>) -> Result<Vec<Self>> {
        // Older servers list a placeholder for unattached NICs.
        let configs = vapp.children("NetworkConfigSection/NetworkConfig");
        configs.filter(|config| config.get("@networkName") != Some(NO_NETWORK)).map(Self::read).collect()
    }

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let mode = node.get("Configuration/FenceMode");
        let fenced = mode == Some("natRouted");
        let scope = node.child("Configuration/IpScopes/IpScope");
        let own_addresses = scope.is_some_and(|scope| !scope.flag("IsInherited"));
        Ok(Self {
            id: node.require("Link@href", NetworkId::parse)?,
            name: node.text("@networkName"),
            kind: if mode == Some("isolated") || (fenced && own_addresses) {
                NetworkKind::Vapp
            } else {
                NetworkKind::Org
            },
            fenced,
            retain_addresses: node.flag("Configuration/RetainNetInfoAcrossDeployments"),
            description: node.text("Description"),
            guest_vlan_allowed: node.flag("Configuration/GuestVlanAllowed"),
            subnet: scope.map(Subnet::read).unwrap_or_default(),
            dhcp: node.child("Configuration/Features/DhcpService").map_or(Ok(None), Dhcp::read)?,
            parent_name: node.text("Configuration/ParentNetwork@name"),
            parent: node.get("Configuration/ParentNetwork@href").and_then(NetworkId::parse),
            element: Element::copy(node),
        })
    }
}

impl Subnet {
    fn read(scope: Node<'_, '_>) -> Self {
        Self {
            gateway: Address(scope.text("Gateway")),
            netmask: scope.text("Netmask"),
            prefix_length: scope.text("SubnetPrefixLength"),
            dns1: Address(scope.text("Dns1")),
            dns2: Address(scope.text("Dns2")),
            dns_suffix: scope.text("DnsSuffix"),
            static_pools: scope.children("IpRanges/IpRange").map(AddressRange::read).collect(),
        }
    }
}

impl Dhcp {
    /// A service without a range hands out nothing, and counts as none.
    fn read(service: Node<'_, '_>) -> Result<Option<Self>> {
        let Some(range) = service.child("IpRange") else { return Ok(None) };
        Ok(Some(Self {
            enabled: service.flag("IsEnabled"),
            range: AddressRange::read(range),
            default_lease_seconds: service.value("DefaultLeaseTime")?.unwrap_or_default(),
            max_lease_seconds: service.value("MaxLeaseTime")?.unwrap_or_default(),
        }))
    }
}

impl AddressRange {
    fn read(range: Node<'_, '_>) -> Self {
        Self { start: Address(range.text("StartAddress")), end: Address(range.text("EndAddress")) }
    }
}
