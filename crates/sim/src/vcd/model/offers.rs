//! What every VDC offers: storage profiles, compute policies, hardware versions and operating systems.

use std::ops::RangeInclusive;

use serde::Serialize;

/// A storage profile, by its name.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct StorageProfile(pub &'static str);

impl StorageProfile {
    pub(crate) const DEFAULT: Self = Self("*");
}

pub(crate) const STORAGE_PROFILES: [StorageProfile; 2] = [StorageProfile::DEFAULT, StorageProfile("fast")];

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub(crate) struct Policy {
    pub name: &'static str,
    /// Otherwise it is a placement policy.
    #[serde(skip)]
    pub is_sizing: bool,
    #[serde(skip)]
    pub sizes: Option<Sizes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub cpus: u32,
    pub cores: u32,
    pub memory_mb: u32,
}

impl Policy {
    pub(crate) const DEFAULT: Self = Self { name: "System Default", is_sizing: true, sizes: None };
}

pub(crate) const POLICIES: [Policy; 6] = [
    Policy::DEFAULT,
    Policy { name: "small", is_sizing: true, sizes: Some(Sizes { cpus: 1, cores: 1, memory_mb: 512 }) },
    Policy { name: "large", is_sizing: true, sizes: Some(Sizes { cpus: 4, cores: 2, memory_mb: 4096 }) },
    Policy { name: "any-size", is_sizing: true, sizes: None },
    Policy { name: "east", is_sizing: false, sizes: None },
    Policy { name: "west", is_sizing: false, sizes: None },
];

/// The numbers after `vmx-`.
pub(crate) const HARDWARE_VERSIONS: RangeInclusive<u32> = 13..=21;

/// Each OS type with its full name.
pub(crate) const OPERATING_SYSTEMS: [(&str, &str); 24] = [
    ("centos64Guest", "CentOS 4/5 or later (64-bit)"),
    ("centos7_64Guest", "CentOS 7 (64-bit)"),
    ("centos8_64Guest", "CentOS 8 (64-bit)"),
    ("debian10_64Guest", "Debian GNU/Linux 10 (64-bit)"),
    ("debian11_64Guest", "Debian GNU/Linux 11 (64-bit)"),
    ("debian12_64Guest", "Debian GNU/Linux 12 (64-bit)"),
    ("other3xLinux64Guest", "Other 3.x Linux (64-bit)"),
    ("otherGuest", "Other (32-bit)"),
    ("otherGuest64", "Other (64-bit)"),
    ("otherLinux64Guest", "Other Linux (64-bit)"),
    ("otherLinuxGuest", "Other Linux (32-bit)"),
    ("rhel7_64Guest", "Red Hat Enterprise Linux 7 (64-bit)"),
    ("rhel8_64Guest", "Red Hat Enterprise Linux 8 (64-bit)"),
    ("rhel9_64Guest", "Red Hat Enterprise Linux 9 (64-bit)"),
    ("sles10_64Guest", "SUSE Linux Enterprise 10 (64-bit)"),
    ("sles11_64Guest", "SUSE Linux Enterprise 11 (64-bit)"),
    ("sles12_64Guest", "SUSE Linux Enterprise 12 (64-bit)"),
    ("sles15_64Guest", "SUSE Linux Enterprise 15 (64-bit)"),
    ("ubuntu64Guest", "Ubuntu Linux (64-bit)"),
    ("ubuntuGuest", "Ubuntu Linux (32-bit)"),
    ("vmwarePhoton64Guest", "VMware Photon OS (64-bit)"),
    ("windows2019srv_64Guest", "Microsoft Windows Server 2019 (64-bit)"),
    ("windows9Server64Guest", "Microsoft Windows Server 2016 (64-bit)"),
    ("windows9_64Guest", "Microsoft Windows 10 (64-bit)"),
];
