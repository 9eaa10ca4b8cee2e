/// The status code of a VM or vApp. Most codes say nothing about power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    On,
    Off,
}

/// The names of the codes from -1 up.
const NAMES: [&str; 23] = [
    "FAILED_CREATION",
    "UNRESOLVED",
    "RESOLVED",
    "DEPLOYED",
    "SUSPENDED",
    "POWERED_ON",
    "WAITING_FOR_INPUT",
    "UNKNOWN",
    "UNRECOGNIZED",
    "POWERED_OFF",
    "INCONSISTENT_STATE",
    "MIXED",
    "DESCRIPTOR_PENDING",
    "COPYING_CONTENTS",
    "DISK_CONTENTS_PENDING",
    "QUARANTINED",
    "QUARANTINE_EXPIRED",
    "REJECTED",
    "TRANSFER_TIMEOUT",
    "VAPP_UNDEPLOYED",
    "VAPP_PARTIALLY_DEPLOYED",
    "PARTIALLY_POWERED_OFF",
    "PARTIALLY_SUSPENDED",
];

impl Status {
    pub const FAILED_CREATION: Self = Self(-1);
    pub const SUSPENDED: Self = Self(3);
    pub const POWERED_ON: Self = Self(4);
    pub const POWERED_OFF: Self = Self(8);

    /// `None` for a code that is newer than this client.
    pub fn name(self) -> Option<&'static str> {
        NAMES.get(usize::try_from(self.0.checked_add(1)?).ok()?).copied()
    }

    /// `None` for a state that is neither on nor off, in which no power operation is safe to infer.
    pub fn power(self) -> Option<Power> {
        match self {
            Self::POWERED_ON => Some(Power::On),
            Self::POWERED_OFF | Self::SUSPENDED => Some(Power::Off),
            _ => None,
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({})", self.name().unwrap_or("an unknown status"), self.0)
    }
}
