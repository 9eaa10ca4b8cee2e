//! VMs that live alone in a vApp which Cloud Director makes and hides.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::admission::other_source;
use super::recipe::{Recipe, live_vapps};
use super::{NewVm, Request, existing};
use crate::api::{Change, Query};
use crate::error::choices;
use crate::model::Task;
use crate::ops::Part;
use crate::ops::founding::made_during;
use crate::ops::workbench::Workbench;
use crate::{Client, Error, Failure, Outcome, Result, Status, Subject, Vapp, VappId, VappName, VmId, VmView};

/// The request has no field for a nonce, and names need not be unique, so the proof is what surrounds it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Intent {
    /// The hidden vApp, once it is known.
    vapp: Option<String>,
    /// The server's time just before each request.
    attempts: Vec<Timestamp>,
    /// The hidden vApps that held a VM of this name before the first of them.
    others: BTreeSet<String>,
    /// The href of the VM that they copy, if any.
    #[serde(default)]
    source: String,
}

impl Client {
    /// Creates a standalone VM in the VDC of `place`, or finishes the one that an earlier run began.
    pub async fn create_standalone_vm(&self, place: &VappName, new: NewVm) -> Outcome<VmView> {
        let name = VappName { name: new.name.clone(), ..place.clone() };
        for network in new.wish.nics.iter().flatten().filter_map(|nic| nic.network.as_ref()) {
            self.org_network_id(&name, network).await.map_err(|error| match error {
                Error::Invalid { subject: Subject::OrgNetwork, problem } => {
                    Error::invalid(Subject::Argument("network"), problem)
                }
                other => other,
            })?;
        }
        let recipe = self.recipe(&name, new).await?;
        // VMs of one name are made one after another, so that none can be taken for another.
        let _turn = self.0.lanes.turn(&name).await.ok_or(Error::Interrupted)?;
        let part = Part::InVdc("a VM");
        let (kind, journal) = (format!("{} ", part.journal_key(&name)), self.journal_for(&name, part));
        let mut second_chance = true;
        loop {
            let mut claim = journal.claim_any(kind.clone(), Intent::default()).await.map_err(Error::from)?;
            let (id, made) = match Box::pin(self.instantiate(&name, &recipe, &mut claim)).await {
                Ok(made) => made,
                Err(error) if claim.evidence.attempts.is_empty() => {
                    claim.abandon().await;
                    return Err(error.into());
                }
                Err(error) => {
                    claim.pass_on().await;
                    return Err(error.into());
                }
            };
            let error = made.err().filter(|error| !error.is_transient());
            if let Some(vapp) = self.vapp_at_rest(&name, id).await? {
                let home = VappName { name: vapp.name.clone(), ..place.clone() };
                let view = vapp.vms.first().map(|vm| VmView { vm: vm.clone(), vapp: vapp.clone() });
                let mut bench = Workbench::holding(self, &home, vapp);
                if let Some(VmView { vm, .. }) = &view {
                    self.take_up(&mut claim, vm.id).await?;
                    if claim.evidence.source != recipe.source_href() {
                        return Err(Failure::leaving(other_source(), view));
                    }
                    if error.is_none() && vm.status != Status::FAILED_CREATION {
                        let request = Request::Update(vm.id, Box::new(recipe.target.wish));
                        return existing(bench.converge(vec![request], &[]).await.remove(0));
                    }
                }
                if let Err(undeleted) = Box::pin(bench.delete()).await {
                    return Err(Failure::leaving(error.unwrap_or(undeleted), view));
                }
            }
            claim.abandon().await;
            let error = error.unwrap_or_else(|| Error::Stuck("Cloud Director could not create the VM".into()));
            // What an earlier run began is no try of ours.
            if !(error.may_pass() && (claim.inherited || std::mem::take(&mut second_chance))) {
                return Err(error.into());
            }
        }
    }

    /// An entry that lacked the id would never be settled, and a namesake would later adopt the same VM.
    async fn take_up(&self, claim: &mut Claim<Intent>, id: VmId) -> Result<()> {
        if claim.delivered {
            return Err(Error::Unconfirmed(id));
        }
        claim.id = Some(id.to_string());
        claim.save().await?;
        self.0.journal.deliver(id.to_string());
        Ok(())
    }

    /// Finds or makes the hidden vApp of `claim`. The inner result is that of its task, where we could follow it.
    async fn instantiate(
        &self,
        name: &VappName,
        recipe: &Recipe,
        claim: &mut Claim<Intent>,
    ) -> Result<(VappId, Result<()>)> {
        if let Some(id) = claim.evidence.vapp.as_deref().and_then(VappId::parse) {
            return Ok((id, Ok(())));
        }
        let api = &self.0.api;
        let (action, media_type, body) = recipe.standalone();
        let request =
            Change::post(format!("{}/action/{action}", self.vdc_id(name).await?.path())).body(media_type, body);
        let mut backoff = api.backoff();
        let _sources = self.hold_sources(&live_vapps([recipe])).await;
        let _room = api.room_for_task().await;
        let (id, task) = loop {
            let (homes, now) = self.homes(name, !claim.evidence.attempts.is_empty()).await?;
            if claim.evidence.attempts.is_empty() {
                claim.evidence.others = homes.iter().map(ToString::to_string).collect();
            }
            if let Some(id) = self.home_made_by(&claim.evidence, homes).await? {
                break (id, None);
            }
            claim.evidence.attempts.push(now);
            claim.evidence.source = recipe.source_href();
            claim.save().await?;
            match api.start::<Task>(&request).await {
                Ok(task) => {
                    let unnamed = || Error::Unreadable("the task names no vApp".into());
                    break (VappId::parse(&task.owner).ok_or_else(unnamed)?, Some(task));
                }
                Err(error) if error.is_transient() => {
                    api.wait_for_blocker(&error).await;
                    backoff.pause_or(error).await?;
                }
                Err(error) => {
                    claim.evidence.attempts.pop();
                    return Err(error);
                }
            }
        };
        claim.evidence.vapp = Some(id.to_string());
        let _ = claim.save().await;
        let Some(task) = task else { return Ok((id, Ok(()))) };
        Ok((id, api.finish(task).await.map_err(|error| error.redacted(&request.secrets()))))
    }

    async fn home_made_by(&self, intent: &Intent, homes: Vec<VappId>) -> Result<Option<VappId>> {
        for id in homes {
            if !intent.others.contains(&id.to_string())
                && let Some(home) = self.0.api.get_visible::<Vapp>(&id.path()).await?
                && made_during(&home, &intent.attempts)
                && self.owns(&home).await?
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// The hidden vApps whose VM has this name, and the server's time.
    ///
    /// A VM may be listed only once its task has ended, so `after_request` first waits for the creates under way. It also
    /// adds the vApps that a failed create left empty, which are known only by their names.
    async fn homes(&self, name: &VappName, after_request: bool) -> Result<(Vec<VappId>, Timestamp)> {
        if after_request {
            self.0.api.wait_out_active_tasks().await;
        }
        let (vms, now) = self.standalone_vms(name).await?;
        let mut homes: Vec<_> = vms.into_iter().map(|(_, home)| home).collect();
        if after_request {
            homes.extend(self.empty_homes(name).await?);
        }
        Ok((homes, now))
    }

    /// A hidden vApp's name is that of its VM, a hyphen and a UUID.
    async fn empty_homes(&self, name: &VappName) -> Result<Vec<VappId>> {
        let (vdc, prefix) = (self.0.api.url(&self.vdc_id(name).await?.path()), format!("{}-", name.name));
        let query = Query::new("vApp").matching("name", &[&format!("{prefix}*")]).matching("vdc", &[vdc.as_str()]);
        let mut rows = self.0.api.query(query).await?.records;
        rows.retain(|row| {
            let is_named = row.get("name").strip_prefix(&prefix).is_some_and(|rest| Uuid::try_parse(rest).is_ok());
            is_named && row.get("isAutoNature") == "true" && matches!(row.get("numberOfVMs"), "0" | "")
        });
        rows.iter().map(|row| row.id("href", VappId::parse)).collect()
    }

    async fn standalone_vms(&self, name: &VappName) -> Result<(Vec<(VmId, VappId)>, Timestamp)> {
        let vdc = self.0.api.url(&self.vdc_id(name).await?.path());
        let query = Query::new("vm")
            .exactly("name", &name.name)
            .matching("vdc", &[vdc.as_str()])
            .matching("isVAppTemplate", &["false"]);
        let rows = self.0.api.query(query).await?;
        let standalone = rows.records.iter().filter(|row| row.get("isAutoNature") == "true");
        let ids = standalone.map(|row| Ok((row.id("href", VmId::parse)?, row.id("container", VappId::parse)?)));
        Ok((ids.collect::<Result<_>>()?, rows.as_of))
    }

    /// Finds the standalone VM whose name or id is `name.name`.
    pub async fn find_standalone_vm(&self, name: &VappName) -> Result<Option<VmView>> {
        let found = self.standalone_vms(name).await?.0;
        let (id, home) = match (found.as_slice(), VmId::parse(&name.name)) {
            ([(id, home)], _) => (*id, Some(*home)),
            ([], Some(id)) => (id, None),
            ([], None) => return Ok(None),
            (all, _) => {
                let ids: Vec<_> = all.iter().map(|(id, _)| id.to_string()).collect();
                let problem = format!(
                    "several VMs are named {:?}; use one of the ids {}",
                    name.name,
                    choices(ids.iter().map(String::as_str))
                );
                return Err(Error::invalid(Subject::Name, problem));
            }
        };
        Ok(self.vm(name, home, id).await?.filter(|view| view.vapp.hidden))
    }
}
