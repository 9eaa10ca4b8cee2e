//! The resources on Resource Manager that one of ours consists of.

use std::sync::Mutex;

use serde_json::Value;
use vmuster_azure::compute::Deletion;
use vmuster_azure::{Client, Error, Kind, Object, Progress, ResourceId, apply_changes};
use vmuster_plugin::Attr;
use vmuster_runtime::{journal, lock};
use vmuster_setbacks::{self as setbacks, Unfinished};

use crate::common::Common;

const NAMED_CONTENTS: usize = 20;

pub(crate) struct Parts<'a> {
    pub(crate) client: &'a Client,
    /// Those in the state, or those that a create has made.
    ids: Mutex<Vec<ResourceId>>,
    /// Those that a create has begun, and that may or may not exist.
    in_doubt: Mutex<Vec<ResourceId>>,
    progress: Mutex<Progress>,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(client: &'a Client, common: &Common) -> Self {
        let ids = common.arm_resources.items().iter().filter_map(|id| ResourceId::recognise(id)).collect();
        Self { client, ids: Mutex::new(ids), in_doubt: Mutex::default(), progress: Mutex::new(Progress::Succeeded) }
    }

    /// Each comes before all that it refers to.
    fn ids(&self) -> Vec<ResourceId> {
        let mut ids = lock(&self.ids).clone();
        ids.sort_by_key(ResourceId::kind);
        ids
    }

    pub(crate) fn listed(&self) -> Attr<Vec<String>> {
        Attr::Known(self.ids().iter().map(ToString::to_string).collect())
    }

    pub(crate) fn new_id(&self, kind: Kind, names: &[&str]) -> Result<ResourceId, Error> {
        ResourceId::new(kind, self.client.subscription(), names)
    }

    pub(crate) fn find(&self, kind: Kind) -> Option<ResourceId> {
        self.ids().into_iter().find(|id| id.kind() == kind)
    }

    pub(crate) fn id(&self, kind: Kind) -> Result<ResourceId, Error> {
        self.find(kind).ok_or_else(|| Error::Unexpected(format!("its state names no {}", kind.noun())))
    }

    pub(crate) async fn read(&self, kind: Kind) -> Result<Option<Object>, Error> {
        let Some(id) = self.find(kind) else { return Ok(None) };
        let found = self.client.read(&id).await?;
        let mut worst = lock(&self.progress);
        *worst = found.as_deref().map(Progress::of).into_iter().fold(*worst, Progress::max);
        Ok(found)
    }

    /// The worst of those that were [`read`](Self::read).
    pub(crate) fn progress(&self) -> Progress {
        *lock(&self.progress)
    }

    pub(crate) async fn make(&self, id: &ResourceId, body: Value) -> Result<(), Error> {
        self.track(id, Box::pin(self.client.create(id, changes(Value::Null, body)))).await
    }

    pub(crate) fn add(&self, id: ResourceId) {
        let mut ids = lock(&self.ids);
        if !ids.contains(&id) {
            ids.push(id);
        }
    }

    pub(crate) async fn track(
        &self,
        id: &ResourceId,
        create: impl Future<Output = Result<Object, Error>>,
    ) -> Result<(), Error> {
        lock(&self.in_doubt).push(id.clone());
        let outcome = match create.await {
            Ok(_) => {
                self.add(id.clone());
                Ok(())
            }
            // Another resource of this run has that name, and what it makes is its own.
            Err(Error::Journal(journal::Error::Held)) => Err(Error::Exists(id.to_string())),
            Err(error) => return Err(error),
        };
        lock(&self.in_doubt).retain(|other| other != id);
        outcome
    }

    /// Writes the difference between two descriptions of a part, and finishes an earlier change to it.
    pub(crate) async fn change(&self, kind: Kind, before: Value, after: Value) -> Result<(), Error> {
        if before != after || Unfinished::Change.is_noted() {
            self.client.edit(&self.id(kind)?, changes(before, after)).await?;
        }
        Ok(())
    }

    /// After a failed create, adds what it left.
    pub(crate) async fn add_remains(&self) {
        let in_doubt = std::mem::take(&mut *lock(&self.in_doubt));
        for id in in_doubt {
            if self.client.remains(&id.to_string()).await.is_some() {
                self.add(id);
            }
        }
    }

    /// Adds those that the journal proves an interrupted run to have made.
    pub(crate) async fn add_inherited(&self, possible: Vec<ResourceId>) -> Result<(), Error> {
        for id in possible {
            if !self.ids().contains(&id) && self.client.is_inherited(&id).await? {
                self.add(id);
            }
        }
        Ok(())
    }

    pub(crate) async fn add_existing(&self, possible: Vec<ResourceId>) -> Result<(), Error> {
        for id in possible {
            if self.client.get(&id).await?.is_some() {
                self.add(id);
            }
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.ids).is_empty()
    }

    pub(crate) async fn settle(&self) {
        for id in self.ids() {
            self.client.settle(&id.to_string()).await;
        }
    }

    pub(crate) async fn are_replaced(&self) -> Result<bool, Error> {
        for id in self.ids() {
            if setbacks::is_replaced(self.client, &id).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) async fn any_exists(&self) -> Result<bool, Error> {
        for id in self.ids() {
            if self.client.get(&id).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A resource group that holds anything else is deleted only `with_contents`.
    pub(crate) async fn delete(&self, with_contents: bool) -> Result<(), Error> {
        for id in self.ids() {
            if id.kind() == Kind::Vm {
                Box::pin(self.client.delete_vm(&id, Deletion { with_os_disk: true, force: false })).await?;
                continue;
            }
            if id.kind() == Kind::Group && !with_contents {
                let mut contents = self.client.contents(&id).await?;
                contents.truncate(NAMED_CONTENTS);
                if !contents.is_empty() {
                    let (name, contents) = (id.name(), contents.join(", "));
                    return Err(Error::invalid(format!("the resource group {name} still holds {contents}")));
                }
            }
            Box::pin(self.client.delete(&id)).await?;
        }
        Ok(())
    }
}

fn changes(before: Value, after: Value) -> impl vmuster_azure::Edit {
    move |object: &mut Value| {
        apply_changes(object, &before, &after);
        Ok(())
    }
}
