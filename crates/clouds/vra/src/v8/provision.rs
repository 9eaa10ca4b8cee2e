//! Requesting a deployment exactly once.
//!
//! The journal notes that the name was free. So a deployment that took it just then, in that project and from the same
//! source, is ours.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inputs::Schema;
use super::requests::{BLUEPRINT_REQUESTS, progress};
use super::{API_VERSION, Client, Deployment, Wish};
use crate::text::{digest, escaped};
use crate::{Error, Result, Subject, spells, text_of};

/// No other request can be in the way of a new deployment, so a conflict is not waited out for long.
const PATIENCE: Duration = Duration::from_mins(1);

/// The longest that sending a request takes, with its retries.
const SENDING: Duration = Duration::from_mins(5);

#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    /// Stands for what was requested.
    purpose: String,
    since: Timestamp,
}

impl Evidence {
    /// Whether the record is that of a deployment which the request for `wish` made.
    fn fits(&self, wish: &Wish, record: &Value) -> bool {
        let (start, created) = (self.since, text_of(&record["createdAt"]).parse::<Timestamp>());
        let has = |wished: &Option<String>, member| wished.as_ref().is_none_or(|it| record[member] == **it);
        let made = Deployment::new(record.clone(), Vec::new());
        created.is_ok_and(|at| (start..=start + SENDING).contains(&at))
            && has(&wish.item, "catalogItemId")
            && has(&wish.blueprint, "blueprintId")
            && wish.inputs.iter().all(|(name, text)| made.visible_input(name).is_none_or(|it| spells(text, it)))
    }
}

impl Client {
    /// The id of a new deployment, or of the one that an earlier run requested for the same wish.
    pub(super) async fn request_deployment(&self, wish: &Wish) -> Result<String> {
        self.improvise(wish).await;
        let (path, body) = match &wish.item {
            Some(item) => self.item_request(item, wish).await?,
            None => (BLUEPRINT_REQUESTS.into(), self.blueprint_request(wish.blueprint.as_deref(), wish).await?),
        };
        let namesake = || async {
            Ok::<_, Error>(self.named(&wish.name).await?.into_iter().find(|it| it["projectId"] == *wish.project))
        };
        let existing = namesake().await?;
        let source =
            json!([path, wish.item_version, wish.blueprint, wish.blueprint_version, wish.content, wish.inputs]);
        let fresh = Evidence { purpose: digest(&source), since: self.api.server_time() };
        let mut claim = self.api.journal.claim(format!("{}/{}", wish.project, wish.name), fresh.clone()).await?;

        let id = if let Some(existing) = existing {
            let id = text_of(&existing["id"]);
            let is_ours =
                claim.id.as_ref().map_or(claim.inherited && claim.evidence.fits(wish, &existing), |made| *made == id);
            if !is_ours || claim.evidence.purpose != fresh.purpose {
                if !is_ours {
                    claim.abandon().await;
                }
                return Err(name_taken(wish, &existing));
            }
            id
        } else {
            if claim.inherited {
                (claim.id, claim.evidence) = (None, fresh);
                claim.save().await?;
            }
            let send =
                || async { deployment_id(&self.api.json(&self.api.send(Method::POST, &path, Some(&body)).await?)?) };
            let find = || async {
                match namesake().await? {
                    Some(record) if !claim.evidence.fits(wish, &record) => Err(name_taken(wish, &record)),
                    record => Ok(record.map(|record| text_of(&record["id"]))),
                }
            };
            match self.api.submit(PATIENCE, send, find).await {
                // What takes the name after a plain refusal is someone else's.
                Err(error) if matches!(error.status(), Some(400..500)) => {
                    claim.abandon().await;
                    return Err(error);
                }
                id => id?,
            }
        };
        claim.id = Some(id.clone());
        claim.save().await?;
        Ok(id)
    }

    async fn item_request(&self, item: &str, wish: &Wish) -> Result<(String, Value)> {
        let version = wish.item_version.as_deref();
        let schema = self.item_schema(item, version).await?.ok_or_else(|| missing("catalog item", item, version))?;
        let reason = wish.reason.as_ref().or(wish.description.as_ref());
        let body = json!({
            "deploymentName": wish.name, "projectId": wish.project, "version": version, "reason": reason,
            "inputs": schema.typed(&wish.inputs)?,
        });
        Ok((format!("/catalog/api/items/{}/request?{API_VERSION}", escaped(item)), without_nulls(body)))
    }

    /// With neither a blueprint nor content, it asks for an empty deployment.
    pub(super) async fn blueprint_request(&self, blueprint: Option<&str>, wish: &Wish) -> Result<Value> {
        let version = wish.blueprint_version.as_deref();
        let schema = match blueprint {
            Some(id) => self.blueprint_schema(id, version).await?.ok_or_else(|| missing("blueprint", id, version))?,
            None if version.or(wish.item_version.as_deref()).is_some() => {
                return Err(Error::invalid(Subject::Whole, "a version is given, but no id of what it is a version of"));
            }
            None => Schema::default(),
        };
        Ok(without_nulls(json!({
            "deploymentName": wish.name, "projectId": wish.project, "description": wish.description, "reason": wish.reason,
            "blueprintId": blueprint, "blueprintVersion": version,
            "content": blueprint.is_none().then(|| wish.content.as_deref().unwrap_or(" ")),
            "inputs": schema.typed(&wish.inputs)?,
        })))
    }
}

fn name_taken(wish: &Wish, record: &Value) -> Error {
    let problem = format!(
        "a deployment named {:?} exists, and nothing proves that these arguments made it. Choose another name if it is \
         someone else's",
        wish.name
    );
    Error::Unproven { problem, id: text_of(&record["id"]) }
}

fn missing(kind: &str, id: &str, version: Option<&str>) -> Error {
    let version = version.map(|version| format!(" and the version {version:?}")).unwrap_or_default();
    Error::invalid(Subject::Item, format!("this user can see no {kind} with the id {id:?}{version}"))
}

pub(super) fn without_nulls(mut body: Value) -> Value {
    if let Some(members) = body.as_object_mut() {
        members.retain(|_, member| !member.is_null());
    }
    body
}

/// A catalog request is answered with a list, and a blueprint request with itself.
pub(super) fn deployment_id(answer: &Value) -> Result<String> {
    let id = answer.get(0).unwrap_or(answer)["deploymentId"].as_str().filter(|id| !id.is_empty());
    let progress = progress(answer);
    if id.is_none() && progress.is_final() {
        progress.into_result()?;
    }
    id.map(Into::into).ok_or_else(|| Error::Unreadable("the answer to the request names no deployment".into()))
}
