//! Creating, changing and destroying a deployment.

use std::time::Duration;

use reqwest::Method;

use super::changes::Step;
use super::requests::{Ticket, last_progress};
use super::{Client, Deployment, Wish, deployment_path};
use crate::error::present;
use crate::{Error, Failure, Limits, Result, Subject};

type Outcome = Result<Deployment, Failure<Deployment>>;

impl Client {
    /// A failure that leaves no deployment may leave a request, which the same wish takes up in a later run.
    pub async fn create(&self, wish: &Wish, limits: Limits) -> Outcome {
        let id = self.request_deployment(wish).await?;
        let progress = self.watch(&id, &Ticket::Last, limits.request).await?;
        let made = if progress.is_final() { self.look(&id).await? } else { None };
        if made.is_some() {
            self.api.journal.deliver(id);
        }
        match progress.into_result() {
            Ok(()) => Box::pin(self.converge(wish, wish, present(made)?, limits)).await,
            Err(error) => Err(Failure::leaving(made, error)),
        }
    }

    /// Makes a deployment as `wish` says. `prior` is the wish that it last met.
    pub async fn update(&self, id: &str, prior: &Wish, wish: &Wish, limits: Limits) -> Outcome {
        let mut seen = present(self.look(id).await?)?;
        if seen.text("projectId") != wish.project {
            return Err(Error::fixed(Subject::Group, "the project").into());
        }
        // It may be the very request that an earlier run stopped waiting for.
        if !last_progress(&seen.record).is_final() {
            self.watch(id, &Ticket::Last, limits.request).await?.into_result()?;
            seen = present(self.look(id).await?)?;
        }
        Box::pin(self.converge(prior, wish, seen, limits)).await
    }

    /// Returns once the deployment is seen to be gone.
    pub async fn destroy(&self, id: &str, limit: Duration) -> Result<()> {
        self.api.journal.settle(id.into()).await;
        let Some(mut record) = self.record(id).await? else { return Ok(()) };
        if !last_progress(&record).is_final() {
            let progress = self.watch_removal(id, &Ticket::Last, limit).await?;
            if !progress.is_final() || record["lastRequest"]["name"] == "Delete" {
                progress.into_result()?;
                return self.confirm_removal(id).await;
            }
            let Some(now) = self.record(id).await? else { return Ok(()) };
            record = now;
        }
        let ticket = self.send(&record, (Method::DELETE, &deployment_path(id), None), limit).await?;
        self.watch_removal(id, &ticket, limit).await?.into_result()?;
        self.confirm_removal(id).await
    }

    async fn confirm_removal(&self, id: &str) -> Result<()> {
        let remains = |seen: &Option<Deployment>| seen.as_ref().map(|it| format!("{} still exists", it.text("name")));
        self.api.confirm(self.look(id).await?, || self.next_look("", id), remains).await.map(drop)
    }

    async fn converge(&self, prior: &Wish, wish: &Wish, mut seen: Deployment, limits: Limits) -> Outcome {
        let id = seen.id().to_owned();
        for step in Step::ORDER {
            if let Err(error) = self.take(step, [prior, wish], &mut seen, limits.request).await {
                return Err(Failure::leaving(Some(self.look(&id).await.ok().flatten().unwrap_or(seen)), error));
            }
        }
        self.api
            .await_addresses(seen, limits.address, || async { present(self.next_look(&wish.project, &id).await?) })
            .await
    }
}
