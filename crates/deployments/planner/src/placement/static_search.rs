//! Gives each new instance one free static address on every network, all in one zone.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::net::IpAddr;

use vmuster_manifest::Subnet;

use super::site::serves;
use super::zones::Zones;

/// The search is exponential at worst. Real lists meet a handful of dead ends, so it gives up after this many.
pub(super) const MAX_DEAD_ENDS: usize = 200_000;

/// The free listed addresses of one network, those that serve the fewest zones first.
pub(super) struct Stock(Vec<Pile>);

/// Those that serve the same zones, which are alike to the search.
struct Pile {
    zones: Vec<usize>,
    /// With their positions in the list.
    addresses: VecDeque<(usize, IpAddr)>,
}

impl Stock {
    pub(super) fn new(free: impl Iterator<Item = IpAddr>, subnets: &[Subnet], zones: &Zones) -> Self {
        let served = |subnet: &Subnet| -> Vec<usize> {
            (0..zones.names.len()).filter(|&zone| serves(&subnet.zones, zones.names[zone])).collect()
        };
        let mut by_subnet = BTreeMap::<usize, Vec<_>>::new();
        for (position, ip) in free.enumerate() {
            if let Some(at) = subnets.iter().position(|subnet| subnet.range.contains(&ip)) {
                by_subnet.entry(at).or_default().push((position, ip));
            }
        }
        let mut by_zones = BTreeMap::<_, Vec<_>>::new();
        for (at, addresses) in by_subnet {
            by_zones.entry(served(&subnets[at])).or_default().extend(addresses);
        }
        let mut piles = Vec::new();
        for (zones, mut addresses) in by_zones {
            addresses.sort_unstable();
            piles.push(Pile { zones, addresses: addresses.into() });
        }
        piles.sort_by_key(|pile| (pile.zones.len(), pile.addresses[0]));
        Self(piles)
    }

    /// The piles that serve each of so many zones.
    fn by_zone(&self, zones: usize) -> Vec<Vec<usize>> {
        let mut serving = vec![Vec::new(); zones];
        for (at, pile) in self.0.iter().enumerate() {
            pile.zones.iter().for_each(|&zone| serving[zone].push(at));
        }
        serving
    }

    pub(super) fn serves(&self, zone: usize) -> bool {
        self.0.iter().any(|pile| pile.zones.contains(&zone) && !pile.addresses.is_empty())
    }

    pub(super) fn take(&mut self, zone: usize) -> Option<IpAddr> {
        let mut piles = self.0.iter_mut().filter(|pile| pile.zones.contains(&zone));
        piles.find_map(|pile| pile.addresses.pop_front()).map(|(_, ip)| ip)
    }
}

/// A zone, and a pile of each stock.
type Choice = (usize, Vec<usize>);

#[derive(Clone, Copy)]
pub(super) enum Unpaired {
    Impossible,
    GivenUp,
}

struct Search<'a> {
    stocks: &'a [Stock],
    /// [`Stock::by_zone`] of each stock but the first.
    serving: Vec<Vec<Vec<usize>>>,
    /// How many addresses have been taken from each pile of each stock.
    taken: Vec<Vec<usize>>,
    /// A hash of `taken`. Dead ends are known by it, so that each costs little however many piles there are.
    state: u64,
    load: Vec<usize>,
}

/// A zone and an address of each stock for every address of the first stock, in the order of its list. Where a subnet
/// spans zones, the one with the least `load` comes first.
pub(super) fn seat_newcomers(stocks: &[Stock], load: Vec<usize>) -> Result<Vec<(usize, Vec<IpAddr>)>, Unpaired> {
    let serving = stocks[1..].iter().map(|stock| stock.by_zone(load.len())).collect();
    let taken = stocks.iter().map(|stock| vec![0; stock.0.len()]).collect();
    let mut search = Search { stocks, serving, taken, state: 0, load };
    let firsts = stocks[0].0.iter().zip(0..).flat_map(|(pile, at)| std::iter::repeat_n(at, pile.addresses.len()));
    let firsts: Vec<usize> = firsts.collect();

    let (mut path, mut dead_ends, mut retreats, mut skip) = (Vec::new(), HashSet::new(), 0, 0);
    while let Some(&first) = firsts.get(path.len()) {
        if !dead_ends.contains(&search.state)
            && let Some(choice) = search.choice(first, skip)
        {
            let addresses = search.take(&choice);
            path.push((choice, std::mem::take(&mut skip), addresses));
        } else {
            dead_ends.insert(search.state);
            let (choice, skipped, _) = path.pop().ok_or(Unpaired::Impossible)?;
            retreats += 1;
            if retreats > MAX_DEAD_ENDS {
                return Err(Unpaired::GivenUp);
            }
            search.put_back(&choice);
            skip = skipped + 1;
        }
    }
    path.sort_by_key(|(_, _, addresses)| addresses[0]);
    Ok(path.into_iter().map(|((zone, _), _, listed)| (zone, listed.into_iter().map(|(_, ip)| ip).collect())).collect())
}

impl Search<'_> {
    /// The best way but `skip` to seat an address of the first stock's pile `first`. Their number is a product over
    /// all stocks, so they are counted and not listed.
    fn choice(&self, first: usize, mut skip: usize) -> Option<Choice> {
        let mut zones = self.stocks[0].0[first].zones.clone();
        zones.sort_by_key(|&zone| self.load[zone]);
        for zone in zones {
            let ways = (1..self.stocks.len()).map(|stock| self.usable(stock, zone).count());
            let ways = ways.fold(1, usize::saturating_mul);
            if skip < ways {
                let mut piles = vec![first; self.stocks.len()];
                for (stock, pile) in piles.iter_mut().enumerate().skip(1).rev() {
                    let count = self.usable(stock, zone).count();
                    *pile = self.usable(stock, zone).nth(skip % count)?;
                    skip /= count;
                }
                return Some((zone, piles));
            }
            skip -= ways;
        }
        None
    }

    /// The piles of a stock, other than the first, that have an address left for a zone.
    fn usable(&self, stock: usize, zone: usize) -> impl Iterator<Item = usize> {
        let (Stock(piles), taken) = (&self.stocks[stock], &self.taken[stock]);
        self.serving[stock - 1][zone].iter().copied().filter(|&at| taken[at] < piles[at].addresses.len())
    }

    fn take(&mut self, (zone, piles): &Choice) -> Vec<(usize, IpAddr)> {
        self.load[*zone] += 1;
        self.state = piles.iter().enumerate().map(weight).fold(self.state, u64::wrapping_add);
        let take = |((stock, taken), &pile): ((&Stock, &mut Vec<usize>), &usize)| {
            taken[pile] += 1;
            stock.0[pile].addresses[taken[pile] - 1]
        };
        self.stocks.iter().zip(&mut self.taken).zip(piles).map(take).collect()
    }

    fn put_back(&mut self, (zone, piles): &Choice) {
        self.load[*zone] -= 1;
        self.state = piles.iter().enumerate().map(weight).fold(self.state, u64::wrapping_sub);
        for (taken, &pile) in self.taken.iter_mut().zip(piles) {
            taken[pile] -= 1;
        }
    }
}

/// What an address from this stock and pile adds to [`Search::state`].
fn weight(pile: (usize, &usize)) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(pile)
}
