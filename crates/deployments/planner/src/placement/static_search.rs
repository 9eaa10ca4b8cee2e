//! Gives each new instance one free static address on every network, all in one zone.

use std::collections::{HashSet, VecDeque};
use std::net::IpAddr;

use vmuster_manifest::Subnet;

use super::site::serves;
use super::zones::Zones;

/// The search is exponential at worst. Real lists meet a handful of dead ends, so it gives up after this many.
const DEAD_ENDS: usize = 20_000;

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
        let mut piles: Vec<_> =
            subnets.iter().map(|it| Pile { zones: served(it), addresses: VecDeque::new() }).collect();
        for (position, ip) in free.enumerate() {
            if let Some(pile) = subnets.iter().position(|subnet| subnet.range.contains(&ip)) {
                piles[pile].addresses.push_back((position, ip));
            }
        }
        piles.retain(|pile| !pile.addresses.is_empty());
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

struct Search<'a> {
    stocks: &'a [Stock],
    /// How many addresses have been taken from each pile of each stock.
    taken: Vec<Vec<usize>>,
    load: Vec<usize>,
}

/// A zone and an address of each stock for every address of the first stock, in the order of its list. Where a subnet
/// spans zones, the one with the least `load` comes first. `None` if there is no such assignment.
pub(super) fn seat_newcomers(stocks: &[Stock], load: Vec<usize>) -> Option<Vec<(usize, Vec<IpAddr>)>> {
    let mut search = Search { stocks, taken: stocks.iter().map(|stock| vec![0; stock.0.len()]).collect(), load };
    let firsts = stocks.first()?.0.iter().zip(0..).flat_map(|(pile, at)| std::iter::repeat_n(at, pile.addresses.len()));
    let firsts: Vec<usize> = firsts.collect();

    let (mut path, mut dead_ends, mut skip) = (Vec::new(), HashSet::new(), 0);
    while let Some(&first) = firsts.get(path.len()) {
        let choice = if dead_ends.contains(&search.taken) { None } else { search.choices(first).nth(skip) };
        if let Some(choice) = choice {
            let addresses = search.take(&choice);
            path.push((choice, std::mem::take(&mut skip), addresses));
        } else {
            dead_ends.insert(search.taken.clone());
            let (choice, skipped, _) = path.pop().filter(|_| dead_ends.len() < DEAD_ENDS)?;
            search.put_back(&choice);
            skip = skipped + 1;
        }
    }
    path.sort_by_key(|(_, _, addresses)| addresses[0]);
    Some(
        path.into_iter().map(|((zone, _), _, listed)| (zone, listed.into_iter().map(|(_, ip)| ip).collect())).collect(),
    )
}

impl Search<'_> {
    /// The ways to seat an address of the first stock's pile `first`, best first.
    fn choices(&self, first: usize) -> impl Iterator<Item = Choice> {
        let mut zones = self.stocks[0].0[first].zones.clone();
        zones.sort_by_key(|&zone| self.load[zone]);
        zones.into_iter().flat_map(move |zone| {
            let mut choices = vec![vec![first]];
            for (stock, taken) in self.stocks.iter().zip(&self.taken).skip(1) {
                let usable = |&at: &usize| taken[at] < stock.0[at].addresses.len() && stock.0[at].zones.contains(&zone);
                let piles: Vec<_> = (0..stock.0.len()).filter(usable).collect();
                choices = choices
                    .iter()
                    .flat_map(|so_far| piles.iter().map(move |&at| [so_far, &[at][..]].concat()))
                    .collect();
            }
            choices.into_iter().map(move |piles| (zone, piles))
        })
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
