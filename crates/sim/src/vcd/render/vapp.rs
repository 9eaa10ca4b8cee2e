//! A vApp with its sections and VMs.

use super::metadata::product_section;
use super::vm::{Placed, power_links};
use super::{View, detail_links, edit_link, link, part_link, section};
use crate::vcd::model::{Lease, Phase, Vapp, VappNetwork, Vm};
use crate::vcd::refs::{Kind, Media, Ref};
use crate::xml::Xml;

impl View<'_> {
    pub(crate) fn vapp(self, xml: &mut Xml, vapp: &Vapp) {
        let entity = Kind::Vapp.of(vapp.id);
        self.entity(xml, "VApp", entity, &vapp.name)
            .attr("ovfDescriptorUploaded", true)
            .attr("deployed", vapp.deployed())
            .attr("status", vapp.status(self.api).0)
            .children(|xml| {
                self.vapp_links(xml, vapp);
                xml.leaf("Description", &vapp.description);
                self.tasks_of(xml, vapp.id);
                if vapp.phase != Phase::Creating {
                    self.lease_section(xml, entity, vapp.lease);
                    if !vapp.vms.is_empty() {
                        self.startup_section(xml, entity, &vapp.vms);
                    }
                    network_section(xml, &vapp.networks);
                    self.network_config_section(xml, entity, &vapp.networks, vapp.deployed());
                    product_section(xml, &vapp.properties);
                }
                xml.leaf("DateCreated", self.time(vapp.created));
                self.owner(xml);
                xml.leaf("autoNature", vapp.hidden);
                xml.leaf("InMaintenanceMode", false);
                if !vapp.vms.is_empty() {
                    xml.tag("Children").children(|xml| {
                        for vm in &vapp.vms {
                            Placed::new(self, Kind::Vm, vm, &vapp.vdc).vm(
                                xml,
                                vapp,
                                self.vcd.server.children_carry_spec,
                            );
                        }
                    });
                }
            });
    }

    fn vapp_links(self, xml: &mut Xml, vapp: &Vapp) {
        let href = self.href(Kind::Vapp.of(vapp.id));
        power_links(xml, &href, &vapp.vms);
        for network in &vapp.networks {
            let link = link(xml, "down", self.href(Kind::Network.of(network.id)));
            link.attr("name", &network.name).attr("type", Media::VAPP_NETWORK).empty();
        }
        part_link(xml, "recompose", &href, "action/recomposeVApp", Some(Media::RECOMPOSE));
        self.link_to(xml, "up", Kind::Vdc.of(vapp.vdc.id), None);
        detail_links(xml, &href);
    }

    pub(crate) fn lease_section(self, xml: &mut Xml, entity: Ref, lease: Lease) {
        let href = format!("{}/leaseSettingsSection/", self.href(entity));
        section(xml, "LeaseSettingsSection", &href, Media::LEASE, "Lease settings section", |xml| {
            edit_link(xml, &href, Media::LEASE);
            xml.leaf("DeploymentLeaseInSeconds", lease.runtime);
            xml.leaf("StorageLeaseInSeconds", lease.storage);
        });
    }

    /// That of a vApp or a template.
    pub(crate) fn startup_section(self, xml: &mut Xml, owner: Ref, vms: &[Vm]) {
        let href = (owner.kind == Kind::Vapp).then(|| format!("{}/startupSection/", self.href(owner)));
        let section = xml.tag("ovf:StartupSection").attr_if("ns4:type", href.as_ref().map(|_| Media::STARTUP));
        section.attr_if("ns4:href", href.as_ref()).children(|xml| {
            xml.leaf("ovf:Info", "VApp startup section");
            for Vm { name, startup, .. } in vms {
                xml.tag("ovf:Item")
                    .attr("ovf:id", name)
                    .attr("ovf:order", startup.order)
                    .attr("ovf:startAction", if startup.starts { "powerOn" } else { "none" })
                    .attr("ovf:startDelay", startup.start_delay)
                    .attr("ovf:stopAction", if startup.shuts_down { "guestShutdown" } else { "powerOff" })
                    .attr("ovf:stopDelay", startup.stop_delay)
                    .empty();
            }
            if let Some(href) = &href {
                edit_link(xml, href, Media::STARTUP);
            }
        });
    }
}

pub(super) fn network_section(xml: &mut Xml, networks: &[VappNetwork]) {
    xml.tag("ovf:NetworkSection").children(|xml| {
        xml.leaf("ovf:Info", "The list of logical networks");
        for network in networks {
            xml.tag("ovf:Network")
                .attr("ovf:name", &network.name)
                .children(|xml| xml.leaf("ovf:Description", &network.description));
        }
    });
}
