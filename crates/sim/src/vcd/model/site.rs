//! The part of the cloud that a tenant cannot change: organisation, VDCs, networks and catalogs.

use uuid::Uuid;

use super::vm::Vm;
use crate::addresses::Subnet;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::Kind;
use crate::vcd::world::{self, World};

pub(crate) const USER: &str = "lab-admin";
/// The name of each VDC's one storage profile.
pub(crate) const STORAGE_PROFILE: &str = "*";
/// The name of the one sizing policy, which fixes nothing.
pub(crate) const SIZING_POLICY: &str = "System Default";

pub(crate) struct Site {
    /// Scheme, host and port.
    pub url: String,
    pub org: Org,
    pub vdcs: Vec<Vdc>,
    pub networks: Vec<OrgNetwork>,
    pub catalogs: Vec<Catalog>,
    pub templates: Vec<Template>,
}

pub(crate) struct Org {
    pub id: Uuid,
    pub name: String,
    pub user: Uuid,
    pub sizing_policy: Uuid,
}

#[derive(Clone)]
pub(crate) struct Vdc {
    pub id: Uuid,
    pub name: String,
    pub storage_profile: Uuid,
}

#[derive(Clone)]
pub(crate) struct OrgNetwork {
    pub id: Uuid,
    pub name: String,
    pub vdc: Vdc,
    pub subnet: Subnet,
    /// Its address space, shared with its namesakes in other VDCs.
    pub space: Uuid,
}

#[derive(Clone)]
pub(crate) struct Catalog {
    pub id: Uuid,
    pub name: String,
}

pub(crate) struct Template {
    pub id: Uuid,
    pub item: Uuid,
    pub name: String,
    pub catalog: Catalog,
    pub eula: Option<String>,
    pub vms: Vec<Vm>,
}

/// Ids here follow from names, so that a configuration can hold them from run to run.
fn id_of(parent: Uuid, kind: &str, name: &str) -> Uuid {
    Uuid::new_v5(&parent, format!("{kind}/{name}").as_bytes())
}

impl Site {
    pub(crate) fn new(world: &World, url: String) -> Self {
        let name = world.org.name.as_ref().clone();
        let id = id_of(Uuid::nil(), "org", &name);
        let org = Org { id, name, user: id_of(id, "user", USER), sizing_policy: id_of(id, "policy", SIZING_POLICY) };
        let mut site = Self { url, org, vdcs: vec![], networks: vec![], catalogs: vec![], templates: vec![] };
        for vdc in &world.vdcs {
            site.add_vdc(vdc.name.as_ref(), &world.networks);
        }
        for catalog in &world.catalogs {
            site.add_catalog(catalog);
        }
        site
    }

    fn add_vdc(&mut self, name: &str, networks: &[world::Network]) {
        let id = id_of(self.org.id, "vdc", name);
        let vdc = Vdc { id, name: name.to_owned(), storage_profile: id_of(id, "storage", STORAGE_PROFILE) };
        let reaching = networks.iter().enumerate().filter(|(_, network)| network.reaches(name));
        self.networks.extend(reaching.map(|(place, network)| OrgNetwork {
            id: id_of(id, "network", network.name.as_ref()),
            name: network.name.as_ref().clone(),
            vdc: vdc.clone(),
            subnet: network.layout(),
            space: id_of(self.org.id, "space", &place.to_string()),
        }));
        self.vdcs.push(vdc);
    }

    fn add_catalog(&mut self, source: &world::Catalog) {
        let name = source.name.as_ref();
        let catalog = Catalog { id: id_of(self.org.id, "catalog", name), name: name.clone() };
        self.templates.extend(source.templates.iter().map(|template| {
            let name = template.name.as_ref();
            let id = id_of(catalog.id, "template", name);
            let vms = template.vms().into_iter();
            Template {
                id,
                item: id_of(catalog.id, "item", name),
                name: name.clone(),
                catalog: catalog.clone(),
                eula: template.eula.clone(),
                vms: vms.map(|(name, hardware)| Vm::template(id_of(id, "vm", name), name, hardware)).collect(),
            }
        }));
        self.catalogs.push(catalog);
    }

    /// The VDC that stores the templates.
    pub(crate) fn template_vdc(&self) -> &Vdc {
        &self.vdcs[0]
    }

    pub(crate) fn vdc(&self, id: Uuid) -> Result<&Vdc> {
        found(self.vdcs.iter().find(|vdc| vdc.id == id), Kind::Vdc, id)
    }

    pub(crate) fn network(&self, id: Uuid) -> Result<&OrgNetwork> {
        found(self.networks.iter().find(|network| network.id == id), Kind::Network, id)
    }

    pub(crate) fn catalog(&self, id: Uuid) -> Result<&Catalog> {
        found(self.catalogs.iter().find(|catalog| catalog.id == id), Kind::Catalog, id)
    }

    pub(crate) fn templates_in(&self, catalog: &Catalog) -> impl Iterator<Item = &Template> {
        self.templates.iter().filter(|template| template.catalog.id == catalog.id)
    }

    pub(crate) fn template(&self, id: Uuid) -> Result<&Template> {
        found(self.templates.iter().find(|template| template.id == id), Kind::Template, id)
    }

    pub(crate) fn catalog_item(&self, id: Uuid) -> Result<&Template> {
        found(self.templates.iter().find(|template| template.item == id), Kind::CatalogItem, id)
    }

    pub(crate) fn template_vms(&self) -> impl Iterator<Item = (&Template, &Vm)> {
        self.templates.iter().flat_map(|template| template.vms.iter().map(move |vm| (template, vm)))
    }

    pub(crate) fn template_vm(&self, id: Uuid) -> Result<(&Template, &Vm)> {
        found(self.template_vms().find(|(_, vm)| vm.id == id), Kind::TemplateVm, id)
    }
}

pub(super) fn found<T>(entity: Option<T>, kind: Kind, id: Uuid) -> Result<T> {
    entity.ok_or_else(|| ApiError::missing(kind.of(id)))
}
