//! Manifests of any size, in 30 zones.

use std::fmt;
use std::ops::Range;

use serde_json::{Value, json};

const ZONES: Range<u32> = 0..30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    OneGroup,
    ThreeGroups,
    ManyGroups,
    StaticAddresses,
    NamedDisks,
    Ipv6,
    OneSubnet,
}

impl Shape {
    pub(super) const ALL: [Self; 7] = [
        Self::OneGroup,
        Self::ThreeGroups,
        Self::ManyGroups,
        Self::StaticAddresses,
        Self::NamedDisks,
        Self::Ipv6,
        Self::OneSubnet,
    ];

    pub(super) fn manifest(self, instances: u32) -> String {
        let groups = match self {
            Self::ThreeGroups => 3,
            Self::ManyGroups => instances / 10,
            _ => 1,
        };
        let group = |number| self.group(number, (instances + number) / groups);
        let zone = |number| json!({"name": zone(number), "cloud_properties": {"availability_zone": zone(number)}});
        let manifest = json!({
            "name": "fleet",
            "azs": ZONES.map(zone).collect::<Value>(),
            "networks": [{"name": "private", "subnets": self.subnets()}],
            "vm_types": [{"name": "small", "cloud_properties": {"instance_type": "m1.small", "root_disk": {"size": 20}}}],
            "disk_types": [{"name": "fast", "disk_size": 10_240, "cloud_properties": {"type": "ssd"}}],
            "stemcells": [{"alias": "default", "os": "linux", "version": "1"}],
            "update": {"canaries": 1, "max_in_flight": "25%"},
            "instance_groups": (0..groups).map(group).collect::<Value>(),
        });
        format!("{manifest:#}")
    }

    fn subnets(self) -> Value {
        let subnet = |number: u32| {
            let (net, az, properties) =
                (format!("10.{number}"), zone(number), json!({"subnet": format!("s-{number}")}));
            let (range, gateway, statics) = if self == Self::Ipv6 {
                (format!("fd00:{number}::/64"), format!("fd00:{number}::1"), format!("fd00:{number}::1:0/112"))
            } else {
                (format!("{net}.0.0/16"), format!("{net}.0.1"), format!("{net}.128.0/20"))
            };
            json!({"range": range, "gateway": gateway, "static": [statics], "az": az, "cloud_properties": properties})
        };
        match self {
            Self::OneSubnet => json!([{"range": "10.0.0.0/8", "gateway": "10.0.0.1", "azs": zones()}]),
            _ => ZONES.map(subnet).collect(),
        }
    }

    fn group(self, number: u32, instances: u32) -> Value {
        let mut group = json!({
            "name": format!("group-{number}"), "instances": instances, "azs": zones(), "vm_type": "small",
            "stemcell": "default", "networks": [{"name": "private"}],
        });
        match self {
            Self::ThreeGroups | Self::ManyGroups => group["persistent_disk_type"] = json!("fast"),
            Self::NamedDisks => {
                group["persistent_disks"] =
                    ["data", "logs", "cache"].map(|it| json!({"name": it, "type": "fast"})).into();
            }
            Self::StaticAddresses => {
                let address = |index| {
                    let (zone, host) = (index % ZONES.end, index / ZONES.end);
                    format!("10.{zone}.{}.{}", 128 + host / 256, host % 256)
                };
                group["networks"][0]["static_ips"] = (0..instances).map(address).collect();
            }
            Self::OneGroup | Self::Ipv6 | Self::OneSubnet => {}
        }
        group
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneGroup => "one group",
            Self::ThreeGroups => "three groups with disks",
            Self::ManyGroups => "groups of ten with disks",
            Self::StaticAddresses => "static addresses",
            Self::NamedDisks => "three disks each",
            Self::Ipv6 => "an IPv6 /64 in each zone",
            Self::OneSubnet => "one /8 over all zones",
        })
    }
}

fn zone(number: u32) -> String {
    format!("z{number}")
}

fn zones() -> Value {
    ZONES.map(zone).collect()
}
