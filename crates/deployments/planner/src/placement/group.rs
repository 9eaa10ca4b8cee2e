//! Places one group: seats first, then numbers, addresses and VMs.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use vmuster_document::{Problem, Problems};
use vmuster_manifest::{Group, GroupNetwork, NetworkKind};

use super::addresses::Book;
use super::numbering::{Numbering, bootstrap_index};
use super::roster::Member;
use super::site::Sites;
use super::zones::{Seat, Zones};
use super::{Leaver, Placed, Placement, heirs, ignored, statics, zones};
use crate::Address;
use crate::disk_change::{self, DiskChange};

impl<'a> Placement<'a> {
    pub(super) fn add_group(
        &mut self,
        group: &'a Group,
        members: &[Member<'a>],
        book: &mut Book,
        all_sites: &mut Sites<'a>,
    ) -> Result<(), Problems> {
        let inputs = self.inputs;
        Problems::from_iter(ignored::refuse_edits(group, members)).or(())?;
        let zones = Zones::of(group);
        let lists = statics::lists(inputs.deployment, group);
        let mut seats = if lists.is_empty() {
            zones::seat(group, &zones, members, inputs)
        } else {
            statics::seat(group, &zones, members, &lists)?
        };
        // Members before newcomers, so that migrated ones get the lower indexes.
        seats.sort_by_key(|seat| seat.member.map_or((true, 0), |member| (false, member.record.index)));
        let mut floating = Vec::new();
        for network in &group.networks {
            if let Some(NetworkKind::Vip { .. }) = inputs.deployment.network(&network.name).map(|it| &it.kind) {
                share_vips(network, &mut seats)?;
                floating.push(network.name.as_str());
            }
        }
        heirs::pair(group, &mut seats, &floating, book);

        let staying: HashSet<_> = seats.iter().filter_map(|seat| Some(seat.member?.record.id)).collect();
        for member in members.iter().filter(|member| !staying.contains(&member.record.id)) {
            let reason = match () {
                () if zones.position(member).is_none() => "its zone is not among the group's",
                () if !lists.is_empty() => "no static address is left in its zone",
                () if staying.len() == seats.len() => "the group has enough instances without it",
                () => "the zones are evened out",
            };
            self.leavers.push(Leaver::new(member.record, Some(group), reason));
        }

        let first = self.instances.len();
        let mut numbering = Numbering::new(group, members);
        let mut sites = HashMap::new();
        let mut problems = Problems::default();
        for seat in seats {
            let (before, zone) = (seat.member.map(|member| member.record), zones.names[seat.zone]);
            let site = sites.entry(seat.zone).or_insert_with(|| all_sites.site(group, zone, inputs));
            let record = numbering.record(before, zone, inputs.context);
            match Placed::new(group, before, record, &seat.listed, site, book, inputs) {
                Ok(placed) => self.instances.push(placed),
                Err(problem) => problems.push(problem),
            }
        }

        let placed = &mut self.instances[first..];
        placed.sort_by_key(|placed| placed.record.index);
        let bootstrap = bootstrap_index(placed.iter().map(|placed| &placed.record));
        for Placed { record, .. } in placed.iter_mut() {
            record.bootstrap = Some(record.index) == bootstrap;
        }
        problems.extend(self.instances[first..].iter().flat_map(|placed| self.refuse_copies(placed)));
        problems.or(())
    }

    fn refuse_copies(&self, Placed { group, record, .. }: &Placed) -> Vec<Problem> {
        let (context, forced) = (self.inputs.context, self.inputs.request.recreates_disks_of(record.id));
        let refusal = |listed| {
            let disk = record.disk_for(listed)?;
            let copies = DiskChange::of(disk, listed, forced, context) == DiskChange::Copy;
            (copies && context.vms_only && !record.ignore).then(|| disk_change::refusal(group, disk, listed))
        };
        group.disks.iter().filter_map(refusal).collect()
    }
}

/// Holders of a vip network's `static_ips` keep theirs, and the others take the rest in list order.
fn share_vips(network: &GroupNetwork, seats: &mut [Seat]) -> Result<(), Problem> {
    let mut free: HashSet<IpAddr> = network.static_ips.iter().map(|ip| ip.address).collect();
    let mut shares = vec![None; seats.len()];
    for on_vm in [true, false] {
        for (seat, share) in seats.iter().zip(&mut shares).filter(|(_, share)| share.is_none()) {
            *share = seat.member.and_then(|member| member.addresses(on_vm).into_iter().find(|ip| free.remove(ip)));
        }
    }
    let mut rest = network.static_ips.iter().map(|ip| ip.address).filter(|ip| free.contains(ip));
    for (seat, share) in seats.iter_mut().zip(shares) {
        let Some(ip) = share.or_else(|| rest.next()) else { continue };
        if let Some(member) = seat.member.filter(|member| member.record.ignore && share.is_none()) {
            return Err(ignored::refusal(&network.origin, member.record, "its static address cannot be removed"));
        }
        seat.listed.push(Address { network: network.name.clone(), ip });
    }
    Ok(())
}
