//! Reading what exists. One read of a vApp serves all of its VMs and networks until we change it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use vmuster_runtime::Memo;

use crate::model::NetworkHome;
use crate::{Client, Error, NetworkId, Result, Subject, Vapp, VappId, VappName, VappNetwork, Vm, VmId};

#[derive(Default)]
pub(crate) struct Reads {
    pub(super) vapps: Memo<VappId, Option<Arc<Vapp>>, Error>,
    org_has_security_tags: Memo<(), bool, Error>,
}

impl Reads {
    pub(super) fn forget_all(&self) {
        self.vapps.forget_all();
        self.org_has_security_tags.forget_all();
    }
}

/// A VM and the vApp around it.
#[derive(Clone, Debug)]
pub struct VmView {
    pub vm: Arc<Vm>,
    pub vapp: Arc<Vapp>,
}

/// A network and the vApp around it.
#[derive(Clone, Debug)]
pub struct NetworkView {
    pub network: VappNetwork,
    pub vapp: Arc<Vapp>,
}

impl Client {
    /// Reads a vApp that the caller has on record. `None` means that it is certainly gone.
    pub async fn vapp(&self, name: &VappName, id: VappId) -> Result<Option<Arc<Vapp>>> {
        self.settle(id).await;
        self.shared_vapp(name, id).await
    }

    pub async fn find_vapp(&self, name: &VappName) -> Result<Option<Arc<Vapp>>> {
        match self.vapp_id(name).await? {
            Some(id) => self.shared_vapp(name, id).await,
            None => Ok(None),
        }
    }

    /// Reads a VM that the caller has on record, wherever it now is. `None` means that it is certainly gone.
    pub async fn vm(&self, name: &VappName, vapp: Option<VappId>, id: VmId) -> Result<Option<VmView>> {
        self.settle(id).await;
        let vapp = match vapp {
            Some(vapp) => self.shared_vapp(name, vapp).await?,
            None => self.find_vapp(name).await?,
        };
        if let Some((vm, vapp)) = vapp.and_then(|vapp| Some((vapp.vm(id)?.clone(), vapp))) {
            return Ok(Some(VmView { vm: self.with_spec(vm).await?, vapp }));
        }
        let Some(moved) = self.fresh_vm(name, id).await? else { return Ok(None) };
        let homeless = || Error::Unreadable(format!("VM {:?} is in no vApp that this user can see", moved.name));
        let vapp = self.shared_vapp(name, moved.vapp.ok_or_else(homeless)?).await?.ok_or_else(homeless)?;
        Ok(Some(VmView { vm: Arc::new(moved), vapp }))
    }

    /// Reads a vApp's network that the caller has on record. `None` means that it is certainly gone.
    pub async fn network(&self, name: &VappName, id: NetworkId) -> Result<Option<NetworkView>> {
        self.settle(id).await;
        let view = |vapp: Arc<Vapp>| {
            Some(NetworkView { network: vapp.networks.iter().find(|network| network.id == id)?.clone(), vapp })
        };
        if let Some(found) = self.find_vapp(name).await?.and_then(view) {
            return Ok(Some(found));
        }
        // Its vApp may have been renamed.
        let Some(NetworkHome(vapp)) = self.0.api.get_visible(&id.path()).await? else { return Ok(None) };
        Ok(self.shared_vapp(name, vapp).await?.and_then(view))
    }

    pub async fn security_tags(&self, id: VmId) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Page {
            values: Option<Vec<serde::de::IgnoredAny>>,
        }
        #[derive(Deserialize)]
        struct Tags {
            tags: Option<Vec<String>>,
        }

        let api = &self.0.api;
        // Most organizations have no tags at all, which one request shows for every VM.
        let any = async {
            if !api.login().await?.has_security_tags() {
                return Ok(false);
            }
            match api.get_json::<Page>("/cloudapi/1.0.0/securityTags/values").await {
                Err(error) if error.is_invisible() => Ok(true),
                page => Ok(page?.values.is_some_and(|values| !values.is_empty())),
            }
        };
        if !self.0.reads.org_has_security_tags.get(&(), any).await? {
            return Ok(Vec::new());
        }
        Ok(api.get_json::<Tags>(&format!("/cloudapi/1.0.0/securityTags/vm/{id}")).await?.tags.unwrap_or_default())
    }

    async fn shared_vapp(&self, name: &VappName, id: VappId) -> Result<Option<Arc<Vapp>>> {
        self.0.reads.vapps.get(&id, Box::pin(async { Ok(self.fresh_vapp(name, id).await?.map(Arc::new)) })).await
    }

    /// A deleted entity and a forbidden one get the same answer. So absence counts only if this login can see the VDC
    /// and the VDC's own list agrees.
    pub(super) async fn fresh_vapp(&self, name: &VappName, id: VappId) -> Result<Option<Vapp>> {
        let vapp: Option<Vapp> = self.0.api.get_visible(&id.path()).await?;
        match &vapp {
            Some(vapp) if vapp.name == name.name => self.0.lookups.vapps.set(name.clone(), Some(id)),
            None if self.search_vapp(name).await?.0 == Some(id) => {
                return Err(Error::invalid(
                    Subject::Vapp,
                    format!("vApp {:?} exists, but this user may not read it", name.name),
                ));
            }
            _ => self.0.lookups.vapps.forget(name),
        }
        Ok(vapp)
    }

    /// As `fresh_vapp`, for a VM that is not where it was expected.
    pub(super) async fn fresh_vm(&self, name: &VappName, id: VmId) -> Result<Option<Vm>> {
        self.vdc_id(name).await?;
        self.0.api.get_visible(&id.path()).await
    }

    /// Adds the sections that a server may leave out of a VM that is embedded in its vApp.
    pub(super) async fn with_spec(&self, vm: Arc<Vm>) -> Result<Arc<Vm>> {
        if vm.hardware.spec.is_some() { Ok(vm) } else { self.0.api.get(&vm.id.path()).await.map(Arc::new) }
    }

    /// Adds all that a server may leave out of an embedded VM, its passwords included.
    ///
    /// A password that Cloud Director generated does not change, so one that is already `known` saves the request.
    pub async fn complete(&self, vm: Arc<Vm>, known: Option<&str>) -> Result<Arc<Vm>> {
        let mut vm = self.with_spec(vm).await?;
        let mut shown = vm.customization.clone();
        if shown.admin_password_generated == Some(true) && shown.admin_password.is_none() {
            shown.admin_password = known.map(Into::into);
        }
        if shown.hides_passwords() {
            let section = self.0.api.get(&format!("{}/guestCustomizationSection", vm.id.path())).await?;
            Arc::make_mut(&mut vm).customization = section;
        }
        Ok(vm)
    }

    /// Notes the id that the caller has on record for a vApp, which saves looking it up.
    pub fn remember_vapp(&self, name: &VappName, id: VappId) {
        self.0.lookups.vapps.set(name.clone(), Some(id));
    }

    /// Tells the journal that the caller has these VMs on record.
    pub async fn acknowledge_vms(&self, ids: &[VmId]) {
        for id in ids {
            self.settle(*id).await;
        }
    }

    pub(super) async fn write_security_tags(&self, id: VmId, tags: &BTreeSet<String>) -> Result<()> {
        let api = &self.0.api;
        if !api.login().await?.has_security_tags() {
            let too_old =
                Error::invalid(Subject::Argument("security_tags"), "security tags need Cloud Director 10.3 or later");
            return if tags.is_empty() { Ok(()) } else { Err(too_old) };
        }
        self.0.reads.org_has_security_tags.set((), true);
        api.put_json(&format!("/cloudapi/1.0.0/securityTags/vm/{id}"), &serde_json::json!({ "tags": tags })).await
    }
}
