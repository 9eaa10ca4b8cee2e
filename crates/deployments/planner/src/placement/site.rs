//! What all VMs of one group in one zone share.

use std::cell::Cell;
use std::collections::HashMap;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Map, Value};
use vmuster_manifest::{Deployment, DynamicSubnet, Group, GroupNetwork, NetworkKind};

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
    kind: &'a NetworkKind,
    pub(super) subnets: Rc<Subnets<'a>>,
}

/// Those of one network that serve one zone.
#[derive(Default)]
pub(super) struct Subnets<'a> {
    /// In file order. A dynamic network has none, and so may a vip network.
    pub(super) sources: Vec<Source<'a>>,
    /// How many of them, from the first, have no address left.
    pub(super) full: Cell<usize>,
    dynamic: Option<&'a DynamicSubnet>,
}

/// A VM type and extensions, by their places in memory, since a VM type and a resource pool may share a name.
type Layers = Vec<*const Map<String, Value>>;

/// Makes sites, and keeps what those of different groups share.
#[derive(Default)]
pub(super) struct Sites<'a> {
    subnets: HashMap<(Option<&'a str>, &'a str), Rc<Subnets<'a>>>,
    properties: HashMap<(Option<&'a str>, Layers), Properties>,
}

impl<'a> Sites<'a> {
    pub(super) fn site(&mut self, group: &'a Group, zone: Option<&'a str>, inputs: Inputs<'a>) -> Site<'a> {
        let Inputs { deployment, context, .. } = inputs;
        let layers =
            group.vm_type.iter().chain(&group.vm_extensions).map(|it| Arc::as_ptr(&it.cloud_properties.values));
        let merge = || Properties::from(&merged_properties(deployment, group, zone));
        let stemcell = &group.stemcell;
        let spec = VmSpec {
            stemcell: Stemcell {
                name: stemcell.name.clone().or_else(|| stemcell.os.clone()).unwrap_or_default(),
                version: stemcell.version.clone(),
                image: context.images.get(&group.name).cloned().unwrap_or_default(),
            },
            cloud_properties: self.properties.entry((zone, layers.collect())).or_insert_with(merge).clone(),
            resources: (group.vm_resources.as_ref()).map(|it| Resources {
                cpu: it.cpu,
                ram_mib: it.ram_mib,
                ephemeral_disk_mib: it.ephemeral_disk_mib,
            }),
            env: (&group.env).into(),
            nics: Vec::new(),
        };
        let port = |network: &'a GroupNetwork| {
            let kind = &deployment.network(&network.name)?.kind;
            let subnets = self.subnets.entry((zone, &network.name)).or_insert_with(|| Rc::new(Subnets::of(kind, zone)));
            Some(Port { network, kind, subnets: Rc::clone(subnets) })
        };
        Site { spec, ports: group.networks.iter().filter_map(port).collect() }
    }
}

impl Site<'_> {
    /// A VM with these addresses.
    pub(super) fn spec(&self, addresses: &[Address]) -> VmSpec {
        let ip = |port: &Port| addresses.iter().find(|it| it.network == port.network.name).map(|it| it.ip);
        VmSpec { nics: self.ports.iter().filter_map(|port| port.nic(ip(port))).collect(), ..self.spec.clone() }
    }
}

impl<'a> Subnets<'a> {
    fn of(kind: &'a NetworkKind, zone: Option<&str>) -> Self {
        let sources = match kind {
            NetworkKind::Manual(all) => all.iter().filter(|it| serves(&it.zones, zone)).map(Source::Manual).collect(),
            NetworkKind::Vip { subnets, .. } => {
                subnets.iter().filter(|it| serves(&it.zones, zone)).map(Source::Vip).collect()
            }
            NetworkKind::Dynamic(all) => {
                return Self { dynamic: all.iter().find(|it| serves(&it.zones, zone)), ..Self::default() };
            }
        };
        Self { sources, ..Self::default() }
    }
}

impl Port<'_> {
    pub(super) fn is_dynamic(&self) -> bool {
        matches!(self.kind, NetworkKind::Dynamic(_))
    }

    pub(super) fn is_vip(&self) -> bool {
        matches!(self.kind, NetworkKind::Vip { .. })
    }

    fn nic(&self, address: Option<IpAddr>) -> Option<Nic> {
        let (addressing, dns, cloud_properties) = match self.kind {
            NetworkKind::Dynamic(_) => {
                self.subnets.dynamic.map(|subnet| (Addressing::Dynamic, &subnet.dns[..], &subnet.cloud_properties))?
            }
            NetworkKind::Vip { cloud_properties, .. } => (Addressing::Vip { ip: address? }, &[][..], cloud_properties),
            NetworkKind::Manual(_) => {
                let (ip, sources) = (address?, &self.subnets.sources);
                // An ignored instance may hold an address that no subnet has any more.
                let Source::Manual(subnet) = sources.iter().find(|it| it.covers(ip)).or(sources.first())? else {
                    return None;
                };
                let (prefix_len, gateway) = (subnet.range.prefix_len(), subnet.gateway);
                (Addressing::Manual { ip, prefix_len, gateway }, &subnet.dns[..], &subnet.cloud_properties)
            }
        };
        Some(Nic {
            network: self.network.name.clone(),
            addressing,
            dns: dns.to_vec(),
            default_for: self.network.default.clone(),
            cloud_properties: cloud_properties.into(),
        })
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
