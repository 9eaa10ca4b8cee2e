//! Adds to the classic side what a rehearsed configuration takes to exist.

use super::offers::holds;
use super::roles::account_of;
use super::services::Service;
use super::tree::{NETWORKS, SERVICES, Tree};
use super::{Classic, networks};
use crate::improvised::{MadeUp, Wanted};

impl Classic {
    /// For what a client looks up before it writes.
    pub(crate) fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp) {
        let (name, location) =
            (wanted.name.as_deref().unwrap_or_default(), wanted.within.as_deref().unwrap_or_default());
        match &*wanted.kind {
            "classic image" if !self.offers.has_image(name) => {
                let system = if name.to_lowercase().contains("windows") { "Windows" } else { "Linux" };
                self.offers.os_images.push([name, name, system, "2017-01-01T00:00:00Z"].map(Into::into));
            }
            "hosted service" if self.service(name).is_err() => {
                let settings = Tree::new("CreateHostedService").leaf("ServiceName", name).leaf("Location", location);
                self.services.insert(name.to_ascii_lowercase(), Service { settings, deployment: None });
            }
            "classic network" if networks::named(&self.networks, networks::SITES, name).is_none() => {
                let range = |element, prefix| Tree::new(element).leaf("AddressPrefix", prefix);
                let subnet =
                    range("Subnet", "10.0.0.0/16").having("name", wanted.parts.first().map_or("default", |it| it));
                let site = Tree::new("VirtualNetworkSite").having("name", name).having("Location", location);
                let site = site.with([range("AddressSpace", "10.0.0.0/8"), Tree::new("Subnets").with([subnet])]);
                self.networks.ensure("VirtualNetworkConfiguration").ensure("VirtualNetworkSites").children.push(site);
            }
            _ => return,
        }
        made.note(&wanted.kind, name);
    }

    /// For what the body of a request names.
    pub(crate) fn improvise_for(&mut self, body: &[u8], made: &mut MadeUp) {
        let mut next = Vec::from_iter([SERVICES, NETWORKS].into_iter().find_map(|it| Tree::parse(body, it).ok()));
        while let Some(element) = next.pop() {
            let (offers, text) = (&mut self.offers, element.text.as_str());
            if element.name == "RoleSize" && offers.size(text).is_err() {
                made.note("classic size", text);
                offers.sizes.push((text.into(), 16, 65_536));
            }
            let stock = &mut offers.stock;
            let named = match &*element.name {
                "Location" => Some((&mut offers.locations, "location", text)),
                "VirtualNetworkSite" => Some((&mut offers.locations, "location", element.attribute("Location"))),
                "MediaLink" | "MediaLocation" => {
                    Some((&mut stock.storage_accounts, "storage account", account_of(text)))
                }
                "Fingerprint" => Some((&mut stock.service_certificates, "certificate", text)),
                "NetworkSecurityGroup" => {
                    let name = if text.is_empty() { element.text("Name") } else { text };
                    Some((&mut stock.security_groups, "classic security group", name))
                }
                _ => None,
            };
            if let Some((list, kind, name)) = named.filter(|(list, _, name)| !name.is_empty() && !holds(list, name)) {
                made.note(kind, name);
                list.push(name.into());
            }
            next.extend(element.children);
        }
    }
}
