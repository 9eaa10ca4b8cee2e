//! Requests on a deployment: sending them once, and following many through one list.
//!
//! A deployment runs one request at a time and shows the last, so a request is found again as "the one after that".

use std::time::Duration;

use reqwest::Method;
use serde_json::Value;

use super::{API_VERSION, Client, DEPLOYMENTS, WORTH_A_LIST};
use crate::api::{Phase, Progress};
use crate::error::present;
use crate::text::escaped;
use crate::{Error, Result, text_of};

pub(super) const BLUEPRINT_REQUESTS: &str = "/blueprint/api/blueprint-requests";

/// How a request is told from the others of its deployment.
pub(super) enum Ticket {
    /// Whichever is the last.
    Last,
    Id(String),
    /// The one that a blueprint request leads to, after the request `previous`.
    Blueprint {
        id: String,
        previous: Value,
    },
}

pub(super) fn progress(request: &Value) -> Progress {
    let phase = match request["status"].as_str().unwrap_or_default() {
        "SUCCESSFUL" => Phase::Succeeded,
        "FAILED" => Phase::Failed,
        "ABORTED" | "CANCELLED" => Phase::Cancelled,
        "APPROVAL_REJECTED" => Phase::Rejected,
        "APPROVAL_PENDING" | "USER_INTERACTION_PENDING" => Phase::AwaitingApproval,
        _ => Phase::Running,
    };
    let request_name = match request["name"].as_str() {
        Some(name) => format!("request {name:?} ({})", text_of(&request["id"])),
        None => format!("request {}", text_of(&request["id"])),
    };
    Progress {
        request: request_name,
        phase,
        details: text_of(request.get("details").unwrap_or(&request["failureMessage"])),
    }
}

/// The progress of a deployment's last request, or of the deployment itself if it shows none.
pub(super) fn last_progress(record: &Value) -> Progress {
    record.get("lastRequest").map_or_else(
        || {
            let status = text_of(&record["status"]);
            progress(&serde_json::json!({"id": format!("for {}", text_of(&record["id"])), "status": status.rsplit('_').next()}))
        },
        progress,
    )
}

impl Client {
    /// Sends a request about an existing deployment, whose `record` is fresh.
    pub(super) async fn send(
        &self,
        record: &Value,
        (method, path, body): (Method, &str, Option<&Value>),
        limit: Duration,
    ) -> Result<Ticket> {
        let (deployment, previous) = (text_of(&record["id"]), &record["lastRequest"]["id"]);
        let send = || async {
            let answer = self.api.json(&self.api.send(method.clone(), path, body).await?)?;
            let id = answer["id"].as_str().ok_or_else(|| Error::Unreadable("a request has no id".into()))?.to_owned();
            Ok(if path == BLUEPRINT_REQUESTS {
                Ticket::Blueprint { id, previous: previous.clone() }
            } else {
                Ticket::Id(id)
            })
        };
        let find = || async {
            let Some(now) = self.record(&deployment).await? else { return Ok(Some(Ticket::Last)) };
            let last = &now["lastRequest"];
            let is_same_action = body.and_then(|body| body.get("actionId")).is_none_or(|id| *id == last["actionId"]);
            Ok((last["id"] != *previous && is_same_action).then(|| Ticket::Id(text_of(&last["id"]))))
        };
        self.api.submit(limit, send, find).await
    }

    pub(super) async fn watch(&self, deployment: &str, ticket: &Ticket, limit: Duration) -> Result<Progress> {
        self.api.watch(limit, || async { present(self.next_progress(deployment, ticket).await?) }).await
    }

    /// As `watch`, where the end of the deployment is a success.
    pub(super) async fn watch_removal(&self, deployment: &str, ticket: &Ticket, limit: Duration) -> Result<Progress> {
        let gone = || Progress { request: String::new(), phase: Phase::Succeeded, details: String::new() };
        self.api.watch(limit, || async { Ok(self.next_progress(deployment, ticket).await?.unwrap_or_else(gone)) }).await
    }

    /// `None` if the deployment is gone.
    async fn next_progress(&self, deployment: &str, ticket: &Ticket) -> Result<Option<Progress>> {
        let fetch = |ids: Vec<String>| async move {
            let path = format!(
                "{DEPLOYMENTS}?{API_VERSION}&expand=lastRequest&lastRequestStatus=PENDING,INPROGRESS,APPROVAL_PENDING"
            );
            let busy = if ids.len() < WORTH_A_LIST { Vec::new() } else { self.list(&path).await.unwrap_or_default() };
            busy.into_iter().map(|record| (text_of(&record["id"]), record)).collect()
        };
        let record = match self.request_polls.get(deployment.into(), fetch).await {
            None => self.record(deployment).await?,
            listed => listed,
        };
        let Some(record) = record else { return Ok(None) };
        let last = &record["lastRequest"]["id"];
        let path = match ticket {
            Ticket::Id(id) if last != id => format!("/deployment/api/requests/{}", escaped(id)),
            Ticket::Blueprint { id, previous } if last == previous => format!("{BLUEPRINT_REQUESTS}/{}", escaped(id)),
            _ => return Ok(Some(last_progress(&record))),
        };
        let mut request: Value = self.api.get(&path).await?;
        // A blueprint request that changes nothing leads to no other.
        if request["status"] == "FINISHED" {
            request["status"] = "SUCCESSFUL".into();
        }
        Ok(Some(progress(&request)))
    }
}
