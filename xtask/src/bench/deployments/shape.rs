//! Manifests of any size.

use std::fmt;
use std::net::Ipv4Addr;

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    OneGroup,
    ThreeGroups,
    GroupsOfTen,
    GroupsOfOne,
    StaticAddresses,
    StaticGroups,
    NamedDisks,
    Ipv6,
    OneSubnet,
    ManyZones,
    ManySubnets,
    ManyNetworks,
}

impl Shape {
    pub(super) const ALL: [Self; 12] = [
        Self::OneGroup,
        Self::ThreeGroups,
        Self::GroupsOfTen,
        Self::GroupsOfOne,
        Self::StaticAddresses,
        Self::StaticGroups,
        Self::NamedDisks,
        Self::Ipv6,
        Self::OneSubnet,
        Self::ManyZones,
        Self::ManySubnets,
        Self::ManyNetworks,
    ];

    pub(super) fn manifest(self, instances: u32) -> Value {
        let groups = match self {
            Self::ThreeGroups => 3,
            Self::GroupsOfTen | Self::ManyZones | Self::ManySubnets => instances / 10,
            Self::GroupsOfOne | Self::StaticGroups | Self::ManyNetworks => instances,
            _ => 1,
        };
        let zones = if self == Self::ManyZones { instances / 40 } else { 30 };
        let group = |number| self.group(number, (instances + number) / groups, zones);
        let zone = |number| json!({"name": zone(number), "cloud_properties": {"availability_zone": zone(number)}});
        json!({
            "name": "fleet",
            "azs": (0..zones).map(zone).collect::<Value>(),
            "networks": self.networks(groups, zones),
            "vm_types": [{"name": "small", "cloud_properties": {"instance_type": "m1.small", "root_disk": {"size": 20}}}],
            "disk_types": [{"name": "fast", "disk_size": 10_240, "cloud_properties": {"type": "ssd"}}],
            "stemcells": [{"alias": "default", "os": "linux", "version": "1"}],
            "update": {"canaries": 1, "max_in_flight": "25%"},
            "instance_groups": (0..groups).map(group).collect::<Value>(),
        })
    }

    fn networks(self, groups: u32, zones: u32) -> Value {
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
        let small = |number: u32, az: u32| {
            let [range, gateway] = [0, 1].map(|host| Ipv4Addr::from_bits((10 << 24) + 16 * number + host));
            json!({"range": format!("{range}/28"), "gateway": gateway, "az": zone(az)})
        };
        let subnets = match self {
            Self::ManyNetworks => {
                let network =
                    |number| json!({"name": format!("net-{number}"), "subnets": [small(number, number % zones)]});
                return (0..groups).map(network).collect();
            }
            Self::OneSubnet => json!([{"range": "10.0.0.0/8", "gateway": "10.0.0.1", "azs": names(zones)}]),
            Self::ManySubnets => (0..groups).map(|number| small(number, 0)).collect(),
            _ => (0..zones).map(subnet).collect(),
        };
        json!([{"name": "private", "subnets": subnets}])
    }

    fn group(self, number: u32, instances: u32, zones: u32) -> Value {
        let mut group = json!({
            "name": format!("group-{number}"), "instances": instances, "vm_type": "small", "stemcell": "default",
            "networks": [{"name": "private"}],
        });
        // These take the zones of their networks.
        if !matches!(self, Self::StaticGroups | Self::ManyZones | Self::ManySubnets | Self::ManyNetworks) {
            group["azs"] = names(zones);
        }
        match self {
            Self::ThreeGroups | Self::GroupsOfTen | Self::GroupsOfOne => group["persistent_disk_type"] = json!("fast"),
            Self::NamedDisks => {
                group["persistent_disks"] =
                    ["data", "logs", "cache"].map(|it| json!({"name": it, "type": "fast"})).into();
            }
            Self::StaticAddresses | Self::StaticGroups => {
                let address = |index| {
                    let (zone, host) = (index % zones, index / zones);
                    format!("10.{zone}.{}.{}", 128 + host / 256, host % 256)
                };
                group["networks"][0]["static_ips"] = (number..number + instances).map(address).collect();
            }
            Self::ManyNetworks => group["networks"][0]["name"] = json!(format!("net-{number}")),
            Self::OneGroup | Self::Ipv6 | Self::OneSubnet | Self::ManyZones | Self::ManySubnets => {}
        }
        group
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneGroup => "one group",
            Self::ThreeGroups => "three groups with disks",
            Self::GroupsOfTen => "groups of ten with disks",
            Self::GroupsOfOne => "groups of one with disks",
            Self::StaticAddresses => "static addresses",
            Self::StaticGroups => "groups of one static address",
            Self::NamedDisks => "three disks each",
            Self::Ipv6 => "an IPv6 /64 in each zone",
            Self::OneSubnet => "one /8 over all zones",
            Self::ManyZones => "a zone for every 40",
            Self::ManySubnets => "a subnet for every ten",
            Self::ManyNetworks => "a network for each",
        })
    }
}

fn zone(number: u32) -> String {
    format!("z{number}")
}

fn names(zones: u32) -> Value {
    (0..zones).map(zone).collect()
}
