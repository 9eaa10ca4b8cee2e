//! Service Management, the classic API: hosted services, their VMs, and the subscription's one network document.
//!
//! It shares a subscription, a clock and a task queue with Resource Manager, and no resource.

mod certificate;
mod controls;
mod improvised;
mod networks;
mod offers;
mod roles;
mod services;
mod tree;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use axum::http::{Response, StatusCode};
use uuid::Uuid;

use self::certificate::Management;
use self::offers::Offers;
pub(super) use self::offers::Stock;
use self::services::Service;
use self::tree::Tree;
use super::Azure;
use super::http::{Call, segments};
use super::id::SUBSCRIPTION;
use crate::faults::Fault;
use crate::https::ClientCertificate;
use crate::tasks::{TaskNumber, TaskSpec, TaskStatus, Work};

const VERSIONS: [&str; 6] = ["2014-06-01", "2014-10-01", "2015-04-01", "2015-09-01", "2016-03-01", "2017-01-01"];

pub(super) struct Classic {
    pub certificate: Management,
    offers: Offers,
    /// By their names in lower case.
    services: BTreeMap<String, Service>,
    deployments_made: u32,
    /// The blobs of the disks that deleted roles left.
    loose_disks: BTreeSet<String>,
    networks: Tree,
    /// The security group of each network and subnet.
    guards: BTreeMap<(String, String), String>,
    running: HashMap<TaskNumber, Operation>,
    /// The ids of the writes that were over when they were answered.
    immediate: HashSet<Uuid>,
}

/// Takes whether the operation succeeded.
type Ending = Box<dyn FnOnce(&mut Classic, bool) + Send>;

struct Operation {
    /// What it has to itself: a hosted service, or the networks.
    subject: String,
    fails: bool,
    ending: Ending,
}

struct Refusal(StatusCode, &'static str, String);

type Result<T = ()> = std::result::Result<T, Refusal>;

fn bad(message: impl Into<String>) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, "BadRequest", message.into())
}

fn missing(message: impl Into<String>) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, "ResourceNotFound", message.into())
}

fn conflict(message: impl Into<String>) -> Refusal {
    Refusal(StatusCode::CONFLICT, "ConflictError", message.into())
}

fn not_simulated(what: impl std::fmt::Display) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, "NOT_SIMULATED", format!("The simulator does not serve {what}."))
}

fn demand(holds: bool, message: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(bad(message)) }
}

enum Answer {
    Xml(Tree),
    Networks(Tree),
    Done(StatusCode),
    Started { name: &'static str, work: Work, subject: String, ending: Ending },
}

impl Answer {
    /// An operation that has its effect at its end, and none if it fails.
    fn later(
        name: &'static str,
        work: Work,
        subject: &str,
        effect: impl FnOnce(&mut Classic) + Send + 'static,
    ) -> Self {
        let ending = Box::new(move |classic: &mut Classic, succeeded: bool| {
            if succeeded {
                effect(classic);
            }
        });
        Self::Started { name, work, subject: subject.to_ascii_lowercase(), ending }
    }
}

impl Classic {
    pub(super) fn new(stock: Stock) -> Self {
        Self {
            certificate: Management::new().expect("a certificate can be made"),
            services: BTreeMap::new(),
            offers: Offers::new(stock),
            deployments_made: 0,
            loose_disks: BTreeSet::new(),
            networks: networks::initial(),
            guards: BTreeMap::new(),
            running: HashMap::new(),
            immediate: HashSet::new(),
        }
    }

    fn is_busy(&self, subject: &str) -> bool {
        self.running.values().any(|operation| operation.subject.eq_ignore_ascii_case(subject))
    }
}

/// Ends a task if it is one of Service Management's, and says whether it was.
pub(super) fn end(azure: &mut Azure, task: TaskNumber, status: TaskStatus) -> bool {
    let Some(Operation { fails, ending, .. }) = azure.classic.running.remove(&task) else { return false };
    let status = if fails && status == TaskStatus::Success { TaskStatus::Error } else { status };
    azure.queue.end(task, status, azure.now);
    ending(&mut azure.classic, status == TaskStatus::Success);
    true
}

pub(super) fn is_for(path: &str) -> bool {
    let mut parts = path.split('/').skip(1);
    parts.next().is_some_and(|first| Uuid::try_parse(first).is_ok())
        && matches!(parts.next(), Some("services" | "operations" | "locations"))
}

pub(super) fn serve(azure: &mut Azure, call: &mut Call) -> Response<String> {
    const XML: &str = "application/xml; charset=utf-8";
    let id = Uuid::new_v4();
    let (status, body) = match answer(azure, call) {
        Ok(Answer::Xml(tree)) => (StatusCode::OK, Some((XML, tree.document(tree::SERVICES)))),
        Ok(Answer::Networks(tree)) => {
            (StatusCode::OK, Some(("text/plain", format!("\u{feff}{}", tree.document(tree::NETWORKS)))))
        }
        Ok(Answer::Done(status)) => {
            azure.classic.immediate.insert(id);
            (status, None)
        }
        Ok(Answer::Started { name, work, subject, ending }) => {
            let (duration, vms) = (azure.timing.classic_operation, usize::from(work != Work::Network));
            let spec = TaskSpec { id, operation: name, group: subject.clone(), vms, work, duration };
            let fails = call.exchange.suffers(Fault::TaskFailure);
            azure.classic.running.insert(azure.queue.submit(spec, azure.now), Operation { subject, fails, ending });
            (StatusCode::ACCEPTED, None)
        }
        Err(Refusal(status, code, message)) => (status, Some((XML, error(code, message).document(tree::SERVICES)))),
    };
    let mut response = Response::builder().status(status).header("x-ms-request-id", id.simple().to_string());
    if let Some((media_type, _)) = body {
        response = response.header("content-type", media_type);
    }
    response.body(body.map(|(_, text)| text).unwrap_or_default()).expect("valid headers")
}

fn error(code: &str, message: impl ToString) -> Tree {
    Tree::new("Error").leaf("Code", code).leaf("Message", message)
}

fn answer(azure: &mut Azure, call: &mut Call) -> Result<Answer> {
    let path = segments(call.exchange.request.uri().path().split('/')).map_err(|error| bad(error.message()))?;
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    admit(azure, call, path[0])?;
    let subject = match path[1..] {
        ["services", "hostedservices", service, ..] => Some(service),
        ["services", "networking", ..] => Some(networks::SUBJECT),
        _ => None,
    };
    let subject = subject.filter(|_| call.method != "GET");
    if subject.is_some_and(|subject| azure.classic.is_busy(subject) || call.exchange.suffers(Fault::Busy)) {
        call.exchange.counters.refused_busy += 1;
        return Err(conflict("Windows Azure is currently performing an operation that requires exclusive access."));
    }
    let answer = match (call.method, &path[1..]) {
        ("GET", ["operations", id]) => Some(poll(azure, id)),
        ("GET", ["locations"]) => Some(Ok(Answer::Xml(azure.classic.offers.locations()))),
        ("GET", ["services", "images"]) => Some(Ok(Answer::Xml(azure.classic.offers.os_images()))),
        ("GET", ["services", "vmimages"]) => Some(Ok(Answer::Xml(offers::vm_images()))),
        (_, ["services", "hostedservices", rest @ ..]) => services::route(azure, call, rest),
        (_, ["services", "networking", rest @ ..]) => networks::route(&azure.classic, call, rest),
        _ => None,
    };
    answer.unwrap_or_else(|| Err(not_simulated(call.exchange.label())))
}

fn admit(azure: &Azure, call: &mut Call, subscription: &str) -> Result {
    let is_known = call.exchange.request.extensions().get().is_some_and(|ClientCertificate(shown)| {
        *shown == azure.classic.certificate.der || azure.credentials.certificates.contains(shown)
    });
    if !is_known || !subscription.eq_ignore_ascii_case(SUBSCRIPTION) {
        let message = "The server failed to authenticate the request. Verify that the certificate is valid and is \
                       associated with this subscription.";
        return Err(Refusal(StatusCode::FORBIDDEN, "ForbiddenError", message.into()));
    }
    if !call.exchange.header("x-ms-version").is_some_and(|version| VERSIONS.contains(&version)) {
        let message = format!("The header x-ms-version must be one of {}.", VERSIONS.join(", "));
        return Err(Refusal(StatusCode::BAD_REQUEST, "MissingOrIncorrectVersionHeader", message));
    }
    for (name, value) in &call.parameters {
        let is_served =
            matches!((call.method, &**name, &**value), ("GET", "embed-detail", _) | ("DELETE", "comp", "media"));
        if !is_served {
            return Err(not_simulated(format_args!("the parameter {name}={value}")));
        }
    }
    if call.exchange.suffers(Fault::Error500) {
        let message = "The server encountered an internal error. Please retry the request.";
        return Err(Refusal(StatusCode::INTERNAL_SERVER_ERROR, "InternalError", message.into()));
    }
    Ok(())
}

fn poll(azure: &Azure, id: &str) -> Result<Answer> {
    let unknown = || missing("The operation request ID was not found.");
    let id: Uuid = id.parse().map_err(|_| unknown())?;
    let status = match azure.queue.find(id).filter(|task| !azure.operations.contains_key(task)) {
        Some(task) => azure.queue[task].status,
        None if azure.classic.immediate.contains(&id) => TaskStatus::Success,
        None => return Err(unknown()),
    };
    let operation = Tree::new("Operation").leaf("ID", id);
    Ok(Answer::Xml(match status {
        TaskStatus::Queued | TaskStatus::Running => operation.leaf("Status", "InProgress"),
        TaskStatus::Success => operation.leaf("Status", "Succeeded").leaf("HttpStatusCode", 200),
        TaskStatus::Error | TaskStatus::Canceled | TaskStatus::Aborted => operation
            .leaf("Status", "Failed")
            .leaf("HttpStatusCode", 500)
            .with([error("InternalError", "The server encountered an internal error.")]),
    }))
}
