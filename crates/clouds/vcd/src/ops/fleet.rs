//! For a caller whose names are its own alone, and who keeps nothing but ids. It needs no proof of what it made.

use std::sync::Arc;

use futures_util::future::join_all;

use super::vms::{Request, existing};
use super::workbench::Workbench;
use crate::api::Query;
use crate::directory::{IpScope, NetworkBody};
use crate::model::Record;
use crate::{
    Client, Composition, DiskId, Error, NetworkWish, NewVm, Outcome, Result, Status, Vapp, VappId, VappName, VdcId,
    VmId, VmView,
};

/// A row in the list of vApps.
#[derive(Clone, Debug)]
pub struct VappListing {
    pub id: VappId,
    pub name: VappName,
    pub vdc: VdcId,
    /// A hint: the list may lag, or leave the number out.
    pub has_vms: bool,
}

impl Client {
    /// The server and the organization. Whatever the login, ids mean the same wherever this is the same.
    pub fn endpoint(&self) -> String {
        format!("{}, organization {}", self.0.api.url(""), self.org_on_server(self.org()).to_lowercase())
    }

    /// The name of the user, which is `system` for any System user.
    pub async fn user(&self) -> Result<String> {
        self.0.api.user_name().await
    }

    /// The vApps whose names start with `prefix`, in any VDC.
    pub async fn list_vapps(&self, prefix: &str) -> Result<Vec<VappListing>> {
        let rows = self.0.api.query(Query::new("vApp").matching("name", &[&format!("{prefix}*")])).await?.records;
        let mut listings = Vec::new();
        for row in rows.iter().filter(|row| row.get("name").starts_with(prefix)) {
            listings.push(VappListing {
                id: row.id("href", VappId::parse)?,
                name: self.place_of(row, "name").await?,
                vdc: row.id("vdc", VdcId::parse)?,
                has_vms: row.get("numberOfVMs") != "0" && !row.get("numberOfVMs").is_empty(),
            });
        }
        Ok(listings)
    }

    /// Reads a vApp once no task works on it or on its VMs. `None` means that it is gone.
    pub async fn vapp_at_rest(&self, name: &VappName, id: VappId) -> Result<Option<Arc<Vapp>>> {
        let Some(mut bench) = Workbench::open(self, name, id).await? else { return Ok(None) };
        match bench.settle(|_| true).await {
            Err(_) if bench.is_gone => Ok(None),
            settled => settled.map(|()| Some(bench.vapp.clone())),
        }
    }

    /// The vApp that holds a VM. `None` if this user has no such VM.
    pub async fn locate_vm(&self, id: VmId) -> Result<Option<VappName>> {
        self.locate("vm", &id.to_string(), &id.path(), "containerName").await
    }

    /// The VDC and the name of a disk. `None` if this user has no such disk.
    pub async fn locate_disk(&self, id: DiskId) -> Result<Option<VappName>> {
        self.locate("disk", &id.to_string(), &id.path(), "name").await
    }

    /// The disks of this name, in any VDC.
    pub async fn disks_named(&self, name: &str) -> Result<Vec<(VappName, DiskId)>> {
        let mut disks = Vec::new();
        for row in self.0.api.query(Query::new("disk").exactly("name", name)).await?.records {
            disks.push((self.place_of(&row, "name").await?, row.id("href", DiskId::parse)?));
        }
        Ok(disks)
    }

    /// Tells the journal that the caller can find this disk again.
    pub async fn acknowledge_disk(&self, id: DiskId) {
        self.settle(id).await;
    }

    /// Reads a VM without its vApp, which may be large.
    pub async fn vm_alone(&self, id: VmId) -> Result<Option<crate::Vm>> {
        self.0.api.get_visible(&id.path()).await
    }

    /// Looks up all that a new VM names, and changes nothing.
    pub async fn check_vm(&self, place: &VappName, new: NewVm) -> Result<()> {
        self.vdc_id(place).await?;
        Box::pin(self.recipe(place, new)).await.map(drop)
    }

    /// The subnets of a network. It fails unless the VDC can use that network.
    pub async fn network_scopes(&self, place: &VappName, name: &str) -> Result<Vec<IpScope>> {
        let id = self.org_network_id(place, name).await?;
        // A user may be allowed to join a network and not to view it.
        Ok(self.0.api.get_visible::<NetworkBody>(&id.path()).await?.unwrap_or_default().scopes)
    }

    /// Makes these VMs in one task, with their vApp if there is none. A VM that has one of the names is finished.
    pub async fn provide_vms(
        &self,
        name: &VappName,
        networks: Vec<NetworkWish>,
        vms: Vec<NewVm>,
    ) -> Result<Vec<Outcome<VmView>>> {
        // An earlier run may have left one whose making failed. It takes no change but its deletion.
        let found = self.find_vapp(name).await?;
        if let Some(vapp) = found.filter(|vapp| vapp.status == Status::FAILED_CREATION && vapp.vms.is_empty()) {
            Box::pin(self.delete_vapp(name, vapp.id, Some(&[]))).await?;
        }
        if self.vapp_id(name).await?.is_none() {
            let composition = Composition { networks: networks.clone(), add: vms.clone(), ..Composition::default() };
            let mut composed = Box::pin(self.create_composed(name, composition)).await;
            if let Some(vapp) = &composed.vapp {
                self.settle(vapp.id).await;
            }
            match composed.error {
                // Another call has made it in the meantime.
                Some(Error::NameTaken { .. }) => {}
                Some(error) if composed.vms.is_empty() => return Err(error),
                _ => {
                    let spared = || Err(Error::Stuck("another VM of its vApp could not be asked for".into()).into());
                    return Ok(vms.iter().map(|vm| composed.vms.remove(&vm.name).unwrap_or_else(spared)).collect());
                }
            }
        }
        let vapp = self.find_vapp(name).await?.ok_or_else(|| name.missing())?;
        if networks.iter().any(|network| vapp.network_named(network.name()).is_none()) {
            let composition = Composition { networks, ..Composition::default() };
            Box::pin(self.update_composed(name, vapp.id, composition)).await.error.map_or(Ok(()), Err)?;
        }
        let mut calls = Vec::new();
        for vm in vms {
            let recipe = Box::pin(self.recipe(name, vm)).await?;
            calls.push(self.call(name, Request::Finish(Box::new(recipe))));
        }
        Ok(join_all(calls).await.into_iter().map(existing).collect())
    }

    /// A list may lag, so absence counts only if the entity itself cannot be read either.
    async fn locate(&self, kind: &'static str, urn: &str, path: &str, name: &str) -> Result<Option<VappName>> {
        let api = &self.0.api;
        let mut backoff = api.backoff();
        loop {
            if let Some(row) = api.query(Query::new(kind).matching("id", &[urn])).await?.records.first() {
                return self.place_of(row, name).await.map(Some);
            }
            match api.fetch(path).await {
                Err(error) if error.is_invisible() => return Ok(None),
                outcome => drop(outcome?),
            }
            backoff.pause_or(Error::Stuck(format!("{urn} exists, but Cloud Director does not list it"))).await?;
        }
    }

    async fn place_of(&self, row: &Record, name: &str) -> Result<VappName> {
        let org = self.org().to_lowercase();
        let vdc = self.vdc_name(&org, row.id("vdc", VdcId::parse)?).await?;
        Ok(VappName { org, vdc, name: row.get(name).into() })
    }
}
