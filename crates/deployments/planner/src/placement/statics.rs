//! Seats a group whose static addresses decide its zones.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use vmuster_document::{Problem, Problems};
use vmuster_manifest::{Deployment, Group, GroupNetwork, NetworkKind, StaticIp, Subnet};

use super::ignored;
use super::roster::Member;
use super::site::serves;
use super::static_search::{MAX_DEAD_ENDS, Stock, Unpaired, seat_newcomers};
use super::zones::{Seat, Zones};
use crate::Address;

/// The `static_ips` of a group on one manual network.
pub(super) struct List<'a> {
    network: &'a GroupNetwork,
    subnets: &'a [Subnet],
    /// With the subnet that each is in.
    addresses: HashMap<IpAddr, (&'a StaticIp, &'a Subnet)>,
}

/// Empty if the group lists no address on any manual network.
pub(super) fn lists<'a>(deployment: &'a Deployment, group: &'a Group) -> Vec<List<'a>> {
    let list = |network: &'a GroupNetwork| {
        let NetworkKind::Manual(subnets) = &deployment.network(&network.name)?.kind else { return None };
        let located = |ip: &'a StaticIp| {
            Some((ip.address, (ip, subnets.iter().find(|subnet| subnet.range.contains(&ip.address))?)))
        };
        Some(List { network, subnets, addresses: network.static_ips.iter().filter_map(located).collect() })
    };
    group.networks.iter().filter(|network| !network.static_ips.is_empty()).filter_map(list).collect()
}

/// A member, and the address that it has from each list.
type Holder<'a> = (Member<'a>, usize, Vec<Option<IpAddr>>);

/// Holders of listed addresses keep them, other members stay if their zone has some left, and new ones take the rest.
pub(super) fn seat<'a>(
    group: &Group,
    zones: &Zones<'a>,
    members: &[Member<'a>],
    lists: &[List],
) -> Result<Vec<Seat<'a>>, Problems> {
    let (mut holders, claimed) = claim(zones, members, lists)?;
    let stock = |list: &List| {
        let free = list.network.static_ips.iter().map(|ip| ip.address).filter(|ip| !claimed.contains(ip));
        Stock::new(free, list.subnets, zones)
    };
    let mut stocks: Vec<_> = lists.iter().map(stock).collect();
    holders.sort_by_key(|(member, _, held)| (held.iter().all(Option::is_none), !member.has_data(group)));

    let (mut seated, mut problems) = (Vec::new(), Problems::default());
    for (member, zone, held) in holders {
        let mut lacking = (0..lists.len()).filter(|&list| held[list].is_none());
        if member.record.ignore
            && let Some(list) = lacking.next()
        {
            let origin = &lists[list].network.origin;
            problems.push(ignored::refusal(origin, member.record, "its static address cannot be removed"));
        } else if let Some(list) = lacking.find(|&list| !stocks[list].serves(zone)) {
            problems.extend(held.iter().flatten().next().map(|&kept| stranded(&member, kept, &lists[list])));
        } else {
            let ips = held.into_iter().zip(&mut stocks).filter_map(|(held, stock)| held.or_else(|| stock.take(zone)));
            seated.push((Some(member), zone, ips.collect::<Vec<_>>()));
        }
    }
    problems.or(())?;

    let mut load = vec![0; zones.names.len()];
    for (_, zone, _) in &seated {
        load[*zone] += 1;
    }
    let newcomers = seat_newcomers(&stocks, load).map_err(|why| unpaired(group, lists, why))?;
    seated.extend(newcomers.into_iter().map(|(zone, ips)| (None, zone, ips)));
    if seated.len() != group.instances as usize {
        return Err(unpaired(group, lists, Unpaired::Impossible).into());
    }
    let named = |ips: Vec<IpAddr>| {
        lists.iter().zip(ips).map(|(list, ip)| Address { network: list.network.name.clone(), ip }).collect()
    };
    Ok(seated.into_iter().map(|(member, zone, ips)| Seat { member, zone, listed: named(ips) }).collect())
}

/// The members in the group's zones with what they keep, and all listed addresses that those members hold.
fn claim<'a>(
    zones: &Zones<'a>,
    members: &[Member<'a>],
    lists: &[List],
) -> Result<(Vec<Holder<'a>>, HashSet<IpAddr>), Problems> {
    let mut holders: Vec<_> = members.iter().map(|&member| (member, vec![None; lists.len()], None)).collect();
    let mut claimed = HashSet::new();
    for on_vm in [true, false] {
        for (member, held, moved) in &mut holders {
            let (record, ips) = (member.record, member.addresses(on_vm));
            for (list, held) in lists.iter().zip(held) {
                for (ip, subnet) in ips.iter().filter_map(|ip| list.addresses.get(ip)) {
                    let served = serves(&subnet.zones, member.zone) && member.zone.is_some() != subnet.zones.is_empty();
                    if !served && (on_vm || !record.disks.is_empty()) {
                        *moved = Some(*ip);
                        claimed.insert(ip.address);
                    } else if served && held.is_none() && zones.position(member).is_some() && claimed.insert(ip.address)
                    {
                        *held = Some(ip.address);
                    }
                }
            }
        }
    }
    let unplaceable = holders.iter().filter(|(_, held, _)| held.iter().all(Option::is_none));
    let problems: Problems =
        unplaceable.filter_map(|(member, _, moved)| Some(zone_changed(member, (*moved)?))).collect();
    let in_zones = holders.into_iter().filter_map(|(member, held, _)| Some((member, zones.position(&member)?, held)));
    problems.or((in_zones.collect(), claimed))
}

fn zone_changed(member: &Member, ip: &StaticIp) -> Problem {
    let (record, address) = (member.record, ip.address);
    let Some(zone) = member.zone else {
        return Problem::new(&ip.origin, format!("{record} has no zone, and the subnet of its address {address} has"))
            .hint(format!("give it one with `migrated_from: [{{name: {}, az: ZONE}}]`", record.group));
    };
    Problem::new(
        &ip.origin,
        format!("{record} is in zone `{zone}`, which the subnet of its address {address} no longer serves"),
    )
    .hint("an instance never changes its zone: give the subnet that zone again, or list another address")
}

fn stranded(member: &Member, kept: IpAddr, list: &List) -> Problem {
    let (record, network) = (member.record, &list.network.name);
    let message = format!("{record} keeps {kept}, but no free static address on network `{network}` is in its zone");
    Problem::new(&list.network.origin, message).hint("list an address in its zone, or change both of its addresses")
}

fn unpaired(group: &Group, lists: &[List], why: Unpaired) -> Problem {
    let names: Vec<_> = lists.iter().map(|list| format!("`{}`", list.network.name)).collect();
    let (fault, more) = match why {
        Unpaired::Impossible => ("cannot be paired by zone".to_owned(), ""),
        Unpaired::GivenUp => (
            format!("were not paired by zone within the limit of {MAX_DEAD_ENDS} tries"),
            ", from subnets of one zone each",
        ),
    };
    let message = format!("the static addresses of group `{}` on {} {fault}", group.name, names.join(" and "));
    let hint = format!("list as many addresses in each zone on every network{more}");
    Problem::new(&lists[0].network.origin, message).hint(hint)
}
