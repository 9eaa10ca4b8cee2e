//! Creating, changing and deleting a vApp itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::founding::Founding;
use super::requests;
use super::workbench::Workbench;
use crate::api::Change;
use crate::error::choices;
use crate::model::write_properties;
use crate::xml::{Element, Vcloud};
use crate::{
    Client, Error, Failure, Lease, MetadataWish, Outcome, Power, Properties, Result, StartStep, Status, Subject,
    TemplateId, TemplateName, Vapp, VappId, VappName, VmId, VmWish,
};

/// A `None` leaves that setting as it is.
#[derive(Clone, Debug, Default)]
pub struct VappWish {
    pub description: Option<String>,
    pub lease: Option<Lease>,
    pub properties: Option<Properties>,
    pub metadata: Option<MetadataWish>,
    /// The power of all of its VMs.
    pub power: Option<Power>,
}

#[derive(Clone, Copy, Debug)]
pub enum CloneSource {
    Template(TemplateId),
    Vapp(VappId),
}

impl Client {
    /// Creates an empty vApp, or finishes the one that an earlier run began.
    pub async fn create_vapp(&self, name: &VappName, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        let description = wish.description.as_deref().unwrap_or_default();
        let body = requests::composition("ComposeVAppParams", &name.name, description)
            .children(requests::instantiation(wish.lease.map(Lease::to_element)));
        let founding = Founding { action: "composeVApp", body, holds_vms: false, sources: BTreeSet::new() };
        self.found(name, founding).await?.conclude(wish).await
    }

    /// Copies a template or a vApp as it is, in one task. With `move_source`, the source is deleted.
    pub async fn clone_vapp(
        &self,
        name: &VappName,
        source: CloneSource,
        move_source: bool,
        wish: &VappWish,
    ) -> Outcome<Arc<Vapp>> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        let (action, root, path, sources) = match source {
            CloneSource::Template(id) => {
                ("instantiateVAppTemplate", "InstantiateVAppTemplateParams", id.path(), BTreeSet::new())
            }
            CloneSource::Vapp(id) => ("cloneVApp", "CloneVAppParams", id.path(), BTreeSet::from([id])),
        };
        let starts = wish.power == Some(Power::On);
        let body = requests::composition(root, &name.name, wish.description.as_deref().unwrap_or_default())
            .attribute("deploy", true)
            .attribute("powerOn", starts)
            .child(Element::reference("Source", self.0.api.url(&path)))
            .leaf("IsSourceDelete", move_source)
            .optional_leaf("AllEULAsAccepted", sources.is_empty().then_some(true));
        let mut bench = match self.found(name, Founding { action, body, holds_vms: true, sources }).await {
            Err(failure) if failure.error.is_invisible() => {
                return Err(self.explain_source(name, source, failure.error).await.into());
            }
            outcome => outcome?,
        };
        // The copy of a running vApp holds that one's memory, and must not wake up as its twin.
        if starts && bench.vapp.status == Status::SUSPENDED {
            let discard = |vapp: &Vapp| {
                (vapp.status == Status::SUSPENDED).then(|| requests::discard_suspended_state(&vapp.id.path()))
            };
            bench.change(discard).await.map_err(|error| Failure::leaving(error, Some(bench.vapp.clone())))?;
        }
        bench.conclude(wish).await
    }

    async fn explain_source(&self, name: &VappName, source: CloneSource, refusal: Error) -> Error {
        let (is_missing, id) = match source {
            CloneSource::Template(id) => (self.template(name, &TemplateName::Id(id)).await.is_err(), id.to_string()),
            CloneSource::Vapp(id) => {
                (matches!(self.0.api.get_visible::<Vapp>(&id.path()).await, Ok(None)), id.to_string())
            }
        };
        if is_missing {
            Error::invalid(Subject::Argument("source_id"), format!("there is no {id} that this user can see"))
        } else {
            refusal
        }
    }

    pub async fn update_vapp(&self, name: &VappName, id: VappId, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        Workbench::open(self, name, id).await?.ok_or_else(|| name.missing())?.conclude(wish).await
    }

    /// Deletes a vApp with all that it holds. With `only_holding`, it refuses while there is any other VM in it.
    pub async fn delete_vapp(&self, name: &VappName, id: VappId, only_holding: Option<&[VmId]>) -> Result<()> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        if let Some(mut bench) = Workbench::open(self, name, id).await? {
            // A task that is under way may be adding a VM, or deleting the vApp for an earlier run.
            match bench.settle(|_| true).await {
                Err(_) if bench.is_gone => {}
                settled => {
                    settled?;
                    let others =
                        bench.vapp.vms.iter().filter(|vm| only_holding.is_some_and(|ours| !ours.contains(&vm.id)));
                    let others: Vec<_> = others.map(|vm| vm.name.as_str()).collect();
                    if !others.is_empty() {
                        return Err(Error::UnmanagedVms(choices(others)));
                    }
                    bench.delete().await?;
                }
            }
        }
        self.settle(id).await;
        Ok(())
    }
}

impl Workbench<'_> {
    async fn conclude(mut self, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        match Box::pin(self.fulfil(wish)).await {
            Ok(()) => Ok(self.vapp.clone()),
            Err(error) => Err(Failure::leaving(error, Some(self.vapp.clone()))),
        }
    }

    pub(super) async fn fulfil(&mut self, wish: &VappWish) -> Result<()> {
        let path = self.vapp.id.path();
        if let Some(text) = &wish.description {
            self.change(|vapp| (vapp.description != *text).then(|| requests::recompose(vapp, text, []))).await?;
        }
        if let Some(lease) = wish.lease {
            let write = || {
                Change::put(format!("{path}/leaseSettingsSection/")).body("leaseSettingsSection", lease.to_element())
            };
            self.change(|vapp| (vapp.lease != Some(lease)).then(write)).await?;
            if self.vapp.lease != Some(lease) {
                return Err(Error::NotApplied("the lease, which may be longer than the organization allows".into()));
            }
        }
        if let Some(properties) = &wish.properties {
            self.change(|vapp| (vapp.properties != *properties).then(|| write_properties(&path, properties))).await?;
        }
        if let Some(metadata) = &wish.metadata {
            self.client.write_metadata(&path, metadata).await?;
        }
        match wish.power {
            Some(power) => self.power_all(power).await,
            None => Ok(()),
        }
    }

    pub(super) async fn set_start_order(&mut self, wishes: &[(String, StartStep)]) -> Result<()> {
        let needed = |vapp: &Vapp| {
            let vms: Vec<_> = vapp.vms.iter().map(|vm| vm.name.as_str()).collect();
            let write = || {
                Change::put(format!("{}/startupSection/", vapp.id.path()))
                    .body("startupSection", vapp.startup.to_element(&vms, wishes))
            };
            (!vapp.startup.meets(&vms, wishes)).then(write)
        };
        self.change(needed).await
    }

    /// Undeploys the vApp. The server has the last word on whether anything was running.
    pub(super) async fn stop(&mut self) -> Result<()> {
        let in_use = |vapp: &Vapp| vapp.deployed || vapp.vms.iter().any(|vm| vm.deployed);
        match self.change(|vapp| in_use(vapp).then(|| requests::undeploy(&vapp.id.path()))).await {
            Err(Error::Refused(refusal)) if refusal.status == 400 && self.vapp.vms.iter().all(|vm| !vm.deployed) => {
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub(super) async fn delete(&mut self) -> Result<()> {
        let api = &self.client.0.api;
        let mut backoff = api.backoff();
        let mut second_chance = true;
        loop {
            self.settle(|_| true).await?;
            self.stop().await?;
            self.release_disks().await?;
            match api.run(&Change::delete(self.vapp.id.path())).await {
                Ok(()) => break,
                Err(error) if error.is_transient() || error.is_invisible() => backoff.pause_or(error).await?,
                Err(error) if error.is_internal_task_failure() && std::mem::take(&mut second_chance) => {}
                Err(error) => return Err(error),
            }
            // The delete may be under way, and then the vApp vanishes during either step.
            let looked = async {
                self.refresh().await?;
                self.settle(|_| true).await
            };
            match looked.await {
                Err(_) if self.is_gone => break,
                looked => looked?,
            }
        }
        self.client.0.lookups.vapps.forget(self.name);
        Ok(())
    }

    /// Independent disks outlive the vApp.
    async fn release_disks(&mut self) -> Result<()> {
        let mut holders = Vec::new();
        for vm in self.vapp.vms.iter().filter(|vm| vm.status != Status::FAILED_CREATION) {
            let vm = self.client.with_spec(vm.clone()).await?;
            holders.extend(vm.hardware.disks.iter().any(|disk| disk.independent.is_some()).then_some(vm.id));
        }
        self.update_all(holders, &VmWish { attached_disks: Some(Vec::new()), ..VmWish::default() }).await
    }
}
