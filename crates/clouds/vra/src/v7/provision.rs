//! Sending a catalog request exactly once.
//!
//! Deployments have no names to be found by. So each request carries a nonce in a hidden property, and the journal has
//! the nonce before the request is sent.

use std::time::Duration;

use serde_json::json;
use vmuster_runtime::journal::{Claim, Label, Leftover, Trace};

use super::actions::annotate;
use super::catalog::requests_of_item;
use super::requests::Request;
use super::{CLOUD, Client, Deployment, Found, Wish, template};
use crate::api::{Phase, Proof};
use crate::error::present;
use crate::text::digest;
use crate::{Error, Failure, Left, Result, Subject};

const NONCE: &str = "__vmuster_request";

/// A catalog request that is ready to be sent.
pub(super) struct Order {
    item: String,
    /// The same for all requests that would make the same deployment.
    kind: String,
    likeness: String,
    /// The catalog item as the user named it.
    title: String,
    pub(super) body: serde_json::Value,
}

/// Stands for all that tells a request from others, if vRA drops its nonce.
fn likeness(item: &str, description: &str) -> String {
    digest(&json!([item, description]))
}

impl Client {
    /// Checks a wish against the catalog.
    pub(super) async fn order(&self, wish: &Wish) -> Result<Order> {
        self.improvise(wish).await;
        let unnamed = || Error::invalid(Subject::Item, "no catalog item is named");
        let (item, group) = (self.item_id(&wish.item).await?.ok_or_else(unnamed)?, self.group_id(&wish.group).await?);
        let mut body = template::provisioning(self.template(&item, group.as_deref()).await?, wish)?;
        annotate(&mut body, wish);
        if let Some(group) = &group {
            body["businessGroupId"] = json!(group);
        }
        let kind = digest(&json!([item, group, wish.description, wish.properties, wish.components, wish.lease_days]));
        let likeness = likeness(&item, wish.description.as_deref().unwrap_or_default());
        let title = wish.item.name.as_ref().unwrap_or(&item).clone();
        Ok(Order { item, kind, likeness, title, body })
    }

    /// The entry that an earlier run left for the same order, or a new one.
    pub(super) async fn claim(&self, order: &Order) -> Result<Claim<Proof>> {
        let text = format!("a deployment of {:?} from the apply of {:.0}", order.title, jiff::Timestamp::now());
        let journal = self.api.journal.labelled(Label { cloud: CLOUD.into(), text, place: json!(order.likeness) });
        loop {
            let claim = journal.claim_any(order.kind.clone(), self.api.proof(String::new())).await?;
            // What a run delivered before it ended in good order belongs to a resource that this one leaves out.
            if !(claim.delivered && self.api.settings.is_targeted) {
                return Ok(claim);
            }
        }
    }

    /// What an ended run requested, if it is there or on its way.
    pub async fn trace(&self, leftover: &Leftover) -> Result<Option<Left>> {
        let journal = &self.api.journal;
        let Some((likeness, proof)) = journal.place_of::<String>(leftover).zip(leftover.evidence()) else {
            return Ok(None);
        };
        let sent =
            if leftover.id.is_some() { Ok(leftover.id.clone()) } else { self.find_sent(&proof, &likeness).await };
        let trace = match sent {
            Err(Error::Unproven { id, .. }) => Trace::Likely(id),
            id => id?.map_or(Trace::Nothing, Trace::Proven),
        };
        let found = match trace.id() {
            Some(id) => self.read(id, None, |_| false).await?,
            None => Found::Gone,
        };
        let (trace, more) = match found {
            Found::Present(deployment) => (trace, format!(", named {:?}", deployment.name)),
            Found::Pending => (trace, ", not yet built".into()),
            Found::Gone => (Trace::Nothing, String::new()),
        };
        journal.conclude(leftover, &trace).await;
        Ok(trace.id().map(|id| Left { id: id.into(), text: leftover.sentence(&trace, &more) }))
    }

    /// Sends an order, or takes up the same request of an earlier run, and waits for it.
    pub(super) async fn provision(
        &self,
        order: Order,
        claim: &mut Claim<Proof>,
        limit: Duration,
    ) -> Result<Deployment, Failure<Deployment>> {
        let id = match self.request_once(order, claim, limit).await {
            // Nothing was made, or else the user decides and the next run must not ask again.
            Err(error @ (Error::Invalid { .. } | Error::Unproven { .. })) => {
                claim.abandon().await;
                return Err(error.into());
            }
            id => id?,
        };
        self.api.own(claim, &id).await?;

        let progress = self.watch(&id, limit).await?;
        let is_final = progress.is_final();
        let made = if is_final { self.look(&id).await? } else { None };
        if let Err(error) = progress.into_result() {
            if is_final && made.is_none() {
                claim.abandon().await;
            }
            return Err(Failure::leaving(made, error));
        }
        let lack = |made: &Option<_>| made.is_none().then(|| format!("request {id} shows no deployment"));
        Ok(present(self.api.confirm(made, || self.next_look(&id), lack).await?)?)
    }

    async fn request_once(&self, order: Order, claim: &mut Claim<Proof>, limit: Duration) -> Result<String> {
        let Order { item, likeness, mut body, .. } = order;
        if let Some(id) = self.inherited_request(claim, &likeness).await? {
            if claim.delivered {
                let problem = "the last apply made a deployment with these arguments that the state does not hold. Either \
                               the engine was killed before it stored its state, or the deployment was taken out on \
                               purpose. In that case apply again, which makes a new one";
                return Err(Error::Unproven { problem: problem.into(), id });
            }
            return Ok(id);
        }
        self.api.renew(claim, String::new()).await?;
        body["data"][NONCE] = json!(claim.evidence.nonce);
        let path = requests_of_item(&item);
        let post = || async { self.post(&path, &body).await.map_err(|error| error.of_sending("the request")) };
        self.api.submit(limit, post, || self.find_sent(&claim.evidence, &likeness)).await
    }

    /// The request that an earlier run sent, unless what it made has since been destroyed.
    async fn inherited_request(&self, claim: &Claim<Proof>, likeness: &str) -> Result<Option<String>> {
        let id = match &claim.id {
            None if claim.inherited => self.find_sent(&claim.evidence, likeness).await?,
            id => id.clone(),
        };
        let Some(id) = id else { return Ok(None) };
        let Some(request) = self.request(&id).await? else { return Ok(None) };
        let is_spent = request.progress().phase == Phase::Succeeded && self.look(&request.id).await?.is_none();
        Ok((!is_spent).then_some(request.id))
    }

    /// Looks for a request whose reply was lost.
    async fn find_sent(&self, proof: &Proof, ours: &str) -> Result<Option<String>> {
        let requests = self.unclaimed_requests(proof.since).await?;
        if let Some(proven) = requests.iter().find(|request| request.data()[NONCE] == proof.nonce.to_string()) {
            return Ok(Some(proven.id.clone()));
        }
        // A server that drops the nonce leaves only a likeness, which is no proof either way.
        let account = |user: &str| user.split('@').next().unwrap_or_default().to_lowercase();
        let keeps_nonces = requests.iter().any(|request| !request.data()[NONCE].is_null());
        let is_alike = |request: &&Request| {
            !keeps_nonces
                && likeness(&request.catalog_item_ref.id, &request.description) == ours
                && account(&request.requested_by) == account(self.identity().1)
        };
        let Some(request) = requests.iter().find(is_alike) else { return Ok(None) };
        let problem = format!(
            "the reply to a request was lost, and nothing proves whether {} is that request. If it is not, apply again",
            request.progress().request
        );
        Err(Error::Unproven { problem, id: request.id.clone() })
    }
}
