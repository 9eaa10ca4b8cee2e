//! Requests, their retries, and asynchronous operations.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::json;
use url::Url;
use vmuster_runtime::http::{self, Reply, Trust};
use vmuster_runtime::{Backoff, Pace, Polling, Rehearsal};
use vmuster_xml::Element;

use super::Login;
use super::xml;
use crate::{Error, Fault};

const VERSION: &str = "2014-10-01";
const NAMESPACE: &str = "http://schemas.microsoft.com/windowsazure";
const READ_PATIENCE: Duration = Duration::from_mins(2);
/// A write may have to wait for several operations of other users.
const WRITE_PATIENCE: Duration = Duration::from_mins(15);

pub(super) struct Api {
    pub base: Url,
    pub pace: Pace,
    http: http::Client,
}

pub(super) struct Request {
    method: Method,
    url: Url,
    /// Its media type and its text.
    body: Option<(&'static str, String)>,
}

impl Request {
    pub(super) fn xml(self, body: &Element) -> Result<Self, Error> {
        Ok(self.typed("application/xml", xml::document(body, NAMESPACE)?))
    }

    pub(super) fn typed(self, media_type: &'static str, text: String) -> Self {
        Self { body: Some((media_type, text)), ..self }
    }

    /// Makes a deletion take the disks and their blobs too.
    pub(super) fn with_media(mut self) -> Self {
        self.url.set_query(Some("comp=media"));
        self
    }
}

impl Api {
    pub(super) async fn open(login: &Login) -> Result<Self, Error> {
        let (access, trust, pace) = match Rehearsal::discover().await? {
            Some(simulator) => {
                let publish_settings = Some(simulator.variable("AZURE_PUBLISH_SETTINGS")?.into());
                (Login { publish_settings, ..Login::default() }.access()?, simulator.trust()?, simulator.pace())
            }
            None => (login.access()?, Trust::System, Pace::REAL),
        };
        let http = http::Pool::identified(&trust, Some(access.identity))?.client(&access.base);
        Ok(Self { base: access.base, pace, http })
    }

    /// `path` is what follows `services`.
    pub(super) fn request(&self, method: Method, path: &[&str]) -> Result<Request, Error> {
        // A URL would drop these, and so name something else.
        if let Some(bad) = path.iter().find(|name| matches!(**name, "" | "." | "..") || name.contains(char::is_control))
        {
            return Err(Error::invalid(format!("{bad:?} cannot be a name")));
        }
        Ok(self.at(method, &[&["services"], path].concat()))
    }

    fn at(&self, method: Method, path: &[&str]) -> Request {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an https URL has a path").extend(path);
        Request { method, url, body: None }
    }

    /// `None` is a confirmed absence.
    pub(super) async fn get(&self, path: &[&str], root: &str) -> Result<Option<Element>, Error> {
        match self.read(&self.request(Method::GET, path)?, root).await {
            Err(error) if error.is_absence() => Ok(None),
            found => found.map(Some),
        }
    }

    async fn read(&self, request: &Request, root: &str) -> Result<Element, Error> {
        let reply = Backoff::new(self.pace, READ_PATIENCE).retry(|| self.send(request), is_passing).await?;
        xml::answer(&reply.body, root)
    }

    /// Carries out the request that `next` makes from a fresh look, if any. It asks again when that may help.
    pub(super) async fn change<F>(&self, next: impl Fn() -> F) -> Result<(), Error>
    where
        F: Future<Output = Result<Option<Request>, Error>>,
    {
        let mut patience = Backoff::new(self.pace, WRITE_PATIENCE);
        while let Some(request) = next().await? {
            // The only conflict that a new service can meet is over its name, which is unique in all of Azure.
            let can_be_busy = !request.url.path().ends_with("/services/hostedservices");
            match self.send(&request).await {
                Ok(reply) if reply.status == StatusCode::ACCEPTED => return self.finish(&reply).await,
                Ok(_) => break,
                Err(error) if is_passing(&error) || can_be_busy && error.status() == Some(409) => {
                    patience.pause_or(error).await?;
                }
                // An earlier try, or an interrupted run's, may have taken effect since the last look.
                Err(error) => return if matches!(next().await, Ok(None)) { Ok(()) } else { Err(error) },
            }
        }
        Ok(())
    }

    async fn finish(&self, accepted: &Reply) -> Result<(), Error> {
        let nameless = || Error::Unexpected("Azure began an operation and did not give its id".into());
        let request = self.at(Method::GET, &["operations", accepted.header("x-ms-request-id").ok_or_else(nameless)?]);
        let mut polling = Polling::new(self.pace);
        loop {
            polling.pause().await;
            if has_succeeded(&self.read(&request, "Operation").await?)? {
                return Ok(());
            }
        }
    }

    async fn send(&self, request: &Request) -> Result<Reply, Error> {
        let builder = self.http.request(request.method.clone(), request.url.clone()).header("x-ms-version", VERSION);
        let builder = match &request.body {
            Some((media_type, text)) => builder.header("content-type", *media_type).body(text.clone()),
            None => builder,
        };
        let reply = self.http.send(builder).await?;
        if reply.status.is_success() { Ok(reply) } else { Err(refusal(reply.status.as_u16(), &reply.body)) }
    }
}

fn is_passing(error: &Error) -> bool {
    error.is_uncertain() || error.is_conflict() || matches!(error, Error::Http(http::Error::NotSent(_)))
}

fn fault(error: &Element) -> Fault {
    Fault::of(&json!({"code": error.text_at("Code"), "message": error.text_at("Message")}))
}

pub(super) fn refusal(status: u16, body: &[u8]) -> Error {
    Error::Refused { status, fault: fault(&xml::answer(body, "Error").unwrap_or_default()) }
}

pub(super) fn has_succeeded(operation: &Element) -> Result<bool, Error> {
    match operation.text_at("Status") {
        "InProgress" => Ok(false),
        "Succeeded" => Ok(true),
        _ => Err(Error::Failed(operation.all("Error").first().copied().map(fault).unwrap_or_default())),
    }
}
