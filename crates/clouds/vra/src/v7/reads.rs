//! Reading deployments. One list serves all that are wanted together; one that it lacks is asked for alone.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deployment::{Details, Resource};
use super::{CONSUMER, Client, Deployment};
use crate::text::escaped;
use crate::{Deployed, Error, Machine, Result, Subject};

/// What a catalog request has to show.
pub enum Found {
    Present(Box<Deployment>),
    /// The request has not ended and has made nothing yet.
    Pending,
    Gone,
}

fn note_key(request_id: &str) -> String {
    format!("note on {request_id}")
}

impl Client {
    /// Notes that the caller has a request on record.
    pub async fn acknowledge(&self, request_id: &str) {
        self.api.journal.settle(request_id.into()).await;
    }

    /// Keeps a caller's note about a request in the journal, or with `None` drops it.
    pub async fn note<T: Serialize + Send + 'static>(&self, request_id: &str, note: Option<T>) -> Result<()> {
        let (journal, key) = (&self.api.journal, note_key(request_id));
        Ok(match note {
            Some(note) => journal.note(key, note).await,
            None => journal.forget(key).await,
        }?)
    }

    pub async fn noted<T: DeserializeOwned + Send + 'static>(&self, request_id: &str) -> Result<Option<T>> {
        Ok(self.api.journal.noted(note_key(request_id)).await?)
    }

    /// Reads what a request made. `Gone` is certain.
    ///
    /// The details cost a request, so they are read only for a missing address or if `wants_details` says so.
    pub async fn read(
        &self,
        request_id: &str,
        deployment_id: Option<&str>,
        wants_details: impl FnOnce(&Deployment) -> bool,
    ) -> Result<Found> {
        if let Some(mut deployment) = self.look(request_id).await? {
            if deployment.machines().any(Machine::awaits_address) || wants_details(&deployment) {
                self.add_details(&mut deployment).await?;
            }
            return Ok(Found::Present(Box::new(deployment)));
        }
        match self.request(request_id).await? {
            Some(request) if !request.progress().is_final() => Ok(Found::Pending),
            // It may have ended since the first look.
            Some(_) if deployment_id.is_none() => {
                Ok(self.look_alone(request_id).await?.map_or(Found::Gone, |it| Found::Present(Box::new(it))))
            }
            _ => self.confirm_absence(deployment_id).await.map(|()| Found::Gone),
        }
    }

    /// The id of the request that made a deployment.
    pub async fn request_of(&self, deployment_id: &str) -> Result<Option<String>> {
        Ok(self.resource(deployment_id).await?.map(|resource| resource.request_id))
    }

    /// The reasons given with a request.
    pub async fn reasons_of(&self, request_id: &str) -> Result<String> {
        Ok(self.origin(request_id).await?.reasons)
    }

    /// A catalog request, or an empty one if it was purged or is someone else's.
    pub(super) async fn origin(&self, request_id: &str) -> Result<super::requests::Request> {
        match self.request(request_id).await {
            Err(error) if error.status() == Some(403) => Ok(super::requests::Request::default()),
            request => Ok(request?.unwrap_or_default()),
        }
    }

    /// A list also leaves out what this user may no longer see.
    pub(super) async fn confirm_absence(&self, deployment_id: Option<&str>) -> Result<()> {
        let Some(id) = deployment_id else { return Ok(()) };
        match self.resource(id).await? {
            Some(resource) if resource.status != "DELETED" => {
                let problem = format!("deployment {id} exists, but vRA does not list it under its request");
                Err(Error::invalid(Subject::Whole, problem))
            }
            _ => Ok(()),
        }
    }

    async fn resource(&self, id: &str) -> Result<Option<Resource>> {
        self.api.find(&format!("{CONSUMER}/resources/{}", escaped(id))).await
    }

    pub(super) async fn look(&self, request_id: &str) -> Result<Option<Deployment>> {
        match self.reads.get(request_id.into(), |ids| self.look_together(ids)).await {
            None => self.look_alone(request_id).await,
            listed => Ok(listed),
        }
    }

    /// As `look`, at the next of the shared polls.
    pub(super) async fn next_look(&self, request_id: &str) -> Result<Option<Deployment>> {
        match self.polls.get(request_id.into(), |ids| self.look_together(ids)).await {
            None => self.look_alone(request_id).await,
            listed => Ok(listed),
        }
    }

    async fn look_together(&self, request_ids: Vec<String>) -> HashMap<String, Deployment> {
        let path = format!("{CONSUMER}/resources?withExtendedData=true&");
        let mut by_request = HashMap::<_, Vec<_>>::new();
        for resource in self.list_any::<Resource>(&path, "request/id", &request_ids).await {
            by_request.entry(resource.request_id.clone()).or_default().push(resource);
        }
        by_request.retain(|_, resources| !resources.iter().any(Resource::is_abridged));
        by_request.into_iter().filter_map(|(id, resources)| Some((id, Deployment::of(resources)?))).collect()
    }

    async fn look_alone(&self, request_id: &str) -> Result<Option<Deployment>> {
        let resources = match self.list(&format!("{CONSUMER}/requests/{}/resources", escaped(request_id))).await {
            Err(error) if error.is_not_found() => Vec::new(),
            resources => resources?,
        };
        if resources.is_empty() {
            return Ok(None);
        }
        let headless = || Error::Unreadable(format!("request {request_id} has resources, but no deployment"));
        Deployment::of(resources).ok_or_else(headless).map(Some)
    }

    /// Adds the machines' custom properties, which servers before 7.5 do not show.
    pub(super) async fn add_details(&self, deployment: &mut Deployment) -> Result<()> {
        match self.api.get::<Details>(&format!("{CONSUMER}/deployments/{}", escaped(&deployment.id))).await {
            Err(error) if error.status() == Some(404) || error.is_not_found() => {}
            details => deployment.add(&details?),
        }
        deployment.is_detailed = true;
        Ok(())
    }
}
