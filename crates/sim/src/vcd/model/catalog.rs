//! Catalogs, with their vApp templates and media.

use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

use super::metadata::Metadata;
use super::networks::{Scope, VappNetwork, Wiring};
use super::nics::Nic;
use super::site::{Site, found};
use super::vm::Vm;
use crate::ids::id_of;
use crate::vcd::error::Result;
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::world;

/// 2024-01-01. Each catalog, template and medium is a day younger than the one before it.
const FIRST_DAY: Timestamp = Timestamp::constant(1_704_067_200, 0);

#[derive(Clone)]
pub(crate) struct Catalog {
    pub id: Uuid,
    pub name: String,
    pub created: Timestamp,
    pub metadata: Metadata,
}

/// A template or medium as its catalog lists it.
pub(crate) struct Listing {
    pub entity: Ref,
    pub item: Uuid,
    pub name: String,
    pub catalog: Catalog,
    pub created: Timestamp,
    pub metadata: Metadata,
}

pub(crate) struct Template {
    pub listing: Listing,
    pub eula: Option<String>,
    pub networks: Vec<VappNetwork>,
    pub vms: Vec<Vm>,
}

impl Listing {
    /// What stands for the image of a medium.
    pub(crate) fn content(&self) -> String {
        format!("The simulated image {}\n", self.name)
    }
}

impl Site {
    pub(super) fn next_day(&self) -> Timestamp {
        let days = self.catalogs.len() + self.templates.len() + self.media.len();
        FIRST_DAY + SignedDuration::from_hours(24) * i32::try_from(days).expect("a world file is small")
    }

    pub(super) fn add_catalog(&mut self, source: &world::Catalog) {
        let name = source.name.as_ref().clone();
        let (id, metadata) = (id_of(self.org.id, "catalog", &name), Metadata::of_strings(&source.metadata));
        let catalog = Catalog { id, name, created: self.next_day(), metadata };
        self.catalogs.push(catalog.clone());
        let listing = |site: &Self, kind: Kind, word, name: &String, metadata| Listing {
            entity: kind.of(id_of(id, word, name)),
            item: id_of(id, "item", name),
            name: name.clone(),
            catalog: catalog.clone(),
            created: site.next_day(),
            metadata: Metadata::of_strings(metadata),
        };
        for source in &source.templates {
            let listing = listing(self, Kind::Template, "template", source.name.as_ref(), &source.metadata);
            self.templates.push(Template::new(listing, source));
        }
        for source in &source.media {
            self.media.push(listing(self, Kind::Media, "media", source.name.as_ref(), &source.metadata));
        }
    }

    pub(crate) fn catalog(&self, id: Uuid) -> Result<&Catalog> {
        found(self.catalogs.iter().find(|catalog| catalog.id == id), Kind::Catalog, id)
    }

    pub(crate) fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.templates.iter().map(|template| &template.listing).chain(&self.media)
    }

    pub(crate) fn listings_in(&self, catalog: &Catalog) -> impl Iterator<Item = &Listing> {
        self.listings().filter(|listing| listing.catalog.id == catalog.id)
    }

    pub(crate) fn catalog_item(&self, id: Uuid) -> Result<&Listing> {
        found(self.listings().find(|listing| listing.item == id), Kind::CatalogItem, id)
    }

    pub(crate) fn medium(&self, id: Uuid) -> Result<&Listing> {
        found(self.media.iter().find(|medium| medium.entity.id == id), Kind::Media, id)
    }

    pub(crate) fn template(&self, id: Uuid) -> Result<&Template> {
        found(self.templates.iter().find(|template| template.listing.entity.id == id), Kind::Template, id)
    }

    pub(crate) fn template_vms(&self) -> impl Iterator<Item = (&Template, &Vm)> {
        self.templates.iter().flat_map(|template| template.vms.iter().map(move |vm| (template, vm)))
    }

    pub(crate) fn template_vm(&self, id: Uuid) -> Result<(&Template, &Vm)> {
        found(self.template_vms().find(|(_, vm)| vm.id == id), Kind::TemplateVm, id)
    }
}

impl Template {
    fn new(listing: Listing, source: &world::Template) -> Self {
        let id = listing.entity.id;
        let networks = source.networks.iter().map(|network| {
            let name = network.name.as_ref();
            VappNetwork::new(id_of(id, "network", name), name.clone(), Wiring::Isolated(Scope::plain(network.layout())))
        });
        let vm = |name: &str, hardware| Vm::template(id_of(id, "vm", name), name, hardware);
        let described = source.vms.iter().map(|source| {
            let mut vm = vm(source.name.as_ref(), source.hardware());
            if !source.networks.is_empty() {
                vm.nics = (0..)
                    .zip(&source.networks)
                    .map(|(index, name)| Nic::of_template(index, Some(name.as_ref())))
                    .collect();
            }
            Vm { metadata: Metadata::of_strings(&source.metadata), startup: source.startup(), ..vm }
        });
        let only = source.vms.is_empty().then(|| vm(&listing.name, super::Hardware::default()));
        Self { eula: source.eula.clone(), networks: networks.collect(), vms: described.chain(only).collect(), listing }
    }
}
