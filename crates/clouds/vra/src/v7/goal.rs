//! Which actions take a deployment to what is wished for. Nothing here talks to vRA.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::actions::{Action, Form};
use super::template::Changes;
use super::wish::{LEASE_DAYS, check_settable};
use super::{CLUSTER, Deployment, Instance, SIZES, UNCERTAIN, Wish, is_read_back, split_key};
use crate::{Deployed, Error, Power, Properties, Result, Subject, same_time, spells, text_of};

#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    ScaleIn,
    ScaleOut,
    Reconfigure,
    Power,
    Lease,
    Owner,
}

impl Stage {
    /// New machines must exist before they are sized and powered. A new owner may end our rights, so that is last.
    pub(super) const ORDER: [Self; 6] =
        [Self::ScaleIn, Self::ScaleOut, Self::Reconfigure, Self::Power, Self::Lease, Self::Owner];
}

pub(super) struct Goal<'a> {
    pub(super) wish: &'a Wish,
    components: BTreeMap<String, Properties>,
    /// The blueprint's values for the keys that are withdrawn.
    defaults: BTreeMap<String, Changes>,
    /// What the machines that exist already were last given.
    recorded: BTreeMap<String, Properties>,
    old_machines: HashSet<String>,
    /// The data of the catalog request, which is what a machine starts with.
    requested: Value,
    blueprint: Value,
    lease_end: Option<Timestamp>,
}

impl<'a> Goal<'a> {
    /// Refuses what no action can do. `prior` is the wish that was last met. `blueprint` is the data of a request that
    /// changes nothing, which is needed only for what either wish has taken back.
    pub(super) fn new(
        [prior, wish]: [&'a Wish; 2],
        deployment: &Deployment,
        requested: Value,
        blueprint: Value,
    ) -> Result<Self> {
        let mut known = deployment.components();
        let declared = requested.as_object().into_iter().flatten().filter(|(_, it)| it.is_object());
        known.extend(declared.map(|(name, _)| name.as_str()));
        known.extend(prior.components.names());
        known.sort_unstable();
        known.dedup();
        let mut recorded = prior.components.resolve(&known).unwrap_or_default();
        for (component, reverted) in defaults(prior, &known, &blueprint) {
            let texts = reverted.into_iter().map(|(key, default)| (key, default.unwrap_or_default()));
            recorded.entry(component).or_default().extend(texts);
        }
        let goal = Self {
            wish,
            components: wish.components.resolve(&known)?,
            defaults: defaults(wish, &known, &blueprint),
            recorded,
            old_machines: deployment.machines().map(|machine| machine.id.clone()).collect(),
            lease_end: lease_end(wish, prior, deployment)?,
            requested,
            blueprint,
        };
        for (key, text) in wish.properties.iter().filter(|(key, _)| *key != LEASE_DAYS) {
            if prior.properties.get(key) != Some(text) && !spells(text, &goal.requested[key]) {
                return Err(Error::fixed(Subject::Inputs, &format!("{key:?}")));
            }
        }
        for (component, properties) in &goal.components {
            let has_machines = goal.will_have_machines(component, deployment);
            for (key, text) in properties.iter().filter(|(key, text)| !goal.was_given(component, key, text, true)) {
                check_settable(component, key, text)?;
                let is_scalable = key == CLUSTER && (text == "1" || goal.is_machine(component));
                if !has_machines && !is_scalable {
                    return Err(Error::fixed(Subject::Components, &format!("{key:?} of {component:?}")));
                }
            }
        }
        goal.check_withdrawals(prior, deployment).map(|()| goal)
    }

    fn check_withdrawals(&self, prior: &Wish, deployment: &Deployment) -> Result<()> {
        for (key, text) in prior.properties.iter().filter(|(key, _)| *key != LEASE_DAYS) {
            if !self.wish.properties.contains_key(key) && !spells(text, &self.blueprint[key]) {
                return Err(Error::fixed(Subject::Inputs, &format!("{key:?}")));
            }
        }
        for (component, defaults) in &self.defaults {
            let instances = deployment.instances_of(component);
            for (key, default) in defaults.iter().map(|(key, it)| (key, it.as_deref().unwrap_or_default())) {
                let is_larger = |it: &Instance| {
                    it.read_back(key).and_then(|shown| shown.parse::<u64>().ok()) > default.parse().ok()
                };
                let problem = match key.as_str() {
                    _ if self.was_given(component, key, default, true) => continue,
                    CLUSTER if !default.is_empty() => format!(
                        "its blueprint's number of machines is {default}. No machine is added or destroyed for a number \
                         that is left out, so apply that number first"
                    ),
                    CLUSTER => continue,
                    "storage" if instances.clone().any(is_larger) => {
                        format!("a disk cannot shrink to the blueprint's {default} GB. Keep `storage`")
                    }
                    _ if self.will_have_machines(component, deployment) => continue,
                    _ => return Err(Error::fixed(Subject::Components, &format!("{key:?} of {component:?}"))),
                };
                let message = format!("component {component:?} cannot go back to its blueprint: {problem}");
                return Err(Error::invalid(Subject::Components, message));
            }
        }
        Ok(())
    }

    /// One that has lost them all gets new ones before it is reconfigured.
    fn will_have_machines(&self, component: &str, deployment: &Deployment) -> bool {
        let is_sized = self.components.get(component).is_some_and(|properties| properties.contains_key(CLUSTER));
        deployment.instances_of(component).next().is_some() || (is_sized && self.is_machine(component))
    }

    fn is_machine(&self, component: &str) -> bool {
        self.requested[component].get("cpu").is_some()
    }

    /// Whether a machine has a value that vRA does not show.
    fn was_given(&self, component: &str, key: &str, text: &str, is_old: bool) -> bool {
        match self.recorded.get(component).and_then(|recorded| recorded.get(key)).filter(|_| is_old) {
            Some(recorded) => recorded == text,
            None => spells(text, &self.requested[component][key]),
        }
    }

    pub(super) fn actions(&self, stage: Stage, deployment: &Deployment) -> Vec<Action> {
        let on = |id: &str, resource_name: &str, name: &str, form| Action {
            resource: id.into(),
            resource_name: resource_name.into(),
            name: name.into(),
            form,
        };
        let on_whole =
            |name, form: Option<Form>| Vec::from_iter(form.map(|it| on(&deployment.id, &deployment.name, name, it)));
        let on_each = |name, form: &dyn Fn(&Instance) -> Option<Form>| {
            let action = |it: &Instance| Some(on(&it.machine.id, &it.machine.name, name, form(it)?));
            deployment.instances.iter().filter_map(action).collect()
        };
        match stage {
            Stage::ScaleIn => on_whole("Scale In", self.scale(deployment, Ordering::Less)),
            Stage::ScaleOut => on_whole("Scale Out", self.scale(deployment, Ordering::Greater)),
            Stage::Reconfigure => on_each("Reconfigure", &|instance| self.reconfigure(instance)),
            Stage::Power => {
                let name = if self.wish.power == Some(Power::On) { "Power On" } else { "Power Off" };
                on_each(name, &|it| self.wish.power.filter(|power| !it.machine.is(*power)).map(|_| Form::Empty))
            }
            Stage::Lease => {
                let has =
                    |end: &Timestamp| deployment.lease_end.as_ref().is_some_and(|it| same_time(it, &end.to_string()));
                on_whole("Change Lease", self.lease_end.filter(|end| !has(end)).map(Form::Lease))
            }
            Stage::Owner => {
                let has = |owner: &String| deployment.owners.iter().any(|it| it.id.eq_ignore_ascii_case(owner));
                on_whole("Change Owner", self.wish.owner.clone().filter(|owner| !has(owner)).map(Form::Owner))
            }
        }
    }

    /// What a deployment can be seen to lack after a stage.
    pub(super) fn unmet(&self, stage: Stage, deployment: &Deployment) -> Option<String> {
        let is_visible = |action: &Action| match &action.form {
            Form::Reconfigure { changes, .. } => SIZES.iter().any(|key| changes.contains_key(*key)),
            _ => true,
        };
        let action = self.actions(stage, deployment).into_iter().find(is_visible)?;
        Some(format!("{} does not show the effect of {}", action.resource_name, action.name))
    }

    fn scale(&self, deployment: &Deployment, direction: Ordering) -> Option<Form> {
        let size = |(component, properties): (&String, &Properties)| {
            let (wanted, present) =
                (properties.get(CLUSTER)?.parse::<usize>().ok()?, deployment.instances_of(component).count());
            let is_scalable = present > 0 || self.is_machine(component);
            (is_scalable && wanted.cmp(&present) == direction).then(|| (component.clone(), wanted))
        };
        let sizes: BTreeMap<_, _> = self.components.iter().filter_map(size).collect();
        (!sizes.is_empty()).then_some(Form::Scale(sizes))
    }

    fn reconfigure(&self, instance: &Instance) -> Option<Form> {
        let (component, is_old) = (&instance.machine.component, self.old_machines.contains(&instance.machine.id));
        let is_given = |key: &str, text: Option<&str>| self.was_given(component, key, text.unwrap_or_default(), is_old);
        let mut changes = self.defaults.get(component).cloned().unwrap_or_default();
        changes.retain(|key, default| !is_given(key, default.as_deref()));
        changes.extend(
            self.components.get(component).into_iter().flatten().map(|(key, it)| (key.clone(), Some(it.clone()))),
        );
        changes.retain(|key, text| match instance.read_back(key) {
            // Under `ignore_changes`, the size wished for may be the list of those that the machines have.
            Some(shown) if SIZES.contains(&key.as_str()) => {
                text.as_ref().is_some_and(|text| !shown.is_empty() && shown != *text && text.parse::<u32>().is_ok())
            }
            _ if text.as_deref() == Some(UNCERTAIN) => false,
            _ => key != CLUSTER && !is_read_back(key) && !is_given(key, text.as_deref()),
        });
        // What the request had and the machine lacks is a field of the request, unless the blueprint lacks it too.
        let mut requested = self.requested[component].clone();
        if let Some((fields, blueprint)) = requested.as_object_mut().zip(self.blueprint[component].as_object()) {
            fields.retain(|key, _| blueprint.contains_key(key));
        }
        (!changes.is_empty()).then_some(Form::Reconfigure { changes, requested })
    }
}

/// The blueprint's values for the keys that a wish has withdrawn, by component.
fn defaults(wish: &Wish, known: &[&str], blueprint: &Value) -> BTreeMap<String, Changes> {
    let mut defaults = BTreeMap::<_, Changes>::new();
    for (component, key) in wish.withdrawn.iter().filter_map(|key| split_key(key, known)) {
        if blueprint.is_object() && (SIZES.contains(&key) || !is_read_back(key)) {
            let default = blueprint[component].get(key).map(text_of);
            defaults.entry(component.into()).or_default().insert(key.into(), default);
        }
    }
    defaults
}

fn lease_end(wish: &Wish, prior: &Wish, deployment: &Deployment) -> Result<Option<Timestamp>> {
    let refusal = |problem| Error::invalid(Subject::Lease, problem);
    match (wish.lease_end, wish.days().filter(|days| prior.days() != Some(*days))) {
        (Some(_), Some(_)) => Err(refusal("the number of days cannot change while the expiry date is set too")),
        (None, Some(days)) => {
            deployment.lease_end_after(days).map(Some).ok_or_else(|| refusal("no such lease is possible"))
        }
        (end, None) => Ok(end),
    }
}
