//! A small client of Service Management, the classic API that Microsoft has retired.
//!
//! Every change looks at what there is, sends the one request that is still needed, and looks again if the answer is
//! lost or the service is busy. So no write is repeated blindly.

mod api;
#[cfg(test)]
mod conformance;
mod creation;
mod images;
mod login;
mod networks;
mod roles;
mod services;
mod xml;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedMutexGuard;
use vmuster_runtime::journal::Journal;
use vmuster_runtime::{Memo, lock};

use self::api::Api;
pub use self::creation::{Attempts, Thing};
pub use self::images::Image;
pub use self::login::Login;
pub use self::networks::{Network, Subnet};
pub use self::roles::{Domain, Endpoint, Guest, NewRole, Role, Settable};
pub use self::services::Service;
use crate::Error;

/// No method has a time limit: wrap it in a timeout.
pub struct Client {
    api: Api,
    journal: Journal,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    images: Memo<(), Arc<[Image]>, Error>,
}

impl Client {
    /// `journal` is the folder in which unfinished creates are remembered.
    pub async fn new(login: &Login, journal: &Path) -> Result<Self, Error> {
        let api = Api::open(login).await?;
        let journal = Journal::new(journal, api.base.as_str());
        Ok(Self { api, journal, turns: Mutex::default(), images: Memo::default() })
    }

    /// Forgets every create that was returned. Call it once their results are safely stored.
    pub fn close(&self) {
        self.journal.close();
    }

    /// A hosted service takes one change at a time, and so does the document that holds all networks.
    async fn turn(&self, thing: &Thing) -> OwnedMutexGuard<()> {
        let key = match thing {
            Thing::Service(service) | Thing::Role { service, .. } => service.to_lowercase(),
            Thing::Network(_) => String::new(),
        };
        let turn = lock(&self.turns).entry(key).or_default().clone();
        turn.lock_owned().await
    }
}
