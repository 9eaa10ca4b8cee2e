//! What a caller wants of a network, and the edits to its `NetworkConfig` that bring it about.

use crate::api::Change;
use crate::model::{AddressRange, Dhcp, Subnet};
use crate::xml::{Element, Vcloud};
use crate::{NetworkId, NetworkKind, Vapp, VappNetwork};

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a vApp has few networks")]
pub enum NetworkWish {
    Org(OrgNetworkWish),
    Own(OwnNetworkWish),
}

/// A network of the VDC, made available to the vApp.
#[derive(Clone, Debug)]
pub struct OrgNetworkWish {
    pub name: String,
    pub fenced: bool,
    pub retain_addresses: bool,
}

/// A network with addresses of its own.
#[derive(Clone, Debug, Default)]
pub struct OwnNetworkWish {
    pub name: String,
    pub description: String,
    /// Either its netmask or its prefix length is enough.
    pub subnet: Subnet,
    pub dhcp: Option<Dhcp>,
    pub guest_vlan_allowed: bool,
    /// The network of the VDC that it reaches through NAT. With `None` it is isolated.
    pub org_network: Option<String>,
    pub retain_addresses: bool,
}

/// The children of each element that we edit, in the order that the server enforces, up to the last one that we set.
const NETWORK_CONFIG: &[&str] = &["VCloudExtension", "Link", "Description", "Configuration"];
const CONFIGURATION: &[&str] = &[
    "VCloudExtension",
    "BackwardCompatibilityMode",
    "IpScopes",
    "ParentNetwork",
    "FenceMode",
    "RetainNetInfoAcrossDeployments",
    "Features",
    "SyslogServerSettings",
    "RouterInfo",
    "AdvancedNetworkingEnabled",
    "SubInterface",
    "DistributedInterface",
    "ServiceInterface",
    "GuestVlanAllowed",
];
const IP_SCOPES: &[&str] = &["VCloudExtension", "IpScope"];
const IP_SCOPE: &[&str] = &[
    "VCloudExtension",
    "IsInherited",
    "Gateway",
    "Netmask",
    "SubnetPrefixLength",
    "Dns1",
    "Dns2",
    "DnsSuffix",
    "IsEnabled",
    "IpRanges",
];
const FEATURES: &[&str] = &["DhcpService"];
const DHCP_SERVICE: &[&str] = &["VCloudExtension", "IsEnabled", "DefaultLeaseTime", "MaxLeaseTime", "IpRange"];

/// The write that meets each wish and keeps every other network, or `None` if all are met.
///
/// Each wish comes with the href of its parent network, if it has one.
pub(crate) fn networks_request<'a>(
    vapp: &Vapp,
    wishes: impl Iterator<Item = (&'a NetworkWish, Option<&'a str>)>,
) -> Option<Change> {
    let mut configs: Vec<Element> = vapp.networks.iter().map(|network| network.element.clone()).collect();
    let mut changed = false;
    for (wish, parent) in wishes {
        match vapp.networks.iter().enumerate().find(|(_, network)| network.name == wish.name()) {
            Some((_, network)) if wish.is_met_by(network, parent) => continue,
            Some((index, network)) => configs[index] = wish.config(Some(network), parent),
            None => configs.push(wish.config(None, parent)),
        }
        changed = true;
    }
    changed.then(|| replace_networks(vapp, configs))
}

pub(crate) fn replace_networks(vapp: &Vapp, configs: impl IntoIterator<Item = Element>) -> Change {
    let section = Element::section("NetworkConfigSection").children(configs);
    Change::put(format!("{}/networkConfigSection/", vapp.id.path())).body("networkConfigSection", section)
}

impl NetworkWish {
    pub fn name(&self) -> &str {
        match self {
            Self::Org(wish) => &wish.name,
            Self::Own(wish) => &wish.name,
        }
    }

    pub fn kind(&self) -> NetworkKind {
        match self {
            Self::Org(_) => NetworkKind::Org,
            Self::Own(_) => NetworkKind::Vapp,
        }
    }

    pub(super) fn parent_name(&self) -> Option<&str> {
        match self {
            Self::Org(wish) => Some(&wish.name),
            Self::Own(wish) => wish.org_network.as_deref(),
        }
    }

    /// Whether `network` has the settings that a network keeps for life.
    pub(super) fn could_have_made(&self, network: &VappNetwork, parent: Option<&str>) -> bool {
        network.kind == self.kind()
            && match self {
                Self::Org(_) => leads_to(network, parent),
                Self::Own(wish) => wish.subnet.spans_the_same_as(&network.subnet),
            }
    }

    pub(super) fn is_met_by(&self, network: &VappNetwork, parent: Option<&str>) -> bool {
        self.could_have_made(network, parent)
            && match self {
                Self::Org(wish) => (network.fenced, network.retain_addresses) == (wish.fenced, wish.retain_addresses),
                Self::Own(wish) => {
                    leads_to(network, parent)
                        && wish.description == network.description
                        && wish.subnet.serves_the_same_as(&network.subnet)
                        && wish.dhcp == network.dhcp
                        && wish.guest_vlan_allowed == network.guest_vlan_allowed
                        && wish.retain_addresses == network.retain_addresses
                }
            }
    }

    /// The `NetworkConfig` that meets the wish. It keeps whatever else `now` has, such as firewall and NAT rules.
    pub(super) fn config(&self, now: Option<&VappNetwork>, parent: Option<&str>) -> Element {
        let now = now.filter(|network| network.kind == self.kind());
        let new = || Element::new("NetworkConfig").attribute("networkName", self.name());
        let mut element = now.map_or_else(new, |network| network.element.clone());
        let mut config = Editor { element: &mut element, order: NETWORK_CONFIG };
        let (mode, retain_addresses) = match self {
            Self::Org(wish) => (if wish.fenced { "natRouted" } else { "bridged" }, wish.retain_addresses),
            Self::Own(wish) => {
                wish.write(&mut config, now);
                (if parent.is_some() { "natRouted" } else { "isolated" }, wish.retain_addresses)
            }
        };
        let mut configuration = config.enter("Configuration", CONFIGURATION);
        if !now.is_some_and(|network| leads_to(network, parent)) {
            let reference = parent.map(|href| Element::new("ParentNetwork").attribute("href", href));
            configuration.put("ParentNetwork", reference);
        }
        configuration.set("FenceMode", mode);
        configuration.set("RetainNetInfoAcrossDeployments", retain_addresses);
        element
    }
}

fn leads_to(network: &VappNetwork, parent: Option<&str>) -> bool {
    network.parent == parent.and_then(NetworkId::parse)
}

impl OwnNetworkWish {
    fn write(&self, config: &mut Editor<'_>, now: Option<&VappNetwork>) {
        config.set("Description", &self.description);
        let mut configuration = config.enter("Configuration", CONFIGURATION);
        configuration.set("GuestVlanAllowed", self.guest_vlan_allowed);
        let mut scopes = configuration.enter("IpScopes", IP_SCOPES);
        self.subnet.write(&mut scopes.enter("IpScope", IP_SCOPE), now.map(|network| &network.subnet));
        if self.dhcp.as_ref() == now.and_then(|network| network.dhcp.as_ref()) {
            return;
        }
        let mut features = configuration.enter("Features", FEATURES);
        let Some(dhcp) = &self.dhcp else { return features.put("DhcpService", None) };
        let mut service = features.enter("DhcpService", DHCP_SERVICE);
        service.set("IsEnabled", dhcp.enabled);
        service.set("DefaultLeaseTime", dhcp.default_lease_seconds);
        service.set("MaxLeaseTime", dhcp.max_lease_seconds);
        service.put("IpRange", Some(dhcp.range.to_element()));
    }
}

impl Subnet {
    /// A server may show only one of the two spellings of the size.
    fn spans_the_same_as(&self, shown: &Self) -> bool {
        let agree = |wished: &str, shown: &str| wished.is_empty() || shown.is_empty() || wished == shown;
        self.gateway == shown.gateway
            && agree(&self.netmask, &shown.netmask)
            && agree(&self.prefix_length, &shown.prefix_length)
    }

    fn serves_the_same_as(&self, shown: &Self) -> bool {
        (&self.dns1, &self.dns2, &self.dns_suffix) == (&shown.dns1, &shown.dns2, &shown.dns_suffix)
            && self.static_pools.len() == shown.static_pools.len()
            && self.static_pools.iter().all(|pool| shown.static_pools.contains(pool))
    }

    fn write(&self, scope: &mut Editor<'_>, now: Option<&Self>) {
        if !now.is_some_and(|now| self.spans_the_same_as(now)) {
            scope.set("IsInherited", false);
            scope.set("Gateway", &self.gateway);
            scope.set("Netmask", &self.netmask);
            scope.set("SubnetPrefixLength", if self.netmask.is_empty() { &self.prefix_length } else { "" });
            scope.set("IsEnabled", true);
        }
        scope.set("Dns1", &self.dns1);
        scope.set("Dns2", &self.dns2);
        scope.set("DnsSuffix", &self.dns_suffix);
        let pools = self.static_pools.iter().map(AddressRange::to_element);
        scope.put("IpRanges", Some(Element::new("IpRanges").children(pools)));
    }
}

impl AddressRange {
    fn to_element(&self) -> Element {
        Element::new("IpRange").leaf("StartAddress", &self.start).leaf("EndAddress", &self.end)
    }
}

/// Edits the children of an element and keeps them in `order`.
struct Editor<'a> {
    element: &'a mut Element,
    order: &'static [&'static str],
}

impl Editor<'_> {
    /// The child `name`, which is added if it is missing.
    fn child(&mut self, name: &'static str) -> &mut Element {
        let place = self.order.iter().position(|known| *known == name).expect("the order lists what we set");
        self.element.ensure(name, &self.order[..place])
    }

    fn enter(&mut self, name: &'static str, order: &'static [&'static str]) -> Editor<'_> {
        Editor { element: self.child(name), order }
    }

    fn put(&mut self, name: &'static str, child: Option<Element>) {
        match child {
            Some(child) => *self.child(name) = child,
            None => *self.element = self.element.clone().without(name),
        }
    }

    /// Empty text removes the child.
    fn set(&mut self, name: &'static str, text: impl std::fmt::Display) {
        let text = text.to_string();
        self.put(name, (!text.is_empty()).then(|| Element::new(name).text(text)));
    }
}
