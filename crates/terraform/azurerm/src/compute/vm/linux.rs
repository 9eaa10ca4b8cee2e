//! What a Linux VM has of its own.

use vmuster_azure::compute::{self as wire, Vm};
use vmuster_plugin::{Attr, block};

use super::Guest;
use super::checks::{is_same_key, linux_host_name, linux_user, password, ssh_key, vault_item};
use super::describe::{hidden, on_by_default};
use super::schema::{IMPORTED_PASSWORD, Machine, NOT_WITH_EXISTING_DISK, either_is_imported};
use super::show::{blocks, flag, or_default, spelled};
use crate::common::{is_not_blank, text};
use crate::compute::rules::{Breaches, is_set, is_unset};
use crate::compute::{is_id_in, owned};

const LICENSES: &[&str] = &[
    "RHEL_BASE",
    "RHEL_BASESAPAPPS",
    "RHEL_BASESAPHA",
    "RHEL_BYOS",
    "RHEL_EUS",
    "RHEL_SAPAPPS",
    "RHEL_SAPHA",
    "SLES_BYOS",
    "SLES_HPC",
    "SLES_SAP",
    "UBUNTU_PRO",
];

block! {
    /// A virtual machine that runs Linux.
    pub(in crate::compute) struct LinuxVm(machine: Machine) {
        admin_username: String =
            optional().replace().check(linux_user).exactly_one_of(&["admin_username", "os_managed_disk_id"]),
        admin_ssh_key: Vec<SshKey> = set_block().replace().conflicts_with(NOT_WITH_EXISTING_DISK),
        /// Needs `disable_password_authentication` to be false.
        admin_password: String = optional()
            .replace()
            .sensitive()
            .check(password(6, 72))
            .same_when(either_is_imported)
            .conflicts_with(NOT_WITH_EXISTING_DISK),
        /// True unless set.
        disable_password_authentication: bool = optional_computed().replace().conflicts_with(NOT_WITH_EXISTING_DISK),
        /// The same as `name` unless set.
        computer_name: String =
            optional_computed().replace().check(linux_host_name).conflicts_with(NOT_WITH_EXISTING_DISK),
        license_type: String = optional().one_of(LICENSES),
        patch_mode: String =
            optional_computed().one_of(&["ImageDefault", "AutomaticByPlatform"]).conflicts_with(NOT_WITH_EXISTING_DISK),
        secret: Vec<Vault> = list_block().conflicts_with(NOT_WITH_EXISTING_DISK),
    }

    pub(in crate::compute) struct SshKey {
        username: String = required().check(is_not_blank),
        public_key: String = required().check(ssh_key).same_when(is_same_key),
    }

    /// Certificates from one Key Vault, to install in the guest.
    pub(in crate::compute) struct Vault {
        key_vault_id: String = required().check(is_id_in("vaults")),
        certificate: Vec<Certificate> = set_block().min_items(1),
    }

    pub(in crate::compute) struct Certificate {
        url: String = required().check(vault_item),
    }
}

impl Guest for LinuxVm {
    const TYPE_NAME: &'static str = "azurerm_linux_virtual_machine";
    const OS: &'static str = "Linux";

    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    fn describe(&self) -> Vm {
        let keys_only = on_by_default(self.disable_password_authentication);
        let key = |key: &SshKey| wire::SshKey::authorized(text(&key.username), text(&key.public_key));
        let certificate = |it: &Certificate| wire::VaultCertificate {
            certificate_url: owned(&it.url),
            certificate_store: String::new(),
        };
        let vault = |vault: &Vault| wire::VaultCertificates {
            source_vault: text(&vault.key_vault_id).into(),
            vault_certificates: vault.certificate.items().iter().map(certificate).collect(),
        };
        let profile = wire::OsProfile {
            admin_password: hidden(&self.admin_password).filter(|_| !keys_only),
            linux_configuration: Some(wire::GuestConfiguration {
                disable_password_authentication: Some(keys_only),
                ssh: wire::Ssh { public_keys: Some(self.admin_ssh_key.items().iter().map(key).collect()) },
                ..self.machine.guest(&self.patch_mode, "ImageDefault")
            }),
            secrets: Some(self.secret.items().iter().map(vault).collect()),
            ..self.machine.os_profile(&self.admin_username, &self.computer_name)
        };
        self.machine.describe(Self::OS, &self.license_type, profile)
    }

    fn take(&mut self, vm: &Vm, is_import: bool) {
        let license = vm.properties.license_type.as_str();
        self.license_type = if license == "None" { "" } else { license }.into();
        let Some(profile) = &vm.properties.os_profile else { return };
        self.admin_username = profile.admin_username.as_str().into();
        self.computer_name = profile.computer_name.as_str().into();
        let certificate = |it: &wire::VaultCertificate| Certificate { url: it.certificate_url.as_str().into() };
        let held = || self.secret.items().iter().filter_map(|vault| vault.key_vault_id.get());
        self.secret = blocks(profile.secrets.iter().flatten().map(|vault| Vault {
            key_vault_id: spelled(&vault.source_vault.id, held()).into(),
            certificate: blocks(vault.vault_certificates.iter().map(certificate)),
        }));
        let guest = profile.configuration().cloned().unwrap_or_default();
        self.disable_password_authentication = flag(guest.disable_password_authentication);
        self.patch_mode = or_default(&guest.patch_settings.patch_mode, "ImageDefault");
        self.admin_ssh_key = blocks(guest.ssh.public_keys.iter().flatten().map(|key| self.key(key)));
        if is_import && self.admin_ssh_key.items().is_empty() {
            self.admin_password = IMPORTED_PASSWORD.into();
        }
    }

    fn rules(&self, rules: &mut Breaches) {
        self.machine.rules(&self.patch_mode, rules);
    }

    fn first_boot_rules(&self, rules: &mut Breaches) {
        self.machine.first_boot_rules(&self.computer_name, linux_host_name, false, rules);
        let is_from_image = self.machine.is_from_image();
        let has_no_key = !self.admin_ssh_key.is_unknown() && self.admin_ssh_key.items().is_empty();
        let is_keys_only = matches!(self.disable_password_authentication, Attr::Null | Attr::Known(true));
        let unused = "would not be given to the VM. Remove it, or set `disable_password_authentication` to false";
        rules.note(is_keys_only && is_set(&self.admin_password), "admin_password", unused);
        match self.disable_password_authentication {
            Attr::Null | Attr::Known(true) => rules.note(
                is_from_image && has_no_key,
                "admin_ssh_key",
                "must be given, unless `disable_password_authentication` is false",
            ),
            Attr::Known(false) => rules.note(
                is_from_image && is_unset(&self.admin_password),
                "admin_password",
                "must be set when `disable_password_authentication` is false",
            ),
            Attr::Unknown => {}
        }
    }
}

impl LinuxVm {
    fn key(&self, found: &wire::SshKey) -> SshKey {
        let held = self.admin_ssh_key.items().iter().map(|held| text(&held.public_key));
        let public_key = held.into_iter().find(|held| is_same_key(held, &found.key_data)).unwrap_or(&found.key_data);
        SshKey { username: found.user().unwrap_or(&found.path).into(), public_key: public_key.into() }
    }
}
