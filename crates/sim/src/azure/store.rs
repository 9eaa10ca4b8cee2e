//! The resources of the subscription, and who refers to each.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use serde_json::Value;
use uuid::Uuid;

use super::id::{Id, Key, Kind};
use super::json::Document;
use super::types;
use crate::clock::Seconds;
use crate::tasks::TaskNumber;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provisioning {
    Creating,
    Updating,
    Deleting,
    Succeeded,
    Failed,
}

impl Provisioning {
    pub(super) fn word(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Power {
    Starting,
    Running,
    Stopping,
    Stopped,
    Deallocating,
    Deallocated,
}

impl Power {
    pub(super) fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Resource {
    pub id: Id,
    /// What its owner set, with the defaults and what Azure chose. Whatever follows from other resources is not here.
    pub doc: Value,
    pub guid: Uuid,
    /// Its place in the order of creation.
    pub serial: u64,
    pub created_at: Seconds,
    /// What its etag follows from.
    pub version: u64,
    pub state: Provisioning,
    pub operation: Option<TaskNumber>,
    /// Of a VM that has ever been provisioned.
    pub power: Option<Power>,
    /// The disks that a VM is still letting go of.
    pub detaching: Vec<Key>,
    /// Whether it is a disk that came with a VM.
    pub made_by_compute: bool,
}

impl Resource {
    pub(super) fn location(&self) -> &str {
        self.doc.text("location").unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Store {
    resources: BTreeMap<Key, Resource>,
    /// For each resource, those that refer to it, each with the id of the part that does.
    holders: HashMap<Key, BTreeMap<String, Key>>,
}

impl Store {
    pub(super) fn get(&self, id: &str) -> Option<&Resource> {
        self.resources.get(id).or_else(|| self.resources.get(&id.to_lowercase()))
    }

    /// Changes what holds no reference, such as its state. It must exist.
    pub(super) fn edit(&mut self, key: &str) -> &mut Resource {
        self.resources.get_mut(key).expect("it was looked up")
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values()
    }

    /// What lies under the id `above`, by key, from the first whose key follows `after`.
    pub(super) fn under<'a>(&'a self, above: &str, after: &str) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let prefix = format!("{}/", above.to_lowercase());
        let start = Bound::Excluded(prefix.as_str().max(after));
        let rest = self.resources.range::<str, _>((start, Bound::Unbounded));
        rest.take_while(move |(key, _)| key.starts_with(&prefix)).map(|(_, resource)| resource)
    }

    /// Subnets or rules, oldest first.
    pub(super) fn children(&self, parent: &Id) -> Vec<&Resource> {
        let mut children: Vec<_> = self.under(&parent.key(), "").collect();
        children.sort_by_key(|child| child.serial);
        children
    }

    /// The resources of one type that refer to `id`, each with the id of the part that does.
    pub(super) fn holders(&self, id: &Id, kind: Kind) -> impl Iterator<Item = (&str, &Resource)> {
        self.any_holders(id).filter(move |(_, holder)| holder.id.kind == kind)
    }

    pub(super) fn any_holders<'a>(&'a self, id: &Id) -> impl Iterator<Item = (&'a str, &'a Resource)> + use<'a> {
        let holders = self.holders.get(&id.key()).into_iter().flatten();
        holders.map(|(part, key)| (part.as_str(), &self.resources[key]))
    }

    pub(super) fn vm_of(&self, id: &Id) -> Option<&Resource> {
        self.holders(id, Kind::Vm).next().map(|(_, vm)| vm)
    }

    pub(super) fn put(&mut self, resource: Resource) {
        let key = resource.id.key();
        let before = self.resources.get(&key).map(types::references).unwrap_or_default();
        self.relink(&key, &before, &types::references(&resource));
        self.resources.insert(key, resource);
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<Resource> {
        let resource = self.resources.remove(key)?;
        self.relink(key, &types::references(&resource), &[]);
        Some(resource)
    }

    /// Gives a new etag to a resource, and to those that share it.
    pub(super) fn touch(&mut self, id: &Id) {
        if let Some(root) = self.resources.get_mut(&id.root().key()) {
            root.version += 1;
        }
    }

    /// A resource lists those that refer to it, so its etag changes with them.
    fn relink(&mut self, holder: &str, before: &[(Key, String)], after: &[(Key, String)]) {
        let dropped = before.iter().filter(|link| !after.contains(link)).map(|link| (link, false));
        let added = after.iter().filter(|link| !before.contains(link)).map(|link| (link, true));
        for ((target, part), is_added) in dropped.chain(added) {
            let holders = self.holders.entry(target.clone()).or_default();
            if is_added {
                holders.insert(part.clone(), holder.to_owned());
            } else {
                holders.remove(part);
            }
            if let Some(id) = self.get(target).map(|target| target.id.clone()) {
                self.touch(&id);
            }
        }
    }
}
