//! The catalogs of a world file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Network;
use crate::vcd::model::{Disk, Hardware, MAX_NICS, Startup};
use crate::world_file::{Mistake, Name, check_names, require};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    pub name: Name,
    #[serde(default, rename = "template")]
    pub templates: Vec<Template>,
    #[serde(default)]
    pub media: Vec<Medium>,
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Medium {
    pub name: Name,
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Template {
    pub name: Name,
    pub eula: Option<String>,
    #[serde(default, rename = "vm")]
    pub vms: Vec<TemplateVm>,
    #[serde(default, rename = "network")]
    pub networks: Vec<Network>,
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TemplateVm {
    pub name: Name,
    cpus: Option<u32>,
    cores: Option<u32>,
    memory: Option<u32>,
    disk: Option<std::num::NonZeroU32>,
    os_type: Option<String>,
    tools: Option<bool>,
    /// The network of each NIC.
    #[serde(default)]
    pub networks: Vec<Name>,
    #[serde(default)]
    start_order: u16,
    #[serde(default)]
    start_delay: u16,
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

impl Catalog {
    pub(super) fn check(&self) -> Result<(), Mistake> {
        let templates = self.templates.iter().map(|template| &template.name);
        check_names("template", templates.clone())?;
        check_names("catalog item", templates.chain(self.media.iter().map(|medium| &medium.name)))?;
        self.templates.iter().try_for_each(Template::check)
    }
}

impl Template {
    fn check(&self) -> Result<(), Mistake> {
        check_names("VM", self.vms.iter().map(|vm| &vm.name))?;
        check_names("network", self.networks.iter().map(|network| &network.name))?;
        self.networks.iter().try_for_each(Network::check_in_template)?;
        for vm in &self.vms {
            vm.hardware().check().map_err(|message| Mistake { span: vm.name.span(), message })?;
            require(vm.networks.len() <= MAX_NICS as usize, &vm.name, format!("a VM has at most {MAX_NICS} NICs"))?;
            for name in &vm.networks {
                let exists = self.networks.iter().any(|network| network.name == *name);
                require(exists, name, format!("the template has no network `{}`", name.as_ref()))?;
            }
        }
        Ok(())
    }
}

impl TemplateVm {
    pub(crate) fn hardware(&self) -> Hardware {
        let default = Hardware::default();
        Hardware {
            cpus: self.cpus.unwrap_or(default.cpus),
            cores: self.cores.unwrap_or(default.cores),
            memory_mb: self.memory.unwrap_or(default.memory_mb),
            disks: self.disk.map_or(default.disks, |size_mb| vec![Disk::root(size_mb.get())]),
            os_type: self.os_type.clone().unwrap_or(default.os_type),
            tools: self.tools.unwrap_or(default.tools),
            ..default
        }
    }

    pub(crate) fn startup(&self) -> Startup {
        Startup { order: self.start_order, start_delay: self.start_delay, ..Startup::default() }
    }
}
