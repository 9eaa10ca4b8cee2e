//! Running a day-2 action exactly once.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vmuster_runtime::journal::Claim;

use super::template::{Changes, data_of, property, reconfigure};
use super::{CLUSTER, CONSUMER, Client, SIZES, Wish};
use crate::text::{digest, escaped, timestamp};
use crate::{Error, Result, Subject};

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
        changes: Changes,
        #[serde(skip)]
        requested: Value,
    },
    Lease(Timestamp),
    Owner(String),
}

/// What came of an action. Of several, the greatest stands for all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Acted {
    Needless,
    Done,
    /// Nothing was sent, since a request of an earlier run may have ended after the caller last looked.
    LookAgain,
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
    /// Runs an action to its end.
    pub(super) async fn act(&self, action: &Action, wish: Option<&Wish>, limit: Duration) -> Result<Acted> {
        let purpose = digest(&json!([action.name, action.form]));
        let evidence = Evidence { purpose: purpose.clone(), action: None, since: self.api.server_time() };
        let mut claim = self.api.journal.claim(format!("action on {}", action.resource), evidence).await?;
        let outcome = match self.resume(action, &purpose, &claim, limit).await {
            Ok(Acted::Needless) => {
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

    /// Sees out what an earlier run asked of the same resource, if anything.
    async fn resume(&self, action: &Action, purpose: &str, claim: &Claim<Evidence>, limit: Duration) -> Result<Acted> {
        let id = match &claim.id {
            None => self.find_action(action, &claim.evidence).await?,
            id => id.clone(),
        };
        let Some(id) = id else { return Ok(Acted::Needless) };
        let Some(request) = self.request(&id).await? else { return Ok(Acted::Needless) };
        let had_ended = request.progress().is_final();
        let progress = if had_ended { request.progress() } else { self.watch(&id, limit).await? };
        if progress.is_final() && claim.evidence.purpose != purpose {
            return Ok(Acted::LookAgain);
        }
        // Drift may have undone an old success.
        progress.into_result().map(|()| if had_ended { Acted::LookAgain } else { Acted::Done })
    }

    async fn send(
        &self,
        action: &Action,
        wish: Option<&Wish>,
        claim: &mut Claim<Evidence>,
        limit: Duration,
    ) -> Result<Acted> {
        let actions = format!("{CONSUMER}/resources/{}/actions", escaped(&action.resource));
        let offers = self.api.get::<Offers>(&actions).await?.content;
        let offer = offers.iter().find(|offer| offer.name == action.name).ok_or_else(|| {
            let problem = format!("vRA offers this user no action {:?} on {}", action.name, action.resource_name);
            Error::unknown(Subject::Whole, &problem, offers.iter().map(|offer| offer.name.as_str()))
        })?;
        let path = format!("{actions}/{}/requests", escaped(&offer.id));
        let what = format!("{} on {}", action.name, action.resource_name);
        let refusal = |error: Error| error.of_sending(&what);
        let form =
            || async { self.api.repeatable(Method::GET, &format!("{path}/template"), None).await.map_err(refusal) };
        let template = form().await?;
        let mut body = action.form.fill(template.clone())?;
        if body == template && matches!(action.form, Form::Scale(_) | Form::Reconfigure { .. }) {
            return Ok(Acted::Needless);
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
        self.watch(&id, limit).await?.into_result()?;

        // Only the form shows a machine's own properties on every version.
        let unmet = |now: &Value| {
            let key = action.form.unchanged_key(&template["data"], &body["data"], &now["data"])?;
            Some(format!("{} does not show the change to {key:?}", action.resource_name))
        };
        if unmet(&template).is_some() {
            let look = || async {
                self.api.pause().await;
                form().await
            };
            match async { self.api.confirm(form().await?, look, unmet).await }.await {
                // A machine that restarts has no form.
                Ok(_) | Err(Error::Invalid { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Acted::Done)
    }

    async fn find_action(&self, action: &Action, evidence: &Evidence) -> Result<Option<String>> {
        let Some(id) = &evidence.action else { return Ok(None) };
        let mut requests = self.unclaimed_requests(evidence.since).await?.into_iter();
        let sent = requests.find(|it| it.resource_ref.id == action.resource && it.resource_action_ref.id == *id);
        Ok(sent.map(|request| request.id))
    }
}

impl Form {
    /// A property, other than a size, that was `sent` with a new value and is `now` as it was `before`.
    fn unchanged_key(&self, before: &Value, sent: &Value, now: &Value) -> Option<&String> {
        let Self::Reconfigure { changes, .. } = self else { return None };
        changes.keys().filter(|key| !SIZES.contains(&key.as_str())).find(|key| {
            let old = property(before, key);
            old.is_some() && old != property(sent, key) && old == property(now, key)
        })
    }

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
            Self::Reconfigure { changes, requested } => reconfigure(data, changes, requested)?,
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
