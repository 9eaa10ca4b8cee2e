//! Turning names into ids, once for each name.

use std::sync::Arc;

use jiff::Timestamp;
use vmuster_runtime::{Memo, Wanted};

use crate::api::Query;
use crate::directory::{Listing, Sought};
use crate::error::choices;
use crate::model::{Record, Vdc};
use crate::{Client, Error, NetworkId, Result, Subject, VappId, VappName, VdcId};

pub(crate) struct Lookups {
    /// By organization.
    vdcs: Listing<String, Record>,
    vdc_contents: Memo<VdcId, Arc<Vdc>, Error>,
    pub(super) vapps: Memo<VappName, Option<VappId>, Error>,
    /// In a rehearsal, a VDC's name and the simulated VDC that serves for it.
    stand_in_vdc: Option<(String, String)>,
}

impl Lookups {
    pub(crate) fn new(stand_in_vdc: Option<(String, String)>) -> Self {
        Self { vdcs: Listing::default(), vdc_contents: Memo::default(), vapps: Memo::default(), stand_in_vdc }
    }

    pub(super) fn forget_all(&self) {
        self.vdcs.forget_all();
        self.vdc_contents.forget_all();
        self.vapps.forget_all();
    }
}

impl Client {
    pub(super) async fn vdcs_of(&self, org: &str) -> Result<Vec<Record>> {
        let query = Query::new("orgVdc");
        if !self.0.api.is_system() {
            return Ok(self.0.api.query(query).await?.records);
        }
        let mut vdcs = self.0.api.query(query.matching("orgName", &[org])).await?.records;
        vdcs.retain(|vdc| vdc.get("orgName").to_lowercase() == org);
        Ok(vdcs)
    }

    pub(super) async fn vdc_name(&self, org: &str, id: VdcId) -> Result<String> {
        let find = |vdcs: &[Record]| {
            let vdc = vdcs.iter().find(|vdc| VdcId::parse(vdc.get("href")) == Some(id));
            let unseen = || Error::invalid(Subject::Vdc, format!("organization {org:?} shows this user no VDC {id}"));
            vdc.map(|vdc| vdc.get("name").to_owned()).ok_or_else(unseen)
        };
        self.0.lookups.vdcs.find(&org.to_owned(), || self.vdcs_of(org), find).await
    }

    /// The id of the VDC that `place` names.
    pub async fn vdc_id(&self, place: &VappName) -> Result<VdcId> {
        let VappName { org, vdc: name, .. } = place;
        Wanted::named("VDC", name).improvise_then(|| self.0.lookups.vdcs.forget_all()).await;
        let list = || self.vdcs_of(org);
        let sought = Sought { kind: "VDC", place: format!("organization {org:?}"), subject: Subject::Vdc };
        let stand_in = self.0.lookups.stand_in_vdc.as_ref().filter(|(real, _)| real == name);
        let find = |vdcs: &[Record]| {
            let named = |name: &str| sought.named(name, vdcs, |vdc| vdc.get("name"));
            let vdc = named(name).or_else(|missing| stand_in.map_or(Err(missing), |(_, simulated)| named(simulated)));
            vdc?.id("href", VdcId::parse)
        };
        self.0.lookups.vdcs.find(org, list, find).await
    }

    pub(super) async fn org_network_id(&self, place: &VappName, name: &str) -> Result<NetworkId> {
        self.in_vdc(place, Subject::OrgNetwork, "network", name, |vdc| &vdc.networks).await
    }

    /// Finds `name` in one of the lists of a VDC.
    pub(super) async fn in_vdc<T: Clone>(
        &self,
        place: &VappName,
        subject: Subject,
        kind: &str,
        name: &str,
        list: fn(&Vdc) -> &[(String, T)],
    ) -> Result<T> {
        let id = self.vdc_id(place).await?;
        Wanted::named(kind, name).within(&place.vdc).improvise().await;
        let contents = &self.0.lookups.vdc_contents;
        let read = async || contents.get(&id, async { self.0.api.get(&id.path()).await.map(Arc::new) }).await;
        let find = |vdc: &Vdc| list(vdc).iter().find(|(known, _)| known == name).map(|(_, found)| found.clone());
        if let Some(found) = find(&*read().await?) {
            return Ok(found);
        }
        // It may have been made since the VDC was read.
        contents.forget(&id);
        let vdc = read().await?;
        find(&vdc).ok_or_else(|| {
            let known = choices(list(&vdc).iter().map(|(name, _)| name.as_str()));
            Error::invalid(subject, format!("there is no {kind} {name:?} in VDC {:?}; it has {known}", place.vdc))
        })
    }

    /// The href of a storage profile.
    pub async fn storage_profile(&self, place: &VappName, name: &str) -> Result<String> {
        self.in_vdc(place, Subject::Argument("storage_profile"), "storage profile", name, |vdc| &vdc.storage_profiles)
            .await
    }

    /// The id that the name had when it was last looked up.
    pub(super) async fn vapp_id(&self, vapp: &VappName) -> Result<Option<VappId>> {
        let id = self.0.lookups.vapps.get(vapp, Box::pin(async { Ok(self.search_vapp(vapp).await?.0) })).await?;
        if id.is_none() {
            self.0.lookups.vapps.forget(vapp);
        }
        Ok(id)
    }

    /// The id that the name has now, and the server's time.
    pub(super) async fn search_vapp(&self, vapp: &VappName) -> Result<(Option<VappId>, Timestamp)> {
        let vdc = self.0.api.url(&self.vdc_id(vapp).await?.path());
        let rows =
            self.0.api.query(Query::new("vApp").exactly("name", &vapp.name).matching("vdc", &[vdc.as_str()])).await?;
        Ok((rows.records.first().map(|row| row.id("href", VappId::parse)).transpose()?, rows.as_of))
    }
}
