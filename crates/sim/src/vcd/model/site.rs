//! The part of the cloud that a tenant cannot change: organisation, VDCs, networks and catalogs.

use std::sync::{Arc, PoisonError, RwLock};

use uuid::Uuid;

use super::catalog::{Catalog, Listing, Template};
use super::metadata::Metadata;
use super::networks::{OrgNetwork, Scope};
use super::offers::{POLICIES, Policy, STORAGE_PROFILES, StorageProfile};
use crate::ids::id_of;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::{Kind, Ref};
use crate::vcd::world::{self, World};

pub(crate) const USER: &str = "lab-admin";
pub(crate) const SYSTEM_USER: &str = "administrator";
/// The name of each VDC's one edge gateway.
pub(crate) const EDGE_GATEWAY: &str = "lab-edge";

pub(crate) struct Site {
    /// Scheme, host and port.
    pub url: String,
    pub org: Org,
    /// The provider's organisation, which manages `org` and holds nothing itself.
    pub system: Org,
    pub vdcs: Vec<Vdc>,
    pub networks: Vec<OrgNetwork>,
    pub catalogs: Vec<Catalog>,
    pub templates: Vec<Template>,
    pub media: Vec<Listing>,
    pub policies: Vec<Policy>,
}

pub(crate) struct Org {
    pub id: Uuid,
    pub name: String,
    /// Its one user.
    pub user: Uuid,
    pub user_name: &'static str,
    pub role: &'static str,
}

impl Org {
    fn new(name: &str, user_name: &'static str, role: &'static str) -> Self {
        let id = id_of(Uuid::nil(), "org", name);
        Self { id, name: name.to_owned(), user: id_of(id, "user", user_name), user_name, role }
    }
}

#[derive(Clone)]
pub(crate) struct Vdc {
    pub id: Uuid,
    pub name: String,
    pub fast_provisioning: bool,
    /// Shared with the copies that vApps hold, since a rehearsal adds to it.
    storage_profiles: Arc<RwLock<Vec<StorageProfile>>>,
}

impl Vdc {
    pub(super) fn new(id: Uuid, name: &str, fast_provisioning: bool) -> Self {
        Self {
            id,
            name: name.into(),
            fast_provisioning,
            storage_profiles: Arc::new(RwLock::new(STORAGE_PROFILES.into())),
        }
    }

    pub(crate) fn storage_profiles(&self) -> Vec<StorageProfile> {
        self.storage_profiles.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Adds a storage profile, and says whether it is new.
    pub(super) fn offer(&self, name: &str) -> bool {
        let mut profiles = self.storage_profiles.write().unwrap_or_else(PoisonError::into_inner);
        let is_new = profiles.iter().all(|profile| profile.0 != name);
        profiles.extend(is_new.then(|| StorageProfile(name.to_owned().leak())));
        is_new
    }

    pub(crate) fn storage_profile(&self, profile: StorageProfile) -> Ref {
        Kind::StorageProfile.of(id_of(self.id, "storage", profile.0))
    }

    pub(crate) fn storage_profile_at(&self, entity: Ref) -> Result<StorageProfile> {
        self.storage_profiles().into_iter().find(|&profile| self.storage_profile(profile) == entity).ok_or_else(|| {
            ApiError::bad_request(format!("The StorageProfile {} is not in VDC \"{}\".", entity.id, self.name))
        })
    }

    pub(crate) fn edge_gateway(&self) -> Ref {
        Kind::EdgeGateway.of(id_of(self.id, "gateway", EDGE_GATEWAY))
    }
}

impl Site {
    pub(crate) fn new(world: &World, url: String) -> Self {
        let org = Org::new(world.org.name.as_ref(), USER, "Organization Administrator");
        let system = Org::new("System", SYSTEM_USER, "System Administrator");
        let mut site = Self {
            url,
            org,
            system,
            vdcs: vec![],
            networks: vec![],
            catalogs: vec![],
            templates: vec![],
            media: vec![],
            policies: POLICIES.into(),
        };
        for vdc in &world.vdcs {
            site.add_vdc(vdc, &world.networks);
        }
        for catalog in &world.catalogs {
            site.add_catalog(catalog);
        }
        site
    }

    fn add_vdc(&mut self, source: &world::Vdc, networks: &[world::Network]) {
        let name = source.name.as_ref();
        let id = id_of(self.org.id, "vdc", name);
        let vdc = Vdc::new(id, name, source.fast_provisioning);
        let reaching = networks.iter().enumerate().filter(|(_, network)| network.reaches(name));
        self.networks.extend(reaching.map(|(place, network)| OrgNetwork {
            id: id_of(id, "network", network.name.as_ref()),
            name: network.name.as_ref().clone(),
            kind: network.kind.unwrap_or_default(),
            vdc: vdc.clone(),
            scope: Scope::plain(network.layout()),
            secondary: network.secondary_layout(),
            space: id_of(self.org.id, "space", &place.to_string()),
            metadata: Metadata::of_strings(&network.metadata),
        }));
        self.vdcs.push(vdc);
    }

    /// The organisation of a login.
    pub(crate) fn org_of(&self, is_system: bool) -> &Org {
        if is_system { &self.system } else { &self.org }
    }

    /// The VDC that stores the templates and media.
    pub(crate) fn template_vdc(&self) -> &Vdc {
        &self.vdcs[0]
    }

    pub(crate) fn vdc(&self, id: Uuid) -> Result<&Vdc> {
        found(self.vdcs.iter().find(|vdc| vdc.id == id), Kind::Vdc, id)
    }

    pub(crate) fn network(&self, id: Uuid) -> Result<&OrgNetwork> {
        found(self.networks.iter().find(|network| network.id == id), Kind::Network, id)
    }

    pub(crate) fn networks_in(&self, vdc: &Vdc) -> impl Iterator<Item = &OrgNetwork> {
        self.networks.iter().filter(|network| network.vdc.id == vdc.id)
    }

    pub(crate) fn storage_profile(&self, entity: Ref) -> Result<(&Vdc, StorageProfile)> {
        let profile = self.vdcs.iter().find_map(|vdc| Some((vdc, vdc.storage_profile_at(entity).ok()?)));
        found(profile, entity.kind, entity.id)
    }

    /// The VDC that has this edge gateway.
    pub(crate) fn edge_gateway(&self, id: Uuid) -> Result<&Vdc> {
        found(self.vdcs.iter().find(|vdc| vdc.edge_gateway().id == id), Kind::EdgeGateway, id)
    }

    /// The one provider VDC behind all VDCs.
    pub(crate) fn provider_vdc(&self) -> Ref {
        Kind::ProviderVdc.of(id_of(self.org.id, "provider", ""))
    }

    /// One that a rehearsal knows only by its id is named by that.
    pub(crate) fn policy_ref(&self, policy: Policy) -> Ref {
        Kind::Policy.of(policy.name.parse().unwrap_or_else(|_| id_of(self.org.id, "policy", policy.name)))
    }

    pub(crate) fn policy(&self, id: Uuid) -> Result<Policy> {
        found(self.policies.iter().copied().find(|&policy| self.policy_ref(policy).id == id), Kind::Policy, id)
    }
}

pub(super) fn found<T>(entity: Option<T>, kind: Kind, id: Uuid) -> Result<T> {
    entity.ok_or_else(|| ApiError::missing(kind.of(id)))
}
