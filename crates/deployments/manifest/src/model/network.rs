//! Networks and their subnets.

use std::net::IpAddr;

use ipnet::IpNet;
use vmuster_document::Origin;

use super::{AddressRange, AddressSet, Properties};

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub name: String,
    pub kind: NetworkKind,
    pub origin: Origin,
}

/// Subnets are in file order. Either all of a network's subnets have zones, or none has.
#[derive(Clone, Debug, PartialEq)]
pub enum NetworkKind {
    /// We choose the addresses.
    Manual(Vec<Subnet>),
    /// The cloud chooses the addresses. A network written without `subnets` has one, without zones.
    Dynamic(Vec<DynamicSubnet>),
    /// Floating addresses: from a group's `static_ips` if there are no subnets, else from the subnets.
    Vip { subnets: Vec<VipSubnet>, cloud_properties: Properties },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subnet {
    /// Without host bits.
    pub range: IpNet,
    pub gateway: IpAddr,
    pub dns: Vec<IpAddr>,
    /// As written, so without the network, broadcast and gateway addresses unless listed.
    pub reserved: AddressSet,
    /// What only a group's `static_ips` may take.
    pub statics: AddressSet,
    pub zones: Vec<String>,
    pub cloud_properties: Properties,
    pub origin: Origin,
}

impl Subnet {
    /// What may be handed out: all but the network, broadcast and gateway addresses, `reserved` and `static`.
    pub fn automatic(&self) -> AddressSet {
        let whole = AddressRange::from(self.range);
        let listed = self.reserved.ranges().iter().chain(self.statics.ranges()).copied();
        let taken: AddressSet = listed.chain([whole.first, whole.last, self.gateway].map(AddressRange::from)).collect();
        taken.rest_of(whole)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DynamicSubnet {
    pub dns: Vec<IpAddr>,
    pub zones: Vec<String>,
    pub cloud_properties: Properties,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VipSubnet {
    pub statics: AddressSet,
    /// Empty if the addresses serve every zone.
    pub zones: Vec<String>,
    pub origin: Origin,
}
