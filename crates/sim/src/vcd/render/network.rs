//! Organisation networks, edge gateways and vApp networks.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use uuid::Uuid;

use super::{View, edit_link, link, section};
use crate::addresses::Subnet;
use crate::vcd::model::{Dhcp, Dns, EDGE_GATEWAY, NetworkKind, OrgNetwork, Scope, Vapp, VappNetwork, Vdc};
use crate::vcd::refs::{Kind, Media, Ref};
use crate::vcd::version::Api;
use crate::xml::{Tag, Xml};

impl View<'_> {
    fn network<'x>(self, xml: &'x mut Xml, tag: &'x str, id: Uuid, name: &str, media: Media) -> Tag<'x> {
        let entity = Kind::Network.of(id);
        xml.tag(tag).attr("name", name).attr("id", entity.urn()).attr("href", self.href(entity)).attr("type", media)
    }

    pub(crate) fn org_network(self, xml: &mut Xml, network: &OrgNetwork) {
        let fence_mode = match network.kind {
            NetworkKind::Routed => "natRouted",
            NetworkKind::Isolated => "isolated",
            NetworkKind::Direct => "bridged",
        };
        self.network(xml, "OrgVdcNetwork", network.id, &network.name, Media::ORG_NETWORK).attr("status", 1).children(
            |xml| {
                self.link_to(xml, "up", Kind::Vdc.of(network.vdc.id), None);
                xml.leaf("Description", "");
                xml.tag("Configuration").children(|xml| {
                    self.ip_scopes(
                        xml,
                        &network.scope,
                        network.secondary.as_ref(),
                        network.kind == NetworkKind::Direct,
                    );
                    xml.leaf("FenceMode", fence_mode);
                    xml.leaf("RetainNetInfoAcrossDeployments", false);
                });
                if network.kind == NetworkKind::Routed {
                    self.reference(xml, "EdgeGateway", network.vdc.edge_gateway(), EDGE_GATEWAY);
                }
                xml.leaf("IsShared", false);
            },
        );
    }

    pub(crate) fn edge_gateway(self, xml: &mut Xml, vdc: &Vdc) {
        let routed = self.vcd.site.networks_in(vdc).filter(|network| network.kind == NetworkKind::Routed);
        let pools = |xml: &mut Xml| {
            xml.leaf("IsEnabled", true);
            for network in routed {
                let Some(dhcp @ Dhcp { range: Some(range), .. }) = &network.scope.dhcp else { continue };
                xml.tag("Pool").children(|xml| {
                    xml.leaf("IsEnabled", dhcp.enabled);
                    self.reference(xml, "Network", Kind::Network.of(network.id), &network.name);
                    lease_times(xml, dhcp);
                    xml.leaf("LowIpAddress", range.start());
                    xml.leaf("HighIpAddress", range.end());
                });
            }
        };
        self.entity(xml, "EdgeGateway", vdc.edge_gateway(), EDGE_GATEWAY).attr("status", 1).children(|xml| {
            self.link_to(xml, "up", Kind::Vdc.of(vdc.id), None);
            xml.tag("Configuration").children(|xml| {
                xml.leaf("GatewayBackingConfig", "compact");
                xml.tag("GatewayInterfaces").empty();
                xml.tag("EdgeGatewayServiceConfiguration")
                    .children(|xml| xml.tag("GatewayDhcpService").children(pools));
            });
        });
    }

    pub(crate) fn vapp_network(self, xml: &mut Xml, vapp: &Vapp, network: &VappNetwork) {
        self.network(xml, "VAppNetwork", network.id, &network.name, Media::VAPP_NETWORK)
            .attr("deployed", vapp.deployed())
            .children(|xml| {
                self.link_to(xml, "up", Kind::Vapp.of(vapp.id), None);
                xml.leaf("Description", &network.description);
                self.configuration(xml, network);
            });
    }

    /// That of a vApp or a template.
    pub(crate) fn network_config_section(self, xml: &mut Xml, owner: Ref, networks: &[VappNetwork], deployed: bool) {
        let href = format!("{}/networkConfigSection/", self.href(owner));
        let info = "The configuration parameters for logical networks";
        section(xml, "NetworkConfigSection", &href, Media::NETWORKS, info, |xml| {
            if owner.kind == Kind::Vapp {
                edit_link(xml, &href, Media::NETWORKS);
            }
            for network in networks {
                xml.tag("NetworkConfig").attr("networkName", &network.name).children(|xml| {
                    if owner.kind == Kind::Vapp {
                        // The only place in this section that gives the network's id.
                        link(xml, "repair", format_args!("{}/action/reset", self.admin_href(network.id))).empty();
                    }
                    xml.leaf("Description", &network.description);
                    self.configuration(xml, network);
                    xml.leaf("IsDeployed", deployed);
                });
            }
        });
    }

    fn configuration(self, xml: &mut Xml, network: &VappNetwork) {
        xml.tag("Configuration").children(|xml| {
            self.ip_scopes(xml, network.scope(), network.secondary(), network.inherits_scope());
            if let Some(parent) = network.parent() {
                let reference = xml.tag("ParentNetwork").attr("href", self.admin_href(parent.id));
                reference.attr("id", parent.id).attr("name", &parent.name).empty();
            }
            xml.leaf("FenceMode", network.fence_mode());
            xml.leaf("RetainNetInfoAcrossDeployments", network.retain_addresses);
            if let Some(dhcp) = network.scope().dhcp.as_ref().filter(|_| !network.inherits_scope()) {
                xml.tag("Features").children(|xml| {
                    xml.tag("DhcpService").children(|xml| {
                        xml.leaf("IsEnabled", dhcp.enabled);
                        lease_times(xml, dhcp);
                        dhcp.range.iter().for_each(|range| ip_range(xml, range));
                    });
                });
            }
            xml.leaf("GuestVlanAllowed", network.guest_vlan);
        });
    }

    fn admin_href(self, network: Uuid) -> String {
        self.url(&format!("/api/admin/network/{network}"))
    }

    fn ip_scopes(self, xml: &mut Xml, scope: &Scope, secondary: Option<&Subnet>, inherited: bool) {
        xml.tag("IpScopes").children(|xml| {
            self.ip_scope(xml, &scope.subnet, &scope.dns, inherited);
            if let Some(subnet) = secondary {
                self.ip_scope(xml, subnet, &Dns::default(), inherited);
            }
        });
    }

    fn ip_scope(self, xml: &mut Xml, subnet: &Subnet, dns: &Dns, inherited: bool) {
        xml.tag("IpScope").children(|xml| {
            xml.leaf("IsInherited", inherited);
            xml.leaf("Gateway", subnet.gateway);
            xml.leaf_if("Netmask", Some(subnet.net.netmask()).filter(IpAddr::is_ipv4));
            xml.leaf_if("SubnetPrefixLength", (self.api >= Api::PREFIX_LENGTH).then(|| subnet.net.prefix_len()));
            xml.leaf_if("Dns1", dns.first);
            xml.leaf_if("Dns2", dns.second);
            xml.leaf_if("DnsSuffix", dns.suffix.as_ref());
            xml.leaf("IsEnabled", true);
            if !subnet.pools.is_empty() {
                xml.tag("IpRanges").children(|xml| subnet.pools.iter().for_each(|pool| ip_range(xml, pool)));
            }
        });
    }
}

fn lease_times(xml: &mut Xml, dhcp: &Dhcp) {
    xml.leaf("DefaultLeaseTime", dhcp.default_lease);
    xml.leaf("MaxLeaseTime", dhcp.max_lease);
}

fn ip_range(xml: &mut Xml, range: &RangeInclusive<IpAddr>) {
    xml.tag("IpRange").children(|xml| {
        xml.leaf("StartAddress", range.start());
        xml.leaf("EndAddress", range.end());
    });
}
