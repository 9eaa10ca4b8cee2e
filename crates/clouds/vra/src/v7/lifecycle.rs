//! Creating, changing and destroying a deployment.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::actions::{Acted, Action, Form};
use super::goal::{Goal, Stage};
use super::literal::plain;
use super::{CLUSTER, Client, Deployment, Found, Named, Reference, SIZES, Wish};
use crate::error::present;
use crate::text::digest;
use crate::{Deployed, Error, Failure, Limits, Machine, Result, Subject};

/// Some users see an address first in a deployment's details, which no list gives. So many are read for each poll, on
/// average, however many deployments wait.
const DETAILS_PER_POLL: usize = 3;

type Outcome = Result<Deployment, Failure<Deployment>>;

impl Client {
    /// A failure that leaves no deployment may leave a request, which the same wish takes up in a later run.
    pub async fn create(&self, wish: &Wish, limits: Limits, with_details: bool) -> Outcome {
        let order = Box::pin(self.order(wish)).await?;
        let mut claim = self.claim(&order).await?;
        let create = async {
            let requested = plain(&order.body["data"]);
            let mut deployment = self.provision(order, &mut claim, limits.request).await?;
            let converged = async {
                let goal = Goal::new([wish, wish], &deployment, requested, Value::Null)?;
                self.converge(&goal, &mut deployment, limits.request).await
            };
            match converged.await {
                Ok(_) => self.finish(deployment, limits.address, with_details).await,
                Err(error) => Err(Failure::leaving(Some(deployment), error)),
            }
        };
        let outcome = Box::pin(create).await;
        self.api.deliver(claim, outcome).await
    }

    /// Makes a deployment as `wish` says. `prior` is the wish that it last met.
    pub async fn update(
        &self,
        request_id: &str,
        prior: &Wish,
        wish: &Wish,
        limits: Limits,
        with_details: bool,
    ) -> Outcome {
        let origin = self.origin(request_id).await?;
        if !origin.id.is_empty() && !origin.progress().is_final() {
            self.watch(request_id, limits.request).await?.into_result()?;
        }
        let mut deployment = present(self.look(request_id).await?)?;
        check_same(Subject::Item, &prior.item, &wish.item, &deployment.item)?;
        check_same(Subject::Group, &prior.group, &wish.group, &deployment.group)?;
        let blueprint = self.blueprint_for([prior, wish], &deployment).await?;
        let goal = Goal::new([prior, wish], &deployment, origin.data(), blueprint)?;
        let has_new_notes = is_new(wish.description.as_ref(), prior.description.as_ref(), &deployment.description)
            || is_new(wish.reasons.as_ref(), prior.reasons.as_ref(), &origin.reasons);
        let converged = if has_new_notes {
            Box::pin(self.converge_with_notes(&goal, &mut deployment, limits.request)).await
        } else {
            Box::pin(self.converge(&goal, &mut deployment, limits.request)).await
        };
        match converged {
            Ok(_) => self.finish(deployment, limits.address, with_details).await,
            Err(error) => {
                Err(Failure::leaving(Some(self.look(request_id).await.ok().flatten().unwrap_or(deployment)), error))
            }
        }
    }

    /// Runs the action of this name, and returns once the deployment is seen to be gone.
    pub async fn destroy(
        &self,
        request_id: &str,
        deployment_id: Option<&str>,
        action: &str,
        limit: Duration,
    ) -> Result<()> {
        self.acknowledge(request_id).await;
        let mut found = self.read(request_id, deployment_id, |_| false).await?;
        if let Found::Pending = found {
            let progress = self.watch(request_id, limit).await?;
            if !progress.is_final() {
                return progress.into_result();
            }
            found = self.read(request_id, deployment_id, |_| false).await?;
        }
        let Found::Present(deployment) = found else { return Ok(()) };
        let Deployment { id, name, .. } = *deployment;
        let action = Action { resource: id, resource_name: name, name: action.into(), form: Form::Empty };
        while self.act(&action, None, limit).await? == Acted::LookAgain && self.look(request_id).await?.is_some() {}
        let remains = |seen: &Option<Deployment>| seen.as_ref().map(|it| format!("{} still exists", it.name));
        self.api.confirm(self.look(request_id).await?, || self.next_look(request_id), remains).await.map(drop)
    }

    /// What the catalog item has by itself, if that matters: for a key that was taken back, and to tell a field of the
    /// request from a custom property that a machine has lost.
    async fn blueprint_for(&self, [prior, wish]: [&Wish; 2], deployment: &Deployment) -> Result<Value> {
        let is_needed = !wish.withdrawn.is_subset(&prior.withdrawn)
            || prior.properties.keys().any(|key| !wish.properties.contains_key(key));
        let before = prior.components.dotted();
        let is_size =
            |key: &str| key.rsplit_once('.').is_some_and(|(_, name)| name == CLUSTER || SIZES.contains(&name));
        let sets_property =
            wish.components.dotted().iter().any(|(key, it)| !is_size(key) && before.get(key) != Some(it));
        if !is_needed && !sets_property && prior.withdrawn.is_empty() {
            return Ok(Value::Null);
        }
        match self.template(&deployment.item.id, Some(&deployment.group.id)).await {
            // An item that has left the catalog does not hold up other changes.
            Err(Error::Invalid { .. }) if !is_needed => Ok(Value::Null),
            template => Ok(plain(&template?["data"])),
        }
    }

    /// Runs the stages in order, and says whether any request was needed.
    async fn converge(&self, goal: &Goal<'_>, deployment: &mut Deployment, limit: Duration) -> Result<bool> {
        let (id, mut has_sent) = (deployment.request_id.clone(), false);
        for stage in Stage::ORDER {
            while let actions @ [_, ..] = &goal.actions(stage, deployment)[..] {
                let acted = self.act_on_all(actions, goal.wish, limit).await?;
                has_sent |= acted != Acted::Needless;
                *deployment = present(self.look(&id).await?)?;
                if acted != Acted::LookAgain {
                    let look = || async { present(self.next_look(&id).await?) };
                    *deployment = self.api.confirm(deployment.clone(), look, |it| goal.unmet(stage, it)).await?;
                    break;
                }
            }
        }
        Ok(has_sent)
    }

    /// Runs actions side by side. A server may withdraw a machine's actions while another machine is busy, so those
    /// that it refused get a second chance, one at a time.
    async fn act_on_all(&self, actions: &[Action], wish: &Wish, limit: Duration) -> Result<Acted> {
        let outcomes = join_all(actions.iter().map(|action| self.act(action, Some(wish), limit))).await;
        let (mut acted, mut refused) = (Acted::Needless, Vec::new());
        for (action, outcome) in actions.iter().zip(outcomes) {
            match outcome {
                Err(Error::Invalid { subject: Subject::Whole, .. }) if actions.len() > 1 => refused.push(action),
                outcome => acted = acted.max(outcome?),
            }
        }
        for action in refused {
            acted = acted.max(self.act(action, Some(wish), limit).await?);
        }
        Ok(acted)
    }

    /// As `converge`, for a new description or new reasons, which only a request can carry. It may have been sent by
    /// a run that did not see it end, as one that waits for approval is.
    async fn converge_with_notes(&self, goal: &Goal<'_>, deployment: &mut Deployment, limit: Duration) -> Result<bool> {
        let notes = digest(&json!([goal.wish.description, goal.wish.reasons]));
        let mut claim = self.api.journal.claim(format!("notes on {}", deployment.id), notes.clone()).await?;
        let were_sent = claim.inherited && claim.evidence == notes;
        claim.evidence = notes;
        claim.save().await?;
        let outcome = match self.converge(goal, deployment, limit).await {
            Ok(false) if !were_sent => {
                let problem = "vRA takes a description and reasons only with a request, and nothing else has changed";
                Err(Error::invalid(Subject::Whole, problem))
            }
            outcome => outcome,
        };
        if outcome.as_ref().err().is_none_or(Error::is_final) {
            claim.abandon().await;
        }
        outcome
    }

    async fn finish(&self, deployment: Deployment, limit: Duration, with_details: bool) -> Outcome {
        let (id, looks) = (deployment.request_id.clone(), AtomicUsize::new(0));
        let waiters = self.address_waiters.clone();
        let look = || async {
            let mut seen = present(self.next_look(&id).await?)?;
            let spacing = (Arc::strong_count(&waiters) - 1).div_ceil(DETAILS_PER_POLL);
            if looks.fetch_add(1, Ordering::Relaxed) + 1 >= spacing && seen.machines().any(Machine::awaits_address) {
                looks.store(0, Ordering::Relaxed);
                self.add_details(&mut seen).await?;
            }
            Ok(seen)
        };
        let mut deployment = self.api.await_addresses(deployment, limit, look).await?;
        if with_details && !deployment.is_detailed {
            // The deployment is whole without them, and the next refresh tries again.
            let _ = self.add_details(&mut deployment).await;
        }
        Ok(deployment)
    }
}

/// Whether a value is neither the one last wished for nor the one that vRA shows.
fn is_new(wished: Option<&String>, prior: Option<&String>, shown: &str) -> bool {
    wished != prior && wished.is_some_and(|wished| wished != shown)
}

/// Refuses a reference that now names something other than what the deployment has.
fn check_same(subject: Subject, prior: &Reference, wished: &Reference, actual: &Named) -> Result<()> {
    if is_new(wished.id.as_ref(), prior.id.as_ref(), &actual.id)
        || is_new(wished.name.as_ref(), prior.name.as_ref(), &actual.label)
    {
        return Err(Error::fixed(
            subject,
            if subject == Subject::Item { "the catalog item" } else { "the business group" },
        ));
    }
    Ok(())
}
