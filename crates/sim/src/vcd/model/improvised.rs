//! Adds to the site what a rehearsed configuration takes to exist.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::Ipv4Net;
use uuid::Uuid;

use super::{
    Catalog, Disk, Hardware, Listing, Metadata, NetworkKind, OrgNetwork, Policy, Scope, Site, Template, Vdc, Vm,
};
use crate::addresses::Subnet;
use crate::ids::id_of;
use crate::improvised::{MadeUp, Wanted, trailing_uuid};
use crate::vcd::refs::Kind;

/// A template's VM until the configuration names one.
const UNNAMED_VM: &str = "unnamed-vm";
/// The catalog of whatever is named only by its id.
const UNNAMED_CATALOG: &str = "unnamed-catalog";
/// Small, since a disk can be made larger but not smaller.
const DISK_MB: u32 = 1024;

impl Site {
    pub(crate) fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp) -> Option<()> {
        let name = wanted.label()?;
        match wanted.kind.as_str() {
            "VDC" => _ = self.improvise_vdc(&name, made),
            "catalog" => _ = self.improvise_catalog(&name, made),
            "template" => self.improvise_template(wanted, made)?,
            "media file" if !self.media.iter().any(|medium| is_listing_of(medium, wanted)) => {
                let listing = self.improvise_listing(Kind::Media, wanted, made)?;
                self.media.push(listing);
            }
            "storage profile" => {
                let vdc = self.improvise_vdc(wanted.within.as_ref()?, made);
                if vdc.offer(&name) {
                    made.note(&wanted.kind, &name);
                }
            }
            "sizing policy" | "placement policy" => {
                let is_it = |it: &Policy| it.name == name || Some(self.policy_ref(*it).id) == wanted.uuid();
                if !self.policies.iter().any(is_it) {
                    made.note(&wanted.kind, &name);
                    self.policies.push(Policy {
                        name: name.leak(),
                        is_sizing: wanted.kind == "sizing policy",
                        sizes: None,
                    });
                }
            }
            "network" | "routed network" => self.improvise_network(NetworkKind::Routed, wanted, made)?,
            "isolated network" => self.improvise_network(NetworkKind::Isolated, wanted, made)?,
            "direct network" => self.improvise_network(NetworkKind::Direct, wanted, made)?,
            _ => {}
        }
        Some(())
    }

    /// `key` is a name or an id.
    fn improvise_vdc(&mut self, key: &str, made: &mut MadeUp) -> Vdc {
        let id = trailing_uuid(key);
        if let Some(vdc) = self.vdcs.iter().find(|vdc| vdc.name == key || Some(vdc.id) == id) {
            return vdc.clone();
        }
        made.note("VDC", key);
        let vdc = Vdc::new(id.unwrap_or_else(|| id_of(self.org.id, "vdc", key)), key, false);
        self.vdcs.push(vdc.clone());
        vdc
    }

    /// `key` is a name or an id.
    fn improvise_catalog(&mut self, key: &str, made: &mut MadeUp) -> Catalog {
        let id = trailing_uuid(key);
        if let Some(catalog) = self.catalogs.iter().find(|catalog| catalog.name == key || Some(catalog.id) == id) {
            return catalog.clone();
        }
        if key != UNNAMED_CATALOG {
            made.note("catalog", key);
        }
        let id = id.unwrap_or_else(|| id_of(self.org.id, "catalog", key));
        let catalog = Catalog { id, name: key.into(), created: self.next_day(), metadata: Metadata::default() };
        self.catalogs.push(catalog.clone());
        catalog
    }

    fn improvise_listing(&mut self, kind: Kind, wanted: &Wanted, made: &mut MadeUp) -> Option<Listing> {
        let name = wanted.label()?;
        let catalog = self.improvise_catalog(wanted.within.as_deref().unwrap_or(UNNAMED_CATALOG), made);
        made.note(&wanted.kind, &name);
        let id = wanted.uuid().unwrap_or_else(|| id_of(catalog.id, &wanted.kind, &name));
        let (item, created) = (id_of(id, "item", &name), self.next_day());
        Some(Listing { entity: kind.of(id), item, name, catalog, created, metadata: Metadata::default() })
    }

    fn improvise_template(&mut self, wanted: &Wanted, made: &mut MadeUp) -> Option<()> {
        let vm = |id: Uuid, name: &str| {
            Vm::template(id, name, Hardware { disks: vec![Disk::root(DISK_MB)], ..Hardware::default() })
        };
        if !self.templates.iter().any(|template| is_listing_of(&template.listing, wanted)) {
            let listing = self.improvise_listing(Kind::Template, wanted, made)?;
            let vms = vec![vm(id_of(listing.entity.id, "vm", UNNAMED_VM), UNNAMED_VM)];
            self.templates.push(Template { listing, eula: None, networks: Vec::new(), vms });
        }
        let template = self.templates.iter_mut().find(|template| is_listing_of(&template.listing, wanted))?;
        for name in &wanted.parts {
            if template.vms.iter().any(|vm| vm.name == *name) {
                continue;
            }
            made.note("template VM", name);
            match template.vms.iter_mut().find(|vm| vm.name == UNNAMED_VM) {
                // It keeps its id, which a client may already hold.
                Some(unnamed) => *unnamed = vm(unnamed.id, name),
                None => template.vms.push(vm(id_of(template.listing.entity.id, "vm", name), name)),
            }
        }
        Some(())
    }

    /// The real subnet is unknown, so this one holds every IPv4 address. Its pools are in the shared range 100.64/10.
    fn improvise_network(&mut self, kind: NetworkKind, wanted: &Wanted, made: &mut MadeUp) -> Option<()> {
        let (name, vdc) = (wanted.name.clone()?, self.improvise_vdc(wanted.within.as_ref()?, made));
        if self.networks_in(&vdc).any(|network| network.name == name) {
            return Some(());
        }
        made.note("network", &name);
        let second = 64 + u8::try_from(self.networks.len() % 64).ok()?;
        let address = |third, fourth| IpAddr::from(Ipv4Addr::new(100, second, third, fourth));
        let subnet = Subnet {
            net: Ipv4Net::default().into(),
            gateway: address(0, 1),
            pools: vec![address(0, 10)..=address(127, 254)],
            dhcp: Some(address(128, 1)..=address(191, 254)),
        };
        let (id, scope, metadata) = (id_of(vdc.id, "network", &name), Scope::plain(subnet), Metadata::default());
        self.networks.push(OrgNetwork { id, name, kind, vdc, scope, secondary: None, space: id, metadata });
        Some(())
    }
}

fn is_listing_of(listing: &Listing, wanted: &Wanted) -> bool {
    let in_place = wanted.within.as_ref().is_none_or(|catalog| listing.catalog.name == *catalog);
    Some(listing.entity.id) == wanted.uuid() || (wanted.name.as_ref() == Some(&listing.name) && in_place)
}
