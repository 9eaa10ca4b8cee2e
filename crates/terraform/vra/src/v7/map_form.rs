//! `vra7_deployment` of the official 0.x, and `vra7_resource` before it.

use std::collections::HashSet;

use serde_json::Value;
use vmuster_plugin::{Attr, block};
use vmuster_vra::Properties;
use vmuster_vra::v7::{self, CLUSTER, Components, Wish, split_key};

use super::common::{Common, is_left_out, is_subset, lacks_only_lease};
use super::keys::Keys;
use super::properties::{self, Map, USUAL_KEYS, ends_with};
use super::resource::Form;
use crate::machines::{or_default, trimmed};

block! {
    /// A deployment of a catalog item. An apply ends when its machines' addresses are known.
    pub(crate) struct Deployment(machines: Configured) {
        /// The catalog item, by name. It cannot change.
        catalog_item_name: String = optional().same_when(is_left_out),
        /// The catalog item, by id. It cannot change.
        catalog_item_id: String = optional_computed(),
        /// Sent with each request, so it changes only along with something else.
        description: String = optional_computed(),
        /// Sent with each request, so it changes only along with something else.
        reasons: String = optional_computed(),
        /// Properties of the deployment. Only `_leaseDays` can change.
        deployment_configuration: Properties = optional().same_when(lacks_only_lease),
    }

    /// The first name of `vra7_deployment`. An apply ends when its machines' addresses are known.
    pub(crate) struct Resource(machines: Configured) {
        /// The catalog item, by name. It cannot change.
        catalog_name: String = optional().same_when(is_left_out),
        /// The catalog item, by id. It cannot change.
        catalog_id: String = optional_computed(),
        /// `description` and `reasons`, which are sent with each request.
        deployment_configuration: Properties = optional().same_when(is_subset).check(has_only_notes),
        /// Properties of the deployment. Only `_leaseDays` can change.
        catalog_configuration: Properties = optional().same_when(lacks_only_lease),
    }

    pub(crate) struct Configured(common: Common) {
        /// Properties by `"COMPONENT.PROPERTY"`. `_cluster` is the number of machines. A key such as `"web.ip_address"`
        /// or `"web.name"` with the value `""` is filled in from the component's first machine. A key that is taken out goes
        /// back to what the blueprint has.
        resource_configuration: Map = optional_computed(),
        /// Never set: a request that fails is an error.
        failed_message: String = optional_computed().unsupported(),
    }
}

fn has_only_notes(map: &Properties) -> Result<(), String> {
    match map.keys().find(|key| !["description", "reasons"].contains(&key.as_str())) {
        Some(key) => Err(format!("takes only `description` and `reasons`. Put {key:?} in `catalog_configuration`")),
        None => Ok(()),
    }
}

impl Configured {
    fn wish(&self, item: [&Attr<String>; 2], properties: &Attr<Properties>) -> Wish {
        let components = Components::Dotted(properties::known(&self.resource_configuration));
        Wish { properties: properties.cloned().unwrap_or_default(), ..self.common.wish(item, components) }
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, keys: &Keys, changes_lease: bool) {
        let before = prior.map(|prior| &prior.resource_configuration);
        self.resource_configuration =
            properties::plan(&config.resource_configuration, before, ends_with, |key| keys.is_given(key));
        let Some(prior) = prior else { return };
        let is_new_size = |(key, size): (&String, &Attr<String>)| {
            ends_with(key, |key| key == CLUSTER)
                && prior.resource_configuration.get().and_then(|it| it.get(key)) != Some(size)
        };
        let may_rescale = self.resource_configuration.is_unknown()
            || self.resource_configuration.get().into_iter().flatten().any(is_new_size);
        if self.common.running.plan(&prior.common.running, &config.common.running, may_rescale) {
            properties::forget_addresses(&mut self.resource_configuration, ends_with);
        }
        if changes_lease {
            self.common.plan_new_lease(&config.common);
        }
    }

    fn show(&mut self, item: [&mut Attr<String>; 2], deployment: &v7::Deployment) {
        let before = self.common.running.found.machines.items().iter().filter_map(|it| it.component.cloned());
        let had_machines: HashSet<_> = before.collect();
        self.common.show(item, deployment);
        or_default(&mut self.failed_message, "");
        let components = deployment.components();
        let usual = components.iter().flat_map(|component| {
            USUAL_KEYS.iter().chain(&[CLUSTER]).map(move |key| (format!("{component}.{key}"), Attr::Unknown))
        });
        or_default(&mut self.resource_configuration, usual.collect::<Map>());
        for (key, value) in self.resource_configuration.get_mut().into_iter().flatten() {
            // A component whose machines are all gone is found by the last dot.
            let split = split_key(key, &components).or_else(|| key.rsplit_once('.')).unwrap_or_default();
            if split.1 != CLUSTER || components.contains(&split.0) || had_machines.contains(split.0) {
                properties::show(value, split.1, deployment.instances_of(split.0));
            }
        }
    }
}

/// The blocks of later versions say nothing that a read does not.
fn drop_blocks(state: &mut Value) {
    state.get_mut("resource_configuration").filter(|it| it.is_array()).map(Value::take);
}

impl Form for Deployment {
    const TYPE_NAME: &'static str = "vra7_deployment";

    fn common(&self) -> &Common {
        &self.machines.common
    }

    fn item(&self) -> [&Attr<String>; 2] {
        [&self.catalog_item_id, &self.catalog_item_name]
    }

    fn imported(common: Common, reasons: String) -> Self {
        Self { reasons: reasons.into(), machines: Configured { common, ..Configured::default() }, ..Self::default() }
    }

    fn wish(&self) -> Wish {
        let wish = self.machines.wish(self.item(), &self.deployment_configuration);
        Wish { description: trimmed(&self.description), reasons: trimmed(&self.reasons), ..wish }
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, keys: &Keys) {
        let changes_lease = prior.is_some_and(|prior| prior.deployment_configuration != self.deployment_configuration);
        self.machines.plan(prior.map(|prior| &prior.machines), &config.machines, keys, changes_lease);
    }

    fn show(mut self, deployment: &v7::Deployment) -> Self {
        self.machines.show([&mut self.catalog_item_id, &mut self.catalog_item_name], deployment);
        or_default(&mut self.description, deployment.description.clone());
        or_default(&mut self.reasons, "");
        self
    }

    fn maps(&mut self) -> Vec<(String, &mut Attr<Map>)> {
        vec![(String::new(), &mut self.machines.resource_configuration)]
    }

    fn upgrade(state: &mut Value) {
        drop_blocks(state);
    }
}

impl Form for Resource {
    const TYPE_NAME: &'static str = "vra7_resource";
    const ITEM: [&'static str; 2] = ["catalog_id", "catalog_name"];
    const PROPERTIES: &'static str = "catalog_configuration";

    fn common(&self) -> &Common {
        &self.machines.common
    }

    fn item(&self) -> [&Attr<String>; 2] {
        [&self.catalog_id, &self.catalog_name]
    }

    fn imported(common: Common, _reasons: String) -> Self {
        Self { machines: Configured { common, ..Configured::default() }, ..Self::default() }
    }

    fn wish(&self) -> Wish {
        let note = |key| self.deployment_configuration.get()?.get(key).cloned();
        let wish = self.machines.wish(self.item(), &self.catalog_configuration);
        Wish { description: note("description"), reasons: note("reasons"), ..wish }
    }

    fn plan(&mut self, prior: Option<&Self>, config: &Self, keys: &Keys) {
        let changes_lease = prior.is_some_and(|prior| prior.catalog_configuration != self.catalog_configuration);
        self.machines.plan(prior.map(|prior| &prior.machines), &config.machines, keys, changes_lease);
    }

    fn show(mut self, deployment: &v7::Deployment) -> Self {
        self.machines.show([&mut self.catalog_id, &mut self.catalog_name], deployment);
        self
    }

    fn maps(&mut self) -> Vec<(String, &mut Attr<Map>)> {
        vec![(String::new(), &mut self.machines.resource_configuration)]
    }

    fn upgrade(state: &mut Value) {
        drop_blocks(state);
    }
}
