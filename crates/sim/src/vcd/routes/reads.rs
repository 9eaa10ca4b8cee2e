//! Every `GET` of the XML API.

use uuid::Uuid;

use super::metadata::is_metadata;
use super::{Answer, Call};
use crate::clock::float;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::model::{HARDWARE_VERSIONS, Properties};
use crate::vcd::query::{self, Query};
use crate::vcd::refs::{Kind, Media, Ref, trailing_id};
use crate::vcd::render::{self, Placed, View};

impl Call<'_, '_> {
    /// A path that names no entity.
    pub(super) fn read(&mut self, path: &str) -> Result<Answer> {
        match path {
            "/api/session" => Ok(self.session_xml()),
            "/api/org" => Ok(self.xml(Media::ORG_LIST, View::org_list)),
            "/api/query" => self.query(),
            _ if let Some(id) =
                path.strip_prefix("/transfer/").and_then(|rest| trailing_id(rest.strip_suffix("/file")?)) =>
            {
                self.download(id)
            }
            _ => Err(self.unknown_route()),
        }
    }

    /// An entity, or the `part` of it that follows in the path.
    pub(super) fn read_entity(&mut self, entity: Ref, part: &str) -> Result<Answer> {
        let (site, media, id) = (&self.vcd.site, entity.kind.media(), entity.id);
        Ok(match (entity.kind, part) {
            _ if is_metadata(part) => return self.read_metadata(entity, part),
            (Kind::Vapp, _) => return self.read_vapp(id, part),
            (Kind::Vm, _) => return self.read_vm(id, part),
            (Kind::Template, _) => return self.read_template(id, part),
            (Kind::TemplateVm, _) => return self.read_template_vm(id, part),
            (Kind::Task, "") => {
                let task = self.vcd.jobs.queue.find(id).ok_or_else(|| ApiError::missing(entity))?;
                self.xml(media, |view, xml| view.task(xml, task))
            }
            (Kind::Org | Kind::AdminOrg, "") => {
                let org = self.view().orgs().find(|org| org.id == id).ok_or_else(|| ApiError::missing(entity))?;
                let write = if entity.kind == Kind::Org { View::org } else { View::admin_org };
                self.xml(media, |view, xml| write(view, xml, org))
            }
            (Kind::Vdc | Kind::AdminVdc, "") => {
                site.vdc(id).map(|vdc| self.xml(media, |view, xml| view.vdc(xml, entity.kind, vdc)))?
            }
            (Kind::Vdc, _) if let Some(name) = part.strip_prefix("hwv/") => {
                site.vdc(id)?;
                if !HARDWARE_VERSIONS.into_iter().any(|number| name == format!("vmx-{number}")) {
                    return Err(ApiError::missing_named(format_args!("hardware version {name}")));
                }
                self.xml(Media::HARDWARE_VERSION, |_, xml| render::hardware_version(xml, name))
            }
            (Kind::StorageProfile, "") => {
                let (vdc, profile) = site.storage_profile(entity)?;
                self.xml(media, |view, xml| view.storage_profile(xml, vdc, profile))
            }
            (Kind::EdgeGateway, "") => {
                site.edge_gateway(id).map(|vdc| self.xml(media, |view, xml| view.edge_gateway(xml, vdc)))?
            }
            (Kind::Media, "") => site.medium(id).map(|medium| self.xml(media, |view, xml| view.medium(xml, medium)))?,
            (Kind::Disk, "") => {
                self.vcd.inventory.disk(id).map(|disk| self.xml(media, |view, xml| view.disk(xml, disk)))?
            }
            (Kind::Disk, "attachedVms") => self
                .vcd
                .inventory
                .disk(id)
                .map(|disk| self.xml(Media::VMS, |view, xml| view.attached_vms(xml, disk)))?,
            (Kind::Network, "") => return self.read_network(id),
            (Kind::Catalog | Kind::AdminCatalog, "") => {
                site.catalog(id).map(|catalog| self.xml(media, |view, xml| view.catalog(xml, entity.kind, catalog)))?
            }
            (Kind::CatalogItem, "") => {
                site.catalog_item(id).map(|item| self.xml(media, |view, xml| view.catalog_item(xml, item)))?
            }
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
            "networkConfigSection" => self.xml(Media::NETWORKS, |view, xml| {
                view.network_config_section(xml, entity, &vapp.networks, vapp.deployed());
            }),
            "startupSection" => self.xml(Media::STARTUP, |view, xml| view.startup_section(xml, entity, &vapp.vms)),
            "leaseSettingsSection" => self.xml(Media::LEASE, |view, xml| view.lease_section(xml, entity, vapp.lease)),
            "productSections" => self.products(entity, &vapp.properties),
            _ => return Err(self.unknown_route()),
        })
    }

    fn read_vm(&self, id: Uuid, part: &str) -> Result<Answer> {
        let (vapp, vm) = self.vcd.inventory.vm(id)?;
        let placed = Placed::new(self.view(), Kind::Vm, vm, &vapp.vdc);
        Ok(match part {
            "" => self.xml(Kind::Vm.media(), |_, xml| placed.vm(xml, vapp, true)),
            "virtualHardwareSection" => self.xml(Media::HARDWARE, |_, xml| placed.hardware_section(xml, true)),
            "vmCapabilities" => self.xml(Media::CAPABILITIES, |_, xml| placed.capabilities(xml)),
            _ => return self.read_vm_part(&placed, part),
        })
    }

    fn read_template(&self, id: Uuid, part: &str) -> Result<Answer> {
        let (entity, template) = (Kind::Template.of(id), self.vcd.site.template(id)?);
        Ok(match part {
            "" => self.xml(Kind::Template.media(), |view, xml| view.template(xml, template)),
            "leaseSettingsSection" => self.xml(Media::LEASE, |view, xml| view.template_lease_section(xml, template)),
            "networkConfigSection" => self
                .xml(Media::NETWORKS, |view, xml| view.network_config_section(xml, entity, &template.networks, false)),
            "ovf" => {
                Answer::new("text/xml".to_owned(), render::document(|xml| self.view().template_ovf(xml, template)))
            }
            "productSections" => self.products(entity, &Properties::new()),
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
            "productSections" => self.products(placed.entity, &placed.vm.properties),
            _ => return Err(self.unknown_route()),
        })
    }

    fn download(&self, id: Uuid) -> Result<Answer> {
        let medium = self.vcd.site.medium(id)?;
        if !self.vcd.jobs.any_succeeded_on(id) {
            return Err(ApiError::wrong_state(format_args!("since downloading \"{}\" is not enabled", medium.name)));
        }
        Ok(Answer::new("application/octet-stream".to_owned(), medium.content()))
    }

    fn products(&self, entity: Ref, properties: &Properties) -> Answer {
        self.xml(Media::PRODUCTS, |view, xml| view.product_sections(xml, entity, properties))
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
}
