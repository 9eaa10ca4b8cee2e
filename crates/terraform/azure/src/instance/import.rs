//! What an instance was made from, which an import does not read.
//!
//! The first apply checks what Azure shows. For the rest the state says only that it is not known, and a digest of what
//! the configuration said then is noted beside it, so that a later change still replaces the instance.

use vmuster_azure::{Error, same};
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, recall, remember};

use super::{Instance, sha1};
use crate::common::{is_set, text};
use crate::lifecycle::Model;

/// As in the official `azurerm`.
const UNREAD: &str = "ignored-as-imported";
/// The note of a classic instance whose role names no image.
pub(super) const NO_IMAGE: &str = "no_image";
const UPDATES: &str = "automatic_updates";

impl Instance {
    /// The arguments that Azure never shows.
    fn untold(&mut self) -> Vec<(&'static str, &mut Attr<String>)> {
        let mut untold = vec![("password", &mut self.password), ("custom_data", &mut self.custom_data)];
        if self.common.is_classic() {
            untold.extend([
                ("username", &mut self.username),
                ("ssh_key_thumbprint", &mut self.ssh_key_thumbprint),
                ("time_zone", &mut self.time_zone),
                ("domain_name", &mut self.domain_name),
                ("domain_username", &mut self.domain_username),
                ("domain_password", &mut self.domain_password),
                ("domain_ou", &mut self.domain_ou),
            ]);
            untold.extend(recall(NO_IMAGE).map(|_| ("image", &mut self.image)));
        }
        untold
    }

    fn untold_values(&self) -> impl Iterator<Item = (&'static str, Attr<String>)> + use<> {
        let values: Vec<_> = self.clone().untold().into_iter().map(|(name, it)| (name, it.clone())).collect();
        values.into_iter()
    }
}

pub(super) fn plan_untold(planned: &mut Instance, prior: &Instance, config: &Instance, diagnostics: &mut Diagnostics) {
    if planned.common.is_classic() != prior.common.is_classic() {
        return;
    }
    let mut first = Vec::new();
    let sides = prior.untold_values().zip(config.untold_values());
    for ((name, value), ((_, held), (_, written))) in planned.untold().into_iter().zip(sides) {
        if prior.is_just_imported() && held.is_null() && is_set(&written) {
            first.push(name);
            *value = UNREAD.into();
        } else if text(&held) == UNREAD
            && written.get().is_some_and(|it| it == UNREAD || recall(name) == Some(sha1(it)))
        {
            *value = held;
        }
    }
    // A flag has no place for that text, so it stays null.
    if planned.common.is_classic() && prior.automatic_updates.is_null() && planned.automatic_updates == true.into() {
        first.extend(prior.is_just_imported().then_some(UPDATES));
        if prior.is_just_imported() || recall(UPDATES).is_some() {
            planned.automatic_updates = Attr::Null;
        }
    }
    if !first.is_empty() {
        let detail = format!(
            "Azure does not show `{}` of an imported VM, so the state will not claim a value, and the VM keeps \
             what it has. To give it these values, replace it.",
            first.join("`, `")
        );
        diagnostics.push(Diagnostic::warning("Arguments that an import cannot check", detail));
    }
}

pub(super) fn note_untold(prior: &Instance, config: &Instance) {
    if !prior.is_just_imported() {
        return;
    }
    for ((name, held), (_, written)) in prior.untold_values().zip(config.untold_values()) {
        if let Some(written) = written.non_empty().filter(|_| held.is_null()) {
            remember(name, sha1(written));
        }
    }
    if config.automatic_updates == true.into() {
        remember(UPDATES, "true");
    }
}

/// Each argument that an imported VM contradicts, with what Azure shows instead.
#[derive(Default)]
pub(super) struct Differences(Vec<(&'static str, String)>);

impl Differences {
    pub(super) fn note(&mut self, differs: bool, argument: &'static str, fact: &str) {
        self.0.extend(differs.then(|| (argument, format!("  `{argument}`: the VM {fact}"))));
    }

    /// An argument that is not set claims nothing.
    pub(super) fn compare(&mut self, argument: &'static str, wanted: &str, found: &str) {
        self.note(!wanted.is_empty() && !same(wanted, found), argument, &format!("has {found:?}"));
    }

    pub(super) fn refuse(self) -> Result<(), Error> {
        let Some(&(first, _)) = self.0.first() else { return Ok(()) };
        let lines: Vec<_> = self.0.into_iter().map(|(_, line)| line).collect();
        let problem = format!(
            "the imported VM was not made from this configuration:\n\n{}\n\nWrite what it has, or make a new one with \
             `-replace`",
            lines.join("\n")
        );
        Err(Error::invalid_argument(first, problem))
    }
}
