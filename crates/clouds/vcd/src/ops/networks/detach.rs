//! Removing networks.

use super::may_be_anothers_fault;
use super::wish::replace_networks;
use crate::api::Change;
use crate::ops::batch::{Call, Reply};
use crate::ops::workbench::Workbench;
use crate::{Client, Error, Failure, NetworkId, Power, Result, Vapp, VappName, VappNetwork};

pub(crate) struct Detach {
    id: NetworkId,
    may_restart: bool,
    pub(in crate::ops) reply: Reply<()>,
}

impl Client {
    /// With `may_restart`, running VMs are stopped for the removal and started again.
    pub async fn detach_network(&self, vapp: &VappName, id: NetworkId, may_restart: bool) -> Result<()> {
        let call = |reply| Call::Detach(Detach { id, may_restart, reply });
        self.merged(vapp, call).await.map_err(|failure| failure.error)?;
        self.settle(id).await;
        Ok(())
    }
}

impl Workbench<'_> {
    pub(in crate::ops) async fn detach_networks(&mut self, calls: Vec<Detach>) {
        // A removal that may not stop VMs must not succeed only because another one may.
        let is_running = self.vapp.vms.iter().any(|vm| vm.deployed);
        let (restarting, gentle): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| is_running && call.may_restart);
        for (calls, may_restart) in [(gentle, false), (restarting, true)] {
            // One that is gone gets a name that no network has. Another of its old name is someone else's.
            let name = |call: &Detach| {
                self.vapp.networks.iter().find(|network| network.id == call.id).map(|network| network.name.clone())
            };
            let names: Vec<_> = calls.iter().map(|call| name(call).unwrap_or_default()).collect();
            let outcomes = self.remove_each_network(&names, may_restart).await;
            for (call, outcome) in calls.into_iter().zip(outcomes) {
                let _ = call.reply.send(outcome.map_err(Failure::from));
            }
        }
    }

    /// With `may_restart`, running VMs are stopped once for all the removals and started again.
    pub(in crate::ops) async fn remove_networks(&mut self, names: &[String], may_restart: bool) -> Result<()> {
        self.remove_each_network(names, may_restart).await.into_iter().collect()
    }

    /// From 10.4.1 on, a deployed vApp keeps its networks. Stopping one that has no deployed VM disturbs no one.
    async fn remove_each_network(&mut self, names: &[String], may_restart: bool) -> Vec<Result<()>> {
        if names.iter().all(|name| self.vapp.network_named(name).is_none()) {
            return vec![Ok(()); names.len()];
        }
        if let Err(error) = self.settle(|_| true).await {
            return vec![Err(error); names.len()];
        }
        let running: Vec<_> =
            self.vapp.vms.iter().filter(|vm| vm.status.power() == Some(Power::On)).map(|vm| vm.id).collect();
        let together = async {
            if may_restart || self.vapp.vms.iter().all(|vm| !vm.deployed) {
                self.stop().await?;
            }
            match self.change(|vapp| remove_idle_networks(vapp, names)).await {
                Err(error) if may_be_anothers_fault(&error) => Ok(()),
                outcome => outcome,
            }
        };
        let mut outcomes = vec![together.await; names.len()];
        for (name, outcome) in names.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.is_ok()) {
            *outcome = self.delete_network(name).await;
        }
        let restarted = if may_restart { self.power(running, Power::On).await } else { Ok(()) };
        outcomes.into_iter().map(|outcome| outcome.and(restarted.clone())).collect()
    }

    async fn delete_network(&mut self, name: &str) -> Result<()> {
        self.change(|vapp| vapp.network_named(name).map(|network| Change::delete(network.id.path()))).await?;
        match self.vapp.network_named(name) {
            Some(_) => Err(Error::NotApplied(format!("the removal of the network {name:?}"))),
            None => Ok(()),
        }
    }
}

/// One write that drops several networks. Any that may be in use is left to a `DELETE`, where the server checks that.
fn remove_idle_networks(vapp: &Vapp, names: &[String]) -> Option<Change> {
    let goes =
        |network: &&VappNetwork| !vapp.deployed && names.contains(&network.name) && !vapp.has_nic_on(&network.name);
    let (going, staying): (Vec<_>, Vec<_>) = vapp.networks.iter().partition(goes);
    (going.len() > 1).then(|| replace_networks(vapp, staying.into_iter().map(|network| network.element.clone())))
}
