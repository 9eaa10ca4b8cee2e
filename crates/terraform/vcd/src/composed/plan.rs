//! Plans a whole vApp: each VM by the rules of any VM, and what must be said before one is lost.

use std::collections::BTreeMap;

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, plan_as_new, replacing_changes};
use vmuster_vcd::{Power, Status};

use super::schema::{Member, Model, VmBlock};
use crate::Vcd;
use crate::common::{invalid, is_true, text};

pub(super) fn block_path(config: &Model, name: &str) -> Path {
    let position = config.vm.items().iter().position(|block| block.name() == name);
    position.map_or_else(Path::default, |position| Path::attribute("vm").index(position))
}

pub(super) fn validate(config: &Model, diagnostics: &mut Diagnostics) {
    let mut check_unique = |blocks: &str, names: Vec<&Attr<String>>| {
        for position in (0..names.len()).filter(|&at| !names[at].is_unknown() && names[..at].contains(&names[at])) {
            diagnostics.push(invalid(
                Path::attribute(blocks).index(position).child("name"),
                "is the name of an earlier block",
            ));
        }
    };
    check_unique("vm", config.vm.items().iter().map(|block| &block.vm.name).collect());
    check_unique("vapp_network", config.vapp_network.items().iter().map(|network| &network.name).collect());
    for (position, block) in config.vm.items().iter().enumerate() {
        block.vm.validate(&Path::attribute("vm").index(position), diagnostics);
    }
    for (position, network) in config.vapp_network.items().iter().enumerate() {
        network.validate(&Path::attribute("vapp_network").index(position), diagnostics);
    }
    if !config.has_template() && config.network_mapping.get().is_some_and(|mapping| !mapping.is_empty()) {
        diagnostics.push(invalid(Path::attribute("network_mapping"), "needs `vapp_template_id`"));
    }
}

pub(super) fn plan(
    vcd: &Vcd,
    prior: Option<&Model>,
    config: &Model,
    planned: &mut Model,
    diagnostics: &mut Diagnostics,
) {
    planned.vapp.plan(vcd, prior.map(|prior| &prior.vapp), &config.vapp, diagnostics);
    if let Some(prior) = prior.filter(|prior| !replacing_changes(*prior, config, planned).is_empty()) {
        // The engine plans the successor in a call of its own.
        let names: Vec<_> = prior.vms.get().into_iter().flat_map(BTreeMap::keys).map(String::as_str).collect();
        return warn_of_loss("deleted with their vApp", &names, planned, diagnostics);
    }
    let mut rebuilt = Vec::new();
    let rules = Rules { vcd, prior, config, power_on: planned.power_on };
    for block in planned.vm.items_mut() {
        let Some(configured) = config.block(block.name()) else { continue };
        if rules.plan_vm(configured, block, diagnostics) {
            rebuilt.push(configured.name());
        }
    }
    let Some(prior) = prior else { return };
    if planned.vm.is_unknown() {
        let detail =
            "The `vm` blocks are not known yet. The apply will delete any VM whose block turns out to be gone.";
        diagnostics.push(Diagnostic::warning("VMs may be deleted", detail));
    } else {
        let deleted: Vec<_> = prior.dropped(config, planned).map(VmBlock::name).collect();
        warn_of_loss("deleted", &deleted, planned, diagnostics);
        warn_of_loss("deleted and made anew", &rebuilt, planned, diagnostics);
    }
    if is_true(prior.imported) {
        check_mapping_is_met(prior, planned, diagnostics);
        return plan_after_import(prior, config, planned);
    }
    plan_networks(prior, config, planned, diagnostics);
    plan_members(prior, planned);
}

fn warn_of_loss(fate: &str, names: &[&str], planned: &Model, diagnostics: &mut Diagnostics) {
    if !names.is_empty() {
        let names: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
        let summary = format!("VMs of vApp {:?} will be {fate}: {}", text(&planned.vapp.name), names.join(", "));
        diagnostics.push(Diagnostic::warning(summary, "All data on their own disks will be lost."));
    }
}

/// The arguments of `block` that ask for a VM to be made otherwise than a template's VM is by default.
fn making_arguments(block: &VmBlock) -> impl Iterator<Item = &'static str> {
    let vm = &block.vm;
    let arguments = [
        ("vm_name_in_template", vm.vm_name_in_template.non_empty().is_some_and(|source| source != block.name())),
        ("consolidate_disks_on_create", is_true(vm.consolidate_disks_on_create)),
        ("accept_all_eulas", vm.accept_all_eulas == Attr::Known(false)),
    ];
    arguments.into_iter().filter_map(|(argument, is_asked)| is_asked.then_some(argument))
}

struct Rules<'a> {
    vcd: &'a Vcd,
    prior: Option<&'a Model>,
    config: &'a Model,
    power_on: Attr<bool>,
}

impl Rules<'_> {
    /// Returns whether the VM is rebuilt.
    fn plan_vm(&self, config: &VmBlock, planned: &mut VmBlock, diagnostics: &mut Diagnostics) -> bool {
        let at = block_path(self.config, config.name());
        let Some(before) = self.prior.and_then(|prior| prior.block(config.name())) else {
            if self.prior.is_some_and(|prior| prior.member(config.name()).is_some()) {
                let problem = "acts only as a VM is made, and this one exists. Add the block without it, then set it";
                diagnostics.extend(making_arguments(config).map(|argument| invalid(at.child(argument), problem)));
            }
            self.plan_block(None, config, planned, diagnostics);
            return false;
        };
        let mut in_place = Diagnostics::new();
        self.plan_block(Some(before), config, planned, &mut in_place);
        let causes: Vec<_> =
            replacing_changes(before, config, planned).iter().map(|path| format!("`{path}`")).collect();
        if causes.is_empty() {
            diagnostics.extend(in_place);
            return false;
        }
        if !is_true(planned.allow_replace) {
            let detail = format!(
                "Changing {} would delete VM {:?} with its disks and make it anew. If that is what you want, set `allow_replace = true` in its block.",
                causes.join(" and "),
                config.name()
            );
            diagnostics.push(Diagnostic::error("This change would rebuild a VM", detail).at(at));
            return false;
        }
        match plan_as_new(config) {
            Ok(new) => *planned = new,
            Err(errors) => diagnostics.extend(errors),
        }
        self.plan_block(None, config, planned, diagnostics);
        true
    }

    fn plan_block(
        &self,
        before: Option<&VmBlock>,
        block: &VmBlock,
        planned: &mut VmBlock,
        diagnostics: &mut Diagnostics,
    ) {
        let at = block_path(self.config, block.name());
        let (before, config, planned) = (before.map(|before| &before.vm), &block.vm, &mut planned.vm);
        if config.power_on.is_null() {
            planned.power_on = self.power_on;
        }
        if self.config.adjusts(block) {
            if config.network.items().is_empty() && !config.network.is_unknown() {
                planned.network = before.map_or(Attr::Unknown, |before| before.network.clone());
            }
            let flags = [
                (config.cpu_hot_add_enabled, &mut planned.cpu_hot_add_enabled, before.map(|it| it.cpu_hot_add_enabled)),
                (
                    config.memory_hot_add_enabled,
                    &mut planned.memory_hot_add_enabled,
                    before.map(|it| it.memory_hot_add_enabled),
                ),
                (
                    config.expose_hardware_virtualization,
                    &mut planned.expose_hardware_virtualization,
                    before.map(|it| it.expose_hardware_virtualization),
                ),
            ];
            for (_, flag, before) in flags.into_iter().filter(|(configured, ..)| configured.is_null()) {
                *flag = before.unwrap_or(Attr::Unknown);
            }
        } else if before.is_none() {
            config.check_source(&at, diagnostics);
        }
        planned.plan(self.vcd, before, config, &at, diagnostics);
    }
}

fn plan_networks(prior: &Model, config: &Model, planned: &Model, diagnostics: &mut Diagnostics) {
    if planned.network_mapping != prior.network_mapping {
        let problem = "applies only when the vApp is created. Move a VM with `network` blocks, or replace the vApp";
        diagnostics.push(invalid(Path::attribute("network_mapping"), problem));
    }
    for (position, network) in config.vapp_network.items().iter().enumerate() {
        let [before, planned] =
            [prior, planned].map(|model| model.vapp_network.items().iter().find(|it| it.name == network.name));
        if before.zip(planned).is_some_and(|(before, planned)| !replacing_changes(before, network, planned).is_empty())
        {
            let problem = "cannot change its subnet. Add a network of another name, and move the VMs to it";
            diagnostics.push(invalid(Path::attribute("vapp_network").index(position), problem));
        }
    }
}

/// A mapping acts only as a vApp is made, so an imported one must have no NIC left that it would have moved.
fn check_mapping_is_met(prior: &Model, planned: &Model, diagnostics: &mut Diagnostics) {
    let Some(mapping) = planned.network_mapping.get() else { return };
    for before in prior.vm.items() {
        let nics = planned.block(before.name()).unwrap_or(before).vm.network.items();
        let mut kept = nics.iter().filter(|nic| before.vm.network.items().contains(nic)).map(|nic| text(&nic.name));
        if let Some(from) = kept.find(|name| mapping.get(*name).is_some_and(|to| to != name)) {
            let problem = format!(
                "applies only when the vApp is created, and VM {:?} is on {from:?}. Move it with `network` blocks",
                before.name()
            );
            diagnostics.push(invalid(Path::attribute("network_mapping"), &problem));
        }
    }
}

/// An import describes all that it finds, and a configuration need not. Saying less is no change.
fn plan_after_import(prior: &Model, config: &Model, planned: &mut Model) {
    let is_known = !(planned.vm.is_unknown()
        || planned.vapp_network.is_unknown()
        || planned.org_networks.is_unknown()
        || planned.network_mapping.is_unknown());
    let says_nothing_new = is_known
        && planned.vapp == prior.vapp
        && planned.attached().is_subset(&prior.attached())
        && planned.vapp_network.items().iter().all(|network| prior.vapp_network.items().contains(network))
        && planned.vm.items().iter().all(|block| prior.vm.items().contains(block))
        && prior.vm.items().iter().all(|block| {
            planned.block(block.name()).is_some() || (config.has_template() && block.vm.power_on == planned.power_on)
        });
    if says_nothing_new {
        planned.clone_from(prior);
    } else {
        planned.imported = false.into();
        (planned.vms, planned.template_vms, planned.unmanaged_vms) = (Attr::Unknown, Attr::Unknown, Attr::Unknown);
        planned.vapp.forget_status();
    }
}

/// Marks in `vms` what the plan changes. For a VM without a block, that is also how its drift shows.
fn plan_members(prior: &Model, planned: &mut Model) {
    if planned.vm.is_unknown() {
        planned.vms = Attr::Unknown;
        return planned.vapp.forget_status();
    }
    let unknown = Member {
        id: Attr::Unknown,
        ip: Attr::Unknown,
        ips: Attr::Unknown,
        status: Attr::Unknown,
        status_text: Attr::Unknown,
    };
    let mut members = BTreeMap::new();
    for name in
        planned.vm.items().iter().map(VmBlock::name).chain(prior.template_vms.items().iter().map(String::as_str))
    {
        let mut member = prior.member(name).unwrap_or(&unknown).clone();
        let (new_vm, new_nics, new_power) = if let Some(VmBlock { vm, .. }) = planned.block(name) {
            let before = prior.block(name);
            (
                vm.id.is_unknown() && before.is_some(),
                before.is_none_or(|before| before.vm.network != vm.network),
                vm.status.is_unknown(),
            )
        } else {
            let power = member.status.cloned().and_then(|code| Status(code).power());
            (false, false, power.is_some_and(|power| Attr::Known(power == Power::On) != planned.power_on))
        };
        if new_vm {
            member.id = Attr::Unknown;
        }
        if new_vm || new_nics {
            (member.ip, member.ips) = (Attr::Unknown, Attr::Unknown);
        }
        if new_power {
            (member.status, member.status_text) = (Attr::Unknown, Attr::Unknown);
        }
        members.insert(name.to_owned(), member);
    }
    let members = Attr::Known(members);
    if members.get() != Some(&prior.vms.cloned().unwrap_or_default()) {
        planned.vms = members;
        planned.vapp.forget_status();
    }
}
