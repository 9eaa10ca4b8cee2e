//! `vra7_deployment` of the official 3.x.

use std::collections::HashSet;

use serde_json::Value;
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, block};
use vmuster_vra::Properties;
use vmuster_vra::v7::{self, Components, Wish};

use super::common::{Common, is_left_out, is_subset, lacks_only_lease};
use super::component::{Component, Owner};
use super::keys::Keys;
use super::properties::Map;
use super::resource::Form;
use crate::machines::{fill_defaults, or_default, trimmed};

const DESTROY: &str = "Destroy";

block! {
    /// A deployment of a catalog item. An apply ends when its machines' addresses are known.
    pub(crate) struct Deployment(common: Common) {
        /// The catalog item, by name. It cannot change.
        catalog_item_name: String = optional().same_when(is_left_out),
        /// The catalog item, by id. It cannot change.
        catalog_item_id: String = optional_computed(),
        /// Sent with each request, so it changes only along with something else.
        description: String = optional_computed(),
        /// Sent with each request, so it changes only along with something else.
        reasons: String = optional().same_when(is_left_out),
        /// Properties of the deployment. Only `_leaseDays` can change.
        deployment_configuration: Properties = optional().same_when(lacks_only_lease),
        /// The length of the lease, counted from its start. 0 leaves it to the blueprint.
        lease_days: i64 = optional_computed().at_least(0).same_when(|_: &i64, days: &i64| *days == 0),
        /// With `false`, a destroy leaves the deployment standing and only forgets it.
        deployment_destroy: bool = optional().default(true),
        /// The name of the action that destroys it.
        deployment_destroy_action: String = optional().default(DESTROY),
        resource_configuration: Vec<Component> = set_block().computed(),
        /// Its name.
        name: String = computed(),
        /// When it was made.
        created_date: String = computed(),
        /// Its owners.
        owners: Vec<Owner> = computed(),
    }
}

impl Form for Deployment {
    const TYPE_NAME: &'static str = "vra7_deployment";
    const HAS_DETAILS: bool = true;

    fn common(&self) -> &Common {
        &self.common
    }

    fn item(&self) -> [&Attr<String>; 2] {
        [&self.catalog_item_id, &self.catalog_item_name]
    }

    fn imported(common: Common, reasons: String) -> Self {
        let (deployment_destroy, deployment_destroy_action) = (true.into(), DESTROY.into());
        Self { reasons: reasons.into(), deployment_destroy, deployment_destroy_action, common, ..Self::default() }
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        let mut seen = HashSet::new();
        let names = self.resource_configuration.items().iter().filter_map(|block| block.component_name.get());
        for name in names.filter(|name| !seen.insert(*name)) {
            let error = Diagnostic::error("Duplicate component", format!("More than one block names {name:?}."));
            diagnostics.push(error.at(Path::attribute("resource_configuration")));
        }
    }

    fn wish(&self) -> Wish {
        let components = Components::ByName(self.resource_configuration.items().iter().map(Component::wish).collect());
        Wish {
            description: trimmed(&self.description),
            reasons: trimmed(&self.reasons),
            properties: self.deployment_configuration.cloned().unwrap_or_default(),
            lease_days: self.lease_days.cloned().filter(|days| *days > 0),
            ..self.common.wish(self.item(), components)
        }
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, keys: &Keys) {
        let priors = prior.map_or(&[][..], |prior| prior.resource_configuration.items());
        let configured = config.resource_configuration.items();
        let before = |block: &Component| priors.iter().find(|prior| prior.component_name == block.component_name);
        if !config.resource_configuration.is_unknown() && (!configured.is_empty() || !priors.is_empty()) {
            // A block that the user never wrote asks for nothing, and stays in the state.
            let is_kept =
                |prior: &&Component| !prior.is_given(keys) && configured.iter().all(|it| it.name() != prior.name());
            let kept = priors.iter().filter(is_kept).cloned();
            let blocks = configured.iter().map(|block| block.plan(before(block), keys)).chain(kept);
            self.resource_configuration = blocks.collect::<Vec<_>>().into();
        }
        let Some(prior) = prior else { return };

        let blocks = self.resource_configuration.items();
        let may_rescale = self.resource_configuration.is_unknown() || blocks.iter().any(|it| it.instances.is_unknown());
        let is_reconfigured = blocks.iter().any(|block| before(block) != Some(block));
        let addresses_move = self.common.running.plan(&prior.common.running, &config.common.running, may_rescale);
        let changes_days =
            self.lease_days != prior.lease_days || self.deployment_configuration != prior.deployment_configuration;
        if changes_days {
            self.common.plan_new_lease(&config.common);
        }
        if self.common.expiry_date != prior.common.expiry_date && config.lease_days.is_null() {
            self.lease_days = Attr::Unknown;
        }
        if self.common.owner != prior.common.owner {
            self.owners = Attr::Unknown;
        }
        if is_reconfigured || self.common != prior.common {
            self.resource_configuration.items_mut().iter_mut().for_each(|block| block.plan_change(addresses_move));
        }
    }

    fn show(mut self, deployment: &v7::Deployment) -> Self {
        self.common.show([&mut self.catalog_item_id, &mut self.catalog_item_name], deployment);
        or_default(&mut self.description, deployment.description.clone());
        or_default(&mut self.lease_days, deployment.lease_days());
        self.name = deployment.name.clone().into();
        self.created_date = deployment.created.clone().into();
        self.owners = Owner::all_of(deployment).into();
        self.resource_configuration = match self.resource_configuration.items() {
            [] => Component::all_of(deployment),
            blocks => blocks.iter().map(|block| block.clone().show(deployment)).collect(),
        }
        .into();
        self
    }

    fn maps(&mut self) -> Vec<(String, &mut Attr<Map>)> {
        self.resource_configuration.items_mut().iter_mut().map(|it| (it.dotted(""), &mut it.configuration)).collect()
    }

    /// The order of the instances.
    fn recall(&mut self, prior: &Self) {
        for block in self.resource_configuration.items_mut().iter_mut().filter(|it| it.instances.is_unknown()) {
            let before = prior.resource_configuration.items().iter().find(|it| it.name() == block.name());
            block.instances = before.map_or(Attr::Unknown, |it| it.instances.clone());
        }
    }

    /// They are, if anything that a list shows of a machine has changed.
    fn wants_details(&self, deployment: &v7::Deployment) -> bool {
        let is_stale = |block: &Component| {
            let is_recorded = |it| block.recorded(it).is_some_and(|recorded| is_subset(recorded, &it.properties()));
            !deployment.instances_of(block.name()).all(is_recorded)
        };
        let blocks = self.resource_configuration.items();
        blocks.is_empty() || blocks.iter().any(is_stale)
    }

    fn destroy_action(&self) -> Option<&str> {
        (self.deployment_destroy != false.into()).then(|| self.deployment_destroy_action.non_empty().unwrap_or(DESTROY))
    }

    fn upgrade(state: &mut Value) {
        // The keys of a 0.x map cannot be split without knowing the components, which a read supplies.
        state.get_mut("resource_configuration").filter(|it| it.is_object()).map(Value::take);
        fill_defaults(state, &[("deployment_destroy", true.into()), ("deployment_destroy_action", DESTROY.into())]);
    }
}
