//! The URLs at which an operation is watched.

use axum::http::StatusCode;
use serde_json::json;

use crate::azure::Azure;
use crate::azure::http::{Answer, Call, Error, Result, require};
use crate::azure::id::{Kind, SUBSCRIPTION, Service};
use crate::azure::json::Document;
use crate::azure::operations::Effect;
use crate::azure::throttle::Policy;
use crate::azure::types;
use crate::tasks::{TaskNumber, TaskStatus};

/// The URL of its status, or of its result.
fn url(azure: &Azure, call: &Call, task: TaskNumber, of_result: bool) -> String {
    let operation = &azure.operations[&task];
    let kind = operation.job.target.kind;
    let within = |name| format!("providers/{}/locations/{}/{name}", kind.service().namespace(), operation.location);
    let (collection, monitor) = match (kind.service(), of_result) {
        (Service::Resources, _) => ("operationresults".into(), ""),
        (Service::Network, true) => (within("operationResults"), ""),
        (Service::Network, false) => (within("operations"), ""),
        (Service::Compute, _) => (
            within(if kind == Kind::Disk { "DiskOperations" } else { "operations" }),
            if of_result { "&monitor=true" } else { "" },
        ),
    };
    let (id, version) = (azure.queue[task].spec.id, call.parameter("api-version").unwrap_or_default());
    let signed = format!("t={task}&c={}&s={}&h={}", azure.signature, id.simple(), azure.signature.len());
    format!("{}/subscriptions/{SUBSCRIPTION}/{collection}/{id}?api-version={version}{monitor}&{signed}", azure.url)
}

/// Adds the headers that tell how to watch an operation.
pub(super) fn announce(azure: &Azure, call: &Call, task: TaskNumber, answer: Answer) -> Answer {
    let job = &azure.operations[&task].job;
    let has_result = answer.status == StatusCode::ACCEPTED;
    answer
        .header("azure-asyncoperation", (job.target.kind != Kind::Group).then(|| url(azure, call, task, false)))
        .header("location", has_result.then(|| url(azure, call, task, true)))
        .retry_after(job.retry_after())
}

pub(super) fn poll(azure: &mut Azure, call: &mut Call, id: &str, wants_result: bool) -> Result<Answer> {
    let task = id.parse().ok().and_then(|id| azure.queue.find(id)).filter(|task| azure.operations.contains_key(task));
    let task =
        task.ok_or_else(|| Error::new(StatusCode::NOT_FOUND, "NotFound", format!("Operation {id} was not found.")))?;
    let operation = &azure.operations[&task];
    let (job, kind) = (&operation.job, operation.job.target.kind);
    call.taking(kind.api_versions(), &["monitor", "t", "c", "s", "h"])?;
    require(
        call.parameter("c") == Some(&azure.signature)
            && ["t", "s", "h"].iter().all(|name| call.parameter(name).is_some()),
        || Error::new(StatusCode::FORBIDDEN, "AuthorizationFailed", "The operation's URL must be used unchanged."),
    )?;
    if kind == Kind::Vm {
        azure.throttle.compute(call, Policy::GetOperation, &job.target.key(), &operation.location, azure.now)?;
    }

    let record = &azure.queue[task];
    let is_over = record.ended_at.is_some();
    let error = operation.error.as_ref().filter(|_| is_over);
    let has_output = record.status == TaskStatus::Success && kind == Kind::Disk && job.effect == Effect::Provision;
    let output = azure.store.get(&job.target.key()).filter(|_| has_output).map(|disk| types::show(azure, disk));
    if wants_result {
        return match (is_over, error) {
            (false, _) => Ok(announce(azure, call, task, Answer::empty(StatusCode::ACCEPTED))),
            // A failure for good, which a 500 would not tell from one of this request.
            (true, Some(error)) => Err(Error { status: StatusCode::CONFLICT, ..error.clone() }),
            (true, None) => Ok(output.map_or(Answer::empty(StatusCode::OK), Answer::from)),
        };
    }
    let status = match record.status {
        TaskStatus::Queued | TaskStatus::Running => "InProgress",
        TaskStatus::Success => "Succeeded",
        TaskStatus::Error | TaskStatus::Aborted => "Failed",
        TaskStatus::Canceled => "Canceled",
    };
    let mut body = json!({"status": status});
    body.set("error", error.map(|error| error.body.clone()));
    if kind.service() == Service::Compute {
        body.set("name", id);
        body.set("startTime", azure.date(record.queued_at));
        body.set("endTime", record.ended_at.map(|end| azure.date(end)));
        body.set("properties.output", output);
    }
    Ok(Answer::from(body).retry_after(job.retry_after().filter(|_| !is_over)))
}
