//! What all callers in a process share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use vmuster_runtime::journal::Journal;
use vmuster_runtime::{Arrivals, Pace};

use crate::api::Api;
use crate::login::Session;
use crate::ops::{Attempts, Lists, Queues};
use crate::{Error, Principal, Settings};

/// A connection to Resource Manager. Clones share the login, the budgets and the queues.
///
/// No method has a time limit, and any may be dropped at any point: wrap it in a timeout.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) api: Api,
    pub(crate) arrivals: Arc<Arrivals>,
    pub(crate) attempts: Attempts,
    pub(crate) journal: Journal,
    pub(crate) lists: Lists,
    pub(crate) queues: Queues,
    /// A write changes other resources too, so after the first no shared list can be trusted.
    pub(crate) has_written: AtomicBool,
}

impl Client {
    /// Finds the endpoints. It signs in when the first request needs it. `arrivals` tells when a burst of calls is over.
    pub async fn new(settings: &Settings, arrivals: Arc<Arrivals>) -> Result<Self, Error> {
        Ok(Self::over(Api::over(Session::open(settings).await?, settings)?, settings, arrivals))
    }

    pub(crate) fn over(api: Api, settings: &Settings, arrivals: Arc<Arrivals>) -> Self {
        Self(Arc::new(Shared {
            journal: Journal::new(&settings.journal, api.session.endpoint().as_str()),
            api,
            arrivals,
            attempts: Attempts::default(),
            lists: Lists::default(),
            queues: Queues::default(),
            has_written: AtomicBool::default(),
        }))
    }

    /// The subscription in which new resources are made.
    pub fn subscription(&self) -> &str {
        &self.0.api.session.subscription
    }

    pub async fn principal(&self) -> Result<Principal, Error> {
        self.0.api.session.principal().await
    }

    pub fn pace(&self) -> Pace {
        self.0.api.pace()
    }

    /// Forgets every create that was returned. Call it once their results are safely stored.
    pub fn close(&self) {
        self.0.journal.close();
    }

    pub(crate) fn api(&self) -> &Api {
        &self.0.api
    }
}
