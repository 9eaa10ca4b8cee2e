//! The attributes that all three deployment types of vRA 7 have.

use vmuster_plugin::{Attr, block};
use vmuster_vra::v7::{Components, Deployment, LEASE_DAYS, Reference, Wish};
use vmuster_vra::{Limits, Properties, same_time};

use crate::machines::{Running, is_time, minutes, or_default, show_time, trimmed};

pub(super) const REQUEST_MINUTES: i64 = 15;

block! {
    pub(crate) struct Common(running: Running) {
        /// The id of the catalog request.
        id: String = id(),
        /// The business group, by name. It cannot change.
        businessgroup_name: String = optional_computed(),
        /// The business group, by id. It cannot change.
        businessgroup_id: String = optional_computed(),
        /// Minutes to wait for each request, approval included.
        wait_timeout: i64 = optional().default(REQUEST_MINUTES).at_least(1),
        /// The end of the lease, such as `2030-01-31T17:00:00Z`.
        expiry_date: String = optional_computed().check(is_time).same_when(same_time),
        /// The owner, such as `name@example.com`.
        owner: String = optional_computed().ignore_case(),
        /// The id of the deployment.
        deployment_id: String = computed(),
        /// The state of the catalog request.
        request_status: String = computed(),
    }
}

impl Common {
    pub(super) fn limits(&self) -> Limits {
        Limits { request: minutes(self.wait_timeout, REQUEST_MINUTES), address: self.running.address_limit() }
    }

    pub(super) fn wish(&self, [item_id, item_name]: [&Attr<String>; 2], components: Components) -> Wish {
        Wish {
            item: Reference { id: trimmed(item_id), name: trimmed(item_name) },
            group: Reference { id: trimmed(&self.businessgroup_id), name: trimmed(&self.businessgroup_name) },
            components,
            lease_end: self.expiry_date.get().and_then(|time| time.parse().ok()),
            owner: trimmed(&self.owner),
            power: self.running.power(),
            ..Wish::default()
        }
    }

    /// Names that are on record stay, so that renaming an item or a group in vRA is no change.
    pub(super) fn show(&mut self, [item_id, item_name]: [&mut Attr<String>; 2], deployment: &Deployment) {
        if item_id.is_null() {
            or_default(item_name, deployment.item.label.clone());
        }
        or_default(item_id, deployment.item.id.clone());
        self.id = deployment.request_id.clone().into();
        self.deployment_id = deployment.id.clone().into();
        for (attribute, value) in [
            (&mut self.businessgroup_id, &deployment.group.id),
            (&mut self.businessgroup_name, &deployment.group.label),
        ] {
            *attribute = attribute.non_empty().unwrap_or(value).into();
        }
        self.request_status = deployment.request_state.as_deref().unwrap_or("SUCCESSFUL").into();
        show_time(&mut self.expiry_date, deployment.lease_end.as_deref().unwrap_or_default());
        let is_owner = |name: &str| deployment.owners.iter().any(|owner| owner.id.eq_ignore_ascii_case(name));
        if !self.owner.non_empty().is_some_and(is_owner) {
            self.owner = deployment.owners.first().map_or("", |owner| &owner.id).into();
        }
        or_default(&mut self.wait_timeout, REQUEST_MINUTES);
        self.running.show(deployment);
    }

    /// Plans for a lease that another argument changes.
    pub(super) fn plan_new_lease(&mut self, config: &Self) {
        if config.expiry_date.non_empty().is_none() {
            self.expiry_date = Attr::Unknown;
        }
    }
}

/// Leaving out an argument that vRA takes only with a request asks for nothing.
pub(super) fn is_left_out(_prior: &str, configured: &str) -> bool {
    configured.is_empty()
}

/// Nor does leaving out the lease, which is then only reported.
pub(super) fn lacks_only_lease(prior: &Properties, configured: &Properties) -> bool {
    is_subset(prior, configured) && prior.keys().all(|key| key == LEASE_DAYS || configured.contains_key(key))
}

/// Whether `prior` has all that is `configured`.
pub(super) fn is_subset(prior: &Properties, configured: &Properties) -> bool {
    configured.iter().all(|(key, value)| prior.get(key) == Some(value))
}
