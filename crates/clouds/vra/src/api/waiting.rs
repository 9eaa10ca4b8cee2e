//! Waiting for requests to end and for addresses to show.

use std::hash::Hash;
use std::time::Duration;

use tokio::time::Instant;
use vmuster_runtime::Gather;

use super::Api;
use crate::{Deployed, Error, Failure, Result};

/// The time between two looks, however many deployments are waited for.
const POLL_SPACING: Duration = Duration::from_secs(5);
/// How long a look waits for others that could share its request.
const LINGER: Duration = Duration::from_millis(25);
/// How long vRA gets to show the effect of a request that it calls done.
const LAG: Duration = Duration::from_mins(2);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each request.
    pub request: Duration,
    /// For addresses, once the requests have ended. Zero does not wait.
    pub address: Duration,
}

/// How far a request has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Progress {
    /// Such as `request 424 (ID)`.
    pub(crate) request: String,
    pub(crate) phase: Phase,
    /// vRA's own explanation of a bad end.
    pub(crate) details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Running,
    AwaitingApproval,
    Succeeded,
    PartlySucceeded,
    Failed,
    Rejected,
    Cancelled,
}

impl Progress {
    pub(crate) fn is_final(&self) -> bool {
        !matches!(self.phase, Phase::Running | Phase::AwaitingApproval)
    }

    pub(crate) fn into_result(self) -> Result<()> {
        let Self { request, phase, details } = self;
        let outcome = match phase {
            Phase::Succeeded => return Ok(()),
            Phase::Running | Phase::AwaitingApproval => {
                return Err(Error::Unfinished { request, awaits_approval: phase == Phase::AwaitingApproval });
            }
            Phase::PartlySucceeded => "succeeded only in part",
            Phase::Failed => "failed",
            Phase::Rejected => "was rejected",
            Phase::Cancelled => "was cancelled",
        };
        let details = if details.is_empty() { "vRA gives no reason".into() } else { details };
        Err(Error::Unsuccessful { request, outcome, details })
    }
}

impl Api {
    /// For looks that are wanted at once.
    pub(crate) fn reads<K: Eq + Hash + Clone, V: Clone>() -> Gather<K, V> {
        Gather::new(LINGER, Duration::ZERO)
    }

    /// For looks that are repeated. It is what paces the waits below.
    pub(crate) fn polls<K: Eq + Hash + Clone, V: Clone>(&self) -> Gather<K, V> {
        Gather::new(LINGER, self.pace.scale(POLL_SPACING))
    }

    /// Paces a look that is not shared.
    pub(crate) async fn pause(&self) {
        self.pace.sleep(POLL_SPACING).await;
    }

    /// Looks until `is_done`, the time is up, or the user interrupts, and returns the last thing seen. A server that is
    /// down for a while costs only time.
    async fn poll<T, F: Future<Output = Result<T>>>(
        &self,
        limit: Duration,
        look: impl Fn() -> F,
        is_done: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let (start, limit) = (Instant::now(), self.pace.scale(limit));
        loop {
            // The last look begins after the limit, so that what happened in time is never missed.
            let is_last = start.elapsed() >= limit;
            let seen = look().await;
            if is_last || self.stop.is_cancelled() || seen.as_ref().map_or_else(|it| !it.is_transient(), &is_done) {
                return seen;
            }
        }
    }

    /// Follows a request until it ends, or for `limit`.
    pub(crate) async fn watch<F: Future<Output = Result<Progress>>>(
        &self,
        limit: Duration,
        look: impl Fn() -> F,
    ) -> Result<Progress> {
        self.poll(limit, look, Progress::is_final).await
    }

    /// Makes sure that a request which succeeded had its effect. `unmet` says what `seen` still lacks.
    pub(crate) async fn confirm<T, F: Future<Output = Result<T>>>(
        &self,
        mut seen: T,
        look: impl Fn() -> F,
        unmet: impl Fn(&T) -> Option<String>,
    ) -> Result<T> {
        if unmet(&seen).is_some() {
            seen = self.poll(LAG, look, |seen| unmet(seen).is_none()).await?;
        }
        match unmet(&seen) {
            Some(unmet) => Err(Error::NotDone(format!("vRA calls the request successful, but {unmet}"))),
            None => Ok(seen),
        }
    }

    /// Waits until every machine that ought to have a routable address has one.
    pub(crate) async fn await_addresses<D: Deployed, F: Future<Output = Result<D>>>(
        &self,
        deployment: D,
        limit: Duration,
        look: impl Fn() -> F,
    ) -> Result<D, Failure<D>> {
        let lacking = |deployment: &D| -> Vec<_> {
            deployment.machines().filter(|it| it.awaits_address()).map(|it| it.name.clone()).collect()
        };
        if limit.is_zero() || lacking(&deployment).is_empty() {
            return Ok(deployment);
        }
        match self.poll(limit, look, |seen| lacking(seen).is_empty()).await {
            Ok(seen) => match lacking(&seen) {
                names if names.is_empty() => Ok(seen),
                names => Err(Failure::leaving(Some(seen), Error::NoAddress(names))),
            },
            Err(error) => Err(Failure::leaving(Some(deployment), error)),
        }
    }
}
