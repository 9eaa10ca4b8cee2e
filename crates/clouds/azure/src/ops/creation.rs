//! Creates that survive a lost reply or a kill, and never take over someone else's resource.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use serde_json::{Value, json};
use vmuster_runtime::journal::Claim;
use vmuster_runtime::{Arrivals, Memo, lock};

use super::Edit;
use super::evidence::Evidence;
use super::queues::Change;
use crate::{Client, Error, Fields, Kind, Object, Progress, ResourceId};

/// A journal entry. It has no evidence unless the name was seen to be free.
type Entry = Arc<tokio::sync::Mutex<Claim<Option<Evidence>>>>;

/// The creates of this process that may have left something.
#[derive(Default)]
pub(crate) struct Attempts {
    by_key: Mutex<HashMap<String, (ResourceId, Entry)>>,
    /// What it has made and not deleted, which other parts of Azure may not know of yet.
    made: Mutex<HashSet<ResourceId>>,
    /// Reads that are under way, for the parts of one resource to share.
    looks: Memo<ResourceId, Object, Error>,
}

impl Attempts {
    pub(super) fn made(&self, id: &ResourceId) -> bool {
        lock(&self.made).contains(id)
    }

    pub(super) fn unmake(&self, id: &ResourceId) {
        lock(&self.made).remove(id);
    }
}

/// Keeps a batch open while a call that will join it is still at its journal entry.
struct Expected<'a>(&'a Arrivals);

impl<'a> Expected<'a> {
    fn by(client: &'a Client) -> Self {
        client.0.arrivals.announce();
        Self(&client.0.arrivals)
    }
}

impl Drop for Expected<'_> {
    fn drop(&mut self) {
        self.0.touch();
        self.0.arrive();
    }
}

impl Client {
    /// Makes the resource that `edit` writes into an empty object, or finishes the one that an interrupted run began.
    /// Any other resource with that id is [`Error::Exists`]. After an error or a timeout, ask for its
    /// [`remains`](Self::remains).
    pub async fn create(&self, id: &ResourceId, edit: impl Edit) -> Result<Object, Error> {
        let mut body = json!({});
        edit(&mut body)?;
        let expected = id.parent().map(|_| Expected::by(self));
        if let Some(parent) = id.parent() {
            vmuster_runtime::Wanted::with_id("resource", &parent).improvise().await;
        }
        let found = self.staying(id).await?;
        let is_ours = self.judge(id, found.clone()).await?;
        let entry = self.begin(&id.to_string(), id, &body, found.is_some(), is_ours).await?;
        drop(expected);
        let outcome = match found {
            Some(_) => self.adopt(id, &body, Arc::new(edit), &entry).await,
            None if id.parent().is_some() => self.write(id, Arc::new(edit)).await,
            None => self.first_write(id, &body, Arc::new(edit), &entry).await,
        };
        if outcome.is_ok() {
            lock(&self.0.attempts.made).insert(id.clone());
        }
        self.end(&id.key(), &entry, found.is_some(), outcome).await
    }

    /// As [`create`](Self::create), for something that is only a part of `owner`, such as a VM's data disk. `name` is
    /// unique to the part, and `is_in` finds it in the owner, which is returned.
    pub async fn create_part(
        &self,
        name: &str,
        owner: &ResourceId,
        is_in: impl Fn(&Value) -> bool,
        edit: impl Edit,
    ) -> Result<Object, Error> {
        let expected = Expected::by(self);
        let found = self.0.attempts.looks.get(owner, self.require(owner)).await?;
        self.0.attempts.looks.forget(owner);
        let exists = is_in(&found);
        // What an edit refuses to write over is someone else's.
        let entry = self.begin(name, owner, &json!({}), exists, |_| edit(&mut Value::clone(&found)).is_ok()).await?;
        drop(expected);
        let outcome = self.edit(owner, edit).await;
        self.end(&name.to_lowercase(), &entry, exists, outcome).await
    }

    /// What a create of this id or part left, however it ended. For a part it is the owner, which may not hold it.
    /// The caller now tracks it. Whatever cannot be found out stays in the journal for the next run.
    pub async fn remains(&self, name: &str) -> Option<Object> {
        let key = name.to_lowercase();
        let (id, entry) = lock(&self.0.attempts.by_key).remove(&key)?;
        let evidence = entry.lock().await.evidence.clone()?;
        let left = match self.get(&id).await {
            Ok(Some(found)) => evidence.fits(&found).then_some(found),
            _ => evidence.is_acknowledged().then(Object::default),
        }?;
        self.deliver(&key, &entry, false).await.ok();
        Some(left)
    }

    /// Whether it exists, and the journal proves that an interrupted run made it.
    pub async fn is_inherited(&self, id: &ResourceId) -> Result<bool, Error> {
        let Some(found) = self.get(id).await? else { return Ok(false) };
        let is_ours = self.judge(id, Some(found)).await?;
        match self.begin(&id.to_string(), id, &json!({}), true, is_ours).await {
            Err(Error::Exists(_) | Error::Journal(vmuster_runtime::journal::Error::Held)) => Ok(false),
            entry => entry.map(|_| true),
        }
    }

    /// The present, as [`is_remade`](Self::is_remade) takes it.
    pub fn moment() -> String {
        Timestamp::now().to_string()
    }

    /// Whether the journal shows that a run found this id free after `moment`, and began to make it anew.
    pub async fn is_remade(&self, id: &ResourceId, moment: &str) -> Result<bool, Error> {
        let evidence: Option<Option<Evidence>> = self.0.journal.noted(id.to_string().to_lowercase()).await?;
        Ok(evidence.flatten().is_some_and(|it| moment.parse::<Timestamp>().is_ok_and(|moment| it.at > moment)))
    }

    /// Forgets the create of this id or part. Call it when the stored state is seen to hold it, or it is deleted.
    pub async fn settle(&self, name: &str) {
        self.0.journal.settle(name.to_lowercase()).await;
    }

    /// Tells whether evidence proves `found` to be ours. Nothing of ours is built on a create that has not finished, so
    /// until then a user of it is someone else's.
    pub(super) async fn judge(
        &self,
        id: &ResourceId,
        found: Option<Object>,
    ) -> Result<impl Fn(&Evidence) -> bool + use<>, Error> {
        let is_in_use = match (&found, id.kind()) {
            (Some(_), Kind::Group) => !self.contents(id).await?.is_empty(),
            (Some(subnet), Kind::Subnet) => !subnet.items("/properties/ipConfigurations").is_empty(),
            (Some(set), Kind::AvailabilitySet) => !set.items("/properties/virtualMachines").is_empty(),
            _ => false,
        };
        Ok(move |evidence: &Evidence| {
            found.as_ref().is_some_and(|found| evidence.proves(found)) && (evidence.was_finished || !is_in_use)
        })
    }

    async fn begin(
        &self,
        name: &str,
        id: &ResourceId,
        body: &Value,
        exists: bool,
        is_ours: impl Fn(&Evidence) -> bool,
    ) -> Result<Entry, Error> {
        let intent = (!exists).then(|| Evidence::of(body));
        let mut claim = self.journal_for(name).claim(name.to_lowercase(), intent.clone()).await?;
        if exists && !claim.evidence.as_ref().is_some_and(is_ours) {
            claim.abandon().await;
            return Err(Error::Exists(name.into()));
        }
        if !exists && claim.inherited {
            claim.evidence = intent;
            claim.save().await?;
        }
        let entry = Arc::new(tokio::sync::Mutex::new(claim));
        lock(&self.0.attempts.by_key).insert(name.to_lowercase(), (id.clone(), entry.clone()));
        Ok(entry)
    }

    async fn end(
        &self,
        key: &str,
        entry: &Entry,
        existed: bool,
        outcome: Result<Object, Error>,
    ) -> Result<Object, Error> {
        match &outcome {
            Ok(_) => self.deliver(key, entry, true).await?,
            Err(
                error
                @ (Error::Refused { status: 400..=407 | 409..500, .. } | Error::Invalid { .. } | Error::Exists(_)),
            ) => {
                let claim = entry.lock().await;
                let is_ours = existed || claim.evidence.as_ref().is_some_and(Evidence::is_acknowledged);
                if !is_ours || matches!(error, Error::Exists(_)) {
                    lock(&self.0.attempts.by_key).remove(key);
                    claim.abandon().await;
                }
            }
            // As remains it would be replaced, which fails while it is in use. The journal keeps it for the next run.
            Err(_) if existed && entry.lock().await.evidence.as_ref().is_some_and(|it| it.was_finished) => {
                lock(&self.0.attempts.by_key).remove(key);
            }
            Err(_) => {}
        }
        outcome
    }

    async fn deliver(&self, key: &str, entry: &Entry, is_finished: bool) -> Result<(), Error> {
        let mut claim = entry.lock().await;
        claim.id = Some(key.into());
        claim.evidence.iter_mut().for_each(|evidence| evidence.was_finished |= is_finished);
        claim.save().await?;
        self.0.journal.deliver(key.into());
        Ok(())
    }

    async fn acknowledge(&self, id: &ResourceId, entry: &Entry, object: &Value) -> Result<(), Error> {
        let mut claim = entry.lock().await;
        claim.id = Some(id.key());
        claim.evidence.iter_mut().for_each(|evidence| evidence.acknowledge(object));
        Ok(claim.save().await?)
    }

    async fn write(&self, id: &ResourceId, edit: Arc<dyn Edit>) -> Result<Object, Error> {
        let written = self.enqueue(Change { id: id.clone(), edit: Some(edit), may_create: true }).await?;
        written.ok_or_else(|| Error::Missing(id.clone()))
    }

    async fn first_write(
        &self,
        id: &ResourceId,
        body: &Value,
        edit: Arc<dyn Edit>,
        entry: &Entry,
    ) -> Result<Object, Error> {
        let mut retries = self.api().retries();
        loop {
            let attempt = async {
                let _held = self.lock(id).await;
                let (request, answer) = self.put(id, body.clone(), &Value::Null).await?;
                self.acknowledge(id, entry, &answer.body).await?;
                self.outcome(id, &request, answer).await
            };
            match attempt.await {
                Err(error) if error.calls_for_another_look() => retries.pause_or(error).await?,
                outcome => return outcome,
            }
            let Some(found) = self.get(id).await? else { continue };
            if !entry.lock().await.evidence.as_ref().is_some_and(|evidence| evidence.fits(&found)) {
                return Err(Error::Exists(id.to_string()));
            }
            self.acknowledge(id, entry, &found).await?;
            return self.adopt(id, body, edit, entry).await;
        }
    }

    /// Waits for a resource that we began, and writes to it only if it failed or something else is wanted now.
    async fn adopt(&self, id: &ResourceId, body: &Value, edit: Arc<dyn Edit>, entry: &Entry) -> Result<Object, Error> {
        let evidence = entry.lock().await.evidence.clone().expect("only what evidence proves is adopted");
        if !evidence.has_secrets_of(body) {
            return Err(Error::invalid("an interrupted run made it with another password or other first-boot data"));
        }
        match self.api().at_rest(id).await? {
            Some(found) if evidence.asked_for(body) && Progress::of(&found) == Progress::Succeeded => Ok(found.into()),
            _ => self.write(id, edit).await,
        }
    }
}
