//! One change at a time for each resource, with the changes that wait merged into one write.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{OwnedRwLockReadGuard, RwLock, oneshot};
use vmuster_runtime::lock;

use super::reads::member;
use super::{Edit, Held, children};
use crate::{Client, Error, Fields, Kind, Object, ResourceId, same};

#[derive(Default)]
pub(crate) struct Queues(Mutex<HashMap<ResourceId, Arc<Queue>>>);

#[derive(Default)]
struct Queue {
    /// Held alone to change the resource, and shared to send a request that refers to it.
    turn: Arc<RwLock<()>>,
    waiting: Mutex<Vec<Call>>,
}

struct Call {
    change: Change,
    /// `None` after a deletion.
    reply: oneshot::Sender<Result<Option<Object>, Error>>,
}

#[derive(Clone)]
pub(super) struct Change {
    pub(super) id: ResourceId,
    /// `None` deletes a subnet or a rule.
    pub(super) edit: Option<Arc<dyn Edit>>,
    pub(super) may_create: bool,
}

impl Queues {
    fn of(&self, id: &ResourceId) -> Arc<Queue> {
        lock(&self.0).entry(id.root()).or_default().clone()
    }

    /// Azure refuses a request that refers to a network resource in mid-change. Any number of them can go at once.
    pub(super) async fn share_referred(&self, id: &ResourceId, body: &Value) -> Vec<OwnedRwLockReadGuard<()>> {
        let mut referred = ResourceId::all_in(body);
        referred.retain(|other| other.kind() > id.kind() && other.kind() >= Kind::Nic);
        self.share(referred).await
    }

    async fn share(&self, mut roots: Vec<ResourceId>) -> Vec<OwnedRwLockReadGuard<()>> {
        roots.sort_by_cached_key(|root| (root.kind(), root.key()));
        roots.dedup();
        let mut guards = Vec::new();
        for root in roots {
            guards.push(self.of(&root).turn.clone().read_owned().await);
        }
        guards
    }
}

/// The silence after which a write stops waiting for others to join it, and the longest that it waits.
fn lingering(root: Kind) -> (Duration, Duration) {
    match root {
        Kind::Vm => (Duration::from_millis(250), Duration::from_secs(3)),
        Kind::VirtualNetwork | Kind::SecurityGroup => (Duration::from_millis(20), Duration::from_millis(500)),
        _ => (Duration::ZERO, Duration::ZERO),
    }
}

impl Client {
    /// Waits for the resource's turn, for a change of several steps. Whoever needs a VM and its disk locks the VM first.
    pub async fn lock(&self, id: &ResourceId) -> Held {
        let guard = self.0.queues.of(id).turn.clone().write_owned().await;
        Held { client: self.clone(), id: id.clone(), _guard: guard }
    }

    /// Keeps our changes away from these resources, for another program to make its own, until the result is dropped.
    pub async fn lend(&self, ids: Vec<ResourceId>) -> impl Send + use<> {
        self.0.has_written.store(true, Ordering::Relaxed);
        self.0.queues.share(ids.iter().map(ResourceId::root).collect()).await
    }

    /// As [`Held::edit`], in one write with the other edits that wait for the same resource or parent. If Azure refuses
    /// that write, they are split until the one at fault is alone.
    pub async fn edit(&self, id: &ResourceId, edit: impl Edit) -> Result<Object, Error> {
        let edited = self.enqueue(Change { id: id.clone(), edit: Some(Arc::new(edit)), may_create: false }).await?;
        edited.ok_or_else(|| Error::Missing(id.clone()))
    }

    /// One that is gone already counts as deleted.
    pub async fn delete(&self, id: &ResourceId) -> Result<(), Error> {
        if id.parent().is_none() {
            return self.lock(id).await.delete(&[]).await;
        }
        self.enqueue(Change { id: id.clone(), edit: None, may_create: false }).await?;
        self.settle(&id.to_string()).await;
        Ok(())
    }

    pub(super) async fn enqueue(&self, change: Change) -> Result<Option<Object>, Error> {
        let (root, (reply, outcome)) = (change.id.root(), oneshot::channel());
        let queue = self.0.queues.of(&root);
        self.0.arrivals.touch();
        let opens_batch = {
            let mut waiting = lock(&queue.waiting);
            waiting.push(Call { change, reply });
            waiting.len() == 1
        };
        if opens_batch {
            // The batch has its own task, so that no caller can cancel another's change.
            let client = self.clone();
            tokio::spawn(async move {
                let (quiet, longest) = lingering(root.kind());
                let _ = tokio::time::timeout(longest, client.0.arrivals.lull(quiet)).await;
                let _held = client.lock(&root).await;
                let calls = std::mem::take(&mut *lock(&queue.waiting));
                client.serve(&root, calls).await;
            });
        }
        outcome.await.map_err(|_| Error::Unexpected("the change was abandoned, which is a bug in vmuster".into()))?
    }

    async fn serve(&self, root: &ResourceId, calls: Vec<Call>) {
        let mut batches = vec![calls];
        // A write that failed has put its changes into the parent, where they look done until that is written again.
        let mut has_failed = false;
        while let Some(mut calls) = batches.pop() {
            calls.retain(|call| !call.reply.is_closed());
            if calls.is_empty() || calls.len() == 1 && !has_failed {
                for Call { change, reply } in calls {
                    let _ = reply.send(self.alone(&change).await);
                }
                continue;
            }
            let changes: Vec<_> = calls.iter().map(|call| call.change.clone()).collect();
            let edit = move |object: &mut Value| changes.iter().try_for_each(|change| change.apply_to_root(object));
            match self.rewrite(root, false, &edit).await {
                Err(error) if calls.len() > 1 && may_be_due_to_one(&error) => {
                    has_failed |= matches!(error, Error::Failed(_));
                    batches.extend([calls.split_off(calls.len() / 2), calls]);
                }
                outcome => {
                    for Call { change, reply } in calls {
                        let _ = reply.send(outcome.clone().map(|object| member(&object, root, &change.id)));
                    }
                }
            }
        }
    }

    /// A lone subnet or rule is written at its own address, which needs no right to its parent.
    async fn alone(&self, change: &Change) -> Result<Option<Object>, Error> {
        match &change.edit {
            Some(edit) => self.rewrite(&change.id, change.may_create, &**edit).await.map(Some),
            None => self.remove(&change.id, &[]).await.map(|()| None),
        }
    }
}

fn may_be_due_to_one(error: &Error) -> bool {
    matches!(
        error,
        Error::Invalid { .. }
            | Error::Exists(_)
            | Error::Missing(_)
            | Error::Failed(_)
            | Error::Refused { status: ..500, .. }
    )
}

impl Change {
    fn apply_to_root(&self, root: &mut Value) -> Result<(), Error> {
        if let (Some(edit), None) = (&self.edit, self.id.parent()) {
            return edit(root);
        }
        let siblings = root.items_mut(&children(self.id.kind()));
        let place = siblings.iter().position(|sibling| same(sibling.text("/name"), self.id.name()));
        match (&self.edit, place) {
            (Some(edit), Some(place)) => edit(&mut siblings[place])?,
            (Some(edit), None) if self.may_create => edit(siblings.push_mut(json!({ "name": self.id.name() })))?,
            (Some(_), None) => return Err(Error::Missing(self.id.clone())),
            (None, Some(place)) => drop(siblings.remove(place)),
            (None, None) => {}
        }
        Ok(())
    }
}
