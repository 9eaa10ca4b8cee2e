//! From what Cloud Director says about a VM to its state.

use vmuster_plugin::Attr;
use vmuster_runtime::Secret;
use vmuster_vcd::{Disk, NetworkKind, Power, VmView};

use super::schema::{BootOptions, Customization, ExtraConfig, InternalDisk, Model, Nic};
use crate::common::status_attributes;

impl Model {
    /// This state, with everything that `view` shows laid over it.
    pub(super) fn showing(&self, view: &VmView) -> Self {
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
        let boot_options = vm.boot_options.iter().map(|boot| BootOptions {
            boot_delay: boot.delay_ms.into(),
            boot_retry_delay: boot.retry_delay_ms.into(),
            boot_retry_enabled: boot.retry.into(),
            efi_secure_boot: boot.secure_boot.into(),
            enter_bios_setup_on_next_boot: boot.enter_setup.into(),
        });
        Self {
            id: vm.id.to_string().into(),
            name: vm.name.clone().into(),
            href: vm.href.clone().into(),
            vapp_name: vapp.name.clone().into(),
            vapp_id: vapp.id.to_string().into(),
            vm_type: if vapp.hidden { "vcd_vm" } else { "vcd_vapp_vm" }.into(),
            description: vm.description.clone().into(),
            status,
            status_text,
            power_on: power.map_or(self.power_on, |power| (power == Power::On).into()),
            cpus: hardware.cpus.into(),
            cpu_cores: hardware.cores_per_socket.into(),
            cpu_limit: cpu.limit.into(),
            cpu_priority: cpu.priority.clone().into(),
            cpu_reservation: cpu.reservation.into(),
            cpu_shares: cpu.shares.into(),
            cpu_hot_add_enabled: vm.cpu_hot_add.into(),
            memory: hardware.memory_mb.into(),
            memory_limit: memory.limit.into(),
            memory_priority: memory.priority.clone().into(),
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
            extra_config: list(extra_config),
            boot_options: list(boot_options),
            network: list(vm.nics.all.iter().map(|nic| network(nic, view))),
            computer_name: vm.customization.computer_name.clone().unwrap_or_default().into(),
            customization: list([customization(&vm.customization, self.customization.items().first())]),
            ..self.clone()
        }
    }
}

fn list<T>(items: impl IntoIterator<Item = T>) -> Attr<Vec<T>> {
    Attr::Known(items.into_iter().collect())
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
    const BUS_TYPES: [(&str, &str); 6] =
        [("1", "ide"), ("3", "parallel"), ("4", "sas"), ("5", "paravirtual"), ("6", "sata"), ("7", "nvme")];
    InternalDisk {
        disk_id: disk.id.clone().into(),
        bus_type: BUS_TYPES.iter().find(|(adapter, _)| *adapter == disk.adapter).map_or("", |(_, name)| name).into(),
        bus_number: disk.bus.into(),
        unit_number: disk.unit.into(),
        size_in_mb: disk.size_mb.into(),
        thin_provisioned: disk.thin.into(),
        iops: disk.iops.into(),
        storage_profile: disk.storage_profile.clone().into(),
    }
}
