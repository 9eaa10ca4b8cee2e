//! A VM's virtual hardware, and where it runs.

use std::collections::BTreeMap;

use serde::Serialize;
use uuid::Uuid;

use super::disks::Disk;
use super::offers::{OPERATING_SYSTEMS, Policy, StorageProfile};
use super::vm::VmChange;

/// Its serialized form is part of the cloud's condition.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Hardware {
    pub cpus: u32,
    /// Cores in each socket.
    pub cores: u32,
    #[serde(rename = "memory")]
    pub memory_mb: u32,
    pub cpu_allocation: Allocation,
    pub memory_allocation: Allocation,
    pub os_type: String,
    pub firmware: Firmware,
    #[serde(rename = "hardware_version")]
    pub version: u32,
    /// Whether the guest runs VMware Tools.
    #[serde(skip)]
    pub tools: bool,
    pub hot_add: HotAdd,
    pub nested_virtualization: bool,
    pub boot: BootOptions,
    #[serde(skip)]
    pub extra_config: BTreeMap<String, ExtraConfig>,
    /// Ordered by id.
    #[serde(skip)]
    pub disks: Vec<Disk>,
    /// What is in the CD drive.
    #[serde(skip)]
    pub media: Option<Uuid>,
    pub storage_profile: StorageProfile,
    pub policies: Policies,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct HotAdd {
    pub cpu: bool,
    pub memory: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Firmware {
    Bios,
    Efi,
}

impl Firmware {
    pub(crate) const ALL: [Self; 2] = [Self::Bios, Self::Efi];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Bios => "bios",
            Self::Efi => "efi",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Allocation {
    pub reservation: u32,
    pub limit: Option<u32>,
    pub shares: Shares,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Shares {
    Low,
    #[default]
    Normal,
    High,
    #[serde(untagged)]
    Custom(u32),
}

impl Allocation {
    /// With -1 for none.
    pub(crate) fn signed_limit(self) -> i64 {
        self.limit.map_or(-1, i64::from)
    }

    /// The OVF `Weight`.
    pub(crate) fn weight(self) -> u32 {
        if let Shares::Custom(shares) = self.shares { shares } else { 0 }
    }
}

impl Shares {
    /// The level, and the count that it gives where the normal level gives `normal`.
    pub(crate) fn level_and_count(self, normal: u64) -> (&'static str, u64) {
        match self {
            Self::Low => ("LOW", normal / 2),
            Self::Normal => ("NORMAL", normal),
            Self::High => ("HIGH", normal * 2),
            Self::Custom(count) => ("CUSTOM", count.into()),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct BootOptions {
    pub delay: u32,
    /// Holds for one boot.
    pub enter_setup: bool,
    pub retry: bool,
    pub retry_delay: u32,
    pub secure: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ExtraConfig {
    pub value: String,
    pub required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct Policies {
    pub sizing: Option<Policy>,
    pub placement: Option<Policy>,
}

impl Policies {
    pub(crate) const DEFAULT: Self = Self { sizing: Some(Policy::DEFAULT), placement: None };
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            cpus: 2,
            cores: 1,
            memory_mb: 1024,
            cpu_allocation: Allocation::default(),
            memory_allocation: Allocation::default(),
            os_type: "ubuntu64Guest".to_owned(),
            firmware: Firmware::Bios,
            version: 19,
            tools: true,
            hot_add: HotAdd::default(),
            nested_virtualization: false,
            boot: BootOptions::default(),
            extra_config: BTreeMap::new(),
            disks: vec![Disk::root(16384)],
            media: None,
            storage_profile: StorageProfile::DEFAULT,
            policies: Policies::DEFAULT,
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
        if self.memory_allocation.reservation > memory_mb {
            return Err(format!("The memory reservation must not exceed the memory size ({memory_mb} MB)."));
        }
        if self.boot.secure && self.firmware != Firmware::Efi {
            return Err("Secure boot needs the firmware efi.".to_owned());
        }
        Ok(())
    }

    pub(crate) fn with(&self, change: &VmChange) -> Self {
        let policies = change.policies.unwrap_or(self.policies);
        let sets_sizes = change.policies.is_some() || change.cpus.or(change.memory_mb).is_some();
        let fixed = policies.sizing.and_then(|policy| policy.sizes).filter(|_| sets_sizes);
        let mut extra_config = self.extra_config.clone();
        extra_config.extend(change.extra_config.clone());
        extra_config.retain(|_, entry| !entry.value.is_empty());
        let mut disks = change.disks.as_ref().unwrap_or(&self.disks).clone();
        disks.sort_by_key(|disk| disk.slot.id());
        Self {
            cpus: fixed.map(|sizes| sizes.cpus).or(change.cpus).unwrap_or(self.cpus),
            cores: fixed.map(|sizes| sizes.cores).or(change.cores).unwrap_or(self.cores),
            memory_mb: fixed.map(|sizes| sizes.memory_mb).or(change.memory_mb).unwrap_or(self.memory_mb),
            cpu_allocation: change.cpu_allocation.unwrap_or(self.cpu_allocation),
            memory_allocation: change.memory_allocation.unwrap_or(self.memory_allocation),
            os_type: change.os_type.as_ref().unwrap_or(&self.os_type).clone(),
            firmware: change.firmware.unwrap_or(self.firmware),
            version: change.version.unwrap_or(self.version),
            tools: self.tools,
            hot_add: change.hot_add.unwrap_or(self.hot_add),
            nested_virtualization: change.nested_virtualization.unwrap_or(self.nested_virtualization),
            boot: change.boot.unwrap_or(self.boot),
            extra_config,
            disks,
            media: change.media.unwrap_or(self.media),
            storage_profile: change.storage_profile.unwrap_or(self.storage_profile),
            policies,
        }
    }

    pub(crate) fn os_name(&self) -> &str {
        OPERATING_SYSTEMS.iter().find(|(os_type, _)| *os_type == self.os_type).map_or(&self.os_type, |(_, name)| name)
    }

    pub(crate) fn storage_profile_of(&self, disk: &Disk) -> StorageProfile {
        disk.storage_profile.unwrap_or(self.storage_profile)
    }

    pub(crate) fn independent_disks(&self) -> impl Iterator<Item = Uuid> {
        self.disks.iter().filter_map(Disk::independent_id)
    }

    pub(super) fn ide_disks(&self) -> impl Iterator<Item = &Disk> {
        self.disks.iter().filter(|disk| disk.slot.bus.is_ide())
    }
}
