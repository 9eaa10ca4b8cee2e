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
        let (id, claim) = self.request_deployment(wish).await?;
        let outcome = Box::pin(self.see_through(&id, wish, limits)).await;
        self.api.deliver(claim, outcome).await
    }

    async fn see_through(&self, id: &str, wish: &Wish, limits: Limits) -> Outcome {
        // The mark goes at once if vRA lets a busy deployment be edited, or else at the end. No state ever shows it.
        let early = self.record(id).await.ok().flatten().map(|record| Deployment::new(record, Vec::new()));
        if let Some((path, body)) = early.as_ref().and_then(Self::unmarking) {
            let _ = self.api.send(Method::PATCH, &path, Some(&body)).await;
        }
        let progress = self.watch(id, &Ticket::Last, limits.request).await?;
        let mut made = if progress.is_final() { self.look(id).await? } else { None };
        if let Some((path, body)) = made.as_ref().and_then(Self::unmarking)
            && self.api.repeatable(Method::PATCH, &path, Some(&body)).await.is_ok()
        {
            made = self.look(id).await?;
        }
        match progress.into_result() {
            Ok(()) => self.converge(wish, wish, present(made)?, limits).await,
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
        self.acknowledge(id).await;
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
        match self.send(&record, (Method::DELETE, &deployment_path(id), None), limit).await {
            Err(error) if error.is_not_found() => {}
            ticket => self.watch_removal(id, &ticket?, limit).await?.into_result()?,
        }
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
