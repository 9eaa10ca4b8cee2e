//! Catalogs and their templates.

use super::vm::Placed;
use super::{View, detail_links, part_link, section};
use crate::vcd::model::{Catalog, Status, Template};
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
                for template in site.templates_in(catalog) {
                    let item = xml.tag("CatalogItem").attr("href", self.href(Kind::CatalogItem.of(template.item)));
                    item.attr("id", template.item)
                        .attr("name", &template.name)
                        .attr("type", Kind::CatalogItem.media())
                        .empty();
                }
            });
            xml.leaf("IsPublished", false);
            xml.leaf("DateCreated", self.time(0.0));
            xml.leaf("VersionNumber", 1);
        });
    }

    pub(crate) fn catalog_item(self, xml: &mut Xml, template: &Template) {
        self.entity(xml, "CatalogItem", Kind::CatalogItem.of(template.item), &template.name).attr("size", 0).children(
            |xml| {
                self.link_to(xml, "up", Kind::Catalog.of(template.catalog.id), None);
                xml.leaf("Description", "");
                self.reference(xml, "Entity", Kind::Template.of(template.id), &template.name);
                xml.leaf("DateCreated", self.time(0.0));
            },
        );
    }

    pub(crate) fn template(self, xml: &mut Xml, template: &Template) {
        let (entity, vdc) = (Kind::Template.of(template.id), self.vcd.site.template_vdc());
        self.entity(xml, "VAppTemplate", entity, &template.name)
            .attr("goldMaster", false)
            .attr("ovfDescriptorUploaded", true)
            .attr("status", Status::POWERED_OFF.0)
            .children(|xml| {
                self.link_to(xml, "up", Kind::Vdc.of(vdc.id), None);
                self.link_to(xml, "catalogItem", Kind::CatalogItem.of(template.item), None);
                detail_links(xml, &self.href(entity));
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
                self.template_lease_section(xml, template);
                xml.leaf("DateCreated", self.time(0.0));
            });
    }

    pub(crate) fn template_lease_section(self, xml: &mut Xml, template: &Template) {
        let href = format!("{}/leaseSettingsSection/", self.href(Kind::Template.of(template.id)));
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
                view.link_to(xml, "up", Kind::Template.of(template.id), None);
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
