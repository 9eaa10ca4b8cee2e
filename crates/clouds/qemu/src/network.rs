//! Network cards and their addresses.
//!
//! Besides the cards described here, which plug into the switch, every VM has a management card on a network of its
//! own. That carries SSH from the host's loopback, and egress where it is allowed.

use std::collections::HashSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Result, Vm};

/// What the cloud keeps for itself: the dynamic range and the management network.
pub const RESERVED_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 126, 0, 0), 15);
pub const DYNAMIC_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 126, 0, 0), 16);
const DYNAMIC_SUBNET_PREFIX: u8 = 24;

/// The same in every guest. QEMU's usual 10.0.2.0/24 is too likely a subnet for a third zone.
pub const MANAGEMENT_ADDRESS: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 127, 0, 15), 24);
pub const MANAGEMENT_GATEWAY: Ipv4Addr = Ipv4Addr::new(100, 127, 0, 2);
pub const MANAGEMENT_DNS: Ipv4Addr = Ipv4Addr::new(100, 127, 0, 3);
pub const MANAGEMENT_MAC: Mac = Mac([0x06, 0, 0, 0, 0, 0x0f]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mac(pub(crate) [u8; 6]);

impl fmt::Display for Mac {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.map(|byte| format!("{byte:02x}")).join(":"))
    }
}

/// A card that is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NicSpec {
    pub network: String,
    /// `None` lets the cloud pick an address in the VM's zone.
    pub link: Option<Link>,
    pub floating: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// The card's address, with the prefix of its subnet.
    pub address: IpNet,
    /// The switch answers at this address, and routes to every other subnet.
    pub gateway: Option<IpAddr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nic {
    pub network: String,
    pub link: Link,
    /// More addresses that are routed to this card from every subnet.
    pub floating: Vec<IpAddr>,
}

impl Nic {
    pub fn ip(&self) -> IpAddr {
        self.link.address.addr()
    }

    pub fn is_dynamic(&self) -> bool {
        IpNet::V4(DYNAMIC_RANGE).contains(&self.ip())
    }

    /// Follows from the address, so that neighbours' caches stay true when a VM is recreated.
    pub fn mac(&self) -> Mac {
        let digest = Sha256::digest(self.ip().to_string());
        Mac([0x02, digest[0], digest[1], digest[2], digest[3], digest[4]])
    }
}

/// Gives each card its address. A dynamic network has subnets of its own in each zone, taken as they are needed.
pub(crate) fn settle(specs: &[NicSpec], zone: Option<&str>, others: &[Vm]) -> Result<Vec<Nic>> {
    let mut nics: Vec<Nic> = Vec::new();
    for spec in specs {
        let theirs = others.iter().flat_map(|vm| vm.nics.iter().map(|nic| (vm.zone.as_deref(), nic)));
        let existing = theirs.chain(nics.iter().map(|nic| (zone, nic)));
        let link = spec.link.or_else(|| pick(&spec.network, zone, existing)).ok_or(Error::NoAddress)?;
        nics.push(Nic { network: spec.network.clone(), link, floating: spec.floating.clone() });
    }
    Ok(nics)
}

fn pick<'a>(
    network: &str,
    zone: Option<&str>,
    existing: impl Iterator<Item = (Option<&'a str>, &'a Nic)>,
) -> Option<Link> {
    let (mut taken, mut foreign, mut ours) = (HashSet::new(), HashSet::new(), HashSet::new());
    for (its_zone, nic) in existing {
        taken.insert(nic.ip());
        let subnets = if its_zone == zone && nic.network == network { &mut ours } else { &mut foreign };
        subnets.insert(nic.link.address.trunc());
    }
    let mut subnets: Vec<_> = IpNet::V4(DYNAMIC_RANGE).subnets(DYNAMIC_SUBNET_PREFIX).ok()?.collect();
    subnets.retain(|subnet| !foreign.contains(subnet));
    subnets.sort_by_key(|subnet| !ours.contains(subnet));
    subnets.into_iter().find_map(|subnet| {
        let mut hosts = subnet.hosts();
        let gateway = hosts.next();
        let ip = hosts.find(|ip| !taken.contains(ip))?;
        Some(Link { address: IpNet::new_assert(ip, DYNAMIC_SUBNET_PREFIX), gateway })
    })
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, HashMap};

    use super::*;
    use crate::{Hardware, ImageKind};

    #[test]
    fn dynamic_addresses_are_unique_and_subnets_keep_to_one_zone_and_network() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut vms: Vec<Vm> = Vec::new();
        for _ in 0..700 {
            if !vms.is_empty() && random.u8(..5) == 0 {
                vms.swap_remove(random.usize(..vms.len()));
            }
            let zone = [None, Some("z2"), Some("z1"), Some("z1"), Some("z1")][random.usize(..5)];
            let specs = ["a", "b"].map(|name| NicSpec { network: name.to_owned(), link: None, floating: Vec::new() });
            vms.push(Vm {
                nics: settle(&specs[..random.usize(1..=2)], zone, &vms).unwrap(),
                zone: zone.map(str::to_owned),
                labels: BTreeMap::new(),
                image: ImageKind::Kernel,
                hardware: Hardware { cpus: 1, ram_mib: 128, scratch_mib: 0, egress: false },
                disks: BTreeMap::new(),
            });
        }
        let (mut seen, mut owners) = (HashSet::new(), HashMap::new());
        for vm in &vms {
            for nic in &vm.nics {
                assert!(nic.is_dynamic() && seen.insert(nic.ip()) && nic.link.gateway != Some(nic.ip()), "{nic:?}");
                let owner = (&vm.zone, &nic.network);
                assert_eq!(*owners.entry(nic.link.address.trunc()).or_insert(owner), owner);
            }
        }
        assert_eq!(owners.len(), 7, "six pairs of zone and network, of which one outgrew its first subnet");
    }
}
