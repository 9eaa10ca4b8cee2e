//! Gives each new instance one free static address on every network, all in one zone.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::BuildHasher;
use std::net::IpAddr;

use vmuster_manifest::Subnet;

use super::site::serves;
use super::zones::Zones;

/// The search is exponential at worst. Real lists meet a handful of dead ends, so it gives up after this many.
pub(super) const MAX_DEAD_ENDS: usize = 200_000;

/// The free listed addresses of one network, those that serve the fewest zones first.
pub(super) struct Stock(Vec<Pile>);

/// Those of one subnet, which are alike to the search.
struct Pile {
    zones: Vec<usize>,
    /// With their positions in the list.
    addresses: VecDeque<(usize, IpAddr)>,
}

impl Stock {
    pub(super) fn new(free: impl Iterator<Item = IpAddr>, subnets: &[Subnet], zones: &Zones) -> Self {
        let served =
            |subnet: &Subnet| (0..zones.names.len()).filter(|&zone| serves(&subnet.zones, zones.names[zone])).collect();
        let mut piles = BTreeMap::new();
        for (position, ip) in free.enumerate() {
            if let Some(at) = subnets.iter().position(|subnet| subnet.range.contains(&ip)) {
                let empty = || Pile { zones: served(&subnets[at]), addresses: VecDeque::new() };
                piles.entry(at).or_insert_with(empty).addresses.push_back((position, ip));
            }
        }
        let mut piles: Vec<_> = piles.into_values().collect();
        piles.sort_by_key(|pile| (pile.zones.len(), pile.addresses[0]));
        Self(piles)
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
    /// How many addresses have been taken from each pile of each stock.
    taken: Vec<Vec<usize>>,
    load: Vec<usize>,
}

/// A zone and an address of each stock for every address of the first stock, in the order of its list. Where a subnet
/// spans zones, the one with the least `load` comes first.
pub(super) fn seat_newcomers(stocks: &[Stock], load: Vec<usize>) -> Result<Vec<(usize, Vec<IpAddr>)>, Unpaired> {
    let mut search = Search { stocks, taken: stocks.iter().map(|stock| vec![0; stock.0.len()]).collect(), load };
    let firsts = stocks[0].0.iter().zip(0..).flat_map(|(pile, at)| std::iter::repeat_n(at, pile.addresses.len()));
    let firsts: Vec<usize> = firsts.collect();

    // Dead ends are known by their hashes, so that each costs little memory however many piles there are.
    let (mut path, mut dead_ends, mut retreats, mut skip) = (Vec::new(), HashSet::new(), 0, 0);
    while let Some(&first) = firsts.get(path.len()) {
        let state = dead_ends.hasher().hash_one(&search.taken);
        if let Some(choice) = search.choice(first, skip).filter(|_| !dead_ends.contains(&state)) {
            let addresses = search.take(&choice);
            path.push((choice, std::mem::take(&mut skip), addresses));
        } else {
            dead_ends.insert(state);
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
            let usable = |(Stock(piles), taken): (&Stock, &Vec<usize>)| -> Vec<usize> {
                (0..piles.len())
                    .filter(|&at| taken[at] < piles[at].addresses.len() && piles[at].zones.contains(&zone))
                    .collect()
            };
            let options: Vec<_> = self.stocks.iter().zip(&self.taken).skip(1).map(usable).collect();
            let ways = options.iter().map(Vec::len).fold(1, usize::saturating_mul);
            if skip < ways {
                let mut piles = vec![first; self.stocks.len()];
                for (pile, options) in piles[1..].iter_mut().zip(&options).rev() {
                    *pile = options[skip % options.len()];
                    skip /= options.len();
                }
                return Some((zone, piles));
            }
            skip -= ways;
        }
        None
    }

    fn take(&mut self, (zone, piles): &Choice) -> Vec<(usize, IpAddr)> {
        self.load[*zone] += 1;
        let take = |((stock, taken), &pile): ((&Stock, &mut Vec<usize>), &usize)| {
            taken[pile] += 1;
            stock.0[pile].addresses[taken[pile] - 1]
        };
        self.stocks.iter().zip(&mut self.taken).zip(piles).map(take).collect()
    }

    fn put_back(&mut self, (zone, piles): &Choice) {
        self.load[*zone] -= 1;
        for (taken, &pile) in self.taken.iter_mut().zip(piles) {
            taken[pile] -= 1;
        }
    }
}
