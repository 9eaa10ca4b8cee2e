//! Running a day-2 action exactly once.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vmuster_runtime::journal::Claim;

use super::template::{data_of, reconfigure};
use super::{CLUSTER, CONSUMER, Client, Wish};
use crate::api::Phase;
use crate::text::{digest, escaped, timestamp};
use crate::{Error, Properties, Result, Subject};

/// An action on a deployment or on one machine.
#[derive(Debug)]
pub(super) struct Action {
    pub(super) resource: String,
    pub(super) resource_name: String,
    /// As vRA lists it.
    pub(super) name: String,
    pub(super) form: Form,
}

#[derive(Debug, Serialize)]
pub(super) enum Form {
    Empty,
    /// The new number of machines of some components.
    Scale(BTreeMap<String, usize>),
    Reconfigure {
        properties: Properties,
        #[serde(skip)]
        requested: Value,
    },
    Lease(Timestamp),
    Owner(String),
}

#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    /// Stands for the action and its form.
    purpose: String,
    /// The action's id, once the request is about to be sent.
    action: Option<String>,
    since: Timestamp,
}

#[derive(Deserialize)]
struct Offers {
    content: Vec<super::catalog::Entry>,
}

impl Client {
    /// Runs an action to its end, and says whether it needed a request.
    pub(super) async fn act(&self, action: &Action, wish: Option<&Wish>, limit: Duration) -> Result<bool> {
        let purpose = digest(&json!([action.name, action.form]));
        let evidence = Evidence { purpose: purpose.clone(), action: None, since: self.api.server_time() };
        let mut claim = self.api.journal.claim(format!("action on {}", action.resource), evidence).await?;
        let outcome = match self.resume(action, &purpose, &claim, limit).await {
            Ok(false) => {
                (claim.id, claim.evidence.purpose, claim.evidence.action) = (None, purpose, None);
                self.send(action, wish, &mut claim, limit).await
            }
            resumed => resumed,
        };
        if outcome.as_ref().err().is_none_or(Error::is_final) {
            claim.abandon().await;
        }
        outcome
    }

    /// Sees out what an earlier run asked of the same resource, and says whether that was this very action.
    async fn resume(&self, action: &Action, purpose: &str, claim: &Claim<Evidence>, limit: Duration) -> Result<bool> {
        let id = match &claim.id {
            None => self.find_action(action, &claim.evidence).await?,
            id => id.clone(),
        };
        let Some(id) = id else { return Ok(false) };
        let Some(progress) = self.request(&id).await?.map(|request| request.progress()) else { return Ok(false) };
        // The caller has seen what an old success did, and still asks.
        if progress.phase == Phase::Succeeded {
            return Ok(false);
        }
        let progress = if progress.is_final() { progress } else { self.watch(&id, limit).await? };
        if progress.is_final() && claim.evidence.purpose != purpose {
            return Ok(false);
        }
        progress.into_result().map(|()| true)
    }

    async fn send(
        &self,
        action: &Action,
        wish: Option<&Wish>,
        claim: &mut Claim<Evidence>,
        limit: Duration,
    ) -> Result<bool> {
        let actions = format!("{CONSUMER}/resources/{}/actions", escaped(&action.resource));
        let offers = self.api.get::<Offers>(&actions).await?.content;
        let offer = offers.iter().find(|offer| offer.name == action.name).ok_or_else(|| {
            let problem = format!("vRA offers this user no action {:?} on {}", action.name, action.resource_name);
            Error::unknown(Subject::Whole, &problem, offers.iter().map(|offer| offer.name.as_str()))
        })?;
        let path = format!("{actions}/{}/requests", escaped(&offer.id));
        let refusal = |error: Error| match error {
            Error::Refused { status: 400 | 404, message, .. } => Error::invalid(
                Subject::Whole,
                format!("vRA refused {} on {}: {message}", action.name, action.resource_name),
            ),
            other => other,
        };
        let template = self.api.repeatable(Method::GET, &format!("{path}/template"), None).await.map_err(refusal)?;
        let mut body = action.form.fill(template.clone())?;
        if body == template && matches!(action.form, Form::Scale(_) | Form::Reconfigure { .. }) {
            return Ok(false);
        }
        if let Some(wish) = wish {
            annotate(&mut body, wish);
        }

        (claim.evidence.action, claim.evidence.since) = (Some(offer.id.clone()), self.api.server_time());
        claim.save().await?;
        let evidence = claim.evidence.clone();
        let post = || async { self.post(&path, &body).await.map_err(refusal) };
        let id = self.api.submit(limit, post, || self.find_action(action, &evidence)).await?;
        claim.id = Some(id.clone());
        claim.save().await?;
        self.watch(&id, limit).await?.into_result().map(|()| true)
    }

    async fn find_action(&self, action: &Action, evidence: &Evidence) -> Result<Option<String>> {
        let Some(id) = &evidence.action else { return Ok(None) };
        let mut requests = self.unclaimed_requests(evidence.since).await?.into_iter();
        let sent = requests.find(|it| it.resource_ref.id == action.resource && it.resource_action_ref.id == *id);
        Ok(sent.map(|request| request.id))
    }
}

impl Form {
    pub(super) fn fill(&self, mut template: Value) -> Result<Value> {
        if matches!(self, Self::Empty) {
            return Ok(template);
        }
        let data = data_of(&mut template)?;
        match self {
            Self::Empty => {}
            Self::Scale(sizes) => {
                for (component, size) in sizes {
                    let unscalable = || Error::fixed(Subject::Components, &format!("the size of {component:?}"));
                    data_of(data.get_mut(component).ok_or_else(unscalable)?)?.insert(CLUSTER.into(), json!(size));
                }
            }
            Self::Reconfigure { properties, requested } => reconfigure(data, properties, requested)?,
            Self::Lease(end) => drop(data.insert("provider-ExpirationDate".into(), timestamp(*end).into())),
            Self::Owner(owner) => {
                let principal = json!({"type": "entityRef", "classId": "principal", "id": owner, "label": owner});
                data.insert("provider-NewOwner".into(), principal);
            }
        }
        Ok(template)
    }
}

/// Puts the description and the reasons on a request.
pub(super) fn annotate(body: &mut Value, wish: &Wish) {
    for (field, text) in [("description", &wish.description), ("reasons", &wish.reasons)] {
        if let Some((body, text)) = body.as_object_mut().zip(text.as_deref()) {
            body.insert(field.into(), text.into());
        }
    }
}
