//! The real state of many VMs, from a few lists.

use std::collections::HashMap;

use futures_util::future::{try_join_all, try_join3};
use vmuster_azure::compute::Power as State;
use vmuster_azure::{Error, Fields, Kind, Object, ResourceId};

use super::disks::DATA_DISKS;
use super::site::Site;
use super::vms::{dynamic_addresses, nic_ids};
use crate::{ObservedVm, Power};

/// Up to this many things are cheaper to ask for one by one.
pub(super) const FEW: usize = 2;

pub(super) type Listed = HashMap<ResourceId, Object>;

impl Site {
    /// All of a kind in the deployment's group.
    pub(super) async fn listed(&self, kind: Kind) -> Result<Listed, Error> {
        let all = match self.client.list(&self.group, kind).await {
            Err(error) if error.has_code(&["ResourceGroupNotFound"]) => Vec::new(),
            listed => listed?,
        };
        Ok(all.into_iter().filter_map(|object| Some((ResourceId::recognise(object.text("/id"))?, object))).collect())
    }

    /// A list may lag, so what it lacks is asked for alone.
    pub(super) async fn among(&self, listed: &Listed, id: &ResourceId) -> Result<Option<Object>, Error> {
        match listed.get(id) {
            Some(object) => Ok(Some(object.clone())),
            None => self.client.get(id).await,
        }
    }

    /// A role may cover the group and not the subscription, which is all that this list is offered for.
    async fn listed_power(&self) -> Result<HashMap<ResourceId, State>, Error> {
        match self.client.power_of_all().await {
            Err(error) if error.status() == Some(403) => Ok(HashMap::new()),
            listed => listed,
        }
    }

    pub(super) async fn observe_vms(&self, ids: &[ResourceId]) -> Result<Vec<Option<ObservedVm>>, Error> {
        let mut lists = (Listed::new(), Listed::new(), HashMap::new());
        if ids.len() > FEW {
            lists = try_join3(self.listed(Kind::Vm), self.listed(Kind::Nic), self.listed_power()).await?;
        }
        let answers: Vec<_> = ids.iter().map(|id| self.observe_vm(id, &lists)).collect();
        try_join_all(answers).await
    }

    async fn observe_vm(
        &self,
        id: &ResourceId,
        (vms, nics, states): &(Listed, Listed, HashMap<ResourceId, State>),
    ) -> Result<Option<ObservedVm>, Error> {
        let Some(vm) = self.among(vms, id).await? else { return Ok(None) };
        let state = match states.get(id) {
            Some(state) => *state,
            None => self.client.power(id).await?,
        };
        let mut own = Vec::new();
        for nic in nic_ids(&vm) {
            own.extend(self.among(nics, &nic).await?);
        }
        // Azure changes the case of a group's name, and ids are on record as they were made.
        let spelt = |disk: ResourceId| {
            let ours = (disk.group() == self.group).then(|| self.id(Kind::Disk, None, &[disk.name()]).ok());
            ours.flatten().unwrap_or(disk).to_string()
        };
        let disks = vm.items(DATA_DISKS).iter().filter_map(|disk| ResourceId::recognise(disk.text("/managedDisk/id")));
        let disks = Some(disks.map(spelt).collect());
        Ok(Some(ObservedVm { power: power(state), addresses: dynamic_addresses(&own), disks }))
    }
}

pub(super) fn power(state: State) -> Power {
    match state {
        State::Running | State::Starting => Power::On,
        State::Stopping | State::Stopped | State::Deallocating | State::Deallocated => Power::Off,
        State::Unknown => Power::Unknown,
    }
}
