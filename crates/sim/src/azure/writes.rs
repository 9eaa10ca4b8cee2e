//! What PUT, PATCH and DELETE do, whatever the type. A refused write changes nothing.

use serde_json::{Value, json};

use super::http::{Error, Result, require};
use super::id::{Id, Kind, Service};
use super::json::{Document, alike, merged, prune, without_nulls};
use super::operations::{Effect, Job};
use super::store::{Provisioning, Resource};
use super::types::{self, nic, vm};
use super::world::location_name;
use super::{Azure, shape};

/// A write that was accepted.
pub(super) struct Written {
    pub created: bool,
    /// `None` if it is finished.
    pub job: Option<Job>,
}

/// A write that the rules of its type are to check and complete.
pub(super) struct Draft {
    pub id: Id,
    pub doc: Value,
    pub old: Option<Resource>,
}

impl Draft {
    /// The document as it was, or null.
    pub(super) fn before(&self) -> &Value {
        self.old.as_ref().map_or(&Value::Null, |old| &old.doc)
    }

    pub(super) fn location(&self) -> &str {
        self.doc.text("location").unwrap_or_default()
    }

    pub(super) fn changes(&self, path: &str) -> bool {
        self.old.as_ref().is_some_and(|old| !alike(old.doc.at(path), self.doc.at(path)))
    }

    /// Refuses a change to any of these.
    pub(super) fn keep(&self, paths: &[&str]) -> Result {
        paths.iter().find(|path| self.changes(path)).map_or(Ok(()), |path| Err(Error::fixed(path)))
    }

    /// Whether the resource is ready, and already as this would make it.
    pub(super) fn is_idle_repeat(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.state == Provisioning::Succeeded && old.doc == self.doc)
    }
}

impl Azure {
    /// The resource, or the 404 of the first thing missing on the way to it.
    pub(super) fn find(&self, id: &Id) -> Result<&Resource> {
        self.store.get(&id.key()).ok_or_else(|| self.place(id).err().unwrap_or_else(|| Error::not_found(id)))
    }

    /// The id as its group and parent spell themselves, if they exist.
    fn place(&self, id: &Id) -> Result<Id> {
        if id.kind == Kind::Group {
            return Ok(id.clone());
        }
        let above = if id.parent.is_some() { id.root() } else { Id::of_group(&id.group) };
        let above = &self.find(&above)?.id;
        Ok(if id.parent.is_some() { above.child(&id.name) } else { above.beside(id.kind, &id.name) })
    }

    pub(super) fn put(&mut self, id: &Id, body: Value) -> Result<Written> {
        let old = self.store.get(&id.key()).cloned();
        let id = old.as_ref().map_or_else(|| self.place(id), |old| Ok(old.id.clone()))?;
        if old.is_none() {
            id.check_name()?;
        }
        let mut doc = without_nulls(shape::check(id.kind, body)?);
        if let Some(old) = old.as_ref().filter(|_| id.kind == Kind::Vm) {
            vm::carry_over(&old.doc, &mut doc);
        }
        self.write(Draft { id, doc, old })
    }

    pub(super) fn patch(&mut self, id: &Id, body: Value) -> Result<Written> {
        let old = self.find(id)?.clone();
        let mut patch = shape::check(id.kind, body)?;
        let mut doc = old.doc.clone();
        // Tags are replaced as a whole.
        match patch.pluck("tags") {
            Value::Null => {}
            tags => doc["tags"] = tags,
        }
        if id.kind.service() != Service::Network {
            return self.write(Draft { id: old.id.clone(), doc: merged(doc, patch), old: Some(old) });
        }
        require(patch == json!({}), || Error::bad("OnlyTagsSupportedForPatch", "PATCH can change only the tags."))?;
        require(old.operation.is_none(), || Error::in_progress(id))?;
        self.make_way(&old.id, false)?;
        self.store.edit(&id.key()).doc = doc;
        self.store.touch(id);
        Ok(Written { created: false, job: None })
    }

    fn write(&mut self, mut draft: Draft) -> Result<Written> {
        let (id, created) = (draft.id.clone(), draft.old.is_none());
        prune(&mut draft.doc, &|key, value| key != "tags" && *value == json!({}));
        if id.parent.is_none() {
            self.check_place(&mut draft)?;
        }
        self.outside.check(&id, &draft.doc)?;
        let superseded = self.make_way(&id, false)?;
        let before = self.ready_network_part(&id);
        let mut job = types::write(self, draft)?;
        // Microsoft.Network announces an operation even for a write that changes nothing, but it is already over.
        if let Some(job) = job.as_mut().filter(|_| before.is_some() && before == self.ready_network_part(&id)) {
            job.duration = 0.0;
        }
        for id in &superseded {
            self.supersede(id);
        }
        if job.is_none() {
            self.store.edit(&id.key()).state = Provisioning::Succeeded;
        }
        Ok(Written { created, job })
    }

    /// The documents of a network resource and its children, if all of them are ready.
    fn ready_network_part(&self, id: &Id) -> Option<Vec<(String, Value)>> {
        let own = self.store.get(&id.key()).filter(|_| id.kind.service() == Service::Network)?;
        let entry =
            |part: &Resource| (part.state == Provisioning::Succeeded).then(|| (part.id.key(), part.doc.clone()));
        [own].into_iter().chain(self.store.under(&id.key(), "")).map(entry).collect()
    }

    fn check_place(&self, draft: &mut Draft) -> Result {
        let required = || Error::bad("LocationRequired", "The location property is required for this definition.");
        let location = location_name(draft.doc.text("location").ok_or_else(required)?);
        let zones = self.world.locations.get(&location).ok_or_else(|| {
            let known = self.world.locations.keys().map(String::as_str).collect::<Vec<_>>().join(",");
            let message = format!("The location '{location}' is not available. The available ones are '{known}'.");
            let code = if draft.id.kind == Kind::Group {
                "LocationNotAvailableForResourceGroup"
            } else {
                "LocationNotAvailableForResourceType"
            };
            Error::bad(code, message)
        })?;
        if let Some(old) = draft.old.as_ref().filter(|old| old.location() != location) {
            let code =
                if draft.id.kind == Kind::Group { "InvalidResourceGroupLocation" } else { "InvalidResourceLocation" };
            return Err(Error::conflict(code, format!("'{}' already exists in '{}'.", old.id.name, old.location())));
        }
        if let Some(zone) = draft.doc.texts("zones").into_iter().find(|zone| !zones.iter().any(|known| known == zone)) {
            let message =
                format!("The zone '{zone}' is not supported in '{location}'. These are: '{}'.", zones.join(","));
            return Err(Error::bad("AvailabilityZoneNotSupported", message));
        }
        let mut given: Vec<String> = draft.doc.texts("zones").into_iter().map(Into::into).collect();
        given.sort();
        require(given.len() < 2 || draft.id.kind == Kind::PublicIp, || Error::parameter("zones", "give only one."))?;
        draft.doc.set("zones", (!given.is_empty()).then_some(given));
        draft.doc.set("location", location);
        draft.keep(&["zones", "extendedLocation"])
    }

    /// Refuses a write that another operation is in the way of. Returns the resources whose operations it would cancel.
    pub(super) fn make_way(&self, id: &Id, is_delete: bool) -> Result<Vec<Id>> {
        if self.store.get(&Id::of_group(&id.group).key()).is_some_and(|group| group.operation.is_some()) {
            let message = format!("The resource group '{}' is in deprovisioning state.", id.group);
            return Err(Error::conflict("ResourceGroupBeingDeleted", message));
        }
        let (root, key) = (id.root(), id.key());
        let children = if root.kind.child().is_some() { self.store.children(&root) } else { Vec::new() };
        let family = self.store.get(&root.key()).into_iter().chain(children);
        let way = |busy: &Resource| match id.kind {
            Kind::Rule if busy.id.key() != key => Err(Error::retryable(
                "RetryableErrorDueToAnotherOperation",
                format_args!("Another operation is in progress on {}.", busy.id),
            )),
            _ if busy.state == Provisioning::Deleting && busy.id.key() == key => Err(Error::in_progress(&busy.id)),
            Kind::SecurityGroup | Kind::Rule | Kind::PublicIp | Kind::Nic => Ok(busy.id.clone()),
            Kind::Vm | Kind::Disk if is_delete => Ok(busy.id.clone()),
            _ => Err(Error::in_progress(&busy.id)),
        };
        family.filter(|resource| resource.operation.is_some()).map(way).collect()
    }

    /// Stores a document that has passed every check.
    pub(super) fn commit(&mut self, id: &Id, doc: Value) {
        let resource = if let Some(old) = self.store.get(&id.key()) {
            Resource { doc, ..old.clone() }
        } else {
            self.resources_made += 1;
            Resource {
                id: id.clone(),
                doc,
                guid: self.ids.fresh(),
                serial: self.resources_made,
                created_at: self.now,
                version: 0,
                state: Provisioning::Succeeded,
                operation: None,
                power: None,
                detaching: Vec::new(),
                made_by_compute: false,
            }
        };
        self.store.put(resource);
        self.store.touch(id);
    }

    /// Accepts the deletion of a resource that exists.
    pub(super) fn delete(&mut self, id: &Id) -> Result<Written> {
        let id = self.find(id)?.id.clone();
        let superseded = self.make_way(&id, true)?;
        let (name, duration) = types::deletion(self, &id)?;
        for id in &superseded {
            self.supersede(id);
        }
        let job = Job { target: id, name, effect: Effect::Delete, duration };
        if job.target.kind == Kind::AvailabilitySet {
            self.carry_out(&job);
            return Ok(Written { created: false, job: None });
        }
        self.store.touch(&job.target);
        Ok(Written { created: false, job: Some(job) })
    }

    /// Finishes a write at once, without a task.
    pub(super) fn settle(&mut self, written: Written) {
        if let Some(job) = written.job {
            self.carry_out(&job);
        }
    }

    /// Takes a resource away, with all that goes with it.
    pub(super) fn remove(&mut self, id: &Id) {
        let parts: Vec<_> = self.store.under(&id.key(), "").map(|part| part.id.clone()).collect();
        for part in parts.iter().chain([id]) {
            self.supersede(part);
        }
        for part in parts.iter().chain([id]) {
            let Some(removed) = self.store.remove(&part.key()) else { continue };
            match part.kind {
                Kind::Nic => nic::removed(self, &removed),
                Kind::Vm => vm::removed(self, &removed),
                _ => {}
            }
        }
        self.store.touch(id);
    }
}
