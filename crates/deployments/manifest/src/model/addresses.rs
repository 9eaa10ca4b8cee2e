//! Sets of addresses, held as ranges so that their size costs nothing.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

/// The addresses from `first` to `last`, both included and of one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AddressRange {
    pub first: IpAddr,
    pub last: IpAddr,
}

impl AddressRange {
    /// Lowest first, made one at a time.
    pub fn addresses(self) -> impl Iterator<Item = IpAddr> {
        std::iter::successors(Some(self.first), move |&address| step(address, 1).filter(|&next| next <= self.last))
    }

    /// How many addresses there are, or `u128::MAX` if more.
    pub(crate) fn count(self) -> u128 {
        (number(self.last) - number(self.first)).saturating_add(1)
    }
}

impl From<IpAddr> for AddressRange {
    fn from(address: IpAddr) -> Self {
        Self { first: address, last: address }
    }
}

impl From<IpNet> for AddressRange {
    fn from(block: IpNet) -> Self {
        Self { first: block.network(), last: block.broadcast() }
    }
}

/// Sorted ranges that do not overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AddressSet(Vec<AddressRange>);

impl AddressSet {
    pub fn ranges(&self) -> &[AddressRange] {
        &self.0
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.first_within(address.into()).is_some()
    }

    /// Lowest first, made one at a time.
    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.0.iter().flat_map(|range| range.addresses())
    }

    /// The lowest address that is both here and in `range`.
    pub(crate) fn first_within(&self, range: AddressRange) -> Option<IpAddr> {
        let ours = self.0.get(self.0.partition_point(|ours| ours.last < range.first))?;
        (ours.first <= range.last).then(|| ours.first.max(range.first))
    }

    /// What `whole`, which holds all of these, has besides.
    pub(crate) fn rest_of(&self, whole: AddressRange) -> Self {
        let starts = [Some(whole.first)].into_iter().chain(self.0.iter().map(|taken| step(taken.last, 1)));
        let ends = self.0.iter().map(|taken| step(taken.first, -1)).chain([Some(whole.last)]);
        let gaps = starts.zip(ends).filter_map(|(first, last)| Some(AddressRange { first: first?, last: last? }));
        Self(gaps.filter(|gap| gap.first <= gap.last).collect())
    }
}

impl FromIterator<AddressRange> for AddressSet {
    fn from_iter<I: IntoIterator<Item = AddressRange>>(ranges: I) -> Self {
        let mut ranges: Vec<AddressRange> = ranges.into_iter().collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let overlaps = next.first <= kept.last;
            if overlaps {
                kept.last = kept.last.max(next.last);
            }
            overlaps
        });
        Self(ranges)
    }
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn step(address: IpAddr, by: i8) -> Option<IpAddr> {
    Some(match address {
        IpAddr::V4(address) => Ipv4Addr::from_bits(address.to_bits().checked_add_signed(by.into())?).into(),
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits().checked_add_signed(by.into())?).into(),
    })
}
