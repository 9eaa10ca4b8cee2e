//! Waits for long-running operations.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use vmuster_runtime::{Polling, SharedPoll, lock};

use super::{Answer, Api, Purpose, Request};
use crate::error::Fault;
use crate::{Error, Fields, Kind, Progress, ResourceId};

/// From this many busy VMs in a group on, one list watches them all, and each is polled only once it looks finished.
const CROWD: usize = 16;
const LIST_SPACING: Duration = Duration::from_secs(1);
/// A list may lag, so it is not believed for longer than this.
const LIST_TRUST: Duration = Duration::from_mins(2);

/// The VMs of a group that its list shows to be busy. Each waiter holds a reference, which is how they are counted.
type Crowd = SharedPoll<Arc<HashSet<ResourceId>>>;

#[derive(Default)]
pub(super) struct Crowds(Mutex<HashMap<ResourceId, Weak<Crowd>>>);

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

/// Spaces the looks at one resource.
struct Watch<'a> {
    api: &'a Api,
    id: &'a ResourceId,
    polling: Polling,
    crowd: Option<Arc<Crowd>>,
}

impl Watch<'_> {
    async fn pause(&mut self, retry_after: Option<Duration>) {
        match retry_after {
            Some(wait) => self.api.pace().sleep(wait).await,
            None => self.polling.pause().await,
        }
        let (api, start) = (self.api, Instant::now());
        let waited = || api.pace().cloud_time(start.elapsed());
        while let Some(crowd) = &self.crowd
            && Arc::strong_count(crowd) >= CROWD
            && waited() < LIST_TRUST
            && crowd.next(api.busy_vms(self.id.group())).await.contains(self.id)
        {}
        self.polling.skip(waited());
    }
}

impl Api {
    fn watch<'a>(&'a self, id: &'a ResourceId) -> Watch<'a> {
        let crowd = (id.kind() == Kind::Vm).then(|| {
            let mut crowds = lock(&self.crowds.0);
            let known = crowds.entry(id.group()).or_default();
            let crowd = known.upgrade().unwrap_or_else(|| Arc::new(Crowd::new(self.pace().scale(LIST_SPACING))));
            *known = Arc::downgrade(&crowd);
            crowd
        });
        Watch { api: self, id, polling: Polling::new(self.pace()), crowd }
    }

    /// A list that fails shows none as busy, so each is then polled.
    async fn busy_vms(&self, group: ResourceId) -> Arc<HashSet<ResourceId>> {
        let vms = self.list(&group, Kind::Vm).await.unwrap_or_default();
        let busy = vms.iter().filter(|vm| Progress::of(vm) == Progress::Running);
        Arc::new(busy.filter_map(|vm| ResourceId::recognise(vm.text("/id"))).collect())
    }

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
        let (mut watch, mut retry_after) = (self.watch(&request.about), answer.retry_after());
        loop {
            watch.pause(retry_after).await;
            let answer = self.send(&poll).await.map_err(|error| match error {
                Error::Refused { fault, status: 400 | 409 } if !has_status => Error::Failed(fault),
                // As it is, a refused poll would pass for a refusal of the change itself.
                error => Error::Unexpected(format!("Azure began the change, but its end cannot be learnt: {error}")),
            })?;
            match Progress::named(answer.body.text("/status")) {
                Progress::Failed => return Err(Error::Failed(Fault::of(&answer.body))),
                Progress::Succeeded if has_status => return Ok(()),
                _ if !has_status && answer.reply.status != 202 => return Ok(()),
                _ => retry_after = answer.retry_after(),
            }
            if let Some(link) = answer.reply.header("location").filter(|_| !has_status) {
                poll = poll.follow(link, Purpose::Poll)?;
            }
        }
    }

    /// The resource, once no operation runs on it.
    pub(crate) async fn at_rest(&self, id: &ResourceId) -> Result<Option<Value>, Error> {
        let mut watch = self.watch(id);
        loop {
            match self.get(id).await? {
                Some(object) if Progress::of(&object) == Progress::Running => watch.pause(None).await,
                found => return Ok(found),
            }
        }
    }
}
