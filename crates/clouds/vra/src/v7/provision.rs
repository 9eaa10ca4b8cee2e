//! Sending a catalog request exactly once.
//!
//! Deployments have no names to be found by. So each request carries a nonce in a hidden property, and the journal has
//! the nonce before the request is sent.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::actions::annotate;
use super::catalog::requests_of_item;
use super::requests::Request;
use super::{Client, Deployment, Wish, template};
use crate::api::Phase;
use crate::text::digest;
use crate::{Error, Failure, Result, Subject};

const NONCE: &str = "__vmuster_request";

#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    nonce: Uuid,
    since: Timestamp,
}

/// A catalog request that is ready to be sent.
pub(super) struct Order {
    item: String,
    /// The same for all requests that would make the same deployment.
    kind: String,
    pub(super) body: serde_json::Value,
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
        Ok(Order { item, kind, body })
    }

    /// Sends an order, or takes up the same request of an earlier run, and waits for it.
    pub(super) async fn provision(
        &self,
        order: Order,
        wish: &Wish,
        limit: Duration,
    ) -> Result<Deployment, Failure<Deployment>> {
        let Order { item, kind, mut body } = order;
        let fresh = Evidence { nonce: Uuid::new_v4(), since: self.api.server_time() };
        let mut claim = self.api.journal.claim_any(kind, fresh.clone()).await?;
        let sent = async {
            if let Some(id) = self.inherited_request(&claim, &item, wish).await? {
                return Ok(id);
            }
            if claim.inherited {
                (claim.id, claim.evidence) = (None, fresh);
                claim.save().await?;
            }
            body["data"][NONCE] = json!(claim.evidence.nonce);
            let path = requests_of_item(&item);
            let find = || self.find_sent(&claim.evidence, &item, wish);
            self.api.submit(limit, || self.post(&path, &body), find).await
        };
        let id = match sent.await {
            // The user decides, so the next run must not ask again.
            Err(error @ Error::Unproven { .. }) => {
                claim.abandon().await;
                return Err(error.into());
            }
            id => id?,
        };
        claim.id = Some(id.clone());
        claim.save().await?;

        let progress = self.watch(&id, limit).await?;
        let made = if progress.is_final() { self.look(&id).await? } else { None };
        if progress.is_final() && made.is_none() {
            claim.abandon().await;
        }
        match progress.into_result() {
            Ok(()) => {
                Ok(made.ok_or_else(|| Error::NotDone(format!("request {id} succeeded, but made no deployment")))?)
            }
            Err(error) => Err(Failure::leaving(made, error)),
        }
    }

    /// The request that an earlier run sent, unless what it made has since been destroyed.
    async fn inherited_request(&self, claim: &Claim<Evidence>, item: &str, wish: &Wish) -> Result<Option<String>> {
        let id = match &claim.id {
            None if claim.inherited => self.find_sent(&claim.evidence, item, wish).await?,
            id => id.clone(),
        };
        let Some(id) = id else { return Ok(None) };
        let Some(request) = self.request(&id).await? else { return Ok(None) };
        let is_spent = request.progress().phase == Phase::Succeeded && self.look(&request.id).await?.is_none();
        Ok((!is_spent).then_some(request.id))
    }

    /// Looks for a request whose reply was lost.
    async fn find_sent(&self, evidence: &Evidence, item: &str, wish: &Wish) -> Result<Option<String>> {
        let requests = self.unclaimed_requests(evidence.since).await?;
        if let Some(ours) = requests.iter().find(|request| evidence.is_in(request)) {
            return Ok(Some(ours.id.clone()));
        }
        // A server that drops the nonce leaves only a likeness, which is no proof either way.
        let account = |user: &str| user.split('@').next().unwrap_or_default().to_lowercase();
        let keeps_nonces = requests.iter().any(|request| !request.data()[NONCE].is_null());
        let is_alike = |request: &&Request| {
            !keeps_nonces
                && request.catalog_item_ref.id == item
                && account(&request.requested_by) == account(self.identity().1)
                && request.description == wish.description.as_deref().unwrap_or_default()
        };
        let Some(request) = requests.iter().find(is_alike) else { return Ok(None) };
        let problem = format!(
            "the reply to a request was lost, and nothing proves whether {} is that request. If it is not, apply again",
            request.progress().request
        );
        Err(Error::Unproven { problem, id: request.id.clone() })
    }
}

impl Evidence {
    fn is_in(&self, request: &Request) -> bool {
        request.data()[NONCE] == self.nonce.to_string()
    }
}
