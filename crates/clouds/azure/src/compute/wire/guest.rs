//! How a VM's operating system is set up.

use super::{Hidden, Link};

wire! {
    struct OsProfile {
        computer_name: String,
        admin_username: String,
        admin_password: Option<Hidden>,
        /// In base64.
        custom_data: Option<Hidden>,
        allow_extension_operations: Option<bool>,
        linux_configuration: Option<GuestConfiguration>,
        windows_configuration: Option<GuestConfiguration>,
        secrets: Option<Vec<VaultCertificates>>,
    }

    /// The members of both `linuxConfiguration` and `windowsConfiguration`.
    struct GuestConfiguration {
        #[serde(rename = "provisionVMAgent")]
        provision_vm_agent: Option<bool>,
        #[serde(rename = "enableVMAgentPlatformUpdates")]
        enable_vm_agent_platform_updates: bool,
        patch_settings: PatchSettings,
        /// Linux only.
        disable_password_authentication: Option<bool>,
        /// Linux only.
        ssh: Ssh,
        /// Windows only, as are the rest.
        enable_automatic_updates: Option<bool>,
        time_zone: String,
        #[serde(rename = "winRM")]
        win_rm: WinRm,
        additional_unattend_content: Vec<UnattendContent>,
    }

    struct PatchSettings {
        patch_mode: String,
        assessment_mode: String,
        enable_hotpatching: Option<bool>,
        automatic_by_platform_settings: PlatformPatching,
    }

    struct PlatformPatching { reboot_setting: String, bypass_platform_safety_checks_on_user_schedule: bool }

    struct Ssh { public_keys: Option<Vec<SshKey>> }

    struct SshKey { path: String, key_data: String }

    struct WinRm { listeners: Option<Vec<WinRmListener>> }

    struct WinRmListener { protocol: String, certificate_url: String }

    struct UnattendContent { pass_name: String, component_name: String, setting_name: String, content: Option<Hidden> }

    struct VaultCertificates { source_vault: Link, vault_certificates: Vec<VaultCertificate> }

    struct VaultCertificate { certificate_url: String, certificate_store: String }
}

impl OsProfile {
    pub fn configuration(&self) -> Option<&GuestConfiguration> {
        self.linux_configuration.as_ref().or(self.windows_configuration.as_ref())
    }
}

impl SshKey {
    /// A key for `user`, at the only path that Azure's agent writes.
    pub fn authorized(user: &str, key: &str) -> Self {
        Self { path: format!("/home/{user}/.ssh/authorized_keys"), key_data: key.to_owned() }
    }

    pub fn user(&self) -> Option<&str> {
        Some(self.path.split_once("/home/")?.1.split_once("/.ssh/authorized_keys")?.0)
    }
}

impl UnattendContent {
    /// Content for the only pass and component that Azure allows.
    pub fn new(setting: &str, content: Hidden) -> Self {
        Self {
            pass_name: "OobeSystem".into(),
            component_name: "Microsoft-Windows-Shell-Setup".into(),
            setting_name: setting.to_owned(),
            content: Some(content),
        }
    }
}
