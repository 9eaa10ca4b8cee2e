//! `vcd_vapp_network`.

use std::net::{IpAddr, Ipv4Addr};

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, Registry, block};
use vmuster_vcd::{Address, AddressRange, Dhcp, NetworkKind, NetworkWish, OwnNetworkWish, Subnet, VappNetwork};

use crate::Vcd;
use crate::common::{is_true, sendable, text, usable_name};
use crate::network_resource::{NetworkModel, NetworkResource, network_model};

network_model! {
    /// A network with addresses of its own inside a vApp: isolated, or behind NAT on a network of the VDC.
    NetworkSettings
}

block! {
    /// A network with addresses of its own.
    pub struct NetworkSettings {
        /// The network's name, unique in its vApp.
        name: String = required().replace().check(usable_name),
        /// Free text about the network.
        description: String = optional().check(sendable),
        /// The gateway's IPv4 or IPv6 address.
        gateway: String = required().replace().check(address),
        /// The size of an IPv4 subnet, such as `255.255.255.0`. Set this or `prefix_length`.
        netmask: String = optional_computed().replace().deprecated_input("Use prefix_length.").check(netmask)
            .exactly_one_of(&["netmask", "prefix_length"]),
        /// The size of the subnet, such as `24`, from Cloud Director 10.4.1 on. Set this or `netmask`.
        prefix_length: String = optional_computed().replace().check(prefix_length),
        /// The first DNS server.
        dns1: String = optional().check(address_or_nothing),
        /// The second DNS server.
        dns2: String = optional().check(address_or_nothing),
        /// The domain that VMs search for short names.
        dns_suffix: String = optional().check(sendable),
        /// Lets guests tag their traffic with VLAN ids.
        guest_vlan_allowed: bool = optional(),
        /// The network of the VDC that this one reaches through NAT. Without it the network is isolated.
        org_network_name: String = optional().check(sendable),
        /// Keeps the NAT's addresses while the vApp is stopped.
        retain_ip_mac_enabled: bool = optional().default(false),
        /// The addresses that DHCP hands out. A network has at most one such pool.
        dhcp_pool: Vec<DhcpPool> = set_block(),
        /// The addresses for NICs whose allocation mode is `POOL`.
        static_ip_pool: Vec<StaticPool> = set_block(),
    }

    /// A DHCP service.
    pub struct DhcpPool {
        /// The first address.
        start_address: String = required().check(address),
        /// The last address. Without it the pool holds one.
        end_address: String = optional().check(address_or_nothing),
        /// The seconds that a lease lasts unless the guest asks for more.
        default_lease_time: i64 = optional().default(3600),
        /// The most seconds that a lease can last.
        max_lease_time: i64 = optional().default(7200),
        /// Whether the service runs.
        enabled: bool = optional().default(true),
    }

    /// A range of addresses.
    pub struct StaticPool {
        /// The first address.
        start_address: String = required().check(address),
        /// The last address.
        end_address: String = required().check(address),
    }
}

fn address(text: &str) -> Result<(), String> {
    text.parse::<IpAddr>().map(drop).map_err(|_| "must be an IP address".into())
}

fn address_or_nothing(text: &str) -> Result<(), String> {
    if text.is_empty() { Ok(()) } else { address(text) }
}

fn netmask(text: &str) -> Result<(), String> {
    let is_mask = |bits: u32| bits.leading_ones() == bits.count_ones();
    let fits = text.is_empty() || text.parse::<Ipv4Addr>().is_ok_and(|mask| is_mask(mask.to_bits()));
    if fits { Ok(()) } else { Err("must be a netmask, such as 255.255.255.0".into()) }
}

fn prefix_length(text: &str) -> Result<(), String> {
    let fits = text.is_empty() || (0..=128).any(|length: u8| length.to_string() == text);
    if fits { Ok(()) } else { Err("must be a whole number from 0 to 128".into()) }
}

impl NetworkSettings {
    pub(crate) fn validate(&self, at: &Path, diagnostics: &mut Diagnostics) {
        if self.dhcp_pool.items().len() > 1 {
            let detail = "Cloud Director keeps only one `dhcp_pool` for a vApp network.";
            diagnostics.push(Diagnostic::error("Invalid value", detail).at(at.child("dhcp_pool")));
        }
    }

    pub(crate) fn wish(&self) -> NetworkWish {
        NetworkWish::Own(OwnNetworkWish {
            name: text(&self.name).into(),
            description: text(&self.description).into(),
            subnet: Subnet {
                gateway: address_in(&self.gateway),
                netmask: text(&self.netmask).into(),
                prefix_length: text(&self.prefix_length).into(),
                dns1: address_in(&self.dns1),
                dns2: address_in(&self.dns2),
                dns_suffix: text(&self.dns_suffix).into(),
                static_pools: self.static_ip_pool.items().iter().map(StaticPool::range).collect(),
            },
            dhcp: self.dhcp_pool.items().first().map(DhcpPool::service),
            guest_vlan_allowed: is_true(self.guest_vlan_allowed),
            org_network: self.org_network_name.non_empty().map(Into::into),
            retain_addresses: is_true(self.retain_ip_mac_enabled),
        })
    }

    /// These settings as the server shows them. What it only spells differently keeps its spelling.
    pub(crate) fn showing(&self, network: &VappNetwork) -> Self {
        let subnet = &network.subnet;
        let address = |own: &Attr<String>, shown: &Address| {
            Attr::from(if address_in(own) == *shown { text(own) } else { shown.0.as_str() })
        };
        let size = |own: &Attr<String>, shown: &str| Attr::from(if shown.is_empty() { text(own) } else { shown });
        let dhcp_pool = |dhcp: &Dhcp| {
            let own = self.dhcp_pool.items().iter().find(|pool| pool.service() == *dhcp);
            own.cloned().unwrap_or_else(|| DhcpPool::of(dhcp))
        };
        let static_pool = |range: &AddressRange| {
            let own = self.static_ip_pool.items().iter().find(|pool| pool.range() == *range);
            own.cloned().unwrap_or_else(|| StaticPool::of(range))
        };
        Self {
            name: network.name.clone().into(),
            description: network.description.clone().into(),
            gateway: address(&self.gateway, &subnet.gateway),
            netmask: size(&self.netmask, &subnet.netmask),
            prefix_length: size(&self.prefix_length, &subnet.prefix_length),
            dns1: address(&self.dns1, &subnet.dns1),
            dns2: address(&self.dns2, &subnet.dns2),
            dns_suffix: subnet.dns_suffix.clone().into(),
            guest_vlan_allowed: network.guest_vlan_allowed.into(),
            org_network_name: network.parent_name.clone().into(),
            retain_ip_mac_enabled: network.retain_addresses.into(),
            dhcp_pool: network.dhcp.iter().map(dhcp_pool).collect::<Vec<_>>().into(),
            static_ip_pool: subnet.static_pools.iter().map(static_pool).collect::<Vec<_>>().into(),
        }
    }
}

fn address_in(attribute: &Attr<String>) -> Address {
    Address(text(attribute).into())
}

impl DhcpPool {
    fn of(dhcp: &Dhcp) -> Self {
        let AddressRange { start, end } = &dhcp.range;
        Self {
            start_address: start.to_string().into(),
            end_address: if end == start { "".into() } else { end.to_string().into() },
            default_lease_time: dhcp.default_lease_seconds.into(),
            max_lease_time: dhcp.max_lease_seconds.into(),
            enabled: dhcp.enabled.into(),
        }
    }

    fn service(&self) -> Dhcp {
        let end = if self.end_address.non_empty().is_some() { &self.end_address } else { &self.start_address };
        Dhcp {
            enabled: is_true(self.enabled),
            range: AddressRange { start: address_in(&self.start_address), end: address_in(end) },
            default_lease_seconds: self.default_lease_time.cloned().unwrap_or_default(),
            max_lease_seconds: self.max_lease_time.cloned().unwrap_or_default(),
        }
    }
}

impl StaticPool {
    fn of(range: &AddressRange) -> Self {
        Self { start_address: range.start.to_string().into(), end_address: range.end.to_string().into() }
    }

    fn range(&self) -> AddressRange {
        AddressRange { start: address_in(&self.start_address), end: address_in(&self.end_address) }
    }
}

impl NetworkModel for Model {
    const TYPE_NAME: &'static str = "vcd_vapp_network";
    const KIND: NetworkKind = NetworkKind::Vapp;
    const NAME_ARGUMENT: &'static str = "name";

    fn name(&self) -> &Attr<String> {
        &self.settings.name
    }

    fn wish(&self) -> NetworkWish {
        self.settings.wish()
    }

    fn show(&mut self, network: &VappNetwork) {
        self.settings = self.settings.showing(network);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        self.settings.validate(&Path::default(), diagnostics);
    }
}

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<NetworkResource<Model>>().data_source::<NetworkResource<Model>>();
}
