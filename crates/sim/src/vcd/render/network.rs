//! Organisation networks and vApp networks.

use uuid::Uuid;

use super::{View, edit_link, link, section};
use crate::addresses::Subnet;
use crate::vcd::model::{OrgNetwork, Vapp, VappNetwork};
use crate::vcd::refs::{Kind, Media};
use crate::xml::{Tag, Xml};

impl View<'_> {
    fn network<'x>(self, xml: &'x mut Xml, tag: &'x str, id: Uuid, name: &str, media: Media) -> Tag<'x> {
        let entity = Kind::Network.of(id);
        xml.tag(tag).attr("name", name).attr("id", entity.urn()).attr("href", self.href(entity)).attr("type", media)
    }

    pub(crate) fn org_network(self, xml: &mut Xml, network: &OrgNetwork) {
        self.network(xml, "OrgVdcNetwork", network.id, &network.name, Media::ORG_NETWORK).attr("status", 1).children(
            |xml| {
                self.link_to(xml, "up", Kind::Vdc.of(network.vdc.id), None);
                xml.leaf("Description", "");
                xml.tag("Configuration").children(|xml| {
                    ip_scopes(xml, &network.subnet, false);
                    xml.leaf("FenceMode", "natRouted");
                    xml.leaf("RetainNetInfoAcrossDeployments", false);
                });
                xml.leaf("IsShared", false);
            },
        );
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

    pub(crate) fn network_config_section(self, xml: &mut Xml, vapp: &Vapp) {
        let href = format!("{}/networkConfigSection/", self.href(Kind::Vapp.of(vapp.id)));
        section(
            xml,
            "NetworkConfigSection",
            &href,
            Media::NETWORKS,
            "The configuration parameters for logical networks",
            |xml| {
                edit_link(xml, &href, Media::NETWORKS);
                for network in &vapp.networks {
                    xml.tag("NetworkConfig").attr("networkName", &network.name).children(|xml| {
                        // The only place in this section that gives the network's id.
                        link(xml, "repair", format_args!("{}/action/reset", self.admin_href(network.id))).empty();
                        xml.leaf("Description", &network.description);
                        self.configuration(xml, network);
                        xml.leaf("IsDeployed", vapp.deployed());
                    });
                }
            },
        );
    }

    fn configuration(self, xml: &mut Xml, network: &VappNetwork) {
        let parent = &network.parent;
        xml.tag("Configuration").children(|xml| {
            ip_scopes(xml, &parent.subnet, true);
            xml.tag("ParentNetwork")
                .attr("href", self.admin_href(parent.id))
                .attr("id", parent.id)
                .attr("name", &parent.name)
                .empty();
            xml.leaf("FenceMode", if network.fenced { "natRouted" } else { "bridged" });
            xml.leaf("RetainNetInfoAcrossDeployments", network.retain_addresses);
        });
    }

    fn admin_href(self, network: Uuid) -> String {
        self.url(&format!("/api/admin/network/{network}"))
    }
}

fn ip_scopes(xml: &mut Xml, subnet: &Subnet, inherited: bool) {
    xml.tag("IpScopes").children(|xml| {
        xml.tag("IpScope").children(|xml| {
            xml.leaf("IsInherited", inherited);
            xml.leaf("Gateway", subnet.gateway);
            xml.leaf("Netmask", subnet.net.netmask());
            xml.leaf("Dns1", subnet.gateway);
            xml.leaf("IsEnabled", true);
            xml.tag("IpRanges").children(|xml| {
                xml.tag("IpRange").children(|xml| {
                    xml.leaf("StartAddress", subnet.pool.start());
                    xml.leaf("EndAddress", subnet.pool.end());
                });
            });
        });
    });
}
