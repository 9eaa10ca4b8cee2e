//! The life of a vRA 7 deployment, whichever schema it is written in.

use std::collections::HashSet;
use std::marker::PhantomData;

use serde_json::Value;
use vmuster_plugin::{Attr, Block, Create, Diagnostic, Diagnostics, Failed, Path, Resource, Update};
use vmuster_vra::v7::{CLUSTER, Deployment, Found, UNCERTAIN, Wish, is_read_back, split_key};
use vmuster_vra::{Deployed, Error, Subject};

use super::Version7;
use super::common::{Common, REQUEST_MINUTES};
use super::keys::Keys;
use super::properties::{Map, is_placeholder};
use crate::errors::Context;
use crate::machines::fill_defaults;

/// One of the three schemas.
pub(super) trait Form: Block {
    const TYPE_NAME: &'static str;
    /// The arguments that name the catalog item by id and by name.
    const ITEM: [&'static str; 2] = ["catalog_item_id", "catalog_item_name"];
    /// The argument whose keys go into the data of the request.
    const PROPERTIES: &'static str = "deployment_configuration";
    /// Whether the state holds the machines' custom properties.
    const HAS_DETAILS: bool = false;

    fn common(&self) -> &Common;
    fn item(&self) -> [&Attr<String>; 2];
    /// Enough of a state to read.
    fn imported(common: Common, reasons: String) -> Self;
    fn wish(&self) -> Wish;
    fn plan(&mut self, prior: Option<&Self>, config: &Self, keys: &Keys);
    fn show(self, deployment: &Deployment) -> Self;
    /// The maps of machines' properties, each with what makes its keys dotted ones.
    fn maps(&mut self) -> Vec<(String, &mut Attr<Map>)>;
    /// Rewrites state that the other provider stored.
    fn upgrade(state: &mut Value);

    fn validate(&self, _diagnostics: &mut Diagnostics) {}

    /// Gives a plan back what `show` needs of the prior state, where the plan left it unknown.
    fn recall(&mut self, _prior: &Self) {}

    /// Whether the custom properties in this state may be out of date.
    fn wants_details(&self, _deployment: &Deployment) -> bool {
        false
    }

    /// `None` leaves the deployment standing.
    fn destroy_action(&self) -> Option<&str> {
        Some("Destroy")
    }
}

pub(super) struct Deployments<F, const LEGACY: bool>(PhantomData<F>);

impl<F: Form, const LEGACY: bool> Deployments<F, LEGACY> {
    const CONTEXT: Context = Context {
        type_name: F::TYPE_NAME,
        timeout: "wait_timeout",
        argument: |subject| match subject {
            Subject::Item => Some(F::ITEM[1]),
            Subject::Group => Some("businessgroup_name"),
            Subject::Inputs => Some(F::PROPERTIES),
            Subject::Components => Some("resource_configuration"),
            Subject::Lease => Some("expiry_date"),
            Subject::Whole | Subject::Name => None,
        },
    };
}

impl<F: Form, const LEGACY: bool> Resource for Deployments<F, LEGACY> {
    type Provider = Version7<LEGACY>;
    type Model = F;

    const TYPE_NAME: &'static str = F::TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some("REQUEST_ID");

    fn validate(config: &F, diagnostics: &mut Diagnostics) {
        if config.item().iter().all(|it| it.non_empty().is_none() && !it.is_unknown()) {
            let detail = format!("Set `{}` or `{}`.", F::ITEM[1], F::ITEM[0]);
            diagnostics.push(Diagnostic::error("Missing catalog item", detail).at(Path::attribute(F::ITEM[1])));
        }
        config.validate(diagnostics);
    }

    fn plan(_: &Self::Provider, prior: Option<&F>, config: &F, planned: &mut F, _: &mut Diagnostics) {
        let keys = prior.map(|prior| Keys::recall(&prior.wish(), &config.wish())).unwrap_or_default();
        planned.plan(prior, config, &keys);
    }

    fn upgrade(_: i64, mut state: Value) -> Result<Value, Diagnostics> {
        F::upgrade(&mut state);
        fill_defaults(&mut state, &[("wait_timeout", REQUEST_MINUTES.into())]);
        Ok(state)
    }

    async fn create(provider: &Self::Provider, Create { config, planned }: Create<F>) -> Result<F, Failed<F>> {
        let keys = Keys::default().after(&config.wish());
        keys.remember();
        let create = async {
            let client = provider.client().await?;
            let deployment = client.create(&config.wish(), config.common().limits(), F::HAS_DETAILS).await?;
            // The next update makes its own copy, so this one is no reason to fail.
            _ = client.note(&deployment.request_id, Some(keys.during(&keys))).await;
            Ok(deployment)
        };
        match create.await {
            Ok(deployment) => Ok(planned.show(&deployment)),
            Err(failure) => Err(Self::CONTEXT.not_created(failure, |left| planned.show(left))),
        }
    }

    async fn read(provider: &Self::Provider, state: F) -> Result<Option<F>, Diagnostics> {
        let (id, deployment_id) = ids(&state);
        let is_import = deployment_id.is_none() && state.item().iter().all(|it| it.non_empty().is_none());
        let read = async {
            let client = provider.client().await?;
            client.acknowledge(id).await;
            if let Some(keys) = client.noted(id).await? {
                Keys::recover(keys, &state.wish());
            }
            let reasons = async { if is_import { client.reasons_of(id).await.map(Some) } else { Ok(None) } };
            let (found, reasons) =
                tokio::try_join!(client.read(id, deployment_id, |it| state.wants_details(it)), reasons)?;
            if let Found::Gone = found {
                _ = client.note(id, None::<()>).await;
            }
            Ok((found, reasons))
        };
        let (found, reasons) = read.await.map_err(|error| Self::CONTEXT.explain("read", &error))?;
        let state = reasons.map(|reasons| F::imported(state.common().clone(), reasons)).unwrap_or(state);
        Ok(match found {
            Found::Present(deployment) => Some(observe(state, &deployment)),
            Found::Pending => Some(state),
            Found::Gone => None,
        })
    }

    async fn update(
        provider: &Self::Provider,
        Update { prior, config, mut planned }: Update<F>,
    ) -> Result<F, Failed<F>> {
        planned.recall(&prior);
        let (mut before, limits) = (prior.wish(), config.common().limits());
        let old_keys = Keys::recall(&before, &config.wish());
        let mut wish = as_planned(&config.wish(), planned.wish(), &old_keys);
        let keys = old_keys.after(&wish);
        let during = old_keys.during(&keys);
        (before.withdrawn, wish.withdrawn) = (old_keys.withdrawn, keys.withdrawn.clone());
        let update = async {
            let (client, id) = (provider.client().await?, ids(&prior).0);
            client.note(id, Some(during)).await?;
            let outcome = client.update(id, &before, &wish, limits, F::HAS_DETAILS).await;
            // Nothing is given by a change that was refused.
            if outcome.as_ref().is_err_and(|failure| matches!(failure.error, Error::Invalid { .. })) {
                client.note(id, None::<()>).await?;
            }
            outcome
        };
        let outcome = update.await;
        if outcome.as_ref().err().is_none_or(|failure| matches!(failure.error, Error::NoAddress(_))) {
            keys.remember();
        }
        match outcome {
            Ok(deployment) => Ok(planned.show(&deployment)),
            Err(failure) => Err(Self::CONTEXT.not_updated(failure, [prior, planned], observe)),
        }
    }

    async fn delete(provider: &Self::Provider, state: F) -> Result<(), Diagnostics> {
        let Some(action) = state.destroy_action() else { return Ok(()) };
        let ((id, deployment_id), limit) = (ids(&state), state.common().limits().request);
        let destroy = async {
            let client = provider.client().await?;
            client.destroy(id, deployment_id, action, limit).await?;
            client.note(id, None::<()>).await
        };
        destroy.await.map_err(|error| Self::CONTEXT.explain("destroy", &error))
    }

    /// The read that follows asks for the request's reasons and for its deployment at once.
    async fn import(_: &Self::Provider, id: &str) -> Result<F, Diagnostics> {
        Ok(F::imported(Common { id: id.into(), ..Common::default() }, String::new()))
    }
}

/// What an update asks for. Only the plan honours `ignore_changes`, and only the configuration tells what is left to vRA.
fn as_planned(config: &Wish, mut planned: Wish, keys: &Keys) -> Wish {
    let (written, asked) = (config.components.dotted(), planned.components.dotted());
    let mut components = config.components.clone();
    components.retain(|key| asked.contains_key(key) || is_placeholder(key, &written[key]));
    planned.components.retain(|key| written.get(key).map_or(keys.is_given(key), |text| !is_placeholder(key, text)));
    components.extend(planned.components);
    Wish {
        description: config.description.as_ref().and(planned.description),
        reasons: config.reasons.as_ref().and(planned.reasons),
        lease_days: config.lease_days.and(planned.lease_days),
        lease_end: config.lease_end.and(planned.lease_end),
        owner: config.owner.as_ref().and(planned.owner),
        power: config.power.and(planned.power),
        components,
        ..planned
    }
}

/// Shows a deployment that no finished change stands behind.
///
/// A machine that is new to the state was built as first requested. So its component's custom properties, and the keys
/// that were withdrawn, become uncertain, and the next apply sees to them.
fn observe<F: Form>(mut state: F, deployment: &Deployment) -> F {
    let known: HashSet<_> = state.common().running.found.machines.items().iter().filter_map(|it| it.id.get()).collect();
    let newcomers = deployment.machines().filter(|machine| !known.is_empty() && !known.contains(&machine.id));
    let grown: HashSet<_> = newcomers.map(|it| it.component.as_str()).collect();
    if grown.is_empty() {
        return state.show(deployment);
    }
    let components = deployment.components();
    let is_affected = |key: &str, counts: fn(&str) -> bool| {
        split_key(key, &components).is_some_and(|(name, key)| grown.contains(name) && key != CLUSTER && counts(key))
    };
    let mut keys = Keys::recall(&state.wish(), &state.wish());
    let restored = keys.restore(|key| is_affected(key, |key| key != "storage"));
    for (prefix, map) in state.maps() {
        let Some(map) = map.get_mut() else { continue };
        map.extend(restored.iter().filter_map(|key| Some((key.strip_prefix(&prefix)?.into(), Attr::Unknown))));
        for (key, value) in map {
            if is_affected(&format!("{prefix}{key}"), |key| !is_read_back(key)) {
                *value = UNCERTAIN.into();
            }
        }
    }
    state.show(deployment)
}

/// The ids of the request and of the deployment.
fn ids(state: &impl Form) -> (&str, Option<&str>) {
    (state.common().id.non_empty().unwrap_or_default(), state.common().deployment_id.non_empty())
}
