//! The format of a world file.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::path::Path;

use ipnet::Ipv4Net;
use serde::Deserialize;
use toml::Spanned;

use super::model::Hardware;
use super::version::Release;
use crate::addresses::{Subnet, is_host};
use crate::world_file::{self, Mistake};

type Name = Spanned<String>;

pub(crate) struct World {
    pub server: Server,
    pub org: Named,
    pub vdcs: Vec<Named>,
    pub networks: Vec<Network>,
    pub catalogs: Vec<Catalog>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    server: Server,
    org: Option<Named>,
    vdc: Option<Spanned<Vec<Named>>>,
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
pub(crate) struct Network {
    pub name: Name,
    subnet: Ipv4Net,
    gateway: Option<Spanned<Ipv4Addr>>,
    pool: Spanned<Vec<Ipv4Addr>>,
    dhcp: Option<Spanned<Vec<Ipv4Addr>>>,
    vdcs: Option<Vec<Name>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    pub name: Name,
    #[serde(default, rename = "template")]
    pub templates: Vec<Template>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Template {
    pub name: Name,
    pub eula: Option<String>,
    #[serde(default)]
    vm: Vec<TemplateVm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TemplateVm {
    name: Name,
    cpus: Option<u32>,
    cores: Option<u32>,
    memory: Option<u32>,
    disk: Option<u32>,
    os_type: Option<String>,
    tools: Option<bool>,
}

impl World {
    /// The default world, with the tables that the file at `path` has in place of its own.
    pub(crate) fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let default: File = toml::from_str(include_str!("default_world.toml"))?;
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

        let catalogs = self.catalog.iter().flatten();
        check_names("catalog", catalogs.clone().map(|catalog| &catalog.name))?;
        for catalog in catalogs {
            check_names("template", catalog.templates.iter().map(|template| &template.name))?;
            catalog.templates.iter().try_for_each(Template::check)?;
        }
        Ok(())
    }
}

impl Network {
    pub(crate) fn reaches(&self, vdc: &str) -> bool {
        self.vdcs.as_ref().is_none_or(|vdcs| vdcs.iter().any(|name| name.as_ref() == vdc))
    }

    pub(crate) fn layout(&self) -> Subnet {
        let range = |ends: &Spanned<Vec<Ipv4Addr>>| ends.as_ref()[0]..=ends.as_ref()[1];
        let first_host = Ipv4Addr::from_bits(self.subnet.network().to_bits() + 1);
        Subnet {
            net: self.subnet.trunc(),
            gateway: self.gateway.as_ref().map_or(first_host, |gateway| *gateway.as_ref()),
            pool: range(&self.pool),
            dhcp: self.dhcp.as_ref().map(range),
        }
    }

    fn check(&self, vdcs: &[Named]) -> Result<(), Mistake> {
        let subnet = self.subnet;
        let outside = |address| format!("{address} is not a host address in {subnet}");
        for range in std::iter::once(&self.pool).chain(&self.dhcp) {
            let ends = range.as_ref();
            require(ends.len() == 2 && ends.is_sorted(), range, "expected two addresses: the first, then the last")?;
            for &end in ends {
                require(is_host(subnet, end), range, outside(end))?;
            }
        }
        if let Some(gateway) = &self.gateway {
            require(is_host(subnet, *gateway.as_ref()), gateway, outside(*gateway.as_ref()))?;
        }
        if let Some(dhcp) = &self.dhcp {
            let (pool, range) = (self.pool.as_ref(), dhcp.as_ref());
            require(range[0] > pool[1] || range[1] < pool[0], dhcp, "`dhcp` overlaps `pool`")?;
        }
        for name in self.vdcs.iter().flatten() {
            require(vdcs.iter().any(|vdc| vdc.name == *name), name, format!("there is no VDC `{}`", name.as_ref()))?;
        }
        Ok(())
    }
}

impl Template {
    /// The name and hardware of each VM.
    pub(crate) fn vms(&self) -> Vec<(&str, Hardware)> {
        if self.vm.is_empty() {
            return vec![(self.name.as_ref(), Hardware::default())];
        }
        self.vm.iter().map(|vm| (vm.name.as_ref().as_str(), vm.hardware())).collect()
    }

    fn check(&self) -> Result<(), Mistake> {
        check_names("VM", self.vm.iter().map(|vm| &vm.name))?;
        self.vm
            .iter()
            .try_for_each(|vm| vm.hardware().check().map_err(|message| Mistake { span: vm.name.span(), message }))
    }
}

impl TemplateVm {
    fn hardware(&self) -> Hardware {
        let default = Hardware::default();
        Hardware {
            cpus: self.cpus.unwrap_or(default.cpus),
            cores: self.cores.unwrap_or(default.cores),
            memory_mb: self.memory.unwrap_or(default.memory_mb),
            disk_mb: self.disk.unwrap_or(default.disk_mb),
            os_type: self.os_type.clone().unwrap_or(default.os_type),
            tools: self.tools.unwrap_or(default.tools),
            ..default
        }
    }
}

fn check_names<'a>(kind: &str, names: impl Iterator<Item = &'a Name>) -> Result<(), Mistake> {
    let mut seen = HashSet::new();
    for name in names {
        let text = name.as_ref();
        let printable = !text.trim().is_empty() && !text.contains(char::is_control);
        require(printable, name, format!("the {kind} name is blank or holds a control character"))?;
        require(seen.insert(text), name, format!("there is already a {kind} named `{text}`"))?;
    }
    Ok(())
}

fn require<T>(holds: bool, place: &Spanned<T>, message: impl Into<String>) -> Result<(), Mistake> {
    if holds { Ok(()) } else { Err(Mistake { span: place.span(), message: message.into() }) }
}
