//! From a plan of a whole vApp to what the client is asked for.

use vmuster_plugin::Attr;
use vmuster_vcd::{
    Composition, Error, NetworkWish, NewVm, OrgNetworkWish, Power, Source, StartStep, Subject, TemplateId,
    TemplateName, VmWish,
};

use super::schema::{Model, VmBlock};
use crate::Vcd;
use crate::common::{changed, is_true, text};

/// A create or update, with the VMs of its template in `planned.template_vms`.
pub(super) struct Change<'a> {
    pub(super) prior: Option<&'a Model>,
    pub(super) config: &'a Model,
    pub(super) planned: &'a Model,
    pub(super) template: Option<TemplateId>,
}

impl Change<'_> {
    /// A mistake comes with the name of the VM that has it.
    pub(super) fn composition(&self, vcd: &Vcd) -> Result<Composition, (String, Error)> {
        let Self { config, planned, template, .. } = *self;
        let nothing = Model::default();
        let prior = self.prior.unwrap_or(&nothing);
        let mut composition = Composition {
            vapp: planned.vapp.wish(vcd, self.prior.map(|prior| &prior.vapp), &config.vapp),
            template,
            network_mapping: planned.network_mapping.cloned().unwrap_or_default(),
            may_restart: is_true(planned.reboot_vapp_on_removal),
            remove: prior
                .dropped(config, planned)
                .filter_map(|block| Some((block.name().into(), prior.vm_id(block.name())?)))
                .collect(),
            ..Composition::default()
        };
        self.networks(prior, &mut composition);
        for block in planned.vm.items() {
            self.block(vcd, prior, block, &mut composition).map_err(|error| (block.name().into(), error))?;
        }
        let power =
            VmWish { power: Some(if is_true(planned.power_on) { Power::On } else { Power::Off }), ..VmWish::default() };
        for name in planned.template_vms.items().iter().filter(|name| planned.block(name).is_none()) {
            match prior.vm_id(name) {
                None => composition.add.push(NewVm {
                    name: name.clone(),
                    source: self.template_vm(name),
                    accept_eulas: true,
                    wish: power.clone(),
                }),
                Some(id) if planned.member(name).is_none_or(|member| member.status.is_unknown()) => {
                    composition.change.push((name.clone(), id, power.clone()));
                }
                Some(_) => {}
            }
        }
        Ok(composition)
    }

    fn template_vm(&self, name: &str) -> Source {
        self.template
            .map_or(Source::Empty, |id| Source::Template { template: TemplateName::Id(id), vm: Some(name.into()) })
    }

    fn networks(&self, prior: &Model, composition: &mut Composition) {
        let (had, has) = (prior.attached(), self.planned.attached());
        let bridged = |name: &String| {
            NetworkWish::Org(OrgNetworkWish { name: name.clone(), fenced: false, retain_addresses: false })
        };
        let own = self.planned.vapp_network.items();
        let changed_own = own.iter().filter(|network| !prior.vapp_network.items().contains(network));
        composition.networks = has
            .difference(&had)
            .map(bridged)
            .chain(changed_own.map(crate::vapp_network::NetworkSettings::wish))
            .collect();
        // An import lists networks that the configuration never asked for.
        if !is_true(prior.imported) {
            let gone = prior
                .vapp_network
                .items()
                .iter()
                .filter(|before| own.iter().all(|network| network.name != before.name));
            composition.removed_networks =
                had.difference(&has).cloned().chain(gone.map(|network| text(&network.name).into())).collect();
        }
    }

    fn block(&self, vcd: &Vcd, prior: &Model, block: &VmBlock, composition: &mut Composition) -> Result<(), Error> {
        let name = block.name();
        let config = self.config.block(name).unwrap_or(block);
        let keeps_nics = self.config.adjusts(config) && config.vm.network.items().is_empty();
        let adjusted = |wish: VmWish| VmWish { nics: wish.nics.filter(|_| !keeps_nics), ..wish };
        let is_rebuilt = prior.block(name).is_some() && block.vm.id.is_unknown();
        let before = prior.block(name).filter(|_| !is_rebuilt);
        if before.is_none() && block.vm.has_source() && self.planned.is_from_template(name) {
            let problem = "the vApp's template has a VM of this name. Choose another name, or drop the block's own source to adjust that VM";
            return Err(Error::Invalid { subject: Subject::Name, problem: problem.into() });
        }

        let number = |part: fn(&VmBlock) -> &Attr<i64>| changed(before.map_or(&Attr::Null, part), part(block));
        let step = StartStep { order: number(|it| &it.start_order), delay: number(|it| &it.start_delay) };
        composition.start_order.extend((step != StartStep::default()).then(|| (name.into(), step)));
        match prior.vm_id(name) {
            Some(_) if before.is_some_and(|before| before.vm == block.vm) => {}
            Some(id) if !is_rebuilt => composition.change.push((
                name.into(),
                id,
                adjusted(block.vm.wish(vcd, before.map(|it| &it.vm), &config.vm)),
            )),
            old => {
                composition.remove.extend(old.map(|id| (name.into(), id)));
                let new = block.vm.new_vm(vcd, &config.vm);
                // With no source and no OS of its own, it must be a VM of the template.
                let of_template = block
                    .vm
                    .vm_name_in_template
                    .non_empty()
                    .or(Some(name).filter(|name| self.planned.is_from_template(name) || new.wish.os_type.is_none()));
                let source =
                    of_template.filter(|_| !block.vm.has_source()).map_or(new.source, |vm| self.template_vm(vm));
                composition.add.push(NewVm { source, wish: adjusted(new.wish), ..new });
            }
        }
        Ok(())
    }
}
