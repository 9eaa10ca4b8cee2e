//! The steps that take a deployment to what is wished for.

use std::time::Duration;

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::provision::without_nulls;
use super::requests::{BLUEPRINT_REQUESTS, last_progress};
use super::{API_VERSION, Client, Deployment, Wish, deployment_path};
use crate::api::Phase;
use crate::error::present;
use crate::text::{digest, escaped, timestamp};
use crate::{Deployed, Error, Power, Result, Subject, same_time, spells};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Rename,
    PowerOn,
    /// New inputs, or a new blueprint.
    Update,
    PowerOff,
    Lease,
    Owner,
}

impl Step {
    /// An update may need the machines on, and may add some. A new owner may end our rights, so that is last.
    pub(super) const ORDER: [Self; 7] =
        [Self::Rename, Self::PowerOn, Self::Update, Self::PowerOn, Self::PowerOff, Self::Lease, Self::Owner];

    /// What a deployment can be seen to lack.
    fn unmet(self, wish: &Wish, seen: &Deployment) -> Option<String> {
        let differs = |wished: &Option<String>, member| wished.as_ref().is_some_and(|it| it != seen.text(member));
        let lacks = |power| wish.power == Some(power) && !seen.machines().all(|machine| machine.is(power));
        let (is_unmet, what) = match self {
            Self::Rename => {
                (wish.name != seen.text("name") || differs(&wish.description, "description"), "name or description")
            }
            Self::PowerOn => (lacks(Power::On), "power state"),
            Self::PowerOff => (lacks(Power::Off), "power state"),
            Self::Update if has_other_blueprint(wish, seen) => (true, "blueprint"),
            Self::Update => {
                let is_other =
                    |(name, text): (&String, &String)| seen.visible_input(name).is_some_and(|it| !spells(text, it));
                (wish.inputs.iter().any(is_other), "inputs")
            }
            Self::Lease => {
                (wish.lease_end.is_some_and(|end| !same_time(&end.to_string(), seen.text("leaseExpireAt"))), "lease")
            }
            Self::Owner => {
                (wish.owner.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(seen.text("ownedBy"))), "owner")
            }
        };
        is_unmet.then(|| format!("the deployment does not show the new {what}"))
    }
}

fn has_other_blueprint(wish: &Wish, seen: &Deployment) -> bool {
    [(&wish.blueprint, "blueprintId"), (&wish.blueprint_version, "blueprintVersion")]
        .iter()
        .any(|(wished, member)| wished.as_ref().is_some_and(|it| it != seen.text(member)))
}

/// Whether the wish has changed in a way that vRA does not show.
fn has_hidden_change(prior: &Wish, wish: &Wish, seen: &Deployment) -> bool {
    let is_new_secret =
        |(name, text)| seen.visible_input(String::as_str(name)).is_none() && prior.inputs.get(name) != Some(text);
    let is_new_version = wish.blueprint_version.is_some() && wish.blueprint_version != prior.blueprint_version;
    wish.content.is_some() && wish.content != prior.content
        || seen.is_half_updated() && (is_new_version || wish.inputs != prior.inputs)
        || wish.inputs.iter().any(is_new_secret)
        || prior.inputs.keys().any(|name| !wish.inputs.contains_key(name))
}

/// An update whose effect cannot be seen is known from the journal to have been sent.
#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    purpose: String,
    /// The id of the deployment's last request before it.
    previous: Value,
}

impl Client {
    /// Takes a step if it is needed, and reads the deployment again.
    pub(super) async fn take(
        &self,
        step: Step,
        [prior, wish]: [&Wish; 2],
        seen: &mut Deployment,
        limit: Duration,
    ) -> Result<()> {
        if step.unmet(wish, seen).is_none() && !(step == Step::Update && has_hidden_change(prior, wish, seen)) {
            return Ok(());
        }
        let id = seen.id().to_owned();
        match step {
            Step::Rename => {
                let body = without_nulls(json!({"name": wish.name, "description": wish.description}));
                self.api.repeatable(Method::PATCH, &deployment_path(&id), Some(&body)).await?;
            }
            Step::PowerOn => self.act(seen, "PowerOn", json!({}), wish, limit).await?,
            Step::PowerOff => self.act(seen, "PowerOff", json!({}), wish, limit).await?,
            Step::Update => self.update_once([prior, wish], seen, limit).await?,
            Step::Lease => {
                let inputs = json!({self.lease_input(&id).await?: wish.lease_end.map(timestamp)});
                self.act(seen, "ChangeLease", inputs, wish, limit).await?;
            }
            Step::Owner => self.act(seen, "ChangeOwner", json!({"New Owner": wish.owner}), wish, limit).await?,
        }
        let look = || async { present(self.next_look(&wish.project, &id).await?) };
        *seen = self.api.confirm(present(self.look(&id).await?)?, look, |it| step.unmet(wish, it)).await?;
        Ok(())
    }

    async fn update_once(&self, [prior, wish]: [&Wish; 2], seen: &Deployment, limit: Duration) -> Result<()> {
        let purpose = digest(&json!([wish.blueprint, wish.blueprint_version, wish.content, wish.inputs]));
        let fresh = Evidence { purpose, previous: seen.record["lastRequest"]["id"].clone() };
        let mut claim = self.api.journal.claim(format!("update of {}", seen.id()), fresh.clone()).await?;
        let is_done = claim.evidence.purpose == fresh.purpose
            && claim.evidence.previous != fresh.previous
            && last_progress(&seen.record).phase == Phase::Succeeded
            && Step::Update.unmet(wish, seen).is_none();
        claim.evidence = fresh;
        let outcome = if is_done {
            Ok(())
        } else {
            claim.save().await?;
            self.send_update([prior, wish], seen, limit).await
        };
        if outcome.as_ref().err().is_none_or(Error::is_final) {
            claim.abandon().await;
        }
        outcome
    }

    async fn send_update(&self, [prior, wish]: [&Wish; 2], seen: &Deployment, limit: Duration) -> Result<()> {
        let shown = |member| Some(seen.text(member)).filter(|text| !text.is_empty());
        if wish.content.is_some() || has_other_blueprint(wish, seen) {
            let blueprint = wish.blueprint.as_deref().or(shown("blueprintId")).filter(|_| wish.content.is_none());
            let mut body = self.blueprint_request(blueprint, wish).await?;
            body["deploymentId"] = seen.id().into();
            return self.run(seen, BLUEPRINT_REQUESTS, &body, limit).await;
        }
        let schema = match (shown("catalogItemId"), shown("blueprintId").filter(|id| *id != "inline-blueprint")) {
            (Some(item), _) => self.item_schema(item, shown("catalogItemVersion")).await?,
            (None, Some(blueprint)) => self.blueprint_schema(blueprint, shown("blueprintVersion")).await?,
            (None, None) => None,
        };
        let schema = schema.unwrap_or_default();
        let mut inputs: Map<_, _> = schema.typed(&wish.inputs)?;
        for name in prior.inputs.keys().filter(|name| !wish.inputs.contains_key(*name)) {
            let no_default = || Error::invalid(Subject::Inputs, format!("input {name:?} has no default to go back to"));
            inputs.insert(name.clone(), schema.default_of(name).ok_or_else(no_default)?.clone());
        }
        self.act(seen, "Update", inputs.into(), wish, limit).await
    }

    /// The name of the one input of Change Lease, which no specification fixes.
    async fn lease_input(&self, id: &str) -> Result<String> {
        let path = format!("{}/actions/{}", deployment_path(id), escaped(&action_id("ChangeLease")));
        let action: Value = self.api.find(&path).await?.unwrap_or_default();
        let mut names = action["schema"]["properties"].as_object().into_iter().flat_map(Map::keys);
        Ok(names
            .find(|name| name.to_lowercase().contains("expir"))
            .map_or("Lease Expiration Date", String::as_str)
            .into())
    }

    async fn act(&self, seen: &Deployment, name: &str, inputs: Value, wish: &Wish, limit: Duration) -> Result<()> {
        let (path, id) = (deployment_path(seen.id()), action_id(name));
        let offers: Vec<Value> = self.api.get(&format!("{path}/actions")).await?;
        let valid = || offers.iter().filter(|offer| offer["valid"] == true).filter_map(|offer| offer["id"].as_str());
        let Some(id) = valid().find(|offer| offer.eq_ignore_ascii_case(&id)) else {
            let problem = format!("vRA offers this user no action {id:?} on the deployment as it is now");
            return Err(Error::unknown(Subject::Whole, &problem, valid()));
        };
        let body = without_nulls(json!({"actionId": id, "inputs": inputs, "reason": wish.reason}));
        self.run(seen, &format!("{path}/requests?{API_VERSION}"), &body, limit).await
    }

    async fn run(&self, seen: &Deployment, path: &str, body: &Value, limit: Duration) -> Result<()> {
        let ticket = self.send(&seen.record, (Method::POST, path, Some(body)), limit).await?;
        self.watch(seen.id(), &ticket, limit).await?.into_result()
    }
}

fn action_id(name: &str) -> String {
    format!("Deployment.{name}")
}
