//! Reads of one resource, and of all of a kind.

use std::sync::Arc;

use reqwest::Method;
use serde_json::Value;
use vmuster_runtime::Wanted;

use super::children;
use crate::{Client, Error, Fields, Kind, Object, ResourceId, same};

impl Client {
    /// Asks for this resource alone. `None` is a confirmed absence. A VM comes with its `userData`.
    pub async fn get(&self, id: &ResourceId) -> Result<Option<Object>, Error> {
        Ok(self.api().get(id).await?.map(Arc::new))
    }

    /// As [`get`](Self::get), for one that must exist.
    pub async fn require(&self, id: &ResourceId) -> Result<Object, Error> {
        Wanted::with_id("resource", id).improvise().await;
        let mut lag = self.api().lag();
        loop {
            match self.get(id).await? {
                Some(object) => return Ok(object),
                None if self.0.attempts.made(id) => lag.pause_or(Error::Missing(id.clone())).await?,
                None => return Err(Error::Missing(id.clone())),
            }
        }
    }

    /// For a refresh: takes the resource from one list of its group and kind, or else asks for it alone. A listed VM
    /// has no `userData`. One that is being deleted is waited for, as it would be gone before a plan is carried out.
    pub async fn read(&self, id: &ResourceId) -> Result<Option<Object>, Error> {
        let root = id.root();
        let listed = self.listed(&root).await.and_then(|object| member(&object, &root, id));
        match listed.filter(|object| !is_leaving(object)) {
            Some(object) => Ok(Some(object)),
            None => self.staying(id).await,
        }
    }

    /// As [`get`](Self::get), once no deletion runs on the resource.
    pub(crate) async fn staying(&self, id: &ResourceId) -> Result<Option<Object>, Error> {
        match self.get(id).await? {
            Some(object) if is_leaving(&object) => self.at_rest(id).await,
            found => Ok(found),
        }
    }

    /// As [`get`](Self::get), once no operation runs on the resource.
    pub async fn at_rest(&self, id: &ResourceId) -> Result<Option<Object>, Error> {
        Ok(self.api().at_rest(id).await?.map(Arc::new))
    }

    /// All of one kind in a group, read now.
    pub async fn list(&self, group: &ResourceId, kind: Kind) -> Result<Vec<Object>, Error> {
        Ok(self.api().pages(self.api().list_of(group, kind)).await?.into_iter().map(Arc::new).collect())
    }

    /// The id of everything in a group, of whatever type.
    pub async fn contents(&self, group: &ResourceId) -> Result<Vec<String>, Error> {
        let listed = match self.api().pages(self.api().request(Method::GET, group).below(["resources"])).await {
            Err(error) if error.is_absence() => Vec::new(),
            listed => listed?,
        };
        let mut ids: Vec<_> = listed.iter().map(|resource| resource.text("/id").to_owned()).collect();
        // The list lags behind deletions, so it is believed only from the first that proves to exist.
        while let Some(id) = ids.last().and_then(|id| ResourceId::recognise(id))
            && self.get(&id).await?.is_none()
        {
            ids.pop();
        }
        Ok(ids)
    }

    /// Something below a resource, such as a VM's `instanceView` or `vmSizes`.
    pub async fn view(&self, id: &ResourceId, name: &str) -> Result<Value, Error> {
        Ok(self.api().send(&self.api().request(Method::GET, id).below([name])).await?.body)
    }

    /// A resource of a type that we do not manage, such as a disk encryption set.
    pub async fn outside(&self, id: &str, api_version: &str) -> Result<Value, Error> {
        Ok(self.api().send(&self.api().outside(id, api_version)?).await?.body)
    }

    /// Any other read in the subscription, such as `providers/Microsoft.Compute/skus`, with all its pages.
    pub async fn catalogue(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Value>, Error> {
        self.api().pages(self.api().in_subscription(path, query)?).await
    }
}

fn is_leaving(object: &Value) -> bool {
    same(object.text("/properties/provisioningState"), "Deleting")
}

/// The resource `id` within `object`, which is itself or its parent.
pub(super) fn member(object: &Object, object_id: &ResourceId, id: &ResourceId) -> Option<Object> {
    if object_id == id {
        return Some(object.clone());
    }
    object.named(&children(id.kind()), id.name()).cloned().map(Arc::new)
}
