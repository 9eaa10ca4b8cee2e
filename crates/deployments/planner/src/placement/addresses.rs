//! Who has which address, and which are free.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use vmuster_document::{Origin, Problem};
use vmuster_manifest::{AddressRange, AddressSet, Group, Subnet, VipSubnet};

use super::site::{Port, Subnets};
use crate::{Context, Instance};

/// A subnet that addresses are handed out from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Manual(&'a Subnet),
    Vip(&'a VipSubnet),
}

impl Source<'_> {
    pub(super) fn covers(self, ip: IpAddr) -> bool {
        match self {
            Self::Manual(subnet) => subnet.range.contains(&ip),
            Self::Vip(subnet) => subnet.statics.contains(ip),
        }
    }
}

pub(super) struct Book<'a> {
    context: &'a Context,
    /// Every group's `static_ips`.
    listed: HashMap<IpAddr, &'a Origin>,
    /// What cannot be had before its instance gives it up: the addresses of VMs, and those of ignored instances.
    users: HashMap<IpAddr, &'a Instance>,
    /// All that this deployment's records hold. None is handed out again in the plan that frees it.
    held: HashSet<IpAddr>,
    /// By the subnet's place in memory, since its name is only that of its network.
    pools: HashMap<*const Origin, Pool>,
}

struct Pool {
    all: AddressSet,
    /// Lowest first. No address is looked at twice, which keeps a whole plan linear.
    unseen: Box<dyn Iterator<Item = IpAddr>>,
}

impl<'a> Book<'a> {
    pub(super) fn new(groups: &[&'a Group], existing: &'a [Instance], context: &'a Context) -> Self {
        let listed = groups.iter().flat_map(|group| &group.networks).flat_map(|network| &network.static_ips);
        let on_vms = existing.iter().flat_map(|it| it.vms().flat_map(|vm| vm.spec.ips()).map(move |ip| (ip, it)));
        let ignored = existing.iter().filter(|it| it.ignore).flat_map(|it| it.held_addresses().map(move |ip| (ip, it)));
        Self {
            context,
            listed: listed.map(|ip| (ip.address, &ip.origin)).collect(),
            users: ignored.chain(on_vms).collect(),
            held: existing.iter().flat_map(Instance::held_addresses).collect(),
            pools: HashMap::new(),
        }
    }

    /// Where a group lists this address.
    pub(super) fn listing(&self, ip: IpAddr) -> Option<&'a Origin> {
        self.listed.get(&ip).copied()
    }

    pub(super) fn user(&self, ip: IpAddr) -> Option<&'a Instance> {
        self.users.get(&ip).copied()
    }

    /// Whether `instance`, which holds `ip`, may go on using it on this network.
    pub(super) fn may_keep(&mut self, instance: &Instance, ip: IpAddr, port: &Port) -> bool {
        let mut sources = port.subnets.sources.iter().filter(|source| source.covers(ip));
        !self.listed.contains_key(&ip)
            && self.user(ip).is_none_or(|user| user.id == instance.id)
            && sources.any(|&source| pool(&mut self.pools, source, self.context).all.contains(ip))
    }

    /// The lowest free address of the first subnet that has one.
    pub(super) fn take(&mut self, port: &Port) -> Option<IpAddr> {
        let Self { context, listed, held, pools, .. } = self;
        let mut claim =
            |ip: &IpAddr| !listed.contains_key(ip) && !context.held_elsewhere.contains_key(ip) && held.insert(*ip);
        let Subnets { sources, full, .. } = &*port.subnets;
        loop {
            if let Some(ip) = pool(pools, *sources.get(full.get())?, context).unseen.find(&mut claim) {
                return Some(ip);
            }
            full.set(full.get() + 1);
        }
    }

    /// Why a listed address cannot be used, whoever of this deployment has it.
    pub(super) fn refuse_listed(&self, ip: IpAddr, port: &Port) -> Option<Problem> {
        let origin = self.listing(ip)?;
        if let Some(other) = self.context.held_elsewhere.get(&ip) {
            let problem = Problem::new(origin, format!("the address {ip} is in use by deployment `{other}`"));
            return Some(problem.hint("list another one: an address is unique across all deployments"));
        }
        let kept = |source: &Source| match source {
            Source::Manual(subnet) => kept_by_cloud(subnet, self.context).any(|kept| kept == ip),
            Source::Vip(_) => false,
        };
        port.subnets.sources.iter().find(|source| source.covers(ip)).is_some_and(kept).then(|| {
            let count = self.context.cloud.first_addresses_kept;
            Problem::new(origin, format!("the cloud keeps the address {ip} for itself"))
                .hint(format!("list one that is past the first {count} of its subnet"))
        })
    }
}

fn pool<'p>(pools: &'p mut HashMap<*const Origin, Pool>, source: Source, context: &Context) -> &'p mut Pool {
    let (Source::Manual(Subnet { origin, .. }) | Source::Vip(VipSubnet { origin, .. })) = source;
    pools.entry(std::ptr::from_ref(origin)).or_insert_with(|| {
        let all = match source {
            Source::Manual(subnet) => {
                let kept = kept_by_cloud(subnet, context).map(AddressRange::from);
                let reserved = subnet.reserved.ranges().iter().copied().chain(kept).collect();
                Subnet { reserved, ..subnet.clone() }.automatic()
            }
            Source::Vip(subnet) => subnet.statics.clone(),
        };
        let ranges = all.ranges().to_vec();
        Pool { unseen: Box::new(ranges.into_iter().flat_map(AddressRange::addresses)), all }
    })
}

fn kept_by_cloud(subnet: &Subnet, context: &Context) -> impl Iterator<Item = IpAddr> {
    let whole = AddressRange { first: subnet.range.network(), last: subnet.range.broadcast() };
    whole.addresses().take(context.cloud.first_addresses_kept.into())
}
