//! A virtual machine, in a vApp or in a template.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::customization::Customization;
use super::disks::Disk;
use super::hardware::{Allocation, BootOptions, ExtraConfig, Firmware, Hardware, HotAdd, Policies};
use super::metadata::{Metadata, Properties};
use super::nics::{Nic, NicsRequest};
use super::offers::StorageProfile;
use super::site::Vdc;
use super::status::Status;
use super::vapp::Startup;
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::{Kind, Ref};

#[derive(Clone)]
pub(crate) struct Vm {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub local_id: String,
    pub origin: Option<Origin>,
    pub created: Seconds,
    pub status: Status,
    pub deployed: bool,
    pub hardware: Hardware,
    pub nics: Vec<Nic>,
    pub primary_nic: u32,
    pub customization: Customization,
    pub needs_customization: bool,
    pub metadata: Metadata,
    pub properties: Properties,
    pub tags: BTreeSet<String>,
    pub startup: Startup,
    pub power_ons: u32,
    pub customizations: u32,
}

/// What a VM or vApp was copied from.
#[derive(Clone)]
pub(crate) struct Origin {
    pub entity: Ref,
    pub name: String,
}

/// What a request sets on a VM. The rest stays as it is.
#[derive(Default)]
pub(crate) struct VmChange {
    pub name: Option<String>,
    pub description: Option<String>,
    pub cpus: Option<u32>,
    pub cores: Option<u32>,
    pub memory_mb: Option<u32>,
    pub cpu_allocation: Option<Allocation>,
    pub memory_allocation: Option<Allocation>,
    pub os_type: Option<String>,
    pub firmware: Option<Firmware>,
    pub version: Option<u32>,
    pub hot_add: Option<HotAdd>,
    pub nested_virtualization: Option<bool>,
    pub boot: Option<BootOptions>,
    /// Merged with what the VM has. An empty value removes its key.
    pub extra_config: BTreeMap<String, ExtraConfig>,
    pub disks: Option<Vec<Disk>>,
    #[expect(clippy::option_option, reason = "`Some(None)` empties the drive")]
    pub media: Option<Option<Uuid>>,
    pub storage_profile: Option<StorageProfile>,
    pub policies: Option<Policies>,
    /// Whether its sizing policy may resize a VM that runs.
    pub policy_resizes_hot: bool,
    pub nics: Option<NicsRequest>,
    pub customization: Option<Customization>,
    pub properties: Option<Properties>,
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
            nics: vec![Nic::of_template(0, None)],
            primary_nic: 0,
            customization: Customization::of_template(name),
            needs_customization: true,
            metadata: Metadata::default(),
            properties: Properties::default(),
            tags: BTreeSet::new(),
            startup: Startup::default(),
            power_ons: 0,
            customizations: 0,
        }
    }

    /// One with no disk, no NIC and no guest.
    pub(crate) fn empty(id: Uuid) -> Self {
        let hardware = Hardware { cpus: 1, tools: false, disks: Vec::new(), ..Hardware::default() };
        Self { nics: Vec::new(), customization: Customization::default(), ..Self::template(id, "", hardware) }
    }

    /// A copy for `vdc` that is in no vApp yet and holds no addresses. That of a running VM is suspended.
    pub(crate) fn copy(&self, id: Uuid, vdc: &Vdc) -> Self {
        let mut copy = Self {
            id,
            local_id: id.to_string(),
            origin: Some(Origin { entity: Kind::Vm.of(self.id), name: self.name.clone() }),
            status: if self.status.is_cold() { Status::POWERED_OFF } else { Status::SUSPENDED },
            deployed: false,
            nics: self.nics.iter().map(Nic::without_addresses).collect(),
            tags: BTreeSet::new(),
            power_ons: 0,
            customizations: 0,
            ..self.clone()
        };
        for disk in &mut copy.hardware.disks {
            disk.linked = vdc.fast_provisioning;
        }
        copy
    }

    /// A request for its NICs as they are.
    pub(crate) fn nics_request(&self) -> NicsRequest {
        NicsRequest { primary: self.primary_nic, nics: self.nics.iter().map(Nic::as_request).collect() }
    }

    fn check_created(&self) -> Result<()> {
        if self.status == Status::FAILED_CREATION {
            return Err(ApiError::wrong_state(format_args!("since VM \"{}\" could not be created", self.name)));
        }
        Ok(())
    }

    /// Refuses `purpose`, such as `copy it`, unless the VM is powered off.
    pub(crate) fn check_off(&self, purpose: impl std::fmt::Display) -> Result<()> {
        if !self.status.is_cold() {
            return Err(ApiError::wrong_state(format_args!("on VM \"{}\". Power off the VM to {purpose}", self.name)));
        }
        Ok(())
    }

    pub(crate) fn check_copyable(&self) -> Result<()> {
        self.check_created()?;
        if self.hardware.independent_disks().next().is_some() {
            return Err(ApiError::wrong_state(format_args!("since VM \"{}\" has an independent disk", self.name)));
        }
        Ok(())
    }

    /// Refuses a change that the VM's state does not allow.
    pub(crate) fn check_state_allows(&self, change: &VmChange) -> Result<()> {
        self.check_created()?;
        self.cold_part_of(change).map_or(Ok(()), |part| self.check_off(format_args!("change its {part}")))
    }

    fn cold_part_of(&self, change: &VmChange) -> Option<&'static str> {
        let (old, new) = (&self.hardware, self.hardware.with(change));
        let running = self.status == Status::POWERED_ON;
        let by_hand = !(change.policy_resizes_hot && new.policies.sizing.is_some_and(|policy| policy.sizes.is_some()));
        let cold = |old: u32, new: u32, hot_add: bool| by_hand && (new < old || (new > old && !(hot_add && running)));
        let nics = change.nics.as_ref();
        [
            ("number of CPUs", cold(old.cpus, new.cpus, old.hot_add.cpu)),
            ("cores per socket", cold(old.cores, new.cores, false)),
            ("memory", cold(old.memory_mb, new.memory_mb, old.hot_add.memory)),
            ("hot-add settings", old.hot_add != new.hot_add),
            ("operating system", old.os_type != new.os_type),
            ("firmware", old.firmware != new.firmware),
            ("hardware version", old.version != new.version),
            ("secure boot setting", old.boot.secure != new.boot.secure),
            ("nested virtualization", old.nested_virtualization != new.nested_virtualization),
            ("IDE disks", old.ide_disks().ne(new.ide_disks())),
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
    /// Whether it gives a copy of `source` other hardware, customization or properties, which takes time.
    pub(crate) fn adjusts(&self, source: &Vm) -> bool {
        source.hardware.with(self) != source.hardware
            || self.customization.as_ref().is_some_and(|settings| *settings != source.customization)
            || self.properties.as_ref().is_some_and(|properties| *properties != source.properties)
    }

    /// Without the hardware, customization and properties.
    pub(crate) fn without_settings(self) -> Self {
        let Self { name, description, nics, storage_profile, policies, .. } = self;
        Self { name, description, storage_profile, policies, nics, ..Self::default() }
    }
}
