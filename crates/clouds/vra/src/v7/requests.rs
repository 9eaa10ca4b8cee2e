//! Requests: sending them, finding them again, and following many through one list.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;
use vmuster_runtime::lock;

use super::literal::plain;
use super::{CONSUMER, Client, Named};
use crate::api::{Phase, Progress};
use crate::text::{escaped, timestamp};
use crate::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Request {
    pub(super) id: String,
    #[serde(rename = "requestNumber")]
    number: Option<u64>,
    state: String,
    phase: String,
    pub(super) description: String,
    pub(super) reasons: String,
    pub(super) requested_by: String,
    pub(super) catalog_item_ref: Named,
    pub(super) resource_ref: Named,
    pub(super) resource_action_ref: Named,
    #[serde(rename = "requestCompletion")]
    completion: Value,
    #[serde(rename = "requestData")]
    data: Value,
}

impl Request {
    pub(super) fn progress(&self) -> Progress {
        let phase = match (self.state.as_str(), self.phase.as_str()) {
            ("PARTIALLY_SUCCESSFUL", _) | (_, "PARTIALLY_SUCCESSFUL") => Phase::PartlySucceeded,
            (_, "SUCCESSFUL") => Phase::Succeeded,
            (_, "FAILED") => Phase::Failed,
            (_, "REJECTED") => Phase::Rejected,
            ("DELETED", _) => Phase::Cancelled,
            // A new request has this phase whether or not anyone has to approve it.
            ("SUBMITTED", _) => Phase::Running,
            (_, "PENDING_PRE_APPROVAL" | "PENDING_POST_APPROVAL") => Phase::AwaitingApproval,
            _ => Phase::Running,
        };
        let request = match self.number {
            Some(number) => format!("request {number} ({})", self.id),
            None => format!("request {}", self.id),
        };
        Progress { request, phase, details: crate::text_of(&self.completion["completionDetails"]) }
    }

    /// The data that it was sent with.
    pub(super) fn data(&self) -> Value {
        let Value::Object(data) = plain(&self.data) else { return Value::Null };
        let unprefixed = |(key, value): (String, _)| (key.strip_prefix("provider-").unwrap_or(&key).to_owned(), value);
        Value::Object(data.into_iter().map(unprefixed).collect())
    }
}

impl Client {
    pub(super) async fn request(&self, id: &str) -> Result<Option<Request>> {
        self.api.find(&format!("{CONSUMER}/requests/{}", escaped(id))).await
    }

    /// Sends a request once, and returns its id.
    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<String> {
        let reply = self.api.send(Method::POST, path, Some(body)).await?;
        let id = match reply.header("location").and_then(|location| location.rsplit('/').next()) {
            Some(id) => id.to_owned(),
            None => crate::text_of(&self.api.json(&reply)?["id"]),
        };
        if id.is_empty() {
            return Err(Error::Unreadable("the answer to a request does not name it".into()));
        }
        lock(&self.sent).insert(id.clone());
        Ok(id)
    }

    /// The requests made from `since` on that this process does not know to be its own.
    pub(super) async fn unclaimed_requests(&self, since: Timestamp) -> Result<Vec<Request>> {
        let filter = escaped(&format!("dateCreated gt '{}'", timestamp(since - Duration::from_secs(1))));
        let mut requests: Vec<Request> = self.list(&format!("{CONSUMER}/requests?$filter={filter}")).await?;
        requests.retain(|request| !lock(&self.sent).contains(&request.id));
        Ok(requests)
    }

    pub(super) async fn watch(&self, id: &str, limit: Duration) -> Result<Progress> {
        self.api.watch(limit, || self.next_progress(id)).await
    }

    async fn next_progress(&self, id: &str) -> Result<Progress> {
        let list = |ids: Vec<String>| async move {
            let requests: Vec<Request> = self.list_any(&format!("{CONSUMER}/requests?"), "id", &ids).await;
            requests.into_iter().map(|request| (request.id.clone(), request.progress())).collect()
        };
        if let Some(progress) = self.request_polls.get(id.into(), list).await {
            return Ok(progress);
        }
        let vanished = || Error::NotDone(format!("vRA no longer has request {id}"));
        Ok(self.request(id).await?.ok_or_else(vanished)?.progress())
    }
}
