//! From what Cloud Director says about a VM to its state.

use std::collections::BTreeSet;
use std::time::Duration;

use vmuster_plugin::{Attr, Diagnostic, warn};
use vmuster_runtime::Secret;
use vmuster_vcd::{Disk, Error, NetworkKind, Power, VmView};

use super::schema::{AttachedDisk, BootOptions, Customization, ExtraConfig, ExtraSetting, InternalDisk, Nic, Settings};
use crate::Vcd;
use crate::common::{IMPORTED, is_true, list, status_attributes, text};
use crate::metadata::{self, Ignored};
use crate::vapp_settings::shown_properties;

impl Settings {
    pub(super) fn ignored(&self, vcd: &Vcd) -> Ignored {
        vcd.ignored_metadata.on("vcd_vapp_vm", text(&self.name))
    }

    /// The state of a VM that came from elsewhere.
    pub(crate) fn imported(view: &VmView) -> Self {
        let stub = Self {
            vapp_template_id: IMPORTED.into(),
            catalog_name: IMPORTED.into(),
            template_name: IMPORTED.into(),
            imported: true.into(),
            accept_all_eulas: true.into(),
            power_on: true.into(),
            prevent_update_power_off: false.into(),
            consolidate_disks_on_create: false.into(),
            guest_properties: view.vm.properties.clone().into(),
            ..Self::default()
        };
        stub.showing(view)
    }

    /// As `showing`, with all that takes further requests: hidden sections and passwords, metadata and security tags.
    pub(crate) async fn reading(&self, vcd: &Vcd, view: &VmView) -> Result<Self, Error> {
        let (client, path) = (vcd.client().await?, view.vm.id.path());
        let password = self
            .customization
            .items()
            .first()
            .filter(|block| !is_true(block.force))
            .and_then(|block| block.admin_password.non_empty());
        let (vm, found, tags) = tokio::try_join!(
            client.complete(view.vm.clone(), password),
            client.metadata(&path),
            client.security_tags(view.vm.id)
        )?;
        Ok(Self {
            labels: self.labels.showing(&found, &self.ignored(vcd)),
            inherited_metadata: metadata::inherited(&found),
            security_tags: BTreeSet::from_iter(tags).into(),
            ..self.showing(&VmView { vm, vapp: view.vapp.clone() })
        })
    }

    /// The state after a change. Failing the change for a read would taint a good VM, and a refresh reads it again.
    pub(crate) async fn after_change(&self, vcd: &Vcd, view: &VmView) -> Self {
        Box::pin(self.reading(vcd, view)).await.unwrap_or_else(|_| self.showing(view))
    }

    /// Waits for DHCP addresses as long as the configuration allows, and warns if they do not come.
    pub(crate) async fn wait_for_addresses(&self, vcd: &Vcd, view: &mut VmView) {
        let seconds = self.network_dhcp_wait_seconds.cloned().unwrap_or(0).unsigned_abs();
        let waited = tokio::select! {
            biased;
            () = vcd.arrivals.interrupted() => Err(Error::Interrupted),
            waited = async { vcd.client().await?.wait_for_dhcp(view, Duration::from_secs(seconds)).await } => waited,
        };
        if seconds > 0 && view.vm.awaits_dhcp() {
            let cause = waited.map_or_else(|error| error.to_string(), |()| format!("none came in {seconds} s"));
            let detail =
                format!("VM {:?} has no DHCP address yet: {cause}. A later refresh will show it.", view.vm.name);
            warn(Diagnostic::warning("No DHCP address", detail));
        }
    }

    /// This state, with everything that `view` shows laid over it.
    pub(crate) fn showing(&self, view: &VmView) -> Self {
        let VmView { vm, vapp } = view;
        let (hardware, cpu, memory) = (&vm.hardware, &vm.hardware.cpu_allocation, &vm.hardware.memory_allocation);
        let (status, status_text) = status_attributes(vm.status);
        // In the middle of a task, or in a state that is neither on nor off, there is nothing to act on yet.
        let power = vm.status.power().filter(|_| !vm.is_busy() && !vapp.is_busy());
        let extra_config = hardware.extra_config.iter().map(|extra| ExtraConfig {
            key: extra.key.clone().into(),
            value: extra.value.clone().into(),
            required: extra.required.into(),
        });
        // The server clears this flag at the boot that it was for, and it is not to be set again.
        let was_asked = self.boot_options.items().iter().any(|boot| is_true(boot.enter_bios_setup_on_next_boot));
        let boot_options = vm.boot_options.map(|boot| BootOptions {
            boot_delay: boot.delay_ms.unwrap_or(0).into(),
            boot_retry_delay: boot.retry_delay_ms.unwrap_or(0).into(),
            boot_retry_enabled: boot.retry.unwrap_or(false).into(),
            efi_secure_boot: boot.secure_boot.unwrap_or(false).into(),
            enter_bios_setup_on_next_boot: (was_asked || boot.enter_setup == Some(true)).into(),
        });
        let set_extra_config = self.set_extra_config.items().iter().map(|setting| {
            let found = hardware.extra_config.iter().find(|extra| extra.key == text(&setting.key));
            ExtraSetting { key: setting.key.clone(), value: found.map_or("", |extra| &extra.value).into() }
        });
        Self {
            id: vm.id.to_string().into(),
            name: vm.name.clone().into(),
            href: vm.href.clone().into(),
            vapp_id: vapp.id.to_string().into(),
            vm_type: if vapp.hidden { "vcd_vm" } else { "vcd_vapp_vm" }.into(),
            description: vm.description.clone().into(),
            status,
            status_text,
            power_on: power.map_or(self.power_on, |power| (power == Power::On).into()),
            cpus: hardware.cpus.into(),
            cpu_cores: hardware.cores_per_socket.into(),
            cpu_limit: cpu.limit.into(),
            cpu_priority: cpu.priority.clone().unwrap_or_default().into(),
            cpu_reservation: cpu.reservation.into(),
            cpu_shares: cpu.shares.into(),
            cpu_hot_add_enabled: vm.cpu_hot_add.into(),
            memory: hardware.memory_mb.into(),
            memory_limit: memory.limit.into(),
            memory_priority: memory.priority.clone().unwrap_or_default().into(),
            memory_reservation: memory.reservation.into(),
            memory_shares: memory.shares.into(),
            memory_hot_add_enabled: vm.memory_hot_add.into(),
            expose_hardware_virtualization: vm.nested_virtualization.into(),
            os_type: hardware.os_type.clone().into(),
            firmware: hardware.firmware.clone().into(),
            hardware_version: hardware.version.clone().into(),
            storage_profile: vm.storage_profile.clone().into(),
            sizing_policy_id: vm.sizing_policy.clone().into(),
            placement_policy_id: vm.placement_policy.clone().into(),
            internal_disk: list(hardware.disks.iter().filter(|disk| disk.independent.is_none()).map(internal_disk)),
            disk: list(hardware.disks.iter().filter_map(attached_disk)),
            guest_properties: shown_properties(&self.guest_properties, &vm.properties),
            set_extra_config: list(set_extra_config),
            extra_config: list(extra_config),
            boot_options: list(boot_options),
            network: list(vm.nics.all.iter().map(|nic| network(nic, view))),
            computer_name: vm.customization.computer_name.clone().unwrap_or_default().into(),
            customization: list([customization(&vm.customization, self.customization.items().first())]),
            ..self.clone()
        }
    }
}

fn network(nic: &vmuster_vcd::Nic, view: &VmView) -> Nic {
    let kind = nic.network.as_deref().and_then(|name| view.vapp.network_named(name)).map(|network| network.kind);
    Nic {
        r#type: match kind {
            Some(NetworkKind::Org) => "org",
            Some(NetworkKind::Vapp) => "vapp",
            None => "none",
        }
        .into(),
        name: nic.network.clone().unwrap_or_default().into(),
        ip_allocation_mode: nic.mode.clone().into(),
        ip: nic.ip.clone().into(),
        is_primary: (nic.slot == view.vm.nics.primary).into(),
        mac: nic.mac.clone().into(),
        adapter_type: nic.adapter.clone().into(),
        connected: nic.connected.into(),
        secondary_ip_allocation_mode: nic.secondary_mode.clone().into(),
        secondary_ip: nic.secondary_ip.clone().into(),
    }
}

fn customization(shown: &vmuster_vcd::Customization, before: Option<&Customization>) -> Customization {
    let flag = |value: Option<bool>| value.unwrap_or_default().into();
    let words = |value: &Option<String>| value.clone().unwrap_or_default().into();
    // A server that does not show a password has not lost it.
    let password = |value: &Option<Secret>, part: fn(&Customization) -> &Attr<String>| {
        value
            .as_ref()
            .map(Secret::expose)
            .or(before.and_then(|before| part(before).non_empty()))
            .unwrap_or_default()
            .into()
    };
    Customization {
        force: false.into(),
        enabled: flag(shown.enabled),
        change_sid: flag(shown.change_sid),
        allow_local_admin_password: flag(shown.admin_password_enabled),
        must_change_password_on_first_login: flag(shown.must_change_password),
        auto_generate_password: flag(shown.admin_password_generated),
        admin_password: password(&shown.admin_password, |block| &block.admin_password),
        number_of_auto_logons: shown.auto_logon_count.unwrap_or_default().into(),
        join_domain: flag(shown.join_domain),
        join_org_domain: flag(shown.join_org_domain),
        join_domain_name: words(&shown.domain_name),
        join_domain_user: words(&shown.domain_user),
        join_domain_password: password(&shown.domain_password, |block| &block.join_domain_password),
        join_domain_account_ou: words(&shown.domain_ou),
        initscript: words(&shown.script),
    }
}

fn internal_disk(disk: &Disk) -> InternalDisk {
    InternalDisk {
        disk_id: disk.id.clone().into(),
        bus_type: disk.slot.bus_type.clone().into(),
        bus_number: disk.slot.bus.into(),
        unit_number: disk.slot.unit.into(),
        size_in_mb: disk.size_mb.into(),
        thin_provisioned: disk.thin.into(),
        iops: disk.iops.into(),
        storage_profile: disk.storage_profile.clone().into(),
    }
}

fn attached_disk(disk: &Disk) -> Option<AttachedDisk> {
    Some(AttachedDisk {
        name: disk.independent.as_ref()?.0.clone().into(),
        bus_number: disk.slot.bus.to_string().into(),
        unit_number: disk.slot.unit.to_string().into(),
        size_in_mb: disk.size_mb.into(),
    })
}
