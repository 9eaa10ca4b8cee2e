//! Looking for what an ended run was making. Networks and internal disks go with their vApp or VM, and are left out.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vmuster_runtime::journal::{Journal, Label, Leftover, Trace};

use super::Part;
use crate::{Client, DiskId, Result, Vapp, VappId, VappName, VmId};

/// The cloud in the labels of the journal.
pub const CLOUD: &str = "vcd";

#[derive(Serialize, Deserialize)]
pub enum Made {
    Vapp,
    /// With its name.
    Vm(String),
    StandaloneVm,
    IndependentDisk,
}

/// Something that an ended run made.
pub struct Left {
    pub made: Made,
    pub place: VappName,
    pub id: String,
    /// A sentence for the user.
    pub text: String,
}

impl Client {
    pub(super) fn journal_for(&self, place: &VappName, part: Part<'_>) -> Journal {
        let made = match part {
            Part::Vapp => Made::Vapp,
            Part::Vm(name) => Made::Vm(name.into()),
            Part::InVdc("a VM") => Made::StandaloneVm,
            Part::InVdc(_) => Made::IndependentDisk,
            Part::Network(_) | Part::Disk(_) => return self.0.journal.clone(),
        };
        let (text, place) = (part.journal_key(place), json!([made, place.org, place.vdc, place.name]));
        self.0.journal.labelled(Label { cloud: CLOUD.into(), text, place })
    }

    /// What an ended run made, if it is there.
    pub async fn trace(&self, leftover: &Leftover) -> Result<Option<Left>> {
        let Some((made, org, vdc, name)) = self.0.journal.place_of(leftover) else { return Ok(None) };
        let place = VappName { org, vdc, name };
        let trace = match &leftover.id {
            Some(id) if self.exists(&place, &made, id).await? => Trace::Proven(id.clone()),
            Some(_) => Trace::Nothing,
            None => self.search_for(&place, &made, &leftover.evidence().unwrap_or_default()).await?,
        };
        self.0.journal.conclude(leftover, &trace).await;
        Ok(trace.id().map(|id| Left { made, place, id: id.into(), text: leftover.sentence(&trace, "") }))
    }

    async fn exists(&self, place: &VappName, made: &Made, id: &str) -> Result<bool> {
        Ok(match (made, VappId::parse(id), VmId::parse(id), DiskId::parse(id)) {
            (Made::Vapp, Some(id), ..) => self.fresh_vapp(place, id).await?.is_some(),
            (Made::Vm(_) | Made::StandaloneVm, _, Some(id), _) => self.fresh_vm(place, id).await?.is_some(),
            (Made::IndependentDisk, .., Some(id)) => self.find_disk(place, id).await?.is_some(),
            _ => false,
        })
    }

    /// Only a create decides on evidence other than a nonce, so what else is found here is no more than likely.
    async fn search_for(&self, place: &VappName, made: &Made, evidence: &Value) -> Result<Trace> {
        let likely = match (made, evidence["vapp"].as_str().and_then(VappId::parse)) {
            (Made::Vm(name), _) => {
                let vapp = self.find_vapp(place).await?;
                let vm =
                    vapp.as_ref().and_then(|vapp| vapp.vm_named(name)).filter(|vm| evidence["nonce"] == *vm.local_id);
                return Ok(vm.map_or(Trace::Nothing, |vm| Trace::Proven(vm.id.to_string())));
            }
            (Made::StandaloneVm, Some(home)) => {
                let home: Option<Vapp> = self.0.api.get_visible(&home.path()).await?;
                home.and_then(|home| Some(home.vms.first()?.id.to_string()))
            }
            (Made::StandaloneVm, None) => self.find_standalone_vm(place).await?.map(|view| view.vm.id.to_string()),
            (Made::Vapp, _) => self.find_vapp(place).await?.map(|vapp| vapp.id.to_string()),
            (Made::IndependentDisk, _) => self.list_disks(place).await?.first().map(|disk| disk.id.to_string()),
        };
        Ok(likely.map_or(Trace::Nothing, Trace::Likely))
    }
}
