//! Catalogs, with their templates and media.

use super::vapp::network_section;
use super::vm::Placed;
use super::{View, detail_links, link, part_link, section};
use crate::vcd::model::{Catalog, Listing, Status, Template};
use crate::vcd::refs::{Kind, Media};
use crate::xml::Xml;

impl View<'_> {
    /// `kind` chooses between the user's form and the administrator's.
    pub(crate) fn catalog(self, xml: &mut Xml, kind: Kind, catalog: &Catalog) {
        let (site, entity) = (&self.vcd.site, kind.of(catalog.id));
        let (tag, org) =
            if kind == Kind::AdminCatalog { ("AdminCatalog", Kind::AdminOrg) } else { ("Catalog", Kind::Org) };
        self.entity(xml, tag, entity, &catalog.name).children(|xml| {
            self.link_to(xml, "up", org.of(site.org.id), None);
            part_link(xml, "down", &self.href(entity), "metadata", Some(Media::METADATA));
            xml.leaf("Description", "");
            xml.tag("CatalogItems").children(|xml| {
                for listing in site.listings_in(catalog) {
                    let item = xml.tag("CatalogItem").attr("href", self.href(Kind::CatalogItem.of(listing.item)));
                    item.attr("id", listing.item)
                        .attr("name", &listing.name)
                        .attr("type", Kind::CatalogItem.media())
                        .empty();
                }
            });
            xml.leaf("IsPublished", false);
            xml.leaf("DateCreated", format_args!("{:.3}", catalog.created));
            xml.leaf("VersionNumber", 1);
        });
    }

    pub(crate) fn catalog_item(self, xml: &mut Xml, listing: &Listing) {
        let entity = Kind::CatalogItem.of(listing.item);
        self.entity(xml, "CatalogItem", entity, &listing.name).attr("size", 0).children(|xml| {
            self.link_to(xml, "up", Kind::Catalog.of(listing.catalog.id), None);
            xml.leaf("Description", "");
            self.reference(xml, "Entity", listing.entity, &listing.name);
            xml.leaf("DateCreated", format_args!("{:.3}", listing.created));
        });
    }

    pub(crate) fn medium(self, xml: &mut Xml, medium: &Listing) {
        let element = self.entity(xml, "Media", medium.entity, &medium.name).attr("status", Status::RESOLVED.0);
        element.attr("imageType", "iso").attr("size", medium.content().len()).children(|xml| {
            let href = self.href(medium.entity);
            self.link_to(xml, "up", Kind::Vdc.of(self.vcd.site.template_vdc().id), None);
            self.link_to(xml, "catalogItem", Kind::CatalogItem.of(medium.item), None);
            part_link(xml, "down", &href, "metadata", Some(Media::METADATA));
            part_link(xml, "enable", &href, "action/enableDownload", None);
            xml.leaf("Description", "");
            if self.vcd.jobs.any_succeeded_on(medium.entity.id) {
                xml.tag("Files").children(|xml| {
                    let file = xml.tag("File").attr("name", "file").attr("size", medium.content().len());
                    file.children(|xml| {
                        link(xml, "download:default", self.url(&format!("/transfer/{}/file", medium.entity.id)))
                            .empty();
                    });
                });
            }
            self.owner(xml);
        });
    }

    /// The only place that shows the hardware of a template's VMs.
    pub(crate) fn template_ovf(self, xml: &mut Xml, template: &Template) {
        let Listing { entity, name, .. } = &template.listing;
        xml.tag("ovf:Envelope").children(|xml| {
            xml.tag("ovf:References").empty();
            network_section(xml, &template.networks);
            self.network_config_section(xml, *entity, &template.networks, false);
            xml.tag("ovf:VirtualSystemCollection").attr("ovf:id", name).children(|xml| {
                xml.leaf("ovf:Info", "A collection of virtual machines");
                xml.leaf("ovf:Name", name);
                self.startup_section(xml, *entity, &template.vms);
                for vm in &template.vms {
                    let placed = Placed::new(self, Kind::TemplateVm, vm, self.vcd.site.template_vdc());
                    xml.tag("ovf:VirtualSystem").attr("ovf:id", &vm.name).children(|xml| {
                        xml.leaf("ovf:Info", "A virtual machine");
                        xml.leaf("ovf:Name", &vm.name);
                        placed.operating_system_section(xml);
                        placed.hardware_section(xml, true);
                        placed.nics_section(xml);
                        placed.customization_section(xml, false);
                    });
                }
            });
        });
    }

    pub(crate) fn template(self, xml: &mut Xml, template: &Template) {
        let (listing, vdc) = (&template.listing, self.vcd.site.template_vdc());
        let entity = listing.entity;
        self.entity(xml, "VAppTemplate", entity, &listing.name)
            .attr("goldMaster", false)
            .attr("ovfDescriptorUploaded", true)
            .attr("status", Status::POWERED_OFF.0)
            .children(|xml| {
                self.link_to(xml, "up", Kind::Vdc.of(vdc.id), None);
                self.link_to(xml, "catalogItem", Kind::CatalogItem.of(listing.item), None);
                detail_links(xml, &self.href(entity));
                link(xml, "ovf", format_args!("{}/ovf", self.href(entity))).attr("type", "text/xml").empty();
                xml.leaf("Description", "");
                self.owner(xml);
                xml.tag("Children").children(|xml| {
                    for vm in &template.vms {
                        Placed::new(self, Kind::TemplateVm, vm, vdc).template_vm(xml, "Vm", template);
                    }
                });
                if let Some(licence) = &template.eula {
                    xml.tag("ovf:EulaSection").children(|xml| {
                        xml.leaf("ovf:Info", "An end-user license agreement");
                        xml.leaf("ovf:License", licence);
                    });
                }
                network_section(xml, &template.networks);
                self.network_config_section(xml, entity, &template.networks, false);
                self.template_lease_section(xml, template);
                xml.leaf("DateCreated", format_args!("{:.3}", listing.created));
            });
    }

    pub(crate) fn template_lease_section(self, xml: &mut Xml, template: &Template) {
        let href = format!("{}/leaseSettingsSection/", self.href(template.listing.entity));
        section(xml, "LeaseSettingsSection", &href, Media::LEASE, "Lease settings section", |xml| {
            xml.leaf("StorageLeaseInSeconds", 0);
        });
    }
}

impl Placed<'_> {
    /// A template's VM shows no hardware.
    pub(crate) fn template_vm(&self, xml: &mut Xml, tag: &str, template: &Template) {
        let (view, vm) = (self.view, self.vm);
        view.entity(xml, tag, self.entity, &vm.name).attr("goldMaster", false).attr("status", vm.status.0).children(
            |xml| {
                view.link_to(xml, "up", template.listing.entity, None);
                detail_links(xml, &self.href);
                xml.leaf("Description", &vm.description);
                self.nics_section(xml);
                self.customization_section(xml, view.vcd.server.embedded_passwords);
                xml.leaf("VAppScopedLocalId", &vm.local_id);
                xml.leaf("DateCreated", view.time(vm.created));
            },
        );
    }
}
