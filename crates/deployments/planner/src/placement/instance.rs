//! Settles one instance's state, addresses and VM.

use std::net::IpAddr;

use vmuster_document::Problem;
use vmuster_manifest::Group;

use super::addresses::Book;
use super::site::{Port, Site, differences};
use super::{Inputs, Placed};
use crate::{Address, Instance, State, Verb, Vm};

impl<'a> Placed<'a> {
    pub(super) fn new(
        group: &'a Group,
        before: Option<&'a Instance>,
        record: Instance,
        listed: &[Address],
        site: &Site,
        book: &mut Book,
        inputs: Inputs,
    ) -> Result<Self, Problem> {
        let vm = record.vm.as_ref().filter(|_| record.ignore);
        let (spec, agent_id) = (vm.map(|vm| vm.spec.clone()), vm.map(|vm| vm.agent_id));
        let mut placed = Self {
            group,
            spec: spec.unwrap_or_default(),
            record,
            before,
            agent_id,
            outdated: Vec::new(),
            swaps: false,
            awaits: Vec::new(),
        };
        if !placed.record.ignore {
            placed.settle(listed, site, book, inputs)?;
        } else if agent_id.is_none() {
            placed.spec = site.spec(&placed.record.addresses);
        }
        Ok(placed)
    }

    fn settle(&mut self, listed: &[Address], site: &Site, book: &mut Book, inputs: Inputs) -> Result<(), Problem> {
        let Self { group, record, .. } = self;
        let verb = if inputs.request.is_about(record.id) { inputs.request.verb } else { Verb::default() };
        record.state = match verb {
            Verb::Start | Verb::Restart | Verb::Recreate => State::Started,
            Verb::Stop { hard } if hard || record.state == State::Detached => State::Detached,
            Verb::Stop { .. } => State::Stopped,
            Verb::Deploy { .. } => record.state,
        };
        record.vm_type = group.vm_type.as_ref().map(|vm_type| vm_type.name.clone());

        // Keeping the VM's own addresses comes first, since that may keep the VM.
        let (on_vm, promised) = (addresses_of(record.vm.as_ref()), record.addresses.clone());
        record.addresses = choose(group, record, &[&on_vm, &promised], listed, site, book)?;
        self.spec = site.spec(&record.addresses);
        if record.state == State::Detached {
            return Ok(());
        }
        if let Some(vm) = record.vm.as_ref().filter(|vm| vm.is_made()) {
            self.outdated = differences(&vm.spec, &self.spec);
            let asked = matches!(verb, Verb::Recreate | Verb::Deploy { recreate: true, .. });
            self.outdated.extend(asked.then_some("as requested"));
            self.outdated.extend((vm.doomed && self.outdated.is_empty()).then_some("its VM was being deleted"));
        }
        self.swaps = group.update.create_swap_delete
            && !self.outdated.is_empty()
            && listed.is_empty()
            && !site.ports.iter().any(Port::is_vip);
        if self.swaps {
            let mut others = [addresses_of(record.spare.as_ref()), record.addresses.clone(), promised].concat();
            others.retain(|other| on_vm.iter().all(|address| address.ip != other.ip));
            record.addresses = choose(group, record, &[&others], listed, site, book)?;
            self.spec = site.spec(&record.addresses);
        }
        let candidate =
            if self.swaps { record.spare.as_ref() } else { record.vm.as_ref().filter(|_| self.outdated.is_empty()) };
        let kept = candidate.filter(|vm| !vm.doomed && differences(&vm.spec, &self.spec).is_empty());
        self.agent_id =
            Some(kept.map_or_else(|| inputs.context.new_id(&format!("vm {}", record.id)), |vm| vm.agent_id));
        Ok(())
    }
}

fn addresses_of(vm: Option<&Vm>) -> Vec<Address> {
    let nics = vm.iter().flat_map(|vm| &vm.spec.nics);
    nics.filter_map(|nic| Some(Address { network: nic.network.clone(), ip: nic.ip()? })).collect()
}

/// An address on each network that is not dynamic: the listed one, the first of `held` that still fits, or a free one.
fn choose(
    group: &Group,
    record: &Instance,
    held: &[&[Address]],
    listed: &[Address],
    site: &Site,
    book: &mut Book,
) -> Result<Vec<Address>, Problem> {
    let mut chosen: Vec<Address> = Vec::new();
    for port in site.ports.iter().filter(|port| !port.is_dynamic()) {
        let network = &port.network.name;
        // One held under a name that the group no longer uses may be on a network that was renamed.
        let fits = |address: &&Address| {
            (address.network == *network || group.networks.iter().all(|it| it.name != address.network))
                && chosen.iter().all(|chosen| chosen.ip != address.ip)
        };
        let ip: IpAddr = if let Some(address) = listed.iter().find(|address| address.network == *network) {
            book.refuse_listed(address.ip, port).map_or(Ok(address.ip), Err)?
        } else {
            let mut held = held.iter().copied().flatten().filter(fits).map(|address| address.ip);
            let kept = held.find(|&ip| book.may_keep(record, ip, port));
            kept.or_else(|| book.take(port)).ok_or_else(|| full(group, record, port))?
        };
        chosen.push(Address { network: network.clone(), ip });
    }
    Ok(chosen)
}

fn full(group: &Group, record: &Instance, port: &Port) -> Problem {
    let zone = record.zone.as_ref().map(|zone| format!(" in zone `{zone}`")).unwrap_or_default();
    let message =
        format!("network `{}` has too few free addresses{zone} for group `{}`", port.network.name, group.name);
    Problem::new(&port.network.origin, message).hint(
        "add a subnet or reserve less; other deployments hold addresses too, and so does what this deploy replaces",
    )
}
