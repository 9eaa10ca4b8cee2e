//! A random manifest of two groups, and edits of it.

use fastrand::Rng;
use serde_json::{Value, json};

use super::ground::Kind;

pub(super) const DEPLOYMENT: &str = "fleet";
pub(super) const ZONES: [&str; 3] = ["z1", "z2", "z3"];

#[derive(Clone, Debug)]
pub(super) struct Wish {
    pub(super) groups: Vec<Group>,
    swaps: bool,
    max_in_flight: u32,
    pub(super) tag: Option<u8>,
}

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub(super) name: &'static str,
    pub(super) instances: u32,
    pub(super) zones: Vec<&'static str>,
    pub(super) cpus: u32,
    pub(super) has_disk: bool,
    /// It only grows, since `--vms-only` cannot copy a disk.
    pub(super) disk_mib: u64,
    pub(super) has_dynamic_network: bool,
}

impl Wish {
    pub(super) fn new(kind: Kind, dice: &mut Rng) -> Self {
        let names = if kind == Kind::Local { &["web"][..] } else { &["web", "db"] };
        let mut group = |name| Group {
            name,
            instances: dice.u32(1..=kind.largest_group()),
            zones: zones(dice),
            cpus: 2,
            has_disk: dice.u32(..3) > 0,
            disk_mib: 1024,
            has_dynamic_network: dice.u32(..4) == 0,
        };
        let groups = names.iter().copied().map(&mut group).collect();
        Self { groups, swaps: dice.bool(), max_in_flight: dice.u32(1..=4), tag: dice.bool().then_some(0) }
    }

    pub(super) fn edit(&mut self, kind: Kind, dice: &mut Rng) {
        for _ in 0..dice.u32(1..=3) {
            let position = dice.usize(..self.groups.len());
            let group = &mut self.groups[position];
            match dice.u32(..9) {
                0 | 1 => group.instances = dice.u32(u32::from(position == 0)..=kind.largest_group()),
                2 | 3 => group.zones = zones(dice),
                4 => group.cpus = 6 - group.cpus,
                5 => group.has_disk ^= true,
                6 => group.disk_mib += 1024,
                7 => group.has_dynamic_network ^= true,
                _ => self.tag = dice.bool().then(|| dice.u8(..)),
            }
        }
    }

    pub(super) fn instances(&self) -> u32 {
        self.groups.iter().map(|group| group.instances).sum()
    }

    pub(super) fn manifest(&self, kind: Kind) -> Value {
        let (range, gateway, [manual, dynamic]) = kind.networks();
        let zone = |name: &str| json!({"name": name, "cloud_properties": kind.zone(name).0});
        let size = |cpus: u32| json!({"name": format!("c{cpus}"), "cloud_properties": kind.size(cpus)});
        let subnet = json!({"azs": ZONES, "range": range, "gateway": gateway, "cloud_properties": manual});
        let strategy = if self.swaps { "create-swap-delete" } else { "delete-create" };
        json!({
            "name": DEPLOYMENT,
            "azs": ZONES.map(zone),
            "networks": [
                {"name": "fixed", "subnets": [subnet]},
                {"name": "leased", "type": "dynamic", "subnets": [{"azs": ZONES, "cloud_properties": dynamic}]},
            ],
            "vm_types": [size(2), size(4)],
            "stemcells": [{"alias": "default", "os": "linux", "version": "latest"}],
            "update": {"canaries": 1, "max_in_flight": self.max_in_flight, "vm_strategy": strategy},
            "tags": self.tag.map_or(json!({}), |tag| json!({"round": tag.to_string()})),
            "instance_groups": self.groups.iter().map(Group::manifest).collect::<Value>(),
        })
    }
}

impl Group {
    fn manifest(&self) -> Value {
        let mut networks = vec![json!({"name": "fixed", "default": ["dns", "gateway"]})];
        networks.extend(self.has_dynamic_network.then(|| json!({"name": "leased"})));
        json!({
            "name": self.name, "instances": self.instances, "azs": self.zones, "stemcell": "default",
            "vm_type": format!("c{}", self.cpus), "networks": networks,
            "persistent_disk": if self.has_disk { self.disk_mib } else { 0 },
        })
    }
}

fn zones(dice: &mut Rng) -> Vec<&'static str> {
    let count = dice.usize(1..=ZONES.len());
    dice.choose_multiple(ZONES, count)
}
