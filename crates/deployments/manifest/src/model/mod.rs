//! A deployment with every name resolved and every default filled in.

mod addresses;
mod checksum;
mod group;
mod job;
mod network;
mod properties;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;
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

    /// Every text that the manifest gives to a job or a link, as any of them may be a secret.
    pub fn job_secrets(&self, with_numbers: bool) -> BTreeSet<String> {
        let (mut pending, mut seen) = (Vec::<&Value>::new(), HashSet::new());
        for job in self.groups.iter().flat_map(|group| &group.jobs) {
            let layers = job.properties.iter().filter(|layer| seen.insert(Arc::as_ptr(&layer.values)));
            pending.extend(layers.flat_map(|layer| layer.values.values()));
            for consumes in job.consumes.values() {
                if let Consumes::Manual { properties, instances, .. } = consumes {
                    pending.extend(properties.values.values().chain(instances));
                }
            }
        }
        let mut found = BTreeSet::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(map) => pending.extend(map.values()),
                Value::String(text) => _ = found.insert(text.clone()),
                Value::Number(number) if with_numbers => _ = found.insert(number.to_string()),
                Value::Number(_) | Value::Null | Value::Bool(_) => {}
            }
        }
        found
    }
}

/// An availability zone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    pub name: String,
    pub cloud_properties: Properties,
    pub origin: Origin,
}
