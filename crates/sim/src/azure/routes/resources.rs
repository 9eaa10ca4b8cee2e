//! Requests on one resource.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{offers, operations};
use crate::azure::Azure;
use crate::azure::http::{Answer, Call, Error, Result, require};
use crate::azure::id::{Id, Kind};
use crate::azure::json::Document;
use crate::azure::operations::Job;
use crate::azure::store::Provisioning;
use crate::azure::throttle::Policy;
use crate::azure::types::{self, vm};
use crate::cloud::Cloud;
use crate::faults::Fault;
use crate::tasks::TaskNumber;

pub(super) fn serve(azure: &mut Azure, call: &mut Call, id: &Id) -> Result<Answer> {
    let parameters: &[&str] = match (call.method, id.kind) {
        ("GET", Kind::Vm) => &["$expand"],
        ("DELETE", Kind::Vm) => &["forceDeletion"],
        ("DELETE", Kind::Group) => &["forceDeletionTypes"],
        _ => &[],
    };
    call.taking(id.kind.api_versions(), parameters)?;
    match call.method {
        "GET" => get(azure, call, id),
        "HEAD" if id.kind == Kind::Group => {
            Ok(Answer::empty(if azure.find(id).is_ok() { StatusCode::NO_CONTENT } else { StatusCode::NOT_FOUND }))
        }
        "PUT" => write(azure, call, id),
        "PATCH" if id.parent.is_none() => write(azure, call, id),
        "DELETE" => delete(azure, call, id),
        _ => Err(call.unknown_route()),
    }
}

/// `action` is in lower case.
pub(super) fn serve_below_vm(azure: &mut Azure, call: &mut Call, id: &Id, action: &str) -> Result<Answer> {
    call.taking(id.kind.api_versions(), if action == "poweroff" { &["skipShutdown"] } else { &[] })?;
    match (call.method, action) {
        ("GET", "instanceview") => {
            meter(azure, call, id, Policy::LowCostGet)?;
            Ok(vm::instance_view(azure, azure.find(id)?).into())
        }
        ("GET", "vmsizes") => {
            meter(azure, call, id, Policy::LowCostGet)?;
            let found = azure.find(id)?;
            let own = vm::size(azure, &found.doc)?;
            let sizes =
                azure.world.sizes.iter().filter(|size| !vm::is_allocated(found) || own.shares_hardware_with(size));
            Ok(offers::sizes(sizes).into())
        }
        ("POST", _) => {
            admit(azure, call, id, if action == "deallocate" { Policy::DeleteVM } else { Policy::UpdateVM })?;
            let job = vm::act(azure, id, action)?;
            let task = start(azure, call, job);
            Ok(operations::announce(azure, call, task, Answer::empty(StatusCode::ACCEPTED)))
        }
        _ => Err(call.unknown_route()),
    }
}

/// Draws on a VM's buckets. The gateway answers for a VM that it does not know, unless the request would make it.
fn meter(azure: &mut Azure, call: &mut Call, id: &Id, policy: Policy) -> Result {
    let location = match azure.store.get(&id.key()) {
        _ if id.kind != Kind::Vm => return Ok(()),
        Some(vm) => vm.location().to_owned(),
        None if call.method == "PUT" => {
            call.json()?.text("location").unwrap_or_default().to_lowercase().replace(' ', "")
        }
        None => return Ok(()),
    };
    azure.throttle.compute(call, policy, &id.key(), &location, azure.now)
}

/// What every change passes first.
fn admit(azure: &mut Azure, call: &mut Call, id: &Id, policy: Policy) -> Result {
    meter(azure, call, id, policy)?;
    require(id.kind == Kind::Group || !call.exchange.suffers(Fault::Busy), || Error::in_progress(id))?;
    let found = azure.store.get(&id.key());
    let etag = found.and_then(|found| types::etag(azure, found));
    let failed = |message: String| {
        let error = Error::new(StatusCode::PRECONDITION_FAILED, "PreconditionFailed", &message);
        if id.kind == Kind::Vm { error } else { error.detail("PreconditionFailedEtagMismatch", message) }
    };
    if let Some(wanted) = call.exchange.header("if-match") {
        // Types without an etag take no notice.
        let holds =
            found.map_or(call.method != "PUT", |_| wanted == "*" || etag.as_ref().is_none_or(|etag| etag == wanted));
        require(holds, || {
            failed(format!(
                "Etag provided in if-match header {wanted} does not match etag {} of {id}.",
                etag.as_deref().unwrap_or("(none)")
            ))
        })?;
    }
    require(call.exchange.header("if-none-match") != Some("*") || etag.is_none(), || {
        failed(format!("{id} already exists."))
    })
}

fn start(azure: &mut Azure, call: &mut Call, job: Job) -> TaskNumber {
    let fails = call.exchange.suffers(Fault::TaskFailure);
    azure.start(job, fails)
}

fn with_etag(status: StatusCode, shown: Value) -> Answer {
    let etag = shown.text("etag").map(Into::into);
    Answer::json(status, shown).header("etag", etag)
}

fn get(azure: &mut Azure, call: &mut Call, id: &Id) -> Result<Answer> {
    meter(azure, call, id, Policy::LowCostGet)?;
    let found = azure.find(id)?;
    require(found.created_at + azure.world.server.read_lag() <= azure.now, || Error::not_found(id))?;
    let mut shown = types::show(azure, found);
    match call.parameter("$expand").map(str::to_lowercase).as_deref() {
        None => {}
        Some("userdata") => shown.set(vm::USER_DATA, found.doc.at(vm::USER_DATA).clone()),
        Some("instanceview") => shown.set("properties.instanceView", vm::instance_view(azure, found)),
        Some(_) => return Err(Error::parameter("$expand", "give either userData or instanceView.")),
    }
    Ok(with_etag(StatusCode::OK, shown))
}

fn write(azure: &mut Azure, call: &mut Call, id: &Id) -> Result<Answer> {
    let body = call.json()?;
    admit(azure, call, id, if azure.find(id).is_ok() { Policy::UpdateVM } else { Policy::PutVM })?;
    let written = if call.method == "PUT" { azure.put(id, body.clone()) } else { azure.patch(id, body.clone()) }?;
    let task = written.job.map(|job| start(azure, call, job));
    azure.advance(azure.now);

    let mut shown = types::show(azure, azure.find(id)?);
    let status = match id.kind {
        Kind::Disk => StatusCode::ACCEPTED,
        Kind::AvailabilitySet => StatusCode::OK,
        // As recorded for a network that is written again unchanged.
        Kind::Network if shown.at("properties.provisioningState") == "Succeeded" && task.is_some() => {
            StatusCode::CREATED
        }
        _ if written.created => StatusCode::CREATED,
        _ => StatusCode::OK,
    };
    match (id.kind, written.created) {
        (Kind::Disk, is_new) => {
            let mut partial = json!({"provisioningState": "Updating"});
            partial.inherit(&shown["properties"], &["creationData", "diskSizeGB"]);
            if !is_new {
                partial.inherit(&shown["properties"], &["diskSizeBytes"]);
            } else if !body.has("sku") {
                shown.pluck("sku");
            }
            shown["properties"] = partial;
        }
        (Kind::Vm, true) => vm::hide_new_disks(&mut shown, &body),
        // As recorded, even when nothing changes and there is no operation to watch.
        (Kind::Vm, false) if task.is_none() => shown.set("properties.provisioningState", "Updating"),
        _ => {}
    }
    let answer = with_etag(status, shown);
    Ok(match task {
        Some(task) => operations::announce(azure, call, task, answer),
        None => answer,
    })
}

fn delete(azure: &mut Azure, call: &mut Call, id: &Id) -> Result<Answer> {
    call.flag("forceDeletion")?;
    admit(azure, call, id, Policy::DeleteVM)?;
    azure.find(&Id::of_group(&id.group))?;
    let Ok(found) = azure.find(id) else { return Ok(Answer::empty(StatusCode::NO_CONTENT)) };
    let task = match found.operation.filter(|_| found.state == Provisioning::Deleting) {
        Some(under_way) => under_way,
        None => match azure.delete(id)?.job {
            Some(job) => start(azure, call, job),
            None => return Ok(Answer::empty(StatusCode::OK)),
        },
    };
    Ok(operations::announce(azure, call, task, Answer::empty(StatusCode::ACCEPTED)))
}
