//! A virtual machine, in a vApp or in a template.

use uuid::Uuid;

use super::customization::Customization;
use super::nics::{Nic, NicsRequest};
use super::status::Status;
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};

pub(crate) const HARDWARE_VERSION: &str = "vmx-19";
pub(crate) const FIRMWARE: &str = "bios";
pub(crate) const DISK_ID: u32 = 2000;

#[derive(Clone)]
pub(crate) struct Vm {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub local_id: String,
    /// The id and name of the template VM that it was made from.
    pub origin: Option<(Uuid, String)>,
    pub created: Seconds,
    pub status: Status,
    pub deployed: bool,
    pub hardware: Hardware,
    pub nics: Vec<Nic>,
    pub primary_nic: u32,
    pub customization: Customization,
    pub needs_customization: bool,
    pub power_ons: u32,
    pub customizations: u32,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Hardware {
    pub cpus: u32,
    /// Cores in each socket.
    pub cores: u32,
    pub memory_mb: u32,
    pub disk_mb: u32,
    pub os_type: String,
    /// Whether the guest runs VMware Tools.
    pub tools: bool,
    pub hot_add: HotAdd,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct HotAdd {
    pub cpu: bool,
    pub memory: bool,
}

/// What a request sets on a VM. The rest stays as it is.
#[derive(Default)]
pub(crate) struct VmChange {
    pub name: Option<String>,
    pub description: Option<String>,
    pub cpus: Option<u32>,
    pub cores: Option<u32>,
    pub memory_mb: Option<u32>,
    pub hot_add: Option<HotAdd>,
    pub nics: Option<NicsRequest>,
    pub customization: Option<Customization>,
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            cpus: 2,
            cores: 1,
            memory_mb: 1024,
            disk_mb: 16384,
            os_type: "ubuntu64Guest".to_owned(),
            tools: true,
            hot_add: HotAdd::default(),
        }
    }
}

impl Hardware {
    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { cpus, cores, memory_mb, .. } = *self;
        if cpus == 0 || !cpus.is_multiple_of(cores) {
            return Err(format!(
                "The number of CPUs ({cpus}) must be a positive multiple of the cores per socket ({cores})."
            ));
        }
        if memory_mb == 0 || !memory_mb.is_multiple_of(4) {
            return Err(format!("The memory size ({memory_mb} MB) must be a positive multiple of 4 MB."));
        }
        Ok(())
    }

    pub(crate) fn with(&self, change: &VmChange) -> Self {
        Self {
            cpus: change.cpus.unwrap_or(self.cpus),
            cores: change.cores.unwrap_or(self.cores),
            memory_mb: change.memory_mb.unwrap_or(self.memory_mb),
            hot_add: change.hot_add.unwrap_or(self.hot_add),
            ..self.clone()
        }
    }

    pub(crate) fn os_name(&self) -> &str {
        match self.os_type.as_str() {
            "ubuntu64Guest" => "Ubuntu Linux (64-bit)",
            "otherLinux64Guest" => "Other Linux (64-bit)",
            other => other,
        }
    }
}

impl Vm {
    pub(super) fn template(id: Uuid, name: &str, hardware: Hardware) -> Self {
        Self {
            id,
            name: name.to_owned(),
            description: String::new(),
            local_id: id.to_string(),
            origin: None,
            created: 0.0,
            status: Status::POWERED_OFF,
            deployed: false,
            hardware,
            nics: vec![Nic::unconnected()],
            primary_nic: 0,
            customization: Customization::of_template(name),
            needs_customization: true,
            power_ons: 0,
            customizations: 0,
        }
    }

    /// A copy that is in no vApp yet.
    pub(crate) fn copy(&self, id: Uuid) -> Self {
        Self { id, local_id: id.to_string(), origin: Some((self.id, self.name.clone())), ..self.clone() }
    }

    /// Refuses a change that the VM's state does not allow.
    pub(crate) fn check_state_allows(&self, change: &VmChange) -> Result<()> {
        let name = &self.name;
        if self.status == Status::FAILED_CREATION {
            return Err(ApiError::wrong_state(format_args!("since VM \"{name}\" could not be created")));
        }
        match self.cold_part_of(change) {
            Some(part) if !self.status.is_cold() => {
                Err(ApiError::wrong_state(format_args!("on VM \"{name}\". Power off the VM to change its {part}")))
            }
            _ => Ok(()),
        }
    }

    fn cold_part_of(&self, change: &VmChange) -> Option<&'static str> {
        let (old, new) = (&self.hardware, self.hardware.with(change));
        let running = self.status == Status::POWERED_ON;
        let cold = |old: u32, new: u32, hot_add: bool| new < old || (new > old && !(hot_add && running));
        let nics = change.nics.as_ref();
        [
            ("number of CPUs", cold(old.cpus, new.cpus, old.hot_add.cpu)),
            ("cores per socket", old.cores != new.cores),
            ("memory", cold(old.memory_mb, new.memory_mb, old.hot_add.memory)),
            ("hot-add settings", old.hot_add != new.hot_add),
            ("primary NIC", nics.is_some_and(|request| request.nics.is_empty() && !self.nics.is_empty())),
            ("network adapter type", nics.is_some_and(|request| request.changes_an_adapter_of(&self.nics))),
        ]
        .into_iter()
        .find_map(|(part, is_cold)| is_cold.then_some(part))
    }

    pub(crate) fn check_deletable(&self) -> Result<()> {
        if self.deployed {
            return Err(ApiError::wrong_state(format_args!("on VM \"{}\". Stop the VM and try again", self.name)));
        }
        Ok(())
    }
}

impl VmChange {
    /// Whether it gives a copy of `source` other hardware or customization, which takes time.
    pub(crate) fn adjusts(&self, source: &Vm) -> bool {
        source.hardware.with(self) != source.hardware
            || self.customization.as_ref().is_some_and(|settings| *settings != source.customization)
    }

    /// Without the hardware and customization.
    pub(crate) fn without_settings(self) -> Self {
        Self { name: self.name, description: self.description, nics: self.nics, ..Self::default() }
    }
}
