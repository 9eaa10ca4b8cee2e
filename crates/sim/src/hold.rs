//! Stops one request at a chosen point of the work, so that a test can strike its client just then.

use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use tokio::sync::watch;

/// Which request to stop.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Moment {
    /// Once the cloud has accepted this many tasks in all,
    tasks: usize,
    /// and has then answered this many requests,
    #[serde(default)]
    requests: u32,
    /// the next reply waits. With this, the next request that is no `GET` waits instead, and never takes effect.
    #[serde(default)]
    unheard: bool,
}

#[derive(Default)]
pub(crate) struct Hold {
    moment: Mutex<Option<Moment>>,
    holding: watch::Sender<bool>,
}

impl Hold {
    /// Lets go of what is held, and waits for another moment or for none.
    pub(crate) fn set(&self, moment: Option<Moment>) {
        let mut armed = self.moment.lock().unwrap_or_else(PoisonError::into_inner);
        *armed = moment;
        self.holding.send_replace(false);
    }

    pub(crate) fn is_holding(&self) -> bool {
        *self.holding.borrow()
    }

    /// Call it before a change takes effect. Whether the request was held, and must be dropped.
    pub(crate) async fn swallows(&self, tasks: impl FnOnce() -> usize) -> bool {
        self.hold_if(|moment| moment.unheard && moment.requests == 0 && tasks() >= moment.tasks).await
    }

    /// Call it before each reply.
    pub(crate) async fn delay(&self, tasks: impl FnOnce() -> usize) {
        self.hold_if(|moment| {
            if tasks() < moment.tasks {
                return false;
            }
            let is_due = moment.requests == 0;
            moment.requests = moment.requests.saturating_sub(1);
            is_due && !moment.unheard
        })
        .await;
    }

    async fn hold_if(&self, is_due: impl FnOnce(&mut Moment) -> bool) -> bool {
        {
            let mut armed = self.moment.lock().unwrap_or_else(PoisonError::into_inner);
            if armed.take_if(is_due).is_none() {
                return false;
            }
            self.holding.send_replace(true);
        }
        self.holding.subscribe().wait_for(|holding| !holding).await.is_ok()
    }
}
