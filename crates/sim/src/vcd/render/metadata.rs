//! Metadata and guest properties.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::View;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{Domain, Metadata, MetadataValue, Origin, Properties, ValueKind, Visibility};
use crate::vcd::refs::{Kind, Media, Ref};
use crate::vcd::version::Api;
use crate::xml::Xml;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

impl View<'_> {
    /// What the client may see of an entity's metadata.
    pub(crate) fn metadata_of(self, entity: Ref) -> Result<Metadata> {
        let (site, inventory, id) = (&self.vcd.site, &self.vcd.inventory, entity.id);
        let mut metadata = match entity.kind {
            Kind::Vm => inventory.vm(id).map(|(_, vm)| self.with_origin(&vm.metadata, "vm", vm.origin.as_ref()))?,
            Kind::Vapp => {
                inventory.vapp(id).map(|vapp| self.with_origin(&vapp.metadata, "vapp", vapp.origin.as_ref()))?
            }
            Kind::Disk => inventory.disk(id)?.metadata.clone(),
            Kind::Template => site.template(id)?.listing.metadata.clone(),
            Kind::TemplateVm => site.template_vm(id)?.1.metadata.clone(),
            Kind::Media => site.medium(id)?.metadata.clone(),
            Kind::Catalog | Kind::AdminCatalog => site.catalog(id)?.metadata.clone(),
            Kind::Network if inventory.network(id).is_ok() => Metadata::default(),
            Kind::Network => site.network(id)?.metadata.clone(),
            Kind::CatalogItem => site.catalog_item(id).map(|_| Metadata::default())?,
            Kind::Vdc | Kind::AdminVdc => site.vdc(id).map(|_| Metadata::default())?,
            Kind::StorageProfile => site.storage_profile(entity).map(|_| Metadata::default())?,
            Kind::Org | Kind::AdminOrg if self.orgs().any(|org| org.id == id) => Metadata::default(),
            _ => return Err(ApiError::missing(entity)),
        };
        metadata.0.retain(|_, value| self.is_system || value.visibility != Visibility::Private);
        Ok(metadata)
    }

    fn with_origin(self, metadata: &Metadata, prefix: &str, origin: Option<&Origin>) -> Metadata {
        let mut metadata = metadata.clone();
        if let Some(Origin { entity, name }) = origin.filter(|_| self.vcd.server.version.has(Api::ORIGIN_METADATA)) {
            let kind = format!("com.vmware.vcloud.entity.{}", entity.kind.word());
            for (key, text) in [("id", entity.id.to_string()), ("name", name.clone()), ("type", kind)] {
                let value = MetadataValue { kind: ValueKind::String, visibility: Visibility::ReadOnly, text };
                metadata.0.insert((Domain::System, format!("{prefix}.origin.{key}")), value);
            }
        }
        metadata
    }

    pub(crate) fn metadata(self, xml: &mut Xml, entity: Ref, metadata: &Metadata) {
        let list = xml.tag("Metadata").attr("href", format_args!("{}/metadata", self.href(entity)));
        list.attr("type", Media::METADATA).children(|xml| {
            self.link_to(xml, "up", entity, None);
            for ((domain, key), value) in &metadata.0 {
                self.entry(xml, "MetadataEntry", entity, (*domain, key), value);
            }
        });
    }

    pub(crate) fn metadata_value(self, xml: &mut Xml, entity: Ref, key: (Domain, &str), value: &MetadataValue) {
        self.entry(xml, "MetadataValue", entity, key, value);
    }

    fn entry(self, xml: &mut Xml, tag: &str, entity: Ref, (domain, key): (Domain, &str), value: &MetadataValue) {
        let folder = if domain == Domain::System { "SYSTEM/" } else { "" };
        let href = format!("{}/metadata/{folder}{}", self.href(entity), utf8_percent_encode(key, ESCAPED_IN_PATHS));
        xml.tag(tag).attr("href", href).attr("type", Media::METADATA_VALUE).children(|xml| {
            xml.tag("Domain").attr("visibility", value.visibility.word()).text(domain.word());
            if tag == "MetadataEntry" {
                xml.leaf("Key", key);
            }
            xml.tag("TypedValue").attr("xsi:type", value.kind.word()).children(|xml| xml.leaf("Value", &value.text));
        });
    }

    pub(crate) fn product_sections(self, xml: &mut Xml, entity: Ref, properties: &Properties) {
        let list = xml.tag("ProductSectionList").attr("href", format_args!("{}/productSections/", self.href(entity)));
        list.attr("type", Media::PRODUCTS).children(|xml| product_section(xml, properties));
    }
}

/// Without properties there is no section.
pub(super) fn product_section(xml: &mut Xml, properties: &Properties) {
    if properties.is_empty() {
        return;
    }
    xml.tag("ovf:ProductSection").children(|xml| {
        xml.leaf("ovf:Info", "Custom properties");
        for (key, property) in properties {
            xml.tag("ovf:Property")
                .attr("ovf:key", key)
                .attr("ovf:type", &property.kind)
                .attr("ovf:userConfigurable", property.configurable)
                .attr("ovf:value", &property.default)
                .children(|xml| {
                    xml.leaf_if("ovf:Label", property.label.as_ref());
                    xml.leaf_if("ovf:Description", property.description.as_ref());
                    if let Some(value) = &property.value {
                        xml.tag("ovf:Value").attr("ovf:value", value).empty();
                    }
                });
        }
    });
}
