//! What a request does to a deployment when its task ends.

use std::collections::HashSet;

use uuid::Uuid;

use super::Vra;
use super::model::{Action, Change, End, Machine, Nic, NicKind, RequestNumber, Shape, Tier};
use crate::addresses::Want;

impl Vra {
    /// With `halfway`, it stops after half of the machines. An error is the explanation of a failure.
    pub(super) fn carry_out(&mut self, number: RequestNumber, halfway: bool) -> Result<End, String> {
        let order = &self.requests[number].order;
        let (id, only) = (order.deployment, order.machine.as_ref().map(|(id, _)| *id));
        let deployment = self.deployments.get_mut(&id).ok_or("The deployment no longer exists.")?;
        if only.is_some_and(|machine| deployment.machine(machine).is_none()) {
            return Err("The machine no longer exists.".into());
        }
        let mut targets: Vec<_> =
            deployment.machines.iter_mut().filter(|machine| only.is_none_or(|id| id == machine.id)).collect();
        targets.truncate(share(targets.len(), halfway));

        let mut result = Ok(());
        match order.change.clone() {
            Change::Shape(shape) => {
                if order.action == Action::Update && order.description.is_some() {
                    deployment.description.clone_from(&order.description);
                }
                result = self.reshape(id, shape, halfway);
            }
            Change::Settings(settings) => targets.iter_mut().for_each(|machine| machine.settings = settings.clone()),
            Change::Power(power) => targets.iter_mut().for_each(|machine| machine.power = power),
            Change::Lease(_) | Change::Owner(_) if halfway => {}
            Change::Lease(end) => deployment.lease_end = end,
            Change::Owner(owner) => deployment.owner = owner,
            Change::Destroy if halfway => {
                let doomed = targets.iter().map(|machine| machine.id).collect();
                self.remove_machines(id, &doomed);
            }
            Change::Destroy => self.remove_deployment(id),
        }
        self.notice_changes(id);
        result.map(|()| if halfway { End::Partial } else { End::Successful })
    }

    fn reshape(&mut self, id: Uuid, shape: Shape, halfway: bool) -> Result<(), String> {
        let deployment = &mut self.deployments[&id];
        let mut kept = HashSet::new();
        let mut wanted = Vec::new();
        for tier in &shape.tiers {
            let name = &tier.component.name;
            let before = deployment.shape.tiers.iter().find(|before| before.component.name == *name);
            let is_resized = before.is_some_and(|before| before.settings != tier.settings);
            let members = deployment.machines.iter_mut().filter(|machine| machine.component == *name);
            let mut taken = HashSet::new();
            for machine in members.take(tier.count as usize) {
                kept.insert(machine.id);
                taken.insert(machine.index);
                if is_resized {
                    machine.settings = tier.settings.clone();
                }
            }
            let free = (0..).filter(|index| !taken.contains(index));
            wanted.extend(free.take(tier.count as usize - taken.len()).map(|index| (tier, index)));
        }

        let newest_first = deployment.machines.iter().rev().map(|machine| machine.id);
        let surplus: Vec<_> = newest_first.filter(|machine| !kept.contains(machine)).collect();
        self.remove_machines(id, &surplus[..share(surplus.len(), halfway)].iter().copied().collect());
        for &(tier, index) in &wanted[..share(wanted.len(), halfway)] {
            self.add_machine(id, tier, index)?;
        }
        self.deployments[&id].shape = shape;
        Ok(())
    }

    fn add_machine(&mut self, deployment: Uuid, tier: &Tier, index: u32) -> Result<(), String> {
        let mut nics = Vec::new();
        for &kind in &tier.component.nics {
            let want = match kind {
                NicKind::Static => Some(Want::Pool),
                NicKind::Dhcp | NicKind::LinkLocalFirst => Some(Want::Dhcp),
                NicKind::Never | NicKind::LinkLocal => None,
            };
            let Ok(address) = want.map(|want| self.addresses.take(want)).transpose() else {
                self.release(&nics);
                return Err(format!("The network has no free address for `{}`.", tier.component.name));
            };
            self.nics_made += 1;
            let [_, serial @ ..] = self.nics_made.to_be_bytes();
            nics.push(Nic { kind, serial, address, reported: None });
        }

        self.machines_made += 1;
        let machine = Machine {
            id: self.ids.fresh(),
            name: format!("{}{:04}", self.deployments[&deployment].group.name, self.machines_made),
            component: tier.component.name.clone(),
            index,
            cloud: tier.component.cloud,
            settings: tier.settings.clone(),
            power: tier.component.power,
            missing: false,
            nics,
            created: self.wall_time(),
            address_shown_at: None,
            primary_shown_at: None,
        };
        self.deployments[&deployment].machines.push(machine);
        Ok(())
    }

    pub(super) fn remove_machines(&mut self, deployment: Uuid, doomed: &HashSet<Uuid>) {
        let machines = &mut self.deployments[&deployment].machines;
        let removed: Vec<_> = machines.extract_if(.., |machine| doomed.contains(&machine.id)).collect();
        for machine in removed {
            self.release(&machine.nics);
        }
    }

    pub(super) fn remove_deployment(&mut self, id: Uuid) {
        for machine in self.deployments.shift_remove(&id).into_iter().flat_map(|deployment| deployment.machines) {
            self.release(&machine.nics);
        }
    }

    fn release(&mut self, nics: &[Nic]) {
        nics.iter().filter_map(|nic| nic.address).for_each(|address| self.addresses.release(address));
    }
}

fn share(count: usize, halfway: bool) -> usize {
    if halfway { count / 2 } else { count }
}
