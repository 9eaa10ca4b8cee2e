//! Guest customization settings. One table serves reading, writing and the controls.

use std::collections::BTreeMap;

use serde_json::Value;
use uuid::Uuid;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldKind {
    Flag,
    Count,
    Text,
    Password,
    /// The VM's own id, which a client cannot set.
    VmId,
}

/// In schema order: the element, its key in the controls, and its kind.
pub(crate) const FIELDS: [(&str, &str, FieldKind); 17] = [
    ("Enabled", "enabled", FieldKind::Flag),
    ("ChangeSid", "change_sid", FieldKind::Flag),
    ("VirtualMachineId", "virtual_machine_id", FieldKind::VmId),
    ("JoinDomainEnabled", "join_domain_enabled", FieldKind::Flag),
    ("UseOrgSettings", "use_org_settings", FieldKind::Flag),
    ("DomainName", "domain_name", FieldKind::Text),
    ("DomainUserName", "domain_user_name", FieldKind::Text),
    ("DomainUserPassword", "domain_user_password", FieldKind::Password),
    ("MachineObjectOU", "machine_object_ou", FieldKind::Text),
    ("AdminPasswordEnabled", "admin_password_enabled", FieldKind::Flag),
    ("AdminPasswordAuto", "admin_password_auto", FieldKind::Flag),
    ("AdminPassword", "admin_password", FieldKind::Password),
    ("AdminAutoLogonEnabled", "admin_auto_logon_enabled", FieldKind::Flag),
    ("AdminAutoLogonCount", "admin_auto_logon_count", FieldKind::Count),
    ("ResetPasswordRequired", "reset_password_required", FieldKind::Flag),
    ("CustomizationScript", "customization_script", FieldKind::Text),
    ("ComputerName", "computer_name", FieldKind::Text),
];

/// Values by their key in [`FIELDS`]. Flags and counts are always present, texts only when set.
#[derive(Clone, PartialEq, serde::Serialize)]
pub(crate) struct Customization(BTreeMap<&'static str, Value>);

impl Default for Customization {
    fn default() -> Self {
        let defaults = FIELDS.into_iter().filter_map(|(_, key, kind)| match kind {
            FieldKind::Flag => Some((key, false.into())),
            FieldKind::Count => Some((key, 0.into())),
            FieldKind::Text | FieldKind::Password | FieldKind::VmId => None,
        });
        Self(defaults.collect())
    }
}

impl Customization {
    pub(super) fn of_template(vm_name: &str) -> Self {
        let mut settings = Self::default();
        for key in ["enabled", "admin_password_enabled", "admin_password_auto"] {
            settings.set(key, true);
        }
        let host_name = vm_name.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-').take(63);
        settings.set("computer_name", host_name.collect::<String>());
        settings
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub(crate) fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        let value = value.into();
        if value != "" {
            self.0.insert(key, value);
        }
    }

    pub(crate) fn computer_name(&self) -> &str {
        self.get("computer_name").and_then(Value::as_str).unwrap_or_default()
    }

    fn is_on(&self, key: &str) -> bool {
        self.0[key] == true
    }

    pub(crate) fn without_generated_password(&self) -> Self {
        let mut settings = self.clone();
        if self.is_on("admin_password_auto") {
            settings.0.remove("admin_password");
        }
        settings
    }

    /// Runs in the guest, if it is enabled, and tells whether it did.
    pub(super) fn run(&mut self, vm: Uuid) -> bool {
        if ["enabled", "admin_password_enabled", "admin_password_auto"].iter().all(|key| self.is_on(key)) {
            let generated = Uuid::new_v5(&vm, b"password").as_fields().0;
            self.set("admin_password", format!("{generated:08x}!Z"));
        }
        self.is_on("enabled")
    }
}
