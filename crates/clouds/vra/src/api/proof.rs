//! What the journal holds of a new deployment, from before its request until the state has it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::Api;
use crate::{Error, Failure, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proof {
    /// It goes with the request, and vRA stores it.
    #[serde(default)]
    pub(crate) nonce: Uuid,
    pub(crate) since: Timestamp,
    /// Stands for what was requested.
    #[serde(default)]
    pub(crate) purpose: String,
    /// Whether the deployment was returned to an engine, whose state may then hold it.
    #[serde(default)]
    pub(crate) is_delivered: bool,
}

/// A deployment that an ended run requested.
pub struct Left {
    /// It imports the deployment.
    pub id: String,
    /// A sentence for the user.
    pub text: String,
}

impl Api {
    pub(crate) fn proof(&self, purpose: String) -> Proof {
        Proof { nonce: Uuid::new_v4(), since: self.server_time(), purpose, is_delivered: false }
    }

    /// Readies a claim for a new request, once nothing is left of what an earlier run made under it.
    pub(crate) async fn renew(&self, claim: &mut Claim<Proof>, purpose: String) -> Result<()> {
        if claim.inherited {
            (claim.id, claim.evidence, claim.delivered) = (None, self.proof(purpose), false);
            claim.save().await?;
        }
        Ok(())
    }

    /// Records that the claim made `id`.
    ///
    /// A plan settles the entry of each deployment in the state, so what is left belongs to no resource. That does not
    /// hold for a plan that leaves resources out.
    pub(crate) async fn own(&self, claim: &mut Claim<Proof>, id: &str) -> Result<()> {
        if claim.evidence.is_delivered && self.settings.is_targeted {
            let problem = "an earlier run made a deployment with these arguments, and the state may hold it under a \
                           resource that this run leaves out. Apply once without -target, which settles that";
            return Err(Error::Unproven { problem: problem.into(), id: id.into() });
        }
        (claim.id, claim.evidence.is_delivered, claim.delivered) = (Some(id.into()), false, false);
        Ok(claim.save().await?)
    }

    /// Returns the outcome of a create, and notes any deployment in it as on its way into the state.
    pub(crate) async fn deliver<D>(
        &self,
        mut claim: Claim<Proof>,
        outcome: Result<D, Failure<D>>,
    ) -> Result<D, Failure<D>> {
        if let Some(id) = claim.id.clone().filter(|_| outcome.as_ref().err().is_none_or(|it| it.left.is_some())) {
            claim.evidence.is_delivered = true;
            // A full disk is no reason to keep a deployment from the state.
            let _ = claim.save().await;
            self.journal.deliver(id);
        }
        outcome
    }
}
