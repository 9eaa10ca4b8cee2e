//! Instance groups.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use vmuster_document::Origin;

use super::{Job, Properties};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    pub lifecycle: Lifecycle,
    /// The total over all zones.
    pub instances: u32,
    /// As listed, or else those that all its networks share. Every network but a vip one serves each of them.
    pub zones: Arc<[String]>,
    pub networks: Vec<GroupNetwork>,
    pub stemcell: Stemcell,
    /// Exactly one of this and `vm_resources` is set.
    pub vm_type: Option<VmType>,
    pub vm_resources: Option<VmResources>,
    /// Their properties go over the VM type's, in this order.
    pub vm_extensions: Vec<VmType>,
    pub disks: Vec<Disk>,
    pub env: Properties,
    /// The deployment's, with the group's laid over them.
    pub tags: BTreeMap<String, String>,
    /// The deployment's, with the group's laid over it key by key.
    pub update: Update,
    pub migrated_from: Vec<Migration>,
    /// Its own, then those of the addons that apply. Empty with `vms_only`.
    pub jobs: Vec<Job>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lifecycle {
    #[default]
    Service,
    /// Has no VM in a deploy.
    Errand,
}

/// A group's use of a network.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupNetwork {
    pub name: String,
    /// None, or one for each instance, in list order. On a manual network each is static in a subnet of the group's zones.
    pub static_ips: Vec<StaticIp>,
    /// Sorted, out of `addressable`, `dns` and `gateway`. Exactly one network of a group has each of the last two.
    pub default: Vec<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StaticIp {
    pub address: IpAddr,
    pub origin: Origin,
}

/// At least one of `name` and `os` is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stemcell {
    /// None for a resource pool's.
    pub alias: Option<String>,
    pub name: Option<String>,
    pub os: Option<String>,
    pub version: String,
    pub origin: Origin,
}

impl Stemcell {
    /// A full name, such as `bosh-aws-xen-ubuntu-noble-go_agent`, holds that of its system.
    pub(crate) fn runs(&self, os: &str) -> bool {
        self.os.as_deref() == Some(os)
            || self.name.as_ref().is_some_and(|name| format!("-{name}-").contains(&format!("-{os}-")))
    }
}

/// A VM type, resource pool or VM extension.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VmType {
    pub name: String,
    pub cloud_properties: Properties,
    pub origin: Origin,
}

/// A size that the cloud turns into properties.
#[derive(Clone, Debug, PartialEq)]
pub struct VmResources {
    pub cpu: u32,
    pub ram_mib: u64,
    pub ephemeral_disk_mib: u64,
    pub origin: Origin,
}

/// A persistent disk of each instance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disk {
    /// Set for an item of `persistent_disks`, and safe as a folder's name. None for a group's one disk.
    pub name: Option<String>,
    /// Above zero.
    pub size_mib: u64,
    pub cloud_properties: Properties,
    pub origin: Origin,
}

/// A group whose instances this one takes over.
#[derive(Clone, Debug, PartialEq)]
pub struct Migration {
    pub name: String,
    /// The zone of its instances that had none. It is one of the group's.
    pub zone: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub canaries: Amount,
    pub max_in_flight: Amount,
    pub canary_watch_time: WatchTime,
    pub update_watch_time: WatchTime,
    pub serial: bool,
    /// `vm_strategy: create-swap-delete`: a new VM is made before the old one is deleted.
    pub create_swap_delete: bool,
    /// `initial_deploy_az_update_strategy: parallel`: the first deploy does not go zone by zone.
    pub parallel_first_deploy: bool,
}

impl Default for Update {
    fn default() -> Self {
        Self {
            canaries: Amount::Count(1),
            max_in_flight: Amount::Count(1),
            canary_watch_time: WatchTime::default(),
            update_watch_time: WatchTime::default(),
            serial: true,
            create_swap_delete: false,
            parallel_first_deploy: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WatchTime {
    pub min: Duration,
    pub max: Duration,
}

/// A number of instances, written `3` or `25%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Count(u32),
    Percent(u32),
}

impl Amount {
    /// The count, or the share of `total` rounded down and at most all of it.
    pub fn of(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(percent) => total * percent.min(100) as usize / 100,
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(Self::Percent),
            None => text.parse().map(Self::Count),
        }
        .map_err(|_| "write a whole number or a percentage, such as 2 or 25%")
    }
}
