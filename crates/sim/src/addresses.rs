//! The addresses of one subnet: which are taken, and which to hand out next.

use std::collections::{BTreeSet, HashSet};
use std::iter::Flatten;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange};

/// The layout of a network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subnet {
    pub net: IpNet,
    pub gateway: IpAddr,
    /// Lowest first.
    pub pools: Vec<RangeInclusive<IpAddr>>,
    pub dhcp: Option<RangeInclusive<IpAddr>>,
}

/// Whether a machine in `net` may have this address.
pub(crate) fn is_host(net: IpNet, address: IpAddr) -> bool {
    net.network() < address && address < net.broadcast()
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Want {
    Pool,
    Dhcp,
    Exactly(IpAddr),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Exhausted,
    Outside(IpAddr),
    Taken(IpAddr),
}

#[derive(Debug)]
pub(crate) struct AddressSpace {
    subnet: Subnet,
    taken: HashSet<IpAddr>,
    pool: Allocator,
    dhcp: Allocator,
}

impl AddressSpace {
    pub(crate) fn new(subnet: &Subnet) -> Self {
        Self {
            subnet: subnet.clone(),
            taken: HashSet::from([subnet.gateway]),
            pool: Allocator::new(&subnet.pools),
            dhcp: Allocator::new(subnet.dhcp.as_slice()),
        }
    }

    /// Follows a change of the ranges. What is taken stays taken.
    pub(crate) fn lay_out(&mut self, subnet: &Subnet) {
        if self.subnet != *subnet {
            *self = Self { taken: std::mem::take(&mut self.taken), ..Self::new(subnet) };
        }
    }

    /// Takes the wanted address, or the lowest free one of a range.
    pub(crate) fn take(&mut self, want: Want) -> Result<IpAddr, Refusal> {
        let allocator = match want {
            Want::Exactly(address) if !is_host(self.subnet.net, address) => return Err(Refusal::Outside(address)),
            Want::Exactly(address) if self.taken.insert(address) => return Ok(address),
            Want::Exactly(address) => return Err(Refusal::Taken(address)),
            Want::Pool => &mut self.pool,
            Want::Dhcp => &mut self.dhcp,
        };
        allocator.find(|&address| self.taken.insert(address)).ok_or(Refusal::Exhausted)
    }

    pub(crate) fn release(&mut self, address: IpAddr) {
        self.taken.remove(&address);
        self.pool.give_back(address);
        self.dhcp.give_back(address);
    }
}

/// Yields the addresses of some ranges that may be free, lowest first, without ever searching them.
#[derive(Debug)]
struct Allocator {
    ranges: Vec<RangeInclusive<IpAddr>>,
    untouched: Flatten<std::vec::IntoIter<IpAddrRange>>,
    highest_given: Option<IpAddr>,
    returned: BTreeSet<IpAddr>,
}

impl Allocator {
    fn new(ranges: &[RangeInclusive<IpAddr>]) -> Self {
        let addresses = ranges.iter().filter_map(|range| match (*range.start(), *range.end()) {
            (IpAddr::V4(first), IpAddr::V4(last)) => Some(Ipv4AddrRange::new(first, last).into()),
            (IpAddr::V6(first), IpAddr::V6(last)) => Some(Ipv6AddrRange::new(first, last).into()),
            _ => None,
        });
        let untouched = addresses.collect::<Vec<IpAddrRange>>().into_iter().flatten();
        Self { ranges: ranges.to_vec(), untouched, highest_given: None, returned: BTreeSet::new() }
    }

    fn give_back(&mut self, address: IpAddr) {
        if Some(address) <= self.highest_given && self.ranges.iter().any(|range| range.contains(&address)) {
            self.returned.insert(address);
        }
    }
}

impl Iterator for Allocator {
    type Item = IpAddr;

    fn next(&mut self) -> Option<IpAddr> {
        self.returned.pop_first().or_else(|| self.untouched.next().inspect(|&next| self.highest_given = Some(next)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn host(number: u8) -> IpAddr {
        [10, 0, 0, number].into()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_searching_every_address(moves in prop::collection::vec((0..4, 0..18_u8), 0..80)) {
            let mut space = AddressSpace::new(&Subnet {
                net: "10.0.0.0/28".parse().unwrap(),
                gateway: host(1),
                pools: vec![host(3)..=host(4), host(5)..=host(7)],
                dhcp: Some(host(10)..=host(12)),
            });
            let mut taken = BTreeSet::from([host(1)]);
            for (action, number) in moves {
                let address = host(number);
                let lowest = |range: RangeInclusive<u8>| {
                    range.map(host).find(|free| !taken.contains(free)).ok_or(Refusal::Exhausted)
                };
                let (want, expected) = match action {
                    0 => (Want::Pool, lowest(3..=7)),
                    1 => (Want::Dhcp, lowest(10..=12)),
                    2 if !(1..15).contains(&number) => (Want::Exactly(address), Err(Refusal::Outside(address))),
                    2 if taken.contains(&address) => (Want::Exactly(address), Err(Refusal::Taken(address))),
                    2 => (Want::Exactly(address), Ok(address)),
                    _ => {
                        if number != 1 && taken.remove(&address) {
                            space.release(address);
                        }
                        continue;
                    }
                };
                prop_assert_eq!(&space.take(want), &expected);
                taken.extend(expected);
            }
        }
    }
}
