//! From a plan to what the client is asked for.
//!
//! Values come from the plan, which honours `ignore_changes`; the configuration only tells which of them a user chose.
//! Of those, only what the plan changes is asked for, so an apply never does more than its plan showed.

use vmuster_plugin::Attr;
use vmuster_vcd::{
    Allocation, Attachment, DiskSlot, InternalDiskWish, Media, MediaId, NetworkKind, NewVm, NicWish, Power, Presence,
    Source, TemplateId, TemplateName, VmId, VmWish,
};

use super::schema::{Customization, DiskOverride, Nic, Settings};
use crate::Vcd;
use crate::common::{changed, is_true, text};
use crate::metadata::same_set;
use crate::vapp_settings::wished_properties;

impl Settings {
    /// What the VM itself names to copy, or else nothing.
    pub(crate) fn source(&self) -> Source {
        let in_catalog = || {
            Some(TemplateName::InCatalog {
                catalog: text(&self.catalog_name).into(),
                name: self.template_name.non_empty()?.into(),
            })
        };
        match TemplateId::parse(text(&self.vapp_template_id)).map(TemplateName::Id).or_else(in_catalog) {
            Some(template) => Source::Template { template, vm: self.vm_name_in_template.non_empty().map(Into::into) },
            None => VmId::parse(text(&self.copy_from_vm_id)).map_or(Source::Empty, Source::Copy),
        }
    }

    pub(crate) fn new_vm(&self, vcd: &Vcd, config: &Self) -> NewVm {
        let wish = VmWish { keep_running: false, ..self.wish(vcd, None, config) };
        NewVm {
            name: text(&self.name).into(),
            source: self.source(),
            accept_eulas: is_true(self.accept_all_eulas),
            wish,
        }
    }

    /// What this plan changes. Without a `prior`, that is all that it sets.
    pub(crate) fn wish(&self, vcd: &Vcd, prior: Option<&Self>, config: &Self) -> VmWish {
        let metadata = self.labels.wish(prior.map(|prior| &prior.labels), &config.labels, &self.ignored(vcd));
        let disks = match prior {
            None => self.override_template_disk.items().iter().map(disk_override).collect(),
            Some(prior) => self.changed_disks(prior),
        };
        let (is_new, nothing) = (prior.is_none(), Self::default());
        let prior = prior.unwrap_or(&nothing);
        let number = |part: fn(&Self) -> &Attr<i64>| changed(part(prior), part(self));
        let flag = |part: fn(&Self) -> &Attr<bool>| changed(part(prior), part(self));
        let words = |part: fn(&Self) -> &Attr<String>| changed(part(prior), part(self));
        let allocation = |reservation, limit, shares: Option<i64>, priority: Option<String>| Allocation {
            reservation,
            limit,
            shares,
            priority: priority.or(shares.map(|_| "CUSTOM".into())),
        };
        let nic = |(position, planned)| nic(config.network.items().get(position).unwrap_or(planned), planned);
        let block = |model: &Self| model.customization.items().first().cloned().unwrap_or_default();
        let number_in = |digits: &Attr<String>| text(digits).parse().unwrap_or(0);
        let attachments = self.disk.items().iter().map(|disk| Attachment {
            name: text(&disk.name).into(),
            bus: number_in(&disk.bus_number),
            unit: number_in(&disk.unit_number),
        });
        let extra_config =
            self.set_extra_config.items().iter().filter(|setting| !prior.set_extra_config.items().contains(setting));
        // A new policy may fix sizes, so it is told of all that the configuration sets.
        let new_policy = words(|it| &it.sizing_policy_id);
        let size =
            |part: fn(&Self) -> &Attr<i64>| number(part).or(part(self).cloned().filter(|_| new_policy.is_some()));
        VmWish {
            description: words(|it| &it.description),
            cpus: size(|it| &it.cpus),
            cores_per_socket: size(|it| &it.cpu_cores),
            memory_mb: size(|it| &it.memory),
            cpu_hot_add: flag(|it| &it.cpu_hot_add_enabled),
            memory_hot_add: flag(|it| &it.memory_hot_add_enabled),
            nested_virtualization: flag(|it| &it.expose_hardware_virtualization),
            cpu_allocation: allocation(
                number(|it| &it.cpu_reservation),
                number(|it| &it.cpu_limit),
                number(|it| &it.cpu_shares),
                words(|it| &it.cpu_priority),
            ),
            memory_allocation: allocation(
                number(|it| &it.memory_reservation),
                number(|it| &it.memory_limit),
                number(|it| &it.memory_shares),
                words(|it| &it.memory_priority),
            ),
            os_type: words(|it| &it.os_type),
            hardware_version: words(|it| &it.hardware_version),
            firmware: words(|it| &it.firmware),
            boot: self.boot(prior),
            media: self.media(prior, config),
            storage_profile: words(|it| &it.storage_profile),
            placement_policy: words(|it| &it.placement_policy_id),
            consolidate: is_new && is_true(self.consolidate_disks_on_create),
            disks,
            attached_disks: (!same_set(&prior.disk, &self.disk)).then(|| attachments.collect()),
            properties: wished_properties(&prior.guest_properties, &self.guest_properties),
            extra_config: extra_config
                .map(|setting| (text(&setting.key).into(), text(&setting.value).into()))
                .collect(),
            metadata,
            security_tags: changed(&prior.security_tags, &self.security_tags),
            nics: (prior.network != self.network).then(|| self.network.items().iter().enumerate().map(nic).collect()),
            customization: vmuster_vcd::Customization {
                computer_name: words(|it| &it.computer_name),
                ..customization(&block(prior), &block(config), &block(self))
            },
            force_customization: is_true(block(self).force),
            // A VM is stopped only by a plan that says so, but any apply makes sure that one which should run does.
            power: if is_true(self.power_on) { Some(Power::On) } else { flag(|it| &it.power_on).map(|_| Power::Off) },
            // The plan of an imported VM keeps the value that the import guessed.
            keep_running: is_true(config.prevent_update_power_off),
            sizing_policy: new_policy,
        }
    }

    /// The plan changes a disk of an existing VM only to meet an override that an import could not record.
    fn changed_disks(&self, prior: &Self) -> Vec<InternalDiskWish> {
        let disks = prior.internal_disk.items().iter().zip(self.internal_disk.items());
        let wishes = disks.filter_map(|(before, disk)| {
            let is_changed = changed(&before.size_in_mb, &disk.size_in_mb).is_some()
                || changed(&before.iops, &disk.iops).is_some()
                || changed(&before.storage_profile, &disk.storage_profile).is_some()
                // Naming the profile that it has keeps the disk from following the VM to another.
                || (prior.storage_profile != self.storage_profile && disk.storage_profile.get().is_some());
            is_changed.then(|| DiskOverride {
                bus_type: disk.bus_type.clone(),
                bus_number: disk.bus_number,
                unit_number: disk.unit_number,
                size_in_mb: disk.size_in_mb,
                iops: disk.iops,
                storage_profile: disk.storage_profile.clone(),
            })
        });
        wishes.map(|wish| disk_override(&wish)).collect()
    }

    fn boot(&self, prior: &Self) -> vmuster_vcd::BootOptions {
        let [prior, planned] =
            [prior, self].map(|settings| settings.boot_options.items().first().cloned().unwrap_or_default());
        let enter_setup = is_true(planned.enter_bios_setup_on_next_boot);
        vmuster_vcd::BootOptions {
            delay_ms: changed(&prior.boot_delay, &planned.boot_delay),
            enter_setup: Some(enter_setup).filter(|enter| *enter != is_true(prior.enter_bios_setup_on_next_boot)),
            retry: changed(&prior.boot_retry_enabled, &planned.boot_retry_enabled),
            retry_delay_ms: changed(&prior.boot_retry_delay, &planned.boot_retry_delay),
            secure_boot: changed(&prior.efi_secure_boot, &planned.efi_secure_boot),
        }
    }

    fn media(&self, prior: &Self, config: &Self) -> Option<Media> {
        let named = |it: &Self| [&it.boot_image_id, &it.boot_image].map(|image| text(image).to_owned());
        // The plan of an imported VM keeps a placeholder for the catalog.
        let in_catalog =
            |name: &str| Media::InCatalog { catalog: text(&config.catalog_name).into(), name: name.into() };
        let media =
            MediaId::parse(text(&self.boot_image_id)).map(Media::Id).or(self.boot_image.non_empty().map(in_catalog));
        (named(prior) != named(self)).then(|| media.unwrap_or(Media::Nothing))
    }
}

fn disk_override(block: &DiskOverride) -> InternalDiskWish {
    let number = |value: Attr<i64>| value.cloned().unwrap_or(0);
    InternalDiskWish {
        slot: DiskSlot {
            bus_type: text(&block.bus_type).into(),
            bus: number(block.bus_number),
            unit: number(block.unit_number),
        },
        presence: Presence::Existing,
        size_mb: number(block.size_in_mb),
        iops: block.iops.cloned(),
        storage_profile: block.storage_profile.non_empty().map(Into::into),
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
        network: kind.map(|_| text(&planned.name).into()),
        kind,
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
