//! Networks, of the organisation and of a vApp.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::metadata::Metadata;
use super::site::Vdc;
use crate::addresses::Subnet;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NetworkKind {
    #[default]
    Routed,
    Isolated,
    Direct,
}

#[derive(Clone)]
pub(crate) struct OrgNetwork {
    pub id: Uuid,
    pub name: String,
    pub kind: NetworkKind,
    pub vdc: Vdc,
    pub scope: Scope,
    /// The IPv6 side of a dual-stack network.
    pub secondary: Option<Subnet>,
    /// Its address space, shared with its namesakes in other VDCs.
    pub space: Uuid,
    pub metadata: Metadata,
}

/// A network's addresses and the services that hand them out.
#[derive(Clone)]
pub(crate) struct Scope {
    /// Its DHCP range is that of `dhcp`, while the service is enabled.
    pub subnet: Subnet,
    pub dns: Dns,
    pub dhcp: Option<Dhcp>,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Dns {
    pub first: Option<IpAddr>,
    pub second: Option<IpAddr>,
    pub suffix: Option<String>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Dhcp {
    pub enabled: bool,
    pub default_lease: u32,
    pub max_lease: u32,
    pub range: Option<RangeInclusive<IpAddr>>,
}

impl Dhcp {
    pub(crate) const DEFAULT: Self = Self { enabled: true, default_lease: 3600, max_lease: 7200, range: None };
}

impl Scope {
    /// One whose gateway is its name server.
    pub(crate) fn plain(subnet: Subnet) -> Self {
        let dhcp = subnet.dhcp.clone().map(|range| Dhcp { range: Some(range), ..Dhcp::DEFAULT });
        Self { dns: Dns { first: Some(subnet.gateway), ..Dns::default() }, dhcp, subnet }
    }
}

#[derive(Clone)]
pub(crate) struct VappNetwork {
    pub id: Uuid,
    pub name: String,
    pub description: String,
    pub wiring: Wiring,
    pub retain_addresses: bool,
    pub guest_vlan: bool,
}

#[derive(Clone)]
pub(crate) enum Wiring {
    Bridged(Box<OrgNetwork>),
    /// With its own copy of the parent's addresses.
    Fenced(Box<OrgNetwork>),
    Routed(Box<OrgNetwork>, Scope),
    Isolated(Scope),
}

impl VappNetwork {
    pub(crate) fn new(id: Uuid, name: String, wiring: Wiring) -> Self {
        Self { id, name, description: String::new(), wiring, retain_addresses: false, guest_vlan: false }
    }

    pub(crate) fn parent(&self) -> Option<&OrgNetwork> {
        match &self.wiring {
            Wiring::Bridged(parent) | Wiring::Fenced(parent) | Wiring::Routed(parent, _) => Some(parent),
            Wiring::Isolated(_) => None,
        }
    }

    pub(crate) fn scope(&self) -> &Scope {
        match &self.wiring {
            Wiring::Bridged(parent) | Wiring::Fenced(parent) => &parent.scope,
            Wiring::Routed(_, scope) | Wiring::Isolated(scope) => scope,
        }
    }

    pub(crate) fn inherits_scope(&self) -> bool {
        matches!(self.wiring, Wiring::Bridged(_) | Wiring::Fenced(_))
    }

    pub(crate) fn secondary(&self) -> Option<&Subnet> {
        self.parent().filter(|_| self.inherits_scope())?.secondary.as_ref()
    }

    pub(crate) fn fence_mode(&self) -> &'static str {
        match self.wiring {
            Wiring::Bridged(_) => "bridged",
            Wiring::Fenced(_) | Wiring::Routed(..) => "natRouted",
            Wiring::Isolated(_) => "isolated",
        }
    }

    /// The address space of one of its subnets. Only a bridged network shares one with other vApps.
    pub(super) fn space(&self, subnet: &Subnet) -> Uuid {
        let owner = if let Wiring::Bridged(parent) = &self.wiring { parent.space } else { self.id };
        Uuid::new_v5(&owner, format!("{} {}", subnet.net, subnet.gateway).as_bytes())
    }
}
