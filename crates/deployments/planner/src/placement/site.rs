//! What all VMs of one group in one zone share.

use std::net::IpAddr;

use vmuster_manifest::{Deployment, Group, GroupNetwork, NetworkKind};

use super::Inputs;
use super::addresses::Source;
use crate::{Address, Addressing, Nic, Properties, Resources, Stemcell, VmSpec};

/// The `cloud_properties` of a group's VMs in a zone, with the place where each key was written.
pub fn merged_properties(deployment: &Deployment, group: &Group, zone: Option<&str>) -> vmuster_manifest::Properties {
    let zone = zone.and_then(|zone| deployment.zone(zone));
    let mut merged = zone.map(|zone| zone.cloud_properties.clone()).unwrap_or_default();
    for layer in group.vm_type.iter().chain(&group.vm_extensions) {
        merged.overlay(&layer.cloud_properties);
    }
    merged
}

/// Whether a subnet with these zones can be used in `zone`.
pub(super) fn serves(zones: &[String], zone: Option<&str>) -> bool {
    zones.is_empty() || zones.iter().any(|served| Some(served.as_str()) == zone)
}

pub(super) struct Site<'a> {
    /// Without NICs.
    spec: VmSpec,
    pub(super) ports: Vec<Port<'a>>,
}

/// One of the group's networks, as this zone sees it.
pub(super) struct Port<'a> {
    pub(super) network: &'a GroupNetwork,
    /// The subnets that serve the zone, in file order.
    pub(super) sources: Vec<Source<'a>>,
    /// A NIC on each of them, less its address. A dynamic network has one and no source, and so may a vip network.
    nics: Vec<Nic>,
}

impl<'a> Site<'a> {
    pub(super) fn new(group: &'a Group, zone: Option<&str>, inputs: Inputs<'a>) -> Self {
        let Inputs { deployment, context, .. } = inputs;
        let stemcell = &group.stemcell;
        let spec = VmSpec {
            stemcell: Stemcell {
                name: stemcell.name.clone().or_else(|| stemcell.os.clone()).unwrap_or_default(),
                version: stemcell.version.clone(),
                image: context.images.get(&group.name).cloned().unwrap_or_default(),
            },
            cloud_properties: (&merged_properties(deployment, group, zone)).into(),
            resources: (group.vm_resources.as_ref()).map(|it| Resources {
                cpu: it.cpu,
                ram_mib: it.ram_mib,
                ephemeral_disk_mib: it.ephemeral_disk_mib,
            }),
            env: (&group.env).into(),
            nics: Vec::new(),
        };
        let port = |network: &'a GroupNetwork| Some(Port::new(network, &deployment.network(&network.name)?.kind, zone));
        Self { spec, ports: group.networks.iter().filter_map(port).collect() }
    }

    /// A VM with these addresses.
    pub(super) fn spec(&self, addresses: &[Address]) -> VmSpec {
        let ip = |port: &Port| addresses.iter().find(|it| it.network == port.network.name).map(|it| it.ip);
        VmSpec { nics: self.ports.iter().filter_map(|port| port.nic(ip(port))).collect(), ..self.spec.clone() }
    }
}

impl<'a> Port<'a> {
    fn new(network: &'a GroupNetwork, kind: &'a NetworkKind, zone: Option<&str>) -> Self {
        let nic = |addressing, dns: &[IpAddr], cloud_properties| Nic {
            network: network.name.clone(),
            addressing,
            dns: dns.to_vec(),
            default_for: network.default.clone(),
            cloud_properties: Properties::from(cloud_properties),
        };
        let (sources, nics) = match kind {
            NetworkKind::Manual(subnets) => (subnets.iter().filter(|subnet| serves(&subnet.zones, zone)))
                .map(|subnet| {
                    let (ip, prefix_len) = (subnet.range.network(), subnet.range.prefix_len());
                    let addressing = Addressing::Manual { ip, prefix_len, gateway: subnet.gateway };
                    (Source::Manual(subnet), nic(addressing, &subnet.dns, &subnet.cloud_properties))
                })
                .unzip(),
            NetworkKind::Dynamic(subnets) => {
                let subnet = subnets.iter().find(|subnet| serves(&subnet.zones, zone));
                (Vec::new(), Vec::from_iter(subnet.map(|it| nic(Addressing::Dynamic, &it.dns, &it.cloud_properties))))
            }
            NetworkKind::Vip { subnets, cloud_properties } => (
                subnets.iter().filter(|subnet| serves(&subnet.zones, zone)).map(Source::Vip).collect(),
                vec![nic(Addressing::Vip { ip: IpAddr::from([0; 4]) }, &[], cloud_properties)],
            ),
        };
        Self { network, sources, nics }
    }

    pub(super) fn is_dynamic(&self) -> bool {
        self.nics.iter().any(|nic| nic.addressing == Addressing::Dynamic)
    }

    pub(super) fn is_vip(&self) -> bool {
        self.nics.iter().any(|nic| matches!(nic.addressing, Addressing::Vip { .. }))
    }

    fn nic(&self, address: Option<IpAddr>) -> Option<Nic> {
        let holds =
            |source: &Source| matches!((source, address), (Source::Manual(it), Some(ip)) if it.range.contains(&ip));
        let mut nic = self.nics.get(self.sources.iter().position(holds).unwrap_or(0))?.clone();
        if let Addressing::Manual { ip, .. } | Addressing::Vip { ip } = &mut nic.addressing {
            *ip = address?;
        }
        Some(nic)
    }
}

/// Why a VM made from `old` cannot be kept as `new`.
pub(super) fn differences(old: &VmSpec, new: &VmSpec) -> Vec<&'static str> {
    let same_nics = old.nics.len() == new.nics.len() && old.nics.iter().all(|nic| new.nics.contains(nic));
    let differences = [
        (old.stemcell != new.stemcell, "stemcell or image changed"),
        (old.cloud_properties != new.cloud_properties, "cloud_properties changed"),
        (old.resources != new.resources, "vm_resources changed"),
        (old.env != new.env, "env changed"),
        (!same_nics, "network settings changed"),
    ];
    differences.into_iter().filter_map(|(differs, what)| differs.then_some(what)).collect()
}
