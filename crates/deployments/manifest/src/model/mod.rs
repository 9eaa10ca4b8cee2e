//! A deployment with every name resolved and every default filled in.

mod addresses;
mod checksum;
mod group;
mod job;
mod network;
mod properties;

use indexmap::IndexMap;
use vmuster_document::Origin;

pub use addresses::{AddressRange, AddressSet};
pub use checksum::Checksum;
pub use group::{
    Amount, Disk, Group, GroupNetwork, Lifecycle, Migration, StaticIp, Stemcell, Update, VmResources, VmType, WatchTime,
};
pub use job::{Consumes, CustomProvider, Job, Provides, Release, ReleaseUrl};
pub use network::{DynamicSubnet, Network, NetworkKind, Subnet, VipSubnet};
pub use properties::Properties;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub name: String,
    pub zones: Vec<Zone>,
    /// By name.
    pub networks: IndexMap<String, Network>,
    /// In manifest order, errands included.
    pub groups: Vec<Group>,
    /// Empty with `vms_only`, and where the manifest lists none.
    pub releases: Vec<Release>,
    /// `features.randomize_az_placement`: chance, not the name, decides between equally empty zones.
    pub randomize_zones: bool,
}

impl Deployment {
    pub fn zone(&self, name: &str) -> Option<&Zone> {
        self.zones.iter().find(|zone| zone.name == name)
    }

    pub fn network(&self, name: &str) -> Option<&Network> {
        self.networks.get(name)
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name)
    }
}

/// An availability zone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    pub name: String,
    pub cloud_properties: Properties,
    pub origin: Origin,
}
