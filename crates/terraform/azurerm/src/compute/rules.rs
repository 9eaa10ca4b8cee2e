//! Rules that tie several arguments together. They are checked in the plan, before anything is made.

use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path};

use crate::common::text;

/// The rules that a model breaks. A rule holds while a value that it needs is unknown.
#[derive(Default)]
pub(super) struct Breaches(Vec<Diagnostic>);

impl Breaches {
    /// Notes a breach of `rule` if `is_broken`. `argument` is where to point, and starts the sentence.
    pub(super) fn note(&mut self, is_broken: bool, argument: &str, rule: &str) {
        if is_broken {
            let detail = format!("`{argument}` {rule}.");
            let path = Path::attribute(argument.split('.').next().unwrap_or(argument));
            self.0.push(Diagnostic::error("Invalid combination of arguments", detail).at(path));
        }
    }

    /// Reports what `rules` finds in a new resource, or what a change would add to an existing one: Azure itself
    /// stores values that no configuration could ask for.
    pub(super) fn report<M>(
        rules: impl Fn(&M, &mut Self),
        [config, planned]: [&M; 2],
        prior: Option<&M>,
        diagnostics: &mut Diagnostics,
    ) {
        let of = |model| {
            let mut breaches = Self::default();
            rules(model, &mut breaches);
            breaches.0
        };
        let old = prior.map(of).unwrap_or_default();
        diagnostics.extend(of(prior.map_or(config, |_| planned)).into_iter().filter(|breach| !old.contains(breach)));
    }

    /// Notes the changes to a disk that Azure cannot make. Each argument is the prior and the planned value.
    pub(super) fn of_disk_change(
        block: &str,
        sizes: [&Attr<i64>; 2],
        encryption_sets: [&Attr<String>; 2],
    ) -> Vec<Diagnostic> {
        let mut breaches = Self::default();
        if let [Some(now), Some(next @ 1..)] = sizes.map(Attr::cloned) {
            let rule = format!("cannot shrink from {now} to {next}. To start again with a smaller disk, use -replace");
            breaches.note(next < now, &format!("{block}disk_size_gb"), &rule);
        }
        breaches.note(
            is_set(encryption_sets[0]) && is_unset(encryption_sets[1]),
            &format!("{block}disk_encryption_set_id"),
            "cannot be removed: a disk cannot go back to a key that Azure manages",
        );
        breaches.0.into_iter().map(|it| Diagnostic { summary: "Impossible change".into(), ..it }).collect()
    }
}

pub(super) fn is_set(attribute: &Attr<String>) -> bool {
    attribute.non_empty().is_some()
}

pub(super) fn is_unset(attribute: &Attr<String>) -> bool {
    is_none_of(attribute, &[]) && !is_set(attribute)
}

/// Whether it is known to be none of these.
pub(super) fn is_none_of(attribute: &Attr<String>, values: &[&str]) -> bool {
    !attribute.is_unknown() && !values.contains(&text(attribute))
}

/// Whether a flag that is off by default is known to be off.
pub(super) fn is_off(attribute: Attr<bool>) -> bool {
    matches!(attribute, Attr::Null | Attr::Known(false))
}
