//! What a Windows VM has of its own.

use vmuster_azure::compute::{self as wire, Hidden, Vm};
use vmuster_plugin::block;

use super::Guest;
use super::checks::{password, vault_item, windows_host_name, windows_user};
use super::describe::{hidden, on_by_default};
use super::rules::{BY_PLATFORM, NEEDS_PLATFORM};
use super::schema::{IMPORTED_PASSWORD, Image, Machine, NOT_WITH_EXISTING_DISK, either_is_imported};
use super::show::{blocks, flag, spelled};
use super::time_zones::time_zone;
use crate::common::{is_on, text};
use crate::compute::rules::{Breaches, is_none_of, is_set, is_unset};
use crate::compute::{is_id_in, owned};

/// Each also comes with `-smalldisk`.
const HOTPATCH_SKUS: &[&str] = &[
    "2022-datacenter-azure-edition-core",
    "2022-datacenter-azure-edition-hotpatch",
    "2025-datacenter-azure-edition",
    "2025-datacenter-azure-edition-core",
];

block! {
    /// A virtual machine that runs Windows.
    pub(in crate::compute) struct WindowsVm(machine: Machine) {
        admin_username: String =
            optional().replace().check(windows_user).exactly_one_of(&["admin_username", "os_managed_disk_id"]),
        admin_password: String = optional()
            .replace()
            .sensitive()
            .check(password(8, 123))
            .same_when(either_is_imported)
            .conflicts_with(NOT_WITH_EXISTING_DISK),
        /// The same as `name` unless set.
        computer_name: String =
            optional_computed().replace().check(windows_host_name).conflicts_with(NOT_WITH_EXISTING_DISK),
        timezone: String = optional().replace().check(time_zone).conflicts_with(NOT_WITH_EXISTING_DISK),
        license_type: String =
            optional().one_of(&["None", "Windows_Client", "Windows_Server"]).same_when(are_no_license),
        /// True unless set.
        automatic_updates_enabled: bool =
            optional_computed().replace().conflicts_with(&["enable_automatic_updates", "os_managed_disk_id"]),
        enable_automatic_updates: bool = optional_computed()
            .replace()
            .deprecated("Use `automatic_updates_enabled`.")
            .conflicts_with(NOT_WITH_EXISTING_DISK),
        patch_mode: String = optional_computed()
            .one_of(&["Manual", "AutomaticByOS", "AutomaticByPlatform"])
            .conflicts_with(NOT_WITH_EXISTING_DISK),
        /// Needs the `patch_mode` `AutomaticByPlatform`, and an Azure Edition image that supports it.
        hotpatching_enabled: bool = optional_computed().conflicts_with(NOT_WITH_EXISTING_DISK),
        additional_unattend_content: Vec<Unattend> = list_block().replace().conflicts_with(NOT_WITH_EXISTING_DISK),
        winrm_listener: Vec<Listener> = set_block().replace().conflicts_with(NOT_WITH_EXISTING_DISK),
        secret: Vec<Vault> = list_block().conflicts_with(NOT_WITH_EXISTING_DISK),
    }

    /// XML for Windows Setup.
    pub(in crate::compute) struct Unattend {
        setting: String = required().one_of(&["AutoLogon", "FirstLogonCommands"]),
        content: String = required().sensitive(),
    }

    pub(in crate::compute) struct Listener {
        protocol: String = required().one_of(&["Http", "Https"]),
        certificate_url: String = optional().check(vault_item),
    }

    /// Certificates from one Key Vault, to install in the guest.
    pub(in crate::compute) struct Vault {
        key_vault_id: String = required().check(is_id_in("vaults")),
        certificate: Vec<Certificate> = set_block().min_items(1),
    }

    pub(in crate::compute) struct Certificate {
        url: String = required().check(vault_item),
        store: String = required(),
    }
}

fn are_no_license(a: &str, b: &str) -> bool {
    [a, b].iter().all(|license| ["", "None"].contains(license))
}

impl Guest for WindowsVm {
    const TYPE_NAME: &'static str = "azurerm_windows_virtual_machine";
    const OS: &'static str = "Windows";

    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    fn describe(&self) -> Vm {
        let listener = |it: &Listener| wire::WinRmListener {
            protocol: owned(&it.protocol),
            certificate_url: owned(&it.certificate_url),
        };
        let unattend = |it: &Unattend| wire::UnattendContent::new(text(&it.setting), Hidden(text(&it.content).into()));
        let certificate = |it: &Certificate| wire::VaultCertificate {
            certificate_url: owned(&it.url),
            certificate_store: owned(&it.store),
        };
        let vault = |vault: &Vault| wire::VaultCertificates {
            source_vault: text(&vault.key_vault_id).into(),
            vault_certificates: vault.certificate.items().iter().map(certificate).collect(),
        };
        let updates = [self.automatic_updates_enabled, self.enable_automatic_updates];
        let mut guest = wire::GuestConfiguration {
            enable_automatic_updates: Some(updates.into_iter().all(on_by_default)),
            time_zone: owned(&self.timezone),
            win_rm: wire::WinRm { listeners: Some(self.winrm_listener.items().iter().map(listener).collect()) },
            additional_unattend_content: self.additional_unattend_content.items().iter().map(unattend).collect(),
            ..self.machine.guest(&self.patch_mode, "")
        };
        guest.patch_settings.enable_hotpatching = Some(is_on(&self.hotpatching_enabled));
        let profile = wire::OsProfile {
            admin_password: hidden(&self.admin_password),
            windows_configuration: Some(guest),
            secrets: Some(self.secret.items().iter().map(vault).collect()),
            ..self.machine.os_profile(&self.admin_username, &self.computer_name)
        };
        self.machine.describe(Self::OS, &self.license_type, profile)
    }

    fn take(&mut self, vm: &Vm, is_import: bool) {
        if !(vm.properties.license_type.is_empty() && text(&self.license_type) == "None") {
            self.license_type = vm.properties.license_type.as_str().into();
        }
        let Some(profile) = &vm.properties.os_profile else { return };
        self.admin_username = profile.admin_username.as_str().into();
        self.computer_name = profile.computer_name.as_str().into();
        if is_import {
            self.admin_password = IMPORTED_PASSWORD.into();
        }
        let certificate = |it: &wire::VaultCertificate| Certificate {
            url: it.certificate_url.as_str().into(),
            store: it.certificate_store.as_str().into(),
        };
        let held = || self.secret.items().iter().filter_map(|vault| vault.key_vault_id.get());
        self.secret = blocks(profile.secrets.iter().flatten().map(|vault| Vault {
            key_vault_id: spelled(&vault.source_vault.id, held()).into(),
            certificate: blocks(vault.vault_certificates.iter().map(certificate)),
        }));
        let guest = profile.configuration().cloned().unwrap_or_default();
        self.timezone = guest.time_zone.into();
        self.automatic_updates_enabled = flag(guest.enable_automatic_updates);
        self.enable_automatic_updates = self.automatic_updates_enabled;
        self.patch_mode = guest.patch_settings.patch_mode.into();
        self.hotpatching_enabled = flag(guest.patch_settings.enable_hotpatching);
        let listeners = guest.win_rm.listeners.into_iter().flatten();
        self.winrm_listener = blocks(
            listeners.map(|it| Listener { protocol: it.protocol.into(), certificate_url: it.certificate_url.into() }),
        );
        // Azure does not return the content.
        let mut contents = self.additional_unattend_content.items().iter().map(|held| owned(&held.content));
        self.additional_unattend_content = blocks(guest.additional_unattend_content.into_iter().map(|it| Unattend {
            setting: it.setting_name.into(),
            content: contents.next().unwrap_or_default().into(),
        }));
    }

    fn rules(&self, rules: &mut Breaches) {
        self.machine.rules(&self.patch_mode, rules);
        let images = &self.machine.source_image_reference;
        let supports = images.items().first().map_or((!images.is_unknown()).then_some(false), supports_hotpatching);
        let (is_hot, is_unpatched) = (is_on(&self.hotpatching_enabled), is_none_of(&self.patch_mode, &[BY_PLATFORM]));
        rules.note(is_hot && is_unpatched, "hotpatching_enabled", NEEDS_PLATFORM);
        rules.note(
            is_hot && supports == Some(false),
            "hotpatching_enabled",
            &format!("needs a `source_image_reference` to Windows Server {}", HOTPATCH_SKUS.join(" or ")),
        );
        let rule = "must be AutomaticByPlatform for an image that supports hotpatching";
        rules.note(supports == Some(true) && is_unpatched, "patch_mode", rule);
    }

    fn first_boot_rules(&self, rules: &mut Breaches) {
        self.machine.first_boot_rules(&self.computer_name, windows_host_name, true, rules);
        let has_no_password = is_set(&self.admin_username) && is_unset(&self.admin_password);
        rules.note(has_no_password, "admin_password", "must be set with `admin_username`");
    }
}

/// `None` while the image is unknown.
fn supports_hotpatching(image: &Image) -> Option<bool> {
    let is_server = image.publisher.get()? == "MicrosoftWindowsServer" && image.offer.get()? == "WindowsServer";
    Some(is_server && HOTPATCH_SKUS.contains(&image.sku.get()?.trim_end_matches("-smalldisk")))
}
