//! Compose and recompose: many changes to a vApp in one task.

use axum::http::StatusCode;
use uuid::Uuid;

use super::{Answer, Call, body};
use crate::faults::Fault;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Operation, Order};
use crate::vcd::model::{Step, Vapp, check_vm_names};
use crate::vcd::parse::{self, Composition};
use crate::vcd::refs::{Kind, Media};

impl Call<'_, '_> {
    pub(super) fn compose(&mut self, vdc: Uuid) -> Result<Answer> {
        let vcd = &mut *self.vcd;
        let mut vapp = Vapp::new(vcd.ids.fresh(), vcd.site.vdc(vdc)?.clone(), vcd.now);
        let mut composition = body(self.exchange, self.api, Media::COMPOSE, "ComposeVAppParams", |params| {
            parse::composition(params, &vapp, &vcd.site, &vcd.server, &mut vcd.ids)
        })?;
        vapp.name = composition.name.take().ok_or_else(|| ApiError::bad_request("A new vApp needs a name."))?;
        vapp.description = composition.description.take().unwrap_or_default();
        composition.networks.take_if(|networks| networks.is_empty());

        vcd.inventory.check_name_is_free(&vapp.name, &vapp)?;
        self.check_composition(&vapp, &composition)?;
        self.vcd.check_operation_limit()?;
        self.suffer_ignored_settings(&mut composition);
        let (id, steps) = (vapp.id, self.steps(&vapp, composition));
        self.vcd.inventory.insert(vapp);
        self.vcd.enqueue(Order::on_vapp(Operation::Compose, id, steps), self.exchange.suffers(Fault::TaskFailure))?;

        let vapp = self.vcd.inventory.vapp(id)?;
        let answer = self.xml(Kind::Vapp.media(), |view, xml| view.vapp(xml, vapp));
        Ok(answer.with_status(StatusCode::CREATED).with_header("location", self.view().href(Kind::Vapp.of(id))))
    }

    pub(super) fn recompose(&mut self, id: Uuid) -> Result<Order> {
        let vcd = &mut *self.vcd;
        let vapp = vcd.inventory.vapp(id)?;
        let mut composition = body(self.exchange, self.api, Media::RECOMPOSE, "RecomposeVAppParams", |params| {
            parse::composition(params, vapp, &vcd.site, &vcd.server, &mut vcd.ids)
        })?;
        self.check_composition(self.idle_vapp(id)?, &composition)?;
        self.suffer_ignored_settings(&mut composition);
        Ok(Order::on_vapp(Operation::Recompose, id, self.steps(self.vcd.inventory.vapp(id)?, composition)))
    }

    fn check_composition(&self, vapp: &Vapp, composition: &Composition) -> Result<()> {
        if let Some(name) = &composition.name {
            self.vcd.inventory.check_name_is_free(name, vapp)?;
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
        check_vm_names(names.into_iter().chain(composition.added.iter().map(|new| &new.vm.name)))
    }

    fn suffer_ignored_settings(&mut self, composition: &mut Composition) {
        if !composition.added.is_empty() && self.exchange.suffers(Fault::IgnoreInline) {
            for new in &mut composition.added {
                new.change = std::mem::take(&mut new.change).without_settings();
            }
        }
    }

    fn steps(&self, vapp: &Vapp, composition: Composition) -> Vec<Step> {
        let Composition { name, description, networks, lease, added, deleted, reconfigured, power } = composition;
        // The official client renames with a recompose that has no items and no `powerOn`, and
        // that starts nothing.
        let has_items = !(added.is_empty() && deleted.is_empty() && reconfigured.is_empty());
        let old =
            vapp.vms.iter().filter(|vm| has_items && self.vcd.server.recompose_starts_all && !deleted.contains(&vm.id));
        let starts: Vec<_> = old
            .chain(added.iter().map(|new| &new.vm))
            .filter_map(|vm| power.filter(|power| power.applies_to(vm)).map(|power| Step::Power(vm.id, power)))
            .collect();

        let mut steps = vec![Step::Describe { name, description }];
        steps.extend(lease.map(Step::SetLease));
        steps.extend(networks.map(Step::SetNetworks));
        steps.extend(deleted.into_iter().map(Step::DeleteVm));
        steps.extend(reconfigured.into_iter().map(|(vm, change)| Step::Reconfigure(vm, Box::new(change))));
        steps.extend(added.into_iter().map(|new| Step::AddVm(Box::new(new))));
        steps.extend(starts);
        steps
    }
}
