//! Every `GET`.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Answer, Call};
use crate::clock::float;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::query::{self, Query};
use crate::vcd::refs::{Kind, Media, Ref, trailing_id};
use crate::vcd::render::{Placed, View};
use crate::vcd::version::Api;

impl Call<'_, '_> {
    /// A path that names no entity.
    pub(super) fn read(&mut self, path: &str) -> Result<Answer> {
        match path {
            "/api/session" => Ok(self.session_xml()),
            "/api/org" => Ok(self.xml(Media::ORG_LIST, View::org_list)),
            "/api/query" => self.query(),
            "/cloudapi/1.0.0/sessions/current" => Ok(self.session_json()),
            _ => match path.strip_prefix("/cloudapi/1.0.0/securityTags/") {
                Some(part) => self.security_tags(part),
                None => Err(self.unknown_route()),
            },
        }
    }

    /// An entity, or the `part` of it that follows in the path.
    pub(super) fn read_entity(&mut self, entity: Ref, part: &str) -> Result<Answer> {
        let (site, media, id) = (&self.vcd.site, entity.kind.media(), entity.id);
        Ok(match (entity.kind, part) {
            (Kind::Vapp, _) => return self.read_vapp(id, part),
            (Kind::Vm, _) => return self.read_vm(id, part),
            (Kind::Template, _) => return self.read_template(id, part),
            (Kind::TemplateVm, _) => return self.read_template_vm(id, part),
            (Kind::Task, "") => {
                let task = self.vcd.jobs.queue.find(id).ok_or_else(|| ApiError::missing(entity))?;
                self.xml(media, |view, xml| view.task(xml, task))
            }
            (Kind::Org | Kind::AdminOrg, _) if id != site.org.id => return Err(ApiError::missing(entity)),
            (Kind::Org, "") => self.xml(media, View::org),
            (Kind::AdminOrg, "") => self.xml(media, View::admin_org),
            (Kind::Vdc, "") => site.vdc(id).map(|vdc| self.xml(media, |view, xml| view.vdc(xml, vdc)))?,
            (Kind::Network, "") => return self.read_network(id),
            (Kind::Catalog | Kind::AdminCatalog, "") => {
                site.catalog(id).map(|catalog| self.xml(media, |view, xml| view.catalog(xml, entity.kind, catalog)))?
            }
            (Kind::Catalog | Kind::AdminCatalog, "metadata") => site.catalog(id).map(|_| self.no_metadata(entity))?,
            (Kind::CatalogItem, "") => {
                site.catalog_item(id).map(|item| self.xml(media, |view, xml| view.catalog_item(xml, item)))?
            }
            (Kind::CatalogItem, "metadata") => site.catalog_item(id).map(|_| self.no_metadata(entity))?,
            _ => return Err(self.unknown_route()),
        })
    }

    fn read_network(&self, id: Uuid) -> Result<Answer> {
        if let Ok(network) = self.vcd.site.network(id) {
            return Ok(self.xml(Media::ORG_NETWORK, |view, xml| view.org_network(xml, network)));
        }
        let (vapp, network) = self.vcd.inventory.network(id)?;
        Ok(self.xml(Media::VAPP_NETWORK, |view, xml| view.vapp_network(xml, vapp, network)))
    }

    fn read_vapp(&mut self, id: Uuid, part: &str) -> Result<Answer> {
        let (entity, vapp) = (Kind::Vapp.of(id), self.vcd.inventory.vapp(id)?);
        Ok(match part {
            "" => {
                self.exchange.extra_time += self.vcd.timing.read_vapp_per_vm * float(vapp.vms.len());
                self.xml(Kind::Vapp.media(), |view, xml| view.vapp(xml, vapp))
            }
            "networkConfigSection" => self.xml(Media::NETWORKS, |view, xml| view.network_config_section(xml, vapp)),
            "leaseSettingsSection" => self.xml(Media::LEASE, |view, xml| view.lease_section(xml, entity, vapp.lease)),
            "productSections" => self.no_products(entity),
            "metadata" => self.no_metadata(entity),
            _ => return Err(self.unknown_route()),
        })
    }

    fn read_vm(&self, id: Uuid, part: &str) -> Result<Answer> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        let placed = Placed::new(self.view(), Kind::Vm, vm, &vapp.vdc);
        Ok(match part {
            "" => self.xml(Kind::Vm.media(), |_, xml| placed.vm(xml, vapp, true)),
            "virtualHardwareSection" => self.xml(Media::HARDWARE, |_, xml| placed.hardware_section(xml)),
            "vmCapabilities" => self.xml(Media::CAPABILITIES, |_, xml| placed.capabilities(xml)),
            _ => return self.read_vm_part(&placed, part),
        })
    }

    fn read_template(&self, id: Uuid, part: &str) -> Result<Answer> {
        let (entity, template) = (Kind::Template.of(id), self.vcd.site.template(id)?);
        Ok(match part {
            "" => self.xml(Kind::Template.media(), |view, xml| view.template(xml, template)),
            "leaseSettingsSection" => self.xml(Media::LEASE, |view, xml| view.template_lease_section(xml, template)),
            "productSections" => self.no_products(entity),
            "metadata" => self.no_metadata(entity),
            _ => return Err(self.unknown_route()),
        })
    }

    fn read_template_vm(&self, id: Uuid, part: &str) -> Result<Answer> {
        let (template, vm) = self.vcd.site.template_vm(id)?;
        let placed = Placed::new(self.view(), Kind::TemplateVm, vm, self.vcd.site.template_vdc());
        match part {
            // On its own, a template's VM has the root element of a template.
            "" => Ok(self.xml(Kind::Template.media(), |_, xml| placed.template_vm(xml, "VAppTemplate", template))),
            _ => self.read_vm_part(&placed, part),
        }
    }

    /// The parts that a VM has in a vApp and in a template alike.
    fn read_vm_part(&self, placed: &Placed, part: &str) -> Result<Answer> {
        Ok(match part {
            "networkConnectionSection" => self.xml(Media::NICS, |_, xml| placed.nics_section(xml)),
            "guestCustomizationSection" => {
                self.xml(Media::CUSTOMIZATION, |_, xml| placed.customization_section(xml, true))
            }
            "productSections" => self.no_products(placed.entity),
            "metadata" => {
                self.xml(Media::METADATA, |view, xml| view.metadata(xml, placed.entity, &placed.inherited_metadata()))
            }
            _ => return Err(self.unknown_route()),
        })
    }

    fn no_metadata(&self, entity: Ref) -> Answer {
        self.xml(Media::METADATA, |view, xml| view.metadata(xml, entity, &[]))
    }

    fn no_products(&self, entity: Ref) -> Answer {
        self.xml(Media::PRODUCTS, |view, xml| view.product_sections(xml, entity))
    }

    fn query(&mut self) -> Result<Answer> {
        let Some(parameters) = self.exchange.request.uri().query().filter(|parameters| !parameters.is_empty()) else {
            return Ok(self.xml(Media::QUERY_LIST, query::list));
        };
        let query = Query::parse(parameters, self.api)?;
        let page = query.run(self.view())?;
        self.exchange.extra_time += self.vcd.timing.query_per_row * float(page.records.len());
        Ok(self.xml(query.media(), |view, xml| query.write(view, xml, &page)))
    }

    /// Nothing can be tagged yet, so every list is empty.
    fn security_tags(&self, part: &str) -> Result<Answer> {
        self.require(Api::SECURITY_TAGS)?;
        let none: [Value; 0] = [];
        if matches!(part, "values" | "entities") {
            let page = json!({ "resultTotal": 0, "pageCount": 0, "page": 1, "pageSize": 25, "associations": null, "values": none });
            return Ok(Answer::json(self.api, &page));
        }
        let urn = percent_decode_str(part).decode_utf8_lossy();
        let vm = urn.strip_prefix("vm/urn:vcloud:vm:").and_then(trailing_id).ok_or_else(|| self.unknown_route())?;
        self.vcd.inventory.vm(vm)?;
        Ok(Answer::json(self.api, &json!({ "tags": none })))
    }
}
