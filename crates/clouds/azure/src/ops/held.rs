//! Changes to a resource by the holder of its lock.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::OwnedRwLockWriteGuard;

use super::Edit;
use crate::api::{Answer, Request, Sequel};
use crate::compute::{Power, patch_of_data_disks};
use crate::{Client, Error, Fields, Kind, Object, Progress, ResourceId};

/// A resource is refused deletion with these for a moment after its last user has gone.
const STILL_USED: &[&str] = &[
    "InUseNetworkSecurityGroupCannotBeDeleted",
    "InUseSubnetCannotBeDeleted",
    "NicInUse",
    "PublicIPAddressCannotBeDeleted",
];

/// The sole right, in this process, to change a resource. For a subnet or a rule it covers the whole parent.
///
/// Each method returns when Azure has finished. The client's own methods would wait for this lock.
#[must_use]
pub struct Held {
    pub(super) client: Client,
    pub(super) id: ResourceId,
    pub(super) _guard: OwnedRwLockWriteGuard<()>,
}

impl Held {
    /// Reads, edits and writes back the whole resource, unless someone changed it in between: then it starts again.
    pub async fn edit(&self, edit: impl Edit) -> Result<Object, Error> {
        self.client.rewrite(&self.id, false, &edit).await
    }

    /// Waits for the last change to the resource, and writes it again if that failed.
    pub async fn finish_change(&self) -> Result<Object, Error> {
        Box::pin(self.edit(|_: &mut Value| Ok(()))).await
    }

    pub async fn patch(&self, body: Value) -> Result<Object, Error> {
        let request = self.client.api().request(Method::PATCH, &self.id).body(Some(body));
        let answer = self.client.start(&request).await?;
        self.client.outcome(&self.id, &request, answer).await
    }

    /// Posts an action that is harmless to repeat, such as `restart` or `deallocate`.
    pub async fn action(&self, name: &str, query: &[(&str, &str)]) -> Result<(), Error> {
        let request = self.client.api().request(Method::POST, &self.id).below([name]).query(query);
        self.client.api().finish(&request, &self.client.start(&request).await?).await
    }

    /// Starts a VM. A second start could fail, and leave a running VM in a failed state, so none is sent blindly.
    pub async fn start_vm(&self) -> Result<(), Error> {
        let (client, api) = (&self.client, self.client.api());
        let (request, mut retries) = (api.request(Method::POST, &self.id).below(["start"]).once(), api.retries());
        loop {
            match client.start(&request).await {
                Err(error) if error.is_uncertain() => retries.pause_or(error).await?,
                answer => return api.finish(&request, &answer?).await,
            }
            api.at_rest(&self.id).await?;
            if client.power(&self.id).await? == Power::Running {
                return Ok(());
            }
        }
    }

    /// One that is gone already counts as deleted.
    pub async fn delete(&self, query: &[(&str, &str)]) -> Result<(), Error> {
        self.client.remove(&self.id, query).await
    }
}

impl Client {
    pub async fn patch(&self, id: &ResourceId, body: Value) -> Result<Object, Error> {
        self.lock(id).await.patch(body).await
    }

    async fn start(&self, request: &Request) -> Result<Answer, Error> {
        self.0.has_written.store(true, Ordering::Relaxed);
        self.api().send(request).await
    }

    /// Sends a PUT, once nothing that it refers to is being changed by this process. `read` is what it replaces.
    /// A change to no more than the data disks of a VM goes as a PATCH.
    pub(super) async fn put(&self, id: &ResourceId, mut body: Value, read: &Value) -> Result<(Request, Answer), Error> {
        let patch = patch_of_data_disks(read, &body);
        drop_views(id.kind(), &mut body);
        let (method, body) = patch.map_or((Method::PUT, body), |patch| (Method::PATCH, patch));
        let _steady = self.0.queues.share_referred(id, &body).await;
        let request = self.api().request(method, id).body(Some(body)).unless_changed(read);
        let mut lag = self.api().lag();
        loop {
            match self.start(&request).await {
                Err(error) if error.has_code(&["ResourceGroupNotFound"]) && self.0.attempts.made(&id.group()) => {
                    lag.pause_or(error).await?;
                }
                answer => return Ok((request, answer?)),
            }
        }
    }

    /// The resource as a write left it.
    pub(super) async fn outcome(&self, id: &ResourceId, request: &Request, answer: Answer) -> Result<Object, Error> {
        if answer.sequel(id.kind()) == Sequel::Finished && answer.body["id"].is_string() && id.kind() != Kind::Vm {
            return Ok(Arc::new(answer.body));
        }
        self.api().finish(request, &answer).await?;
        let is_missing = |error: &Error| matches!(error, Error::Missing(_));
        self.api().lag().retry(|| self.require(id), is_missing).await
    }

    /// The caller holds the lock.
    pub(super) async fn rewrite(&self, id: &ResourceId, may_create: bool, edit: &dyn Edit) -> Result<Object, Error> {
        let mut retries = self.api().retries();
        loop {
            let read = match self.api().at_rest(id).await? {
                Some(read) => read,
                None if may_create => Value::Null,
                None if self.0.attempts.made(id) => Arc::unwrap_or_clone(self.require(id).await?),
                None => return Err(Error::Missing(id.clone())),
            };
            let mut body = read.clone();
            edit(&mut body)?;
            if substance(&body) == substance(&read) && Progress::of(&read) == Progress::Succeeded {
                return Ok(Arc::new(read));
            }
            let write = async {
                let (request, answer) = self.put(id, body, &read).await?;
                self.outcome(id, &request, answer).await
            };
            match write.await {
                Err(error) if error.calls_for_another_look() => retries.pause_or(error).await?,
                outcome => return outcome,
            }
        }
    }

    /// The caller holds the lock.
    pub(super) async fn remove(&self, id: &ResourceId, query: &[(&str, &str)]) -> Result<(), Error> {
        self.0.attempts.unmake(id);
        let request = self.api().request(Method::DELETE, id).query(query);
        let (mut retries, mut lag) = (self.api().retries(), self.api().lag());
        loop {
            match async { self.api().finish(&request, &self.start(&request).await?).await }.await {
                Ok(()) => break,
                Err(error) if error.is_absence() => break,
                Err(error) if error.has_code(STILL_USED) => lag.pause_or(error).await?,
                Err(error) if error.calls_for_another_look() || error.has_code(&["ResourceGroupBeingDeleted"]) => {
                    retries.pause_or(error).await?;
                    if self.api().at_rest(id).await?.is_none() {
                        break;
                    }
                }
                Err(error) => return Err(error),
            }
        }
        self.settle(&id.to_string()).await;
        Ok(())
    }
}

/// Without the empty lists and objects, which Azure adds and leaves out as it likes.
fn substance(value: &Value) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    match value {
        Value::Array(items) => items.iter().map(substance).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key, substance(it))).filter(|(_, it)| !is_empty(it)).collect()
        }
        _ => value.clone(),
    }
}

/// Takes out what Azure shows inside a resource but keeps elsewhere: a VM's extensions, and a subnet's users, which can
/// outgrow the largest request that it accepts.
fn drop_views(kind: Kind, body: &mut Value) {
    match kind {
        Kind::Vm => body.set("/resources", Value::Null),
        Kind::Subnet => {
            body.set("/properties/ipConfigurations", Value::Null);
            body.set("/properties/privateEndpoints", Value::Null);
        }
        Kind::VirtualNetwork => {
            let subnets = body.pointer_mut("/properties/subnets").and_then(Value::as_array_mut);
            subnets.into_iter().flatten().for_each(|subnet| drop_views(Kind::Subnet, subnet));
        }
        _ => {}
    }
}
