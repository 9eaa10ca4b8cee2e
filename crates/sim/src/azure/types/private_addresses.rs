//! The addresses of each subnet. Azure keeps the first four and the last of every prefix.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::{IpAdd, IpNet, IpSub};

use crate::addresses::{AddressSpace, Refusal, Subnet, Want};
use crate::azure::http::{Error, Result};
use crate::azure::id::Key;

#[derive(Default)]
pub(crate) struct PrivateAddresses(HashMap<Key, HashMap<IpNet, AddressSpace>>);

fn layout(net: IpNet) -> Subnet {
    let (gateway, first, last): (IpAddr, IpAddr, IpAddr) = match net {
        IpNet::V4(net) => {
            let after = |count: u32| net.network().saturating_add(count).into();
            (after(1), after(4), net.broadcast().saturating_sub(1).into())
        }
        IpNet::V6(net) => {
            let after = |count: u128| net.network().saturating_add(count).into();
            (after(1), after(4), net.broadcast().saturating_sub(1).into())
        }
    };
    Subnet { net, gateway, pools: vec![first..=last], dhcp: None }
}

impl PrivateAddresses {
    fn space(&mut self, subnet: &str, net: IpNet) -> &mut AddressSpace {
        let spaces = self.0.entry(subnet.to_lowercase()).or_default();
        spaces.entry(net).or_insert_with(|| AddressSpace::new(&layout(net)))
    }

    pub(super) fn take(&mut self, subnet: &str, prefixes: &[IpNet], address: IpAddr) -> Result {
        let refuse =
            |code, what| Error::bad(code, format!("Private static IP address {address} {what} subnet {subnet}."));
        let net = prefixes.iter().find(|net| net.contains(&address));
        let &net = net.ok_or_else(|| refuse("PrivateIPAddressNotInSubnet", "does not belong to"))?;
        if !layout(net).pools[0].contains(&address) {
            return Err(refuse("PrivateIPAddressInReservedRange", "is in the reserved range of"));
        }
        let taken: Result<_, Refusal> = self.space(subnet, net).take(Want::Exactly(address));
        taken.map(drop).map_err(|_| refuse("PrivateIPAddressIsAllocated", "is already allocated in"))
    }

    /// The lowest that is free.
    pub(super) fn take_any(&mut self, subnet: &str, prefixes: &[IpNet]) -> Result<IpAddr> {
        prefixes.iter().find_map(|&net| self.space(subnet, net).take(Want::Pool).ok()).ok_or_else(|| {
            Error::bad("SubnetIsFull", format!("Subnet {subnet} has no free address of the version asked for."))
        })
    }

    pub(super) fn release(&mut self, subnet: &str, address: IpAddr) {
        let spaces = self.0.get_mut(&subnet.to_lowercase()).into_iter().flatten();
        spaces.filter(|(net, _)| net.contains(&address)).for_each(|(_, space)| space.release(address));
    }
}
