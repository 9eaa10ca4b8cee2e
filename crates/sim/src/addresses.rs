//! The addresses of one subnet: which are taken, and which to hand out next.

use std::collections::{BTreeSet, HashSet};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use ipnet::Ipv4Net;

/// The layout of a network.
#[derive(Clone, Debug)]
pub(crate) struct Subnet {
    pub net: Ipv4Net,
    pub gateway: Ipv4Addr,
    pub pool: RangeInclusive<Ipv4Addr>,
    pub dhcp: Option<RangeInclusive<Ipv4Addr>>,
}

/// Whether a machine in `net` may have this address.
pub(crate) fn is_host(net: Ipv4Net, address: Ipv4Addr) -> bool {
    net.network() < address && address < net.broadcast()
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Want {
    Pool,
    Dhcp,
    Exactly(Ipv4Addr),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Exhausted,
    Outside(Ipv4Addr),
    Taken(Ipv4Addr),
}

#[derive(Debug)]
pub(crate) struct AddressSpace {
    net: Ipv4Net,
    taken: HashSet<Ipv4Addr>,
    pool: Allocator,
    dhcp: Option<Allocator>,
}

impl AddressSpace {
    pub(crate) fn new(subnet: &Subnet) -> Self {
        Self {
            net: subnet.net,
            taken: HashSet::from([subnet.gateway]),
            pool: Allocator::new(&subnet.pool),
            dhcp: subnet.dhcp.as_ref().map(Allocator::new),
        }
    }

    /// Takes the wanted address, or the lowest free one of a range.
    pub(crate) fn take(&mut self, want: Want) -> Result<Ipv4Addr, Refusal> {
        let allocator = match want {
            Want::Exactly(address) if !is_host(self.net, address) => return Err(Refusal::Outside(address)),
            Want::Exactly(address) if self.taken.insert(address) => return Ok(address),
            Want::Exactly(address) => return Err(Refusal::Taken(address)),
            Want::Pool => &mut self.pool,
            Want::Dhcp => self.dhcp.as_mut().ok_or(Refusal::Exhausted)?,
        };
        allocator.find(|&address| self.taken.insert(address)).ok_or(Refusal::Exhausted)
    }

    pub(crate) fn release(&mut self, address: Ipv4Addr) {
        self.taken.remove(&address);
        for allocator in std::iter::once(&mut self.pool).chain(&mut self.dhcp) {
            allocator.give_back(address);
        }
    }
}

/// Yields the addresses of a range that may be free, lowest first, without ever searching it.
#[derive(Debug)]
struct Allocator {
    range: RangeInclusive<Ipv4Addr>,
    untouched: RangeInclusive<Ipv4Addr>,
    returned: BTreeSet<Ipv4Addr>,
}

impl Allocator {
    fn new(range: &RangeInclusive<Ipv4Addr>) -> Self {
        Self { range: range.clone(), untouched: range.clone(), returned: BTreeSet::new() }
    }

    fn give_back(&mut self, address: Ipv4Addr) {
        if self.range.contains(&address) && !self.untouched.contains(&address) {
            self.returned.insert(address);
        }
    }
}

impl Iterator for Allocator {
    type Item = Ipv4Addr;

    fn next(&mut self) -> Option<Ipv4Addr> {
        self.returned.pop_first().or_else(|| self.untouched.next())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn host(number: u8) -> Ipv4Addr {
        Ipv4Addr::new(10, 0, 0, number)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_searching_every_address(moves in prop::collection::vec((0..4, 0..18_u8), 0..80)) {
            let mut space = AddressSpace::new(&Subnet {
                net: "10.0.0.0/28".parse().unwrap(),
                gateway: host(1),
                pool: host(3)..=host(7),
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
