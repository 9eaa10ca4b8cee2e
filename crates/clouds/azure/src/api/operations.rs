//! Waits for long-running operations.

use reqwest::Method;
use serde_json::Value;

use super::watch::{Routine, Watch};
use super::{Answer, Api, Purpose, Request};
use crate::error::Fault;
use crate::{Error, Fields, Kind, Progress, ResourceId};

/// How an answer says to learn the end of its operation.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Sequel<'a> {
    Finished,
    /// A URL that answers with a status.
    Status(&'a str),
    /// A URL that answers 202 until the end.
    Location(&'a str),
    /// Only the resource itself tells.
    Resource,
}

impl Answer {
    pub(crate) fn sequel(&self, kind: Kind) -> Sequel<'_> {
        let is_accepted = self.reply.status == 202;
        let has_succeeded = !is_accepted && Progress::of(&self.body) == Progress::Succeeded;
        match (self.reply.header("azure-asyncoperation"), self.reply.header("location")) {
            // A VM's model does not show every operation that runs on it.
            (Some(_), _) if has_succeeded && self.body.is_object() && kind != Kind::Vm => Sequel::Finished,
            (Some(url), _) => Sequel::Status(url),
            (None, Some(url)) if is_accepted => Sequel::Location(url),
            _ if has_succeeded => Sequel::Finished,
            _ => Sequel::Resource,
        }
    }
}

impl Api {
    /// Waits for the end of what `request` began. An answer that is finished already is not polled.
    pub(crate) async fn finish(&self, request: &Request, answer: &Answer) -> Result<(), Error> {
        let (link, has_status) = match answer.sequel(request.kind) {
            Sequel::Finished => return Ok(()),
            Sequel::Status(link) => (link, true),
            Sequel::Location(link) => (link, false),
            Sequel::Resource => {
                self.pace().sleep(answer.retry_after().unwrap_or_default()).await;
                return match self.at_rest(&request.about).await? {
                    Some(object) if Progress::of(&object) == Progress::Failed => Err(Error::Failed(Fault::default())),
                    _ => Ok(()),
                };
            }
        };
        let mut poll = request.follow(link, Purpose::Poll)?;
        let routine = match (request.kind, &request.method) {
            (Kind::Vm, &Method::PUT) if answer.reply.status == 201 => Some(Routine::Creation),
            (Kind::Vm, &Method::DELETE) => Some(Routine::Deletion),
            _ => None,
        };
        let (mut watch, mut retry_after) = (Watch::new(self, &request.about, routine), answer.retry_after());
        loop {
            watch.pause(retry_after).await;
            let answer = self.send(&poll).await.map_err(|error| match error {
                Error::Refused { fault, status: 400 | 409 } if !has_status => Error::Failed(fault),
                // As it is, a refused poll would pass for a refusal of the change itself.
                error => Error::Unexpected(format!("Azure began the change, but its end cannot be learnt: {error}")),
            })?;
            match Progress::named(answer.body.text("/status")) {
                Progress::Failed => return Err(Error::Failed(Fault::of(&answer.body))),
                Progress::Succeeded if has_status => break,
                _ if !has_status && answer.reply.status != 202 => break,
                _ => retry_after = answer.retry_after(),
            }
            if let Some(link) = answer.reply.header("location").filter(|_| !has_status) {
                poll = poll.follow(link, Purpose::Poll)?;
            }
        }
        watch.succeed();
        Ok(())
    }

    /// The resource, once no operation runs on it.
    pub(crate) async fn at_rest(&self, id: &ResourceId) -> Result<Option<Value>, Error> {
        let mut watch = Watch::new(self, id, None);
        loop {
            match self.get(id).await? {
                Some(object) if Progress::of(&object) == Progress::Running => watch.pause(None).await,
                found => return Ok(found),
            }
        }
    }
}
