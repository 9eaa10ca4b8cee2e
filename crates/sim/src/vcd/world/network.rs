//! The networks of a world file.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::{Ipv4Net, Ipv6Net};
use serde::Deserialize;
use toml::Spanned;

use super::Vdc;
use crate::addresses::Subnet;
use crate::vcd::model::NetworkKind;
use crate::world_file::{Ends, Mistake, Name, check_apart, check_host, check_range, plain_layout, range, require};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Network {
    pub name: Name,
    pub kind: Option<NetworkKind>,
    subnet: Ipv4Net,
    gateway: Option<Spanned<IpAddr>>,
    pool: Ends,
    dhcp: Option<Ends>,
    secondary: Option<Secondary>,
    vdcs: Option<Vec<Name>>,
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Secondary {
    subnet: Ipv6Net,
    pool: Ends,
}

impl Network {
    pub(crate) fn reaches(&self, vdc: &str) -> bool {
        self.vdcs.as_ref().is_none_or(|vdcs| vdcs.iter().any(|name| name.as_ref() == vdc))
    }

    pub(crate) fn layout(&self) -> Subnet {
        let plain = plain_layout(self.subnet.into(), &self.pool);
        let gateway = self.gateway.as_ref().map_or(plain.gateway, |gateway| *gateway.as_ref());
        Subnet { gateway, dhcp: self.dhcp.as_ref().map(range), ..plain }
    }

    pub(crate) fn secondary_layout(&self) -> Option<Subnet> {
        self.secondary.as_ref().map(|secondary| plain_layout(secondary.subnet.into(), &secondary.pool))
    }

    pub(super) fn check(&self, vdcs: &[Vdc]) -> Result<(), Mistake> {
        let net = self.subnet.into();
        std::iter::once(&self.pool).chain(&self.dhcp).try_for_each(|range| check_range(net, range))?;
        if let Some(Secondary { subnet, pool }) = &self.secondary {
            check_range((*subnet).into(), pool)?;
        }
        if let Some(gateway) = &self.gateway {
            check_host(net, *gateway.as_ref(), gateway)?;
        }
        if let Some(dhcp) = &self.dhcp {
            check_apart(&self.pool, dhcp)?;
        }
        for name in self.vdcs.iter().flatten() {
            require(vdcs.iter().any(|vdc| vdc.name == *name), name, format!("there is no VDC `{}`", name.as_ref()))?;
        }
        Ok(())
    }

    pub(super) fn check_in_template(&self) -> Result<(), Mistake> {
        let is_plain =
            self.kind.is_none() && self.secondary.is_none() && self.vdcs.is_none() && self.metadata.is_empty();
        require(is_plain, &self.name, "a template's network takes no `kind`, `secondary`, `vdcs` or `metadata`")?;
        self.check(&[])
    }
}
