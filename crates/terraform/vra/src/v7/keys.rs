//! Which keys of `resource_configuration` were written by the user, so that taking one out is a change.
//!
//! The state cannot tell: an import and the official provider also put keys and blocks there. So notes beside it do.
//! An engine drops those when its provider dies in an update, so the journal has a copy.

use std::collections::BTreeSet;

use vmuster_plugin::{recall, remember};
use vmuster_vra::v7::{CLUSTER, Wish, is_read_back};

use super::properties::{ends_with, is_placeholder};

const GIVEN: &str = "given_keys";
const WITHDRAWN: &str = "withdrawn_keys";

/// The given keys and the withdrawn ones, as the journal holds them.
pub(super) type Journalled = [BTreeSet<String>; 2];

/// Each key is a component, a dot and a property.
#[derive(Default)]
pub(super) struct Keys {
    given: BTreeSet<String>,
    /// Given at some time before, which still matters to machines that are added as they were first requested.
    pub(super) withdrawn: BTreeSet<String>,
}

impl Keys {
    /// As the last change left them.
    pub(super) fn recall(prior: &Wish, config: &Wish) -> Self {
        let note = |name| serde_json::from_str(&recall(name)?).ok();
        // In the official provider's state, only a configuration can have put a custom property. That provider also
        // plans no change when all of `resource_configuration` is left out.
        let custom = || {
            let is_configured = !config.components.dotted().is_empty();
            let keys = prior.components.dotted().into_keys().filter(|_| is_configured);
            keys.filter(|key| !ends_with(key, |key| is_read_back(key) || key == CLUSTER)).collect()
        };
        Self { given: note(GIVEN).unwrap_or_else(custom), withdrawn: note(WITHDRAWN).unwrap_or_default() }
    }

    pub(super) fn is_given(&self, key: &str) -> bool {
        self.given.contains(key)
    }

    /// Once `config` is carried out.
    pub(super) fn after(&self, config: &Wish) -> Self {
        let mut written = config.components.dotted();
        let withdrawn = self.given.union(&self.withdrawn).filter(|key| !written.contains_key(*key)).cloned().collect();
        written.retain(|key, text| !is_placeholder(key, text));
        Self { given: written.into_keys().collect(), withdrawn }
    }

    /// While the change to `after` is under way: every key that the machines may have been given.
    pub(super) fn during(&self, after: &Self) -> Journalled {
        [&self.given | &after.given, &self.withdrawn - &after.given]
    }

    /// Adds to the notes what an update that was cut off had in the journal.
    pub(super) fn recover([given, withdrawn]: Journalled, state: &Wish) {
        let mut keys = Self::recall(state, state);
        if recall(WITHDRAWN).is_none() {
            keys.withdrawn = withdrawn;
        }
        keys.given.extend(&given - &keys.withdrawn);
        keys.remember();
    }

    /// Counts some withdrawn keys as given again, so that they are withdrawn once more, and returns them.
    pub(super) fn restore(&mut self, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
        let restored: Vec<_> = self.withdrawn.extract_if(.., |key| is_chosen(key)).collect();
        if !restored.is_empty() {
            self.given.extend(restored.iter().cloned());
            self.remember();
        }
        restored
    }

    pub(super) fn remember(&self) {
        remember(GIVEN, serde_json::json!(self.given).to_string());
        remember(WITHDRAWN, serde_json::json!(self.withdrawn).to_string());
    }
}
