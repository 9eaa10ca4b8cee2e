//! The organization networks of a vApp.

use vmuster_runtime::journal::Claim;

use super::batch::{Call, Reply};
use super::workbench::Workbench;
use super::{Part, record};
use crate::api::Change;
use crate::xml::Element;
use crate::{Client, Error, Failure, NetworkId, Outcome, Power, Result, Subject, Vapp, VappId, VappName, VappNetwork};

#[derive(Clone, Debug)]
pub struct OrgNetworkWish {
    pub name: String,
    pub fenced: bool,
    pub retain_addresses: bool,
}

pub(crate) struct Attach {
    wish: OrgNetworkWish,
    is_new: bool,
    pub(super) reply: Reply<VappNetwork>,
}

pub(crate) struct Detach {
    name: String,
    may_restart: bool,
    pub(super) reply: Reply<()>,
}

/// An attach that passed its checks.
struct Accepted {
    call: Attach,
    parent: String,
    /// The evidence is the id of the vApp that lacked the network when we set out to add it.
    claim: Option<Claim<String>>,
}

impl Client {
    pub async fn attach_org_network(&self, vapp: &VappName, wish: OrgNetworkWish) -> Outcome<VappNetwork> {
        self.merged(vapp, |reply| Call::Attach(Attach { wish, is_new: true, reply })).await
    }

    pub async fn update_org_network(&self, vapp: &VappName, wish: OrgNetworkWish) -> Outcome<VappNetwork> {
        self.merged(vapp, |reply| Call::Attach(Attach { wish, is_new: false, reply })).await
    }

    /// With `may_restart`, running VMs are stopped for the removal and started again.
    pub async fn detach_network(&self, vapp: &VappName, name: &str, id: NetworkId, may_restart: bool) -> Result<()> {
        let call = |reply| Call::Detach(Detach { name: name.into(), may_restart, reply });
        self.merged(vapp, call).await.map_err(|failure| failure.error)?;
        self.settle(id).await;
        Ok(())
    }
}

impl Workbench<'_> {
    /// Writes all the networks in one task, and each alone if that fails.
    pub(super) async fn attach_networks(&mut self, calls: Vec<Attach>) {
        let mut accepted = Vec::new();
        for call in calls {
            match self.check(&call).await {
                Ok((parent, claim)) => accepted.push(Accepted { call, parent, claim }),
                Err(error) => drop(call.reply.send(Err(error.into()))),
            }
        }
        let together = self.change(|vapp| write_networks(vapp, &accepted)).await;
        let may_be_anothers_fault =
            |error: &Error| accepted.len() > 1 && error.refusal().is_some() && !error.is_transient();
        let try_alone = together.as_ref().is_err_and(may_be_anothers_fault);
        for one in accepted {
            let outcome = if try_alone {
                self.change(|vapp| write_networks(vapp, std::slice::from_ref(&one))).await
            } else {
                together.clone()
            };
            self.answer(one, outcome).await;
        }
    }

    async fn check(&self, call: &Attach) -> Result<(String, Option<Claim<String>>)> {
        let name = &call.wish.name;
        let existing = self.vapp.network_named(name);
        if !call.is_new {
            let gone = || {
                Error::invalid(
                    Subject::OrgNetwork,
                    format!("vApp {:?} no longer has the network {name:?}", self.name.name),
                )
            };
            return existing.map(|_| (String::new(), None)).ok_or_else(gone);
        }
        let parent = self.client.org_network_id(self.name, name).await?;
        let mut claim = self.client.claim(self.name, Part::Network(name), self.vapp.id.to_string()).await?;
        if let Some(network) = existing {
            let ours = claim.inherited
                && VappId::parse(&claim.evidence) == Some(self.vapp.id)
                && network.parent == Some(parent)
                && claim.id.as_ref().is_none_or(|id| *id == network.id.to_string());
            if !ours {
                claim.abandon().await;
                return Err(Part::Network(name).name_taken(self.name));
            }
        } else if claim.inherited {
            (claim.id, claim.evidence) = (None, self.vapp.id.to_string());
            claim.save().await?;
        }
        Ok((self.client.0.api.url(&parent.path()).into(), Some(claim)))
    }

    async fn answer(&self, Accepted { call, claim, .. }: Accepted, outcome: Result<()>) {
        let network = self.vapp.network_named(&call.wish.name).cloned();
        match (claim, &network) {
            (Some(mut claim), Some(network)) => record(&mut claim, network.id).await,
            (Some(claim), None) if !outcome.as_ref().is_err_and(Error::is_transient) => claim.abandon().await,
            _ => {}
        }
        let _ = call.reply.send(match (outcome, network) {
            (Ok(()), Some(network)) if call.wish.is_met_by(&network) => Ok(network),
            (Ok(()), network) => {
                Err(Failure::leaving(Error::NotApplied(format!("the network {:?}", call.wish.name)), network))
            }
            (Err(error), network) => Err(Failure::leaving(error, network)),
        });
    }

    pub(super) async fn detach_network(&mut self, call: Detach) {
        let outcome = self.detach(&call.name, call.may_restart).await;
        let _ = call.reply.send(outcome.map_err(Failure::from));
    }

    /// From 10.4.1 on, a deployed vApp keeps its networks. Stopping one that has no deployed VM disturbs no one.
    async fn detach(&mut self, name: &str, may_restart: bool) -> Result<()> {
        if self.vapp.network_named(name).is_none() {
            return Ok(());
        }
        self.settle(|_| true).await?;
        let running: Vec<_> =
            self.vapp.vms.iter().filter(|vm| vm.status.power() == Some(Power::On)).map(|vm| vm.id).collect();
        let remove = async {
            if may_restart || self.vapp.vms.iter().all(|vm| !vm.deployed) {
                self.stop().await?;
            }
            self.change(|vapp| vapp.network_named(name).map(|network| Change::delete(network.id.path()))).await
        };
        let removed = remove.await;
        let restarted = if may_restart { self.power(running, Power::On).await } else { Ok(()) };
        removed.and(restarted)
    }
}

impl OrgNetworkWish {
    fn is_met_by(&self, network: &VappNetwork) -> bool {
        (network.fenced, network.retain_addresses) == (self.fenced, self.retain_addresses)
    }

    fn apply_to(&self, config: &mut Element) {
        if let Some(configuration) = config.child_mut("Configuration") {
            configuration.set("FenceMode", if self.fenced { "natRouted" } else { "bridged" }, &["ParentNetwork"]);
            configuration.set("RetainNetInfoAcrossDeployments", self.retain_addresses, &["FenceMode"]);
        }
    }
}

fn write_networks(vapp: &Vapp, accepted: &[Accepted]) -> Option<Change> {
    networks_request(vapp, accepted.iter().map(|one| (&one.call.wish, one.parent.as_str())))
}

/// The write that meets each wish and keeps every other network, or `None` if all are met. New ones need a parent href.
pub(super) fn networks_request<'a>(
    vapp: &Vapp,
    wishes: impl Iterator<Item = (&'a OrgNetworkWish, &'a str)>,
) -> Option<Change> {
    let mut configs: Vec<Element> = vapp.networks.iter().map(|network| network.element.clone()).collect();
    let mut changed = false;
    for (wish, parent) in wishes {
        let index = match vapp.networks.iter().position(|network| network.name == wish.name) {
            Some(index) if wish.is_met_by(&vapp.networks[index]) => continue,
            Some(index) => index,
            None => {
                let configuration =
                    Element::new("Configuration").child(Element::new("ParentNetwork").attribute("href", parent));
                configs.push(Element::new("NetworkConfig").attribute("networkName", &wish.name).child(configuration));
                configs.len() - 1
            }
        };
        wish.apply_to(&mut configs[index]);
        changed = true;
    }
    let section = Element::section("NetworkConfigSection").children(configs);
    changed
        .then(|| Change::put(format!("{}/networkConfigSection/", vapp.id.path())).body("networkConfigSection", section))
}
