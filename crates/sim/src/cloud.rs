//! What a simulated cloud offers to the shared machinery.

use axum::body::Bytes;
use axum::http::{Request, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clock::Seconds;
use crate::environment::Environment;
use crate::faults::{Fault, Faults};
use crate::improvised::{MadeUp, Wanted};
use crate::tasks::{TaskNumber, TaskQueue, TaskStatus};

/// A cloud's whole state. It does no I/O and never waits.
pub(crate) trait Cloud: Controls + Send {
    /// The name for reports, such as `Cloud Director 10.5`.
    fn title(&self) -> String;
    fn request_timing(&self) -> RequestTiming;
    /// The cloud's own address and credentials.
    fn environment(&self) -> Environment;
    /// Whether clients are invited to show a certificate, which their requests then carry.
    fn asks_for_certificate(&self) -> bool {
        false
    }
    /// Refuses a kind of fault that this cloud cannot suffer.
    fn check_fault(&self, _fault: Fault) -> Result<(), String> {
        Ok(())
    }

    /// Lets everything happen that is due by `now`. Precedes each of the calls below.
    fn advance(&mut self, now: Seconds);
    fn serve(&mut self, exchange: &mut Exchange) -> Response<String>;

    fn tasks(&self) -> &TaskQueue;
    /// Ends a task that has not ended yet, without its effect.
    fn interrupt(&mut self, task: TaskNumber, status: TaskStatus);

    /// The moment until which something that is no task is under way, such as a guest's wait for its address.
    fn busy_until(&self) -> Seconds {
        0.0
    }

    /// Makes up what is wanted, unless it exists.
    fn improvise(&mut self, wanted: &Wanted, made: &mut MadeUp);
    /// Likewise for what a request names, before it is served.
    fn improvise_for(&mut self, _request: &mut Request<Bytes>, _made: &mut MadeUp) {}
}

/// Reading and changing a cloud behind its clients' backs.
pub(crate) trait Controls {
    fn vms(&self) -> Vec<Value>;
    fn groups(&self) -> Vec<Value>;
    /// Everything that a client can change, free of what differs between equal runs.
    fn condition(&self) -> Value;
    fn patch_vm(&mut self, name: &str, within: &Within, patch: &[u8]) -> ControlResult;
    fn delete_vm(&mut self, name: &str, within: &Within) -> ControlResult;
    fn delete_group(&mut self, name: &str, within: &Within) -> ControlResult;
    fn delete_disk(&mut self, name: &str, _within: &Within) -> ControlResult {
        Err(ControlError::NotFound(format!("there is no disk named {name:?}")))
    }

    /// A control that only this cloud has. `None` if there is no such control.
    fn control(&mut self, _method: &str, _path: &[&str], _body: &[u8]) -> Option<ControlResult<Value>> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RequestTiming {
    /// Requests served at once, if there is a limit.
    pub slots: Option<usize>,
    /// What every request takes.
    pub duration: Seconds,
}

/// One request being served.
pub(crate) struct Exchange<'a> {
    pub request: &'a Request<Bytes>,
    pub counters: &'a mut Counters,
    pub faults: &'a mut Faults,
    /// What the answer takes beyond the time of every request.
    pub extra_time: Seconds,
}

impl Exchange<'_> {
    /// `METHOD path`.
    pub(crate) fn label(&self) -> String {
        format!("{} {}", self.request.method(), self.request.uri().path())
    }

    pub(crate) fn suffers(&mut self, fault: Fault) -> bool {
        let label = self.label();
        self.faults.strikes(fault, &label)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.request.headers().get(name)?.to_str().ok()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Counters {
    pub requests: u64,
    pub logins: u64,
    pub connections: u64,
    pub refused_busy: u64,
    /// Answers with the status 429.
    pub throttled: u64,
}

/// Tells apart things of one name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Within {
    pub group: Option<String>,
    pub vdc: Option<String>,
}

#[derive(Debug)]
pub(crate) enum ControlError {
    Invalid(String),
    NotFound(String),
    Conflict(String),
}

pub(crate) type ControlResult<T = ()> = Result<T, ControlError>;

/// Unlike axum's extractor this asks for no content type, so a bare `curl -d` works.
pub(crate) fn parse_control<T: DeserializeOwned>(body: &[u8]) -> ControlResult<T> {
    serde_json::from_slice(body).map_err(|error| ControlError::Invalid(error.to_string()))
}
