//! A `resource_configuration` block.

use vmuster_plugin::{Attr, block};
use vmuster_vra::Properties;
use vmuster_vra::v7::{self, CLUSTER};

use super::keys::Keys;
use super::properties::{self, Map, USUAL_KEYS};
use crate::machines::or_default;

block! {
    /// A component of the blueprint. With no such block, every component that has machines is shown.
    pub(crate) struct Component {
        /// Its name in the blueprint.
        component_name: String = required(),
        /// The number of its machines.
        cluster: i64 = optional().default(1).at_least(1),
        /// Properties such as `cpu`, `memory`, `storage` and custom ones. A key such as `ip_address` or `name` with the
        /// value `""` is filled in from the first machine. A key that is taken out goes back to what the blueprint has.
        configuration: Map = optional_computed().check(has_no_cluster),
        /// The id of the deployment.
        parent_resource_id: String = computed(),
        /// The id of the catalog request.
        request_id: String = computed(),
        /// Its machines, by name at first. Each keeps its order, and new ones come last.
        instances: Vec<Instance> = computed(),
    }

    pub(crate) struct Instance {
        /// Its id.
        resource_id: String = computed(),
        /// Such as `Infrastructure.Virtual`.
        resource_type: String = computed(),
        /// Its name.
        name: String = computed(),
        /// Its description.
        description: String = computed(),
        /// Its best address, or `""`.
        ip_address: String = computed(),
        /// All that vRA shows of it.
        properties: Properties = computed(),
    }

    pub(crate) struct Owner {
        /// Such as `name@example.com`.
        id: String = computed(),
        /// The name to display.
        name: String = computed(),
    }
}

fn has_no_cluster(map: &Map) -> Result<(), String> {
    if map.contains_key(CLUSTER) { Err(format!("must not hold `{CLUSTER}`. Set `cluster` instead")) } else { Ok(()) }
}

fn names(key: &str, holds: fn(&str) -> bool) -> bool {
    holds(key)
}

impl Component {
    pub(super) fn name(&self) -> &str {
        self.component_name.non_empty().unwrap_or_default()
    }

    pub(super) fn wish(&self) -> (String, Properties) {
        let mut properties = properties::known(&self.configuration);
        properties.insert(CLUSTER.into(), self.cluster.cloned().unwrap_or(1).to_string());
        (self.name().into(), properties)
    }

    pub(super) fn dotted(&self, key: &str) -> String {
        format!("{}.{key}", self.name())
    }

    /// Whether the user wrote this block.
    pub(super) fn is_given(&self, keys: &Keys) -> bool {
        self.wish().1.keys().any(|key| keys.is_given(&self.dotted(key)))
    }

    /// Plans a configured block against the prior one of its name.
    pub(super) fn plan(&self, prior: Option<&Self>, keys: &Keys) -> Self {
        let cluster = if self.cluster.is_null() { 1.into() } else { self.cluster };
        let is_given = |key: &str| keys.is_given(&self.dotted(key));
        let configuration = properties::plan(&self.configuration, prior.map(|it| &it.configuration), names, is_given);
        let kept = prior.cloned().unwrap_or_else(|| Self {
            component_name: self.component_name.clone(),
            parent_resource_id: Attr::Unknown,
            request_id: Attr::Unknown,
            ..Self::default()
        });
        let instances = if kept.cluster == cluster { kept.instances.clone() } else { Attr::Unknown };
        Self { cluster, configuration, instances, ..kept }
    }

    /// Plans for a change to the deployment, of which any may show in the machines' properties.
    pub(super) fn plan_change(&mut self, addresses_move: bool) {
        for instance in self.instances.items_mut() {
            (instance.properties, instance.description) = (Attr::Unknown, Attr::Unknown);
            if addresses_move {
                instance.ip_address = Attr::Unknown;
            }
        }
        if addresses_move {
            properties::forget_addresses(&mut self.configuration, names);
        }
    }

    /// A block for each component that has machines.
    pub(super) fn all_of(deployment: &v7::Deployment) -> Vec<Self> {
        let block = |name: &str| Self { component_name: name.into(), ..Self::default() }.show(deployment);
        deployment.components().into_iter().map(block).collect()
    }

    pub(super) fn show(mut self, deployment: &v7::Deployment) -> Self {
        let name = self.name().to_owned();
        let found = deployment.instances_of(&name);
        let mut instances: Vec<_> = found.clone().map(|it| self.instance(it, deployment.is_detailed)).collect();
        // Dependants index this list, and the official provider stored it in the server's order.
        let place = |id: &Attr<String>| self.instances.items().iter().position(|it| it.resource_id == *id);
        instances.sort_by_cached_key(|it| place(&it.resource_id).unwrap_or(usize::MAX));
        // Software and networks have no machines to count.
        if !instances.is_empty() || !self.instances.items().is_empty() {
            self.cluster = i64::try_from(instances.len()).ok().into();
        }
        let usual = USUAL_KEYS.iter().filter(|_| !instances.is_empty()).map(|key| ((*key).into(), Attr::Unknown));
        or_default(&mut self.configuration, usual.collect::<Map>());
        for (key, value) in self.configuration.get_mut().into_iter().flatten() {
            properties::show(value, key, found.clone());
        }
        self.instances = instances.into();
        self.parent_resource_id = deployment.id.clone().into();
        self.request_id = deployment.request_id.clone().into();
        self
    }

    /// The properties on record for a machine.
    pub(super) fn recorded(&self, instance: &v7::Instance) -> Option<&Properties> {
        self.instances.items().iter().find(|it| it.resource_id.get() == Some(&instance.machine.id))?.properties.get()
    }

    fn instance(&self, found: &v7::Instance, is_detailed: bool) -> Instance {
        let mut properties = self.recorded(found).filter(|_| !is_detailed).cloned().unwrap_or_default();
        properties.extend(found.properties());
        Instance {
            resource_id: found.machine.id.clone().into(),
            resource_type: found.kind.clone().into(),
            name: found.machine.name.clone().into(),
            description: found.description.clone().into(),
            ip_address: found.machine.address().into(),
            properties: properties.into(),
        }
    }
}

impl Owner {
    pub(super) fn all_of(deployment: &v7::Deployment) -> Vec<Self> {
        deployment.owners.iter().map(|it| Self { id: it.id.clone().into(), name: it.name.clone().into() }).collect()
    }
}
