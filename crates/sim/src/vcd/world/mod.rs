//! The format of a world file.

mod catalog;
mod network;

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

pub(crate) use self::catalog::{Catalog, Template};
pub(crate) use self::network::Network;
use super::version::Release;
use crate::world_file::{self, Mistake, Name, check_names, require};

pub(crate) struct World {
    pub server: Server,
    pub org: Named,
    pub vdcs: Vec<Vdc>,
    pub networks: Vec<Network>,
    pub catalogs: Vec<Catalog>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    server: Server,
    org: Option<Named>,
    vdc: Option<Spanned<Vec<Vdc>>>,
    network: Option<Vec<Network>>,
    catalog: Option<Vec<Catalog>>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Server {
    pub version: Release,
    /// In real seconds: at high speed a simulated timeout would pass between any two requests.
    pub session_idle_seconds: Spanned<f64>,
    pub running_operation_limit: usize,
    pub queued_operation_limit: usize,
    pub half_failed_batch: HalfFailedBatch,
    pub children_carry_spec: bool,
    pub embedded_passwords: bool,
    pub recompose_starts_all: bool,
    pub inline_spec_section: bool,
    pub inline_product_section: bool,
    pub policy_resizes_running_vm: bool,
    pub instantiate_keeps_networks: bool,
    pub running_vapp_drops_all_networks: bool,
    pub missing_entity_status: Spanned<u16>,
}

impl Default for Server {
    fn default() -> Self {
        Self {
            version: Release::DEFAULT,
            session_idle_seconds: Spanned::new(0..0, 1800.0),
            running_operation_limit: 0,
            queued_operation_limit: 0,
            half_failed_batch: HalfFailedBatch::Keep,
            children_carry_spec: true,
            embedded_passwords: false,
            recompose_starts_all: true,
            inline_spec_section: false,
            inline_product_section: false,
            policy_resizes_running_vm: true,
            instantiate_keeps_networks: true,
            running_vapp_drops_all_networks: false,
            missing_entity_status: Spanned::new(0..0, 403),
        }
    }
}

/// What remains of a task when one of its items fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum HalfFailedBatch {
    /// The items before it, and the VM that failed, with status -1.
    Keep,
    /// The items before it.
    KeepUsable,
    /// Nothing.
    Rollback,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Named {
    pub name: Name,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vdc {
    pub name: Name,
    #[serde(default)]
    pub fast_provisioning: bool,
    /// How many empty vApps of other people it holds.
    #[serde(default)]
    pub other_vapps: u16,
}

impl World {
    /// The default world, with the tables that the file at `path` has in place of its own.
    pub(crate) fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let default: File = toml::from_str(include_str!("default.toml"))?;
        let file = match path {
            Some(path) => world_file::read(path, |file: &File| file.check(&default))?,
            None => File::default(),
        };
        Ok(Self {
            server: file.server,
            org: file.org.or(default.org).expect("the default world has an organisation"),
            vdcs: file.vdc.or(default.vdc).map(Spanned::into_inner).unwrap_or_default(),
            networks: file.network.or(default.network).unwrap_or_default(),
            catalogs: file.catalog.or(default.catalog).unwrap_or_default(),
        })
    }
}

impl File {
    fn check(&self, default: &Self) -> Result<(), Mistake> {
        let Server { session_idle_seconds: idle, missing_entity_status: status, .. } = &self.server;
        require(*idle.as_ref() > 0.0, idle, "`session_idle_seconds` must be above 0")?;
        require([403, 404].contains(status.as_ref()), status, "`missing_entity_status` must be 403 or 404")?;
        check_names("organisation", self.org.iter().map(|org| &org.name))?;

        if let Some(Named { name }) = &self.org {
            require(!name.as_ref().eq_ignore_ascii_case("System"), name, "`System` is the provider's organisation")?;
        }

        let vdcs = self.vdc.as_ref().or(default.vdc.as_ref()).expect("the default world has VDCs");
        require(!vdcs.as_ref().is_empty(), vdcs, "a world needs at least one VDC")?;
        check_names("VDC", vdcs.as_ref().iter().map(|vdc| &vdc.name))?;

        let networks = self.network.iter().flatten();
        for vdc in vdcs.as_ref() {
            let reaching = networks.clone().filter(|network| network.reaches(vdc.name.as_ref()));
            check_names("network", reaching.map(|network| &network.name))?;
        }
        for network in networks {
            network.check(vdcs.as_ref())?;
        }

        let mut catalogs = self.catalog.iter().flatten();
        check_names("catalog", catalogs.clone().map(|catalog| &catalog.name))?;
        catalogs.try_for_each(Catalog::check)
    }
}
