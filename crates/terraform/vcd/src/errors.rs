//! Turns the client's errors into diagnostics that point at an argument and say what to do.

use vmuster_plugin::{Diagnostic, Diagnostics, Failed, Path};
use vmuster_vcd::{Error, Failure, Subject};

/// What an error is about.
pub(crate) struct Context {
    /// Such as `Cannot create VM "web"`.
    pub(crate) summary: String,
    /// The argument that holds the resource's own name.
    pub(crate) name_argument: &'static str,
    /// The argument that names the vApp.
    pub(crate) vapp_argument: &'static str,
    /// The argument that names the template.
    pub(crate) template_argument: &'static str,
    /// The argument that describes a VM's own disk.
    pub(crate) disk_argument: &'static str,
    /// The block that holds all of these arguments.
    pub(crate) at: Path,
    /// What to do when a change needs a running VM to be off.
    pub(crate) power_advice: (&'static str, &'static str),
    /// What to do about a network that the vApp lacks.
    pub(crate) network_advice: &'static str,
    /// How to import what is in the way of a create.
    pub(crate) import_advice: Option<String>,
    /// What to do when the server answers 409.
    pub(crate) conflict_advice: Option<&'static str>,
}

impl Context {
    /// For a resource that is the vApp `name` itself.
    pub(crate) fn of_vapp(verb: &str, name: &str) -> Self {
        Self { vapp_argument: "name", ..Self::new(format!("Cannot {verb} vApp {name:?}")) }
    }

    pub(crate) fn new(summary: String) -> Self {
        Self {
            summary,
            name_argument: "name",
            vapp_argument: "vapp_name",
            template_argument: "template_name",
            disk_argument: "override_template_disk",
            at: Path::default(),
            power_advice: ("prevent_update_power_off", "Unset"),
            network_advice: "An organization network must first be added to the vApp with a `vcd_vapp_org_network`.",
            import_advice: None,
            conflict_advice: None,
        }
    }

    pub(crate) fn explain(&self, error: &Error) -> Diagnostics {
        let mut detail = error.to_string();
        if let Some(first) = detail.get_mut(..1).filter(|_| !error.to_string().starts_with("vApp")) {
            first.make_ascii_uppercase();
        }
        let detail = match self.advice(error) {
            Some(advice) => format!("{detail}.\n\n{advice}"),
            None => format!("{detail}."),
        };
        Diagnostic::error(&self.summary, detail).at(self.path(error)).into()
    }

    /// A failed create or update, with the state of whatever it left.
    pub(crate) fn failed<T, M>(&self, failure: Failure<T>, state_of: impl FnOnce(&T) -> M) -> Failed<M> {
        Failed { state: failure.left.map(|left| state_of(&left)), diagnostics: self.explain(&failure.error) }
    }

    fn advice(&self, error: &Error) -> Option<String> {
        Some(match error {
            Error::NameTaken { .. } | Error::SlotTaken { .. } => format!(
                "Nothing shows that this configuration made it, so it was left alone. {}",
                self.import_advice.as_ref()?
            ),
            Error::Unconfirmed(_) => format!(
                "If the state holds it, run `apply -refresh-only` first. If you took it out of the state on purpose, \
                 delete `.terraform/vmuster`. Otherwise the engine was killed before it stored its state. {}",
                self.import_advice.as_ref()?
            ),
            Error::NoCredentials => {
                "Set `user` and `password`, or `auth_type` with the token or file that it names.".into()
            }
            Error::PowerOffForbidden(_) => {
                format!("Nothing was changed. {} `{}` to allow it.", self.power_advice.1, self.power_advice.0)
            }
            Error::UnmanagedVms(_) => "Nothing was deleted. Move those VMs away or delete them first.".into(),
            Error::Invalid { subject: Subject::Nic(_), .. } => self.network_advice.into(),
            Error::Refused(refusal) if refusal.status == 409 => self.conflict_advice?.into(),
            _ => return None,
        })
    }

    fn path(&self, error: &Error) -> Path {
        self.at.child(match error {
            Error::NameTaken { .. } | Error::SlotTaken { .. } => self.name_argument,
            Error::PowerOffForbidden(_) => self.power_advice.0,
            Error::Invalid { subject, .. } => match subject {
                Subject::Name => self.name_argument,
                Subject::Argument(name) => name,
                Subject::Disk => self.disk_argument,
                Subject::Org => "org",
                Subject::Vdc => "vdc",
                Subject::Vapp => self.vapp_argument,
                Subject::Catalog => "catalog_name",
                Subject::Template => self.template_argument,
                Subject::TemplateVm => "vm_name_in_template",
                Subject::OrgNetwork => "org_network_name",
                Subject::Nic(position) => return self.at.child("network").index(*position).child("name"),
            },
            _ => return self.at.clone(),
        })
    }
}
