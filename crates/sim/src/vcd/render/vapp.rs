//! A vApp with its sections and VMs.

use super::vm::{Placed, power_links};
use super::{View, detail_links, edit_link, link, part_link, section};
use crate::vcd::model::{Lease, Phase, Vapp};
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
                    ovf_sections(xml, vapp);
                    self.network_config_section(xml, vapp);
                }
                xml.leaf("DateCreated", self.time(vapp.created));
                self.owner(xml);
                xml.leaf("autoNature", false);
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
}

fn ovf_sections(xml: &mut Xml, vapp: &Vapp) {
    if !vapp.vms.is_empty() {
        xml.tag("ovf:StartupSection").children(|xml| {
            xml.leaf("ovf:Info", "VApp startup section");
            for vm in &vapp.vms {
                xml.tag("ovf:Item")
                    .attr("ovf:id", &vm.name)
                    .attr("ovf:order", 0)
                    .attr("ovf:startAction", "powerOn")
                    .attr("ovf:startDelay", 0)
                    .attr("ovf:stopAction", "powerOff")
                    .attr("ovf:stopDelay", 0)
                    .empty();
            }
        });
    }
    xml.tag("ovf:NetworkSection").children(|xml| {
        xml.leaf("ovf:Info", "The list of logical networks");
        for network in &vapp.networks {
            xml.tag("ovf:Network")
                .attr("ovf:name", &network.name)
                .children(|xml| xml.leaf("ovf:Description", &network.description));
        }
    });
}
