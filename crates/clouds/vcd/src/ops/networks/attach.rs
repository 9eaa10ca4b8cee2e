//! Adding and changing networks.

use vmuster_runtime::journal::Claim;

use super::{NetworkWish, networks_request};
use crate::api::Change;
use crate::ops::batch::{Call, Reply};
use crate::ops::workbench::Workbench;
use crate::ops::{Part, record};
use crate::xml::Element;
use crate::{Client, Error, Failure, Outcome, Result, Subject, Vapp, VappId, VappName, VappNetwork};

pub(crate) struct Attach {
    wish: Box<NetworkWish>,
    is_new: bool,
    pub(in crate::ops) reply: Reply<VappNetwork>,
}

/// An attach that passed its checks.
struct Accepted {
    call: Attach,
    parent: Option<String>,
    /// The evidence is the id of the vApp that lacked the network when we set out to add it.
    claim: Option<Claim<String>>,
}

impl Client {
    pub async fn attach_network(&self, vapp: &VappName, wish: NetworkWish) -> Outcome<VappNetwork> {
        self.merged(vapp, |reply| Call::Attach(Attach { wish: wish.into(), is_new: true, reply })).await
    }

    pub async fn update_network(&self, vapp: &VappName, wish: NetworkWish) -> Outcome<VappNetwork> {
        self.merged(vapp, |reply| Call::Attach(Attach { wish: wish.into(), is_new: false, reply })).await
    }

    /// The `NetworkConfig` of a network that does not exist yet.
    pub(in crate::ops) async fn network_config(&self, place: &VappName, wish: &NetworkWish) -> Result<Element> {
        Ok(wish.config(None, self.parent_href(place, wish).await?.as_deref()))
    }

    async fn parent_href(&self, place: &VappName, wish: &NetworkWish) -> Result<Option<String>> {
        let Some(name) = wish.parent_name() else { return Ok(None) };
        Ok(Some(self.0.api.url(&self.org_network_id(place, name).await?.path()).into()))
    }
}

impl Workbench<'_> {
    /// Adds or changes networks in one task, whoever made them.
    pub(in crate::ops) async fn ensure_networks(&mut self, wishes: &[NetworkWish]) -> Result<()> {
        let mut parents = Vec::new();
        for wish in wishes {
            parents.push(self.client.parent_href(self.name, wish).await?);
        }
        let pairs = || wishes.iter().zip(parents.iter().map(Option::as_deref));
        self.change(|vapp| networks_request(vapp, pairs())).await?;
        pairs().try_for_each(|(wish, parent)| self.verified_network(wish, parent).map(drop))
    }

    /// Writes all the networks in one task, and each alone if that fails.
    pub(in crate::ops) async fn attach_networks(&mut self, calls: Vec<Attach>) {
        let mut accepted = Vec::new();
        for call in calls {
            match self.check_attach(&call).await {
                Ok((parent, claim)) => accepted.push(Accepted { call, parent, claim }),
                Err(error) => drop(call.reply.send(Err(error.into()))),
            }
        }
        let together = self.change(|vapp| write_networks(vapp, &accepted)).await;
        let try_alone = accepted.len() > 1 && together.as_ref().is_err_and(super::may_be_anothers_fault);
        for one in accepted {
            let outcome = if try_alone {
                self.change(|vapp| write_networks(vapp, std::slice::from_ref(&one))).await
            } else {
                together.clone()
            };
            self.answer_attach(one, outcome).await;
        }
    }

    async fn check_attach(&self, call: &Attach) -> Result<(Option<String>, Option<Claim<String>>)> {
        let name = call.wish.name();
        let existing = self.vapp.network_named(name);
        let parent = self.client.parent_href(self.name, &call.wish).await?;
        if !call.is_new {
            let gone = format!("vApp {:?} no longer has the network {name:?}", self.name.name);
            let same = existing.filter(|network| network.kind == call.wish.kind());
            return same.map(|_| (parent, None)).ok_or_else(|| Error::invalid(Subject::Name, gone));
        }
        let mut claim = self.client.claim(self.name, Part::Network(name), self.vapp.id.to_string()).await?;
        if let Some(network) = existing {
            let ours = claim.inherited
                && VappId::parse(&claim.evidence) == Some(self.vapp.id)
                && call.wish.could_have_made(network, parent.as_deref())
                && claim.id.as_ref().is_none_or(|id| *id == network.id.to_string());
            if !ours {
                claim.abandon().await;
                return Err(Part::Network(name).name_taken(self.name));
            }
        } else if claim.inherited {
            (claim.id, claim.evidence) = (None, self.vapp.id.to_string());
            claim.save().await?;
        }
        Ok((parent, Some(claim)))
    }

    async fn answer_attach(&self, Accepted { call, parent, claim }: Accepted, outcome: Result<()>) {
        let network = self.vapp.network_named(call.wish.name());
        match (claim, network) {
            (Some(mut claim), Some(network)) => record(&mut claim, network.id).await,
            (Some(claim), None) if !outcome.as_ref().is_err_and(Error::is_transient) => claim.abandon().await,
            _ => {}
        }
        let verified = outcome.and_then(|()| self.verified_network(&call.wish, parent.as_deref()).cloned());
        let _ = call.reply.send(verified.map_err(|error| Failure::leaving(error, network.cloned())));
    }

    fn verified_network(&self, wish: &NetworkWish, parent: Option<&str>) -> Result<&VappNetwork> {
        let network = self.vapp.network_named(wish.name()).filter(|network| wish.is_met_by(network, parent));
        network.ok_or_else(|| Error::NotApplied(format!("the network {:?}", wish.name())))
    }
}

fn write_networks(vapp: &Vapp, accepted: &[Accepted]) -> Option<Change> {
    networks_request(vapp, accepted.iter().map(|one| (&*one.call.wish, one.parent.as_deref())))
}
