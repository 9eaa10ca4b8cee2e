//! The planner's records as requests to a driver.

use std::collections::BTreeMap;

use vmuster_drivers::{Addressing, DiskRequest, Image, Marks, NetworkRequest, VmRequest, VmResources, Zone};
use vmuster_manifest::Deployment;
use vmuster_planner::{self as planner, Disk, Instance, Nic, Vm};
use vmuster_store::Stemcell;

/// What requests hold that records do not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Requests {
    deployment: String,
    zones: BTreeMap<String, Zone>,
    /// By group.
    tags: BTreeMap<String, BTreeMap<String, String>>,
    /// Of uploaded stemcells, by id.
    api_versions: BTreeMap<String, u32>,
}

impl Requests {
    pub(crate) fn new(deployment: &Deployment, stemcells: &[Stemcell]) -> Self {
        let zones = deployment.zones.iter().map(|zone| {
            (
                zone.name.clone(),
                Zone { name: zone.name.clone(), cloud_properties: zone.cloud_properties.values.clone() },
            )
        });
        Self {
            deployment: deployment.name.clone(),
            zones: zones.collect(),
            tags: deployment.groups.iter().map(|group| (group.name.clone(), group.tags.clone())).collect(),
            api_versions: stemcells.iter().filter_map(|each| Some((each.cid.clone(), each.api_version?))).collect(),
        }
    }

    /// For a run that creates nothing.
    pub(crate) fn without_manifest(deployment: &str) -> Self {
        Self { deployment: deployment.to_owned(), ..Self::default() }
    }

    pub(crate) fn marks(&self, instance: &Instance) -> Marks {
        Marks {
            deployment: self.deployment.clone(),
            group: instance.group.clone(),
            id: instance.id.to_string(),
            index: instance.index,
            tags: self.tags.get(&instance.group).cloned().unwrap_or_default(),
        }
    }

    /// Without keys.
    pub(crate) fn vm(&self, instance: &Instance, vm: &Vm) -> VmRequest {
        let image = &vm.spec.stemcell.image;
        VmRequest {
            agent_id: vm.agent_id.to_string(),
            marks: self.marks(instance),
            zone: self.zone(instance),
            image: Image { id: image.clone(), api_version: self.api_versions.get(image).copied() },
            cloud_properties: vm.spec.cloud_properties.shared(),
            resources: vm.spec.resources.map(|size| VmResources {
                cpu: size.cpu,
                ram_mib: size.ram_mib,
                ephemeral_disk_mib: size.ephemeral_disk_mib,
            }),
            networks: vm.spec.nics.iter().map(network).collect(),
            env: vm.spec.env.shared(),
            disks: instance.disks.iter().filter_map(|disk| disk.cid.clone()).collect(),
            keys: None,
        }
    }

    /// Without a VM.
    pub(crate) fn disk(&self, instance: &Instance, disk: &Disk) -> DiskRequest {
        DiskRequest {
            token: disk.token.to_string(),
            marks: self.marks(instance),
            zone: self.zone(instance),
            size_mib: disk.size_mib,
            cloud_properties: disk.cloud_properties.shared(),
            vm: None,
        }
    }

    fn zone(&self, instance: &Instance) -> Option<Zone> {
        self.zones.get(instance.zone.as_ref()?).cloned()
    }
}

fn network(nic: &Nic) -> NetworkRequest {
    NetworkRequest {
        name: nic.network.clone(),
        addressing: match nic.addressing {
            planner::Addressing::Manual { ip, prefix_len, gateway } => {
                Addressing::Manual { ip, prefix_len, gateway: Some(gateway) }
            }
            planner::Addressing::Dynamic => Addressing::Dynamic,
            planner::Addressing::Vip { ip } => Addressing::Vip { ip },
        },
        dns: nic.dns.clone(),
        default_for: nic.default_for.clone(),
        cloud_properties: nic.cloud_properties.shared(),
    }
}
