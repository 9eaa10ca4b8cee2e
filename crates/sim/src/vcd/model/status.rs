//! Status codes, and the power operations that move a VM between them.

use super::vm::Vm;

/// A code of any value, since the controls can set ones that no client knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status(pub i32);

impl Status {
    pub(crate) const FAILED_CREATION: Self = Self(-1);
    pub(crate) const UNRESOLVED: Self = Self(0);
    pub(crate) const RESOLVED: Self = Self(1);
    pub(crate) const SUSPENDED: Self = Self(3);
    pub(crate) const POWERED_ON: Self = Self(4);
    pub(crate) const POWERED_OFF: Self = Self(8);
    pub(crate) const MIXED: Self = Self(10);
    pub(crate) const PARTIALLY_POWERED_OFF: Self = Self(20);

    /// The form that query records use.
    pub(crate) fn word(self) -> &'static str {
        const FROM_MINUS_ONE: [&str; 23] = [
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
        (-1..).zip(FROM_MINUS_ONE).find(|&(code, _)| code == self.0).map_or("UNRECOGNIZED", |(_, word)| word)
    }

    /// Whether a VM in this status has no running or frozen guest.
    pub(crate) fn is_cold(self) -> bool {
        matches!(self, Self::POWERED_OFF | Self::FAILED_CREATION)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Power {
    On,
    /// Power on and run guest customization again.
    OnAndCustomize,
    /// Take resources without starting.
    Deploy,
    Off,
    Shutdown,
    Suspend,
    DiscardSuspendedState,
    UndeployOff,
    UndeployShutdown,
    UndeploySuspend,
}

impl Power {
    /// Whether the operation has anything to do for this VM.
    pub(crate) fn applies_to(self, vm: &Vm) -> bool {
        let startable = matches!(vm.status, Status::POWERED_OFF | Status::SUSPENDED);
        match self {
            Self::On => startable,
            Self::OnAndCustomize | Self::Deploy => startable && !vm.deployed,
            Self::Off => !vm.status.is_cold(),
            Self::Shutdown | Self::Suspend => vm.status == Status::POWERED_ON,
            Self::DiscardSuspendedState => vm.status == Status::SUSPENDED,
            Self::UndeployOff | Self::UndeployShutdown | Self::UndeploySuspend => vm.deployed,
        }
    }

    pub(crate) fn deploys(self) -> bool {
        matches!(self, Self::On | Self::OnAndCustomize | Self::Deploy)
    }

    pub(crate) fn undeploys(self) -> bool {
        matches!(self, Self::UndeployOff | Self::UndeployShutdown | Self::UndeploySuspend)
    }

    pub(super) fn status_after(self, before: Status) -> Status {
        match self {
            Self::On | Self::OnAndCustomize => Status::POWERED_ON,
            Self::Deploy => before,
            Self::Suspend | Self::UndeploySuspend if !before.is_cold() => Status::SUSPENDED,
            _ => Status::POWERED_OFF,
        }
    }
}
