//! Requesting a deployment exactly once.
//!
//! The request carries a nonce as a [mark](super::mark), and the journal has the nonce before the request is sent.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use vmuster_runtime::journal::{Claim, Label, Leftover, Trace};

use super::inputs::Schema;
use super::mark::marked;
use super::requests::{BLUEPRINT_REQUESTS, progress};
use super::{API_VERSION, CLOUD, Client, Deployment, Wish, deployment_path};
use crate::api::Proof;
use crate::text::{digest, escaped};
use crate::{Error, Left, Result, Subject, text_of};

/// No other request can be in the way of a new deployment, so a conflict is not waited out for long.
const PATIENCE: Duration = Duration::from_mins(1);

impl Client {
    /// The id of a new deployment, or of the one that an earlier run requested for the same wish.
    pub(super) async fn request_deployment(&self, wish: &Wish) -> Result<(String, Claim<Proof>)> {
        self.improvise(wish).await;
        let (path, mut body) = match &wish.item {
            Some(item) => self.item_request(item, wish).await?,
            None => (BLUEPRINT_REQUESTS.into(), self.blueprint_request(wish.blueprint.as_deref(), wish).await?),
        };
        // A catalog request has no description: its reason becomes the deployment's.
        let description = if wish.item.is_some() { "reason" } else { "description" };
        let source =
            json!([path, wish.item_version, wish.blueprint, wish.blueprint_version, wish.content, wish.inputs]);
        let purpose = digest(&source);
        let key = format!("{}/{}", wish.project, wish.name);
        let text = format!("the deployment {:?}", wish.name);
        let label = Label { cloud: CLOUD.into(), text, place: json!([wish.project, wish.name]) };
        let mut claim = self.api.journal.labelled(label).claim(key, self.api.proof(purpose.clone())).await?;

        let request = async {
            if let Some(id) = self.find_requested(wish, &claim).await? {
                return Ok(id);
            }
            self.api.renew(&mut claim, purpose.clone()).await?;
            body[description] = marked(&text_of(&body[description]), claim.evidence.nonce).into();
            let send = || async {
                let reply = self.api.send(Method::POST, &path, Some(&body)).await;
                deployment_id(&self.api.json(&reply.map_err(|error| error.of_sending("the request"))?)?)
            };
            self.api.submit(PATIENCE, send, || self.find_requested(wish, &claim)).await
        };
        let id = match request.await {
            Err(error) if error.is_final() || matches!(error, Error::Unproven { .. }) => {
                claim.abandon().await;
                return Err(error);
            }
            id => id?,
        };
        if claim.evidence.purpose != purpose {
            // With the id, an import settles the entry.
            claim.id = Some(id.clone());
            claim.save().await?;
            let problem = format!("an unfinished run made the deployment {:?} from other arguments", wish.name);
            return Err(Error::Unproven { problem, id });
        }
        self.api.own(&mut claim, &id).await?;
        Ok((id, claim))
    }

    /// The deployment that a claim made, or `None` if the name is free.
    async fn find_requested(&self, wish: &Wish, claim: &Claim<Proof>) -> Result<Option<String>> {
        let Some(found) = self.namesake(&wish.project, &wish.name).await? else { return Ok(None) };
        let id = found.id().to_owned();
        if claim.id.as_ref() == Some(&id) || found.nonce == Some(claim.evidence.nonce) {
            return Ok(Some(id));
        }
        let problem = format!(
            "a deployment named {:?} exists, and nothing proves that it was requested from here. Choose another name if \
             it is someone else's",
            wish.name
        );
        Err(Error::Unproven { problem, id })
    }

    /// What an ended run requested, if it is there.
    pub async fn trace(&self, leftover: &Leftover) -> Result<Option<Left>> {
        let journal = &self.api.journal;
        let Some(([project, name], proof)) =
            journal.place_of::<[String; 2]>(leftover).zip(leftover.evidence::<Proof>())
        else {
            return Ok(None);
        };
        let id = match &leftover.id {
            Some(id) => self.record(id).await?.map(|_| id.clone()),
            None => self
                .namesake(&project, &name)
                .await?
                .filter(|it| it.nonce == Some(proof.nonce))
                .map(|it| it.id().into()),
        };
        let trace = id.map_or(Trace::Nothing, Trace::Proven);
        journal.conclude(leftover, &trace).await;
        Ok(trace.id().map(|id| Left { id: id.into(), text: leftover.sentence(&trace, "") }))
    }

    async fn namesake(&self, project: &str, name: &str) -> Result<Option<Deployment>> {
        let record = self.named(name).await?.into_iter().find(|it| it["projectId"] == project);
        Ok(record.map(|record| Deployment::new(record, Vec::new())))
    }

    /// The path and the body of the request that takes the mark off a deployment, if it has one.
    pub(super) fn unmarking(found: &Deployment) -> Option<(String, Value)> {
        let body = json!({"name": found.text("name"), "description": found.text("description")});
        found.nonce.map(|_| (deployment_path(found.id()), body))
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
