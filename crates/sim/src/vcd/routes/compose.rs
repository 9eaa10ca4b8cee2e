//! Making a vApp or a standalone VM, and recomposing: many changes in one task.

use uuid::Uuid;

use super::changes::{check_startup, must_stop};
use super::power::in_start_order;
use super::{Answer, Call, body};
use crate::faults::Fault;
use crate::vcd::Surroundings;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Startup, Step, Vapp, check_vm_names};
use crate::vcd::parse::{self, Composition};
use crate::vcd::refs::{Kind, Media};

/// Each action of a VDC that makes a vApp, with the type and root element of its body.
pub(crate) const CREATING_ACTIONS: [(&str, Media, &str, Operation); 5] = [
    ("action/composeVApp", Media::COMPOSE, "ComposeVAppParams", Operation::Compose),
    ("action/instantiateVAppTemplate", Media::INSTANTIATE, "InstantiateVAppTemplateParams", Operation::Instantiate),
    ("action/cloneVApp", Media::CLONE, "CloneVAppParams", Operation::Clone),
    ("action/createVm", Media::CREATE_VM, "CreateVmParams", Operation::CreateVm),
    ("action/instantiateVmTemplate", Media::INSTANTIATE_VM, "InstantiateVmTemplateParams", Operation::CreateVm),
];

impl Call<'_, '_> {
    pub(super) fn create_vapp(&mut self, vdc: Uuid, part: &str) -> Result<Answer> {
        let action = CREATING_ACTIONS.into_iter().find(|action| action.0 == part);
        let (_, media, root, operation) = action.ok_or_else(|| self.unknown_route())?;
        let vcd = &mut *self.vcd;
        let mut vapp = Vapp::new(vcd.ids.fresh(), vcd.site.vdc(vdc)?.clone(), vcd.now);
        vapp.hidden = operation == Operation::CreateVm;
        let around = Surroundings { site: &vcd.site, server: &vcd.server, inventory: &vcd.inventory };
        let mut composition = body(self.exchange, self.api, media, root, |params| {
            parse::composition(params, &vapp, around, &mut vcd.ids)
        })?;
        vapp.name = composition.name.take().ok_or_else(|| ApiError::bad_request("A new vApp needs a name."))?;
        vapp.description = composition.description.take().unwrap_or_default();
        if let Some((origin, metadata)) = composition.origin.take() {
            (vapp.origin, vapp.metadata) = (Some(origin), metadata);
        }
        if vapp.hidden {
            composition.networks =
                vapp.networks_for_standalone(&composition.added[0].change, &vcd.site, || vcd.ids.fresh());
        }
        composition.networks.take_if(|networks| networks.is_empty());

        vcd.inventory.check_name_is_free(&vapp.name, &vapp)?;
        self.check_composition(&vapp, &composition)?;
        self.vcd.check_operation_limit()?;
        self.suffer_ignored_settings(&mut composition);
        let (id, order) = (vapp.id, self.order(operation, &vapp, composition)?);
        self.vcd.inventory.insert(vapp);
        let task = self.enqueue(order)?;
        if operation == Operation::CreateVm { Ok(self.accepted(task)) } else { self.created(Kind::Vapp.of(id)) }
    }

    pub(super) fn recompose(&mut self, id: Uuid) -> Result<Order> {
        let vcd = &mut *self.vcd;
        let vapp = vcd.inventory.vapp(id)?;
        if vapp.hidden {
            return Err(ApiError::wrong_state(format_args!("since vApp \"{}\" holds a standalone VM", vapp.name)));
        }
        let around = Surroundings { site: &vcd.site, server: &vcd.server, inventory: &vcd.inventory };
        let mut composition = body(self.exchange, self.api, Media::RECOMPOSE, "RecomposeVAppParams", |params| {
            parse::composition(params, vapp, around, &mut vcd.ids)
        })?;
        self.check_composition(self.idle_vapp(id)?, &composition)?;
        self.suffer_ignored_settings(&mut composition);
        self.order(Operation::Recompose, self.vcd.inventory.vapp(id)?, composition)
    }

    fn check_composition(&self, vapp: &Vapp, composition: &Composition) -> Result<()> {
        if let Some(name) = &composition.name {
            self.vcd.inventory.check_name_is_free(name, vapp)?;
        }
        for &source in &composition.sources {
            let source = self.idle_vapp(source)?;
            if composition.deletes_source && source.deployed() {
                return Err(must_stop(source));
            }
        }
        if let Some(networks) = &composition.networks {
            self.check_networks(vapp, networks)?;
        }
        let mut names = Vec::new();
        for vm in &vapp.vms {
            if composition.deleted.contains(&vm.id) {
                vm.check_deletable()?;
            } else if let Some((_, change)) = composition.reconfigured.iter().find(|(id, _)| *id == vm.id) {
                vm.check_state_allows(change)?;
                names.push(change.name.as_ref().unwrap_or(&vm.name));
            } else {
                names.push(&vm.name);
            }
        }
        names.extend(composition.added.iter().map(|new| &new.vm.name));
        check_startup(&composition.startup, &names)?;
        check_vm_names(names.into_iter())
    }

    fn suffer_ignored_settings(&mut self, composition: &mut Composition) {
        let mut copies = composition.added.iter_mut().filter(|new| new.vm.origin.is_some()).peekable();
        if copies.peek().is_some() && self.exchange.suffers(Fault::IgnoreInline) {
            for new in copies {
                new.change = std::mem::take(&mut new.change).without_settings();
            }
        }
    }

    fn order(&self, operation: Operation, vapp: &Vapp, composition: Composition) -> Result<Order> {
        let Composition {
            name, description, networks, lease, properties, startup, added, deleted, reconfigured, ..
        } = composition;
        // The official client renames with a recompose that has no items and no `powerOn`, and
        // that starts nothing.
        let has_items = !(added.is_empty() && deleted.is_empty() && reconfigured.is_empty());
        let old =
            vapp.vms.iter().filter(|vm| has_items && self.vcd.server.recompose_starts_all && !deleted.contains(&vm.id));
        // The copy of a running VM stays suspended.
        let new = added.iter().map(|new| &new.vm).filter(|vm| vm.status.is_cold());
        let vms = old.chain(new).map(|vm| (vm, Startup::of(vm, &startup)));
        let (starts, delay) = composition.power.map(|power| in_start_order(vms, power)).unwrap_or_default();

        let mut steps = vec![Step::Describe { name, description }];
        steps.extend(lease.map(Step::SetLease));
        steps.extend(properties.map(Step::SetProperties));
        steps.extend(networks.map(Step::SetNetworks));
        steps.extend(deleted.into_iter().map(Step::DeleteVm));
        steps.extend(reconfigured.into_iter().map(|(vm, change)| Step::Reconfigure(vm, Box::new(change))));
        steps.extend(added.into_iter().map(|new| Step::AddVm(Box::new(new))));
        steps.push(Step::SetStartup(startup));
        steps.extend(starts);
        for &source in composition.sources.iter().filter(|_| composition.deletes_source) {
            steps.push(Step::DeleteVapp(source, self.vcd.inventory.vapp(source)?.vms.len()));
        }
        let other_locks = composition.sources.into_iter().map(|source| (source, Lock::Vapp)).collect();
        Ok(Order { other_locks, delay, ..Order::on_vapp(operation, vapp.id, steps) })
    }
}
