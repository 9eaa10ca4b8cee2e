//! From a plan to what the client is asked for.
//!
//! Values come from the plan, which honours `ignore_changes`; the configuration only tells which of them a user chose.
//! Of those, only what the plan changes is asked for, so an apply never does more than its plan showed.

use vmuster_plugin::Attr;
use vmuster_vcd::{NetworkKind, NewVm, NicWish, Power, Source, TemplateId, TemplateName, VmWish};

use super::schema::{Customization, Model, Nic};
use crate::common::{is_true, text};

fn changed<T: Clone + PartialEq>(prior: &Attr<T>, planned: &Attr<T>) -> Option<T> {
    planned.cloned().filter(|_| planned != prior)
}

pub(super) fn new_vm(config: &Model, planned: &Model) -> NewVm {
    let in_catalog = || TemplateName::InCatalog {
        catalog: text(&planned.catalog_name).into(),
        name: text(&planned.template_name).into(),
    };
    let template = TemplateId::parse(text(&planned.vapp_template_id)).map_or_else(in_catalog, TemplateName::Id);
    let wish = wish(&Model::default(), config, planned);
    NewVm {
        name: text(&planned.name).into(),
        source: Source { template, vm: planned.vm_name_in_template.non_empty().map(Into::into) },
        accept_eulas: is_true(planned.accept_all_eulas),
        wish: VmWish { keep_running: false, ..wish },
    }
}

pub(super) fn wish(prior: &Model, config: &Model, planned: &Model) -> VmWish {
    let nic = |(position, planned)| nic(config.network.items().get(position).unwrap_or(planned), planned);
    let block = |model: &Model| model.customization.items().first().cloned().unwrap_or_default();
    let on = is_true(planned.power_on);
    VmWish {
        description: changed(&prior.description, &planned.description),
        cpus: changed(&prior.cpus, &planned.cpus),
        cores_per_socket: changed(&prior.cpu_cores, &planned.cpu_cores),
        memory_mb: changed(&prior.memory, &planned.memory),
        cpu_hot_add: changed(&prior.cpu_hot_add_enabled, &planned.cpu_hot_add_enabled),
        memory_hot_add: changed(&prior.memory_hot_add_enabled, &planned.memory_hot_add_enabled),
        nested_virtualization: changed(&prior.expose_hardware_virtualization, &planned.expose_hardware_virtualization),
        nics: (prior.network != planned.network).then(|| planned.network.items().iter().enumerate().map(nic).collect()),
        customization: vmuster_vcd::Customization {
            computer_name: changed(&prior.computer_name, &planned.computer_name),
            ..customization(&block(prior), &block(config), &block(planned))
        },
        force_customization: is_true(block(planned).force),
        // A VM is stopped only by a plan that says so, but any apply makes sure that one which should run does.
        power: if on { Some(Power::On) } else { changed(&prior.power_on, &planned.power_on).map(|_| Power::Off) },
        keep_running: is_true(planned.prevent_update_power_off),
    }
}

fn nic(config: &Nic, planned: &Nic) -> NicWish {
    let chosen =
        |part: fn(&Nic) -> &Attr<String>| part(config).non_empty().and(part(planned).non_empty()).map(Into::into);
    let kind = match text(&planned.r#type) {
        "org" => Some(NetworkKind::Org),
        "vapp" => Some(NetworkKind::Vapp),
        _ => None,
    };
    NicWish {
        network: kind.map(|kind| (kind, text(&planned.name).into())),
        connected: is_true(planned.connected),
        primary: is_true(planned.is_primary),
        mode: text(&planned.ip_allocation_mode).into(),
        ip: chosen(|nic| &nic.ip),
        secondary_mode: chosen(|nic| &nic.secondary_ip_allocation_mode),
        secondary_ip: chosen(|nic| &nic.secondary_ip),
        mac: chosen(|nic| &nic.mac),
        adapter: chosen(|nic| &nic.adapter_type),
    }
}

fn customization(prior: &Customization, config: &Customization, planned: &Customization) -> vmuster_vcd::Customization {
    let flag = |part: fn(&Customization) -> &Attr<bool>| changed(part(prior), part(planned));
    let words = |part: fn(&Customization) -> &Attr<String>| changed(part(prior), part(planned));
    let auto_logon_count = changed(&prior.number_of_auto_logons, &planned.number_of_auto_logons);
    let admin_password = words(|block| &block.admin_password);
    // A generated password would overwrite the chosen one.
    let stop_generating = (admin_password.is_some() && config.auto_generate_password.is_null()).then_some(false);
    vmuster_vcd::Customization {
        enabled: flag(|block| &block.enabled),
        change_sid: flag(|block| &block.change_sid),
        join_domain: flag(|block| &block.join_domain),
        join_org_domain: flag(|block| &block.join_org_domain),
        domain_name: words(|block| &block.join_domain_name),
        domain_user: words(|block| &block.join_domain_user),
        domain_password: words(|block| &block.join_domain_password).map(Into::into),
        domain_ou: words(|block| &block.join_domain_account_ou),
        admin_password_enabled: flag(|block| &block.allow_local_admin_password),
        admin_password_generated: flag(|block| &block.auto_generate_password).or(stop_generating),
        admin_password: admin_password.map(Into::into),
        auto_logon: auto_logon_count.map(|count| count > 0),
        auto_logon_count,
        must_change_password: flag(|block| &block.must_change_password_on_first_login),
        script: words(|block| &block.initscript),
        computer_name: None,
    }
}
