//! vRA 8, Aria Automation and VCF Automation 9.

mod changes;
#[cfg(test)]
mod conformance;
mod deployment;
mod inputs;
mod lifecycle;
mod lookups;
mod mark;
mod provision;
mod reads;
mod requests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use vmuster_runtime::{Gather, Memo, Rehearsal};

pub use deployment::Deployment;
pub use lookups::Key;

use crate::api::{Api, MAX_ROWS, every_page};
use crate::{Credentials, Error, Power, Properties, Result, Settings};

/// The cloud in the labels of the journal.
pub const CLOUD: &str = "vra8";
const DEPLOYMENTS: &str = "/deployment/api/deployments";
const API_VERSION: &str = "apiVersion=2020-08-25";
const PAGE_SIZE: usize = 200;
/// From this many deployments on, a list takes fewer requests than asking for each.
const WORTH_A_LIST: usize = 3;

/// What a user asks of a deployment. `None` asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Wish {
    pub name: String,
    pub project: String,
    pub item: Option<String>,
    pub item_version: Option<String>,
    pub blueprint: Option<String>,
    pub blueprint_version: Option<String>,
    /// A blueprint of its own.
    pub content: Option<String>,
    pub description: Option<String>,
    pub reason: Option<String>,
    pub inputs: Properties,
    pub lease_end: Option<Timestamp>,
    pub owner: Option<String>,
    pub power: Option<Power>,
}

pub struct Client {
    api: Api,
    /// The catalog, projects and blueprints, by path.
    documents: Memo<String, Option<Arc<Value>>, Error>,
    lists: Memo<String, Arc<[Value]>, Error>,
    /// The deployments of each project, as a refresh first saw them.
    surveys: Memo<String, Arc<Mutex<HashMap<String, Deployment>>>, Error>,
    refreshes: Mutex<HashMap<String, usize>>,
    request_polls: Gather<String, Value>,
    /// By project and deployment.
    polls: Gather<(String, String), Deployment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    content: Vec<Value>,
    #[serde(default)]
    total_elements: usize,
}

impl Client {
    /// It sends nothing yet. Cancelling `stop` ends every wait.
    pub async fn new(settings: Settings, stop: CancellationToken) -> Result<Self> {
        let api = Api::new(settings, stop, simulated).await?;
        Ok(Self {
            documents: Memo::default(),
            lists: Memo::default(),
            surveys: Memo::default(),
            refreshes: Mutex::default(),
            request_polls: api.polls(),
            polls: api.polls(),
            api,
        })
    }

    /// Notes that the caller has ended in good order, with all that was returned to it.
    pub fn close(&self) {
        self.api.journal.close_in_doubt();
    }

    /// Every page of a list whose path has a query.
    async fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.pages(MAX_ROWS, |_, rows| format!("{path}&$top={PAGE_SIZE}&$skip={rows}")).await
    }

    /// `address` takes the number of pages and of rows so far.
    async fn pages(&self, limit: usize, address: impl Fn(usize, usize) -> String) -> Result<Vec<Value>> {
        let page = |pages, rows| {
            let path = address(pages, rows);
            async move { self.api.get(&path).await.map(|page: Page| (page.content, page.total_elements)) }
        };
        every_page(limit, page).await
    }
}

fn simulated(rehearsal: &Rehearsal) -> Result<(&str, Credentials)> {
    let url = rehearsal.variable("VRA_URL")?;
    let organization = rehearsal.variable("VCFA_ORGANIZATION").ok().map(Into::into);
    Ok((url, Credentials::RefreshToken { token: rehearsal.variable("VRA_REFRESH_TOKEN")?.into(), organization }))
}

fn deployment_path(id: &str) -> String {
    format!("{DEPLOYMENTS}/{}", crate::text::escaped(id))
}
