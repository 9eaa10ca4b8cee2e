//! vRA 7: catalog requests, and actions on what they made.

mod actions;
mod catalog;
#[cfg(test)]
mod conformance;
mod deployment;
#[cfg(test)]
mod fuzz;
mod goal;
#[cfg(test)]
mod goal_tests;
mod lifecycle;
mod literal;
mod provision;
mod reads;
mod requests;
mod template;
mod wish;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use vmuster_runtime::{Gather, Rehearsal};

pub use deployment::{Deployment, Instance, Named, Owner};
pub use reads::Found;
pub use wish::{CLUSTER, Components, LEASE_DAYS, Reference, SIZES, UNCERTAIN, Wish, is_read_back, split_key};

use crate::api::{Api, MAX_ROWS, Progress, every_page};
use crate::{Credentials, Result, Settings};

/// The cloud in the labels of the journal.
pub const CLOUD: &str = "vra7";
const CONSUMER: &str = "/catalog-service/api/consumer";
/// Keeps the address of a filtered list under 4 KiB.
const IDS_PER_FILTER: usize = 50;

pub struct Client {
    api: Api,
    catalog: catalog::Catalog,
    request_polls: Gather<String, Progress>,
    reads: Gather<String, Deployment>,
    polls: Gather<String, Deployment>,
    /// Each wait for addresses holds a clone, to be counted.
    address_waiters: Arc<()>,
    /// The requests that this process sent.
    sent: Mutex<HashSet<String>>,
}

#[derive(Deserialize)]
struct Page<T> {
    content: Vec<T>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    total_elements: usize,
}

impl Client {
    /// It sends nothing yet. Cancelling `stop` ends every wait.
    pub async fn new(settings: Settings, stop: CancellationToken) -> Result<Self> {
        let api = Api::new(settings, stop, simulated).await?;
        Ok(Self {
            catalog: catalog::Catalog::default(),
            request_polls: api.polls(),
            reads: Api::reads(),
            polls: api.polls(),
            address_waiters: Arc::default(),
            sent: Mutex::default(),
            api,
        })
    }

    /// Notes that the caller has ended in good order, with all that was returned to it.
    pub fn close(&self) {
        self.api.journal.close_in_doubt();
    }

    /// Every page of a list.
    async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let page = |pages: usize, _| async move {
            let page: Page<T> = self.api.get(&format!("{path}{separator}page={}&limit=200", pages + 1)).await?;
            Ok((page.content, page.metadata.total_elements))
        };
        every_page(MAX_ROWS, page).await
    }

    /// The rows of a list whose `field` is one of `ids`. A failure gives no rows, and leaves each caller to ask alone.
    async fn list_any<T: DeserializeOwned>(&self, path: &str, field: &str, ids: &[String]) -> Vec<T> {
        if ids.len() < 2 {
            return Vec::new();
        }
        let list = async |ids| self.list(&format!("{path}{}", crate::text::any_of(field, ids))).await;
        let lists = futures_util::future::join_all(ids.chunks(IDS_PER_FILTER).map(list)).await;
        lists.into_iter().flatten().flatten().collect()
    }

    /// The tenant and the user.
    fn identity(&self) -> (&str, &str) {
        match &self.api.settings.credentials {
            Some(Credentials::Tenant { tenant, user, .. }) => (tenant, user),
            _ => ("", ""),
        }
    }
}

fn simulated(rehearsal: &Rehearsal) -> Result<(&str, Credentials)> {
    let credentials = Credentials::Tenant {
        tenant: rehearsal.variable("VRA7_TENANT")?.into(),
        user: rehearsal.variable("VRA7_USERNAME")?.into(),
        password: rehearsal.variable("VRA7_PASSWORD")?.into(),
    };
    Ok((rehearsal.variable("VRA7_HOST")?, credentials))
}
