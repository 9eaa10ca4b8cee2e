//! Creating, changing and deleting a vApp itself.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vmuster_runtime::http;
use vmuster_runtime::journal::Claim;

use super::workbench::Workbench;
use super::{Part, record, requests};
use crate::api::Change;
use crate::{Client, Error, Failure, Outcome, Power, Result, Status, Vapp, VappId, VappName};

#[derive(Clone, Debug, Default)]
pub struct VappWish {
    pub description: String,
    /// The power of all of its VMs; `None` leaves them alone.
    pub power: Option<Power>,
}

/// A compose has no hidden field for a nonce, so the proof is what surrounds it.
#[derive(Clone, Serialize, Deserialize)]
struct Intent {
    /// The server's time when it showed the name to be free, just before each compose.
    attempts: Vec<Timestamp>,
    description: String,
}

impl Intent {
    /// Whether `vapp` came into being while one of our requests for exactly that was under way.
    fn explains(&self, vapp: &Vapp) -> bool {
        const CLOCK_SLACK: std::time::Duration = std::time::Duration::from_secs(2);
        let during =
            |created| self.attempts.iter().any(|&at| (at - CLOCK_SLACK..=at + http::TIMEOUT).contains(&created));
        vapp.created.is_some_and(during) && vapp.description == self.description && vapp.vms.is_empty()
    }
}

impl Client {
    /// Creates an empty vApp, or finishes the one that an earlier run began.
    pub async fn create_vapp(&self, name: &VappName, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        self.vdc_id(name).await?;
        let mut claim =
            self.claim(name, Part::Vapp, Intent { attempts: Vec::new(), description: String::new() }).await?;
        let mut second_chance = true;
        loop {
            let (id, composed) = match self.compose(name, wish, &mut claim).await {
                Ok(made) => made,
                Err(error) => {
                    if claim.id.is_none() && claim.evidence.attempts.is_empty() {
                        claim.abandon().await;
                    }
                    return Err(error.into());
                }
            };
            let mut bench = Workbench::open(self, name, id).await?;
            if let Some(bench) = &mut bench {
                bench.settle(|_| false).await?;
            }
            let error = match (composed, &mut bench) {
                (Err(error), _) if !error.is_transient() => error,
                (_, Some(bench)) if bench.vapp.status != Status::FAILED_CREATION => return bench.fulfil(wish).await,
                _ => Error::Stuck(format!("Cloud Director could not create vApp {:?}", name.name)),
            };
            if let Some(mut bench) = bench
                && bench.delete().await.is_err()
            {
                return Err(Failure::leaving(error, Some(bench.vapp.clone())));
            }
            let may_pass = error.is_internal_task_failure() || matches!(error, Error::Stuck(_));
            if !(may_pass && std::mem::take(&mut second_chance)) {
                claim.abandon().await;
                return Err(error.into());
            }
            claim.id = None;
        }
    }

    /// Finds or makes the vApp of `claim`. The inner result is that of its task, where we sent it and could follow it.
    async fn compose(
        &self,
        name: &VappName,
        wish: &VappWish,
        claim: &mut Claim<Intent>,
    ) -> Result<(VappId, Result<()>)> {
        let api = &self.0.api;
        let request = requests::compose(self.vdc_id(name).await?, &name.name, &wish.description);
        let mut backoff = api.backoff();
        let _room = api.room_for_task().await;
        loop {
            let (found, now) = self.search_vapp(name).await?;
            if let Some(id) = found {
                if !self.made_by(claim, id).await? {
                    return Err(Part::Vapp.name_taken(name));
                }
                record(claim, id).await;
                return Ok((id, Ok(())));
            }
            claim.id = None;
            claim.evidence.attempts.push(now);
            claim.evidence.description.clone_from(&wish.description);
            claim.save().await?;
            match api.start::<Vapp>(&request).await {
                Ok(vapp) => {
                    record(claim, vapp.id).await;
                    let Some(task) = vapp.active_tasks.into_iter().next() else { return Ok((vapp.id, Ok(()))) };
                    return Ok((vapp.id, api.finish(task).await));
                }
                Err(error) if error.is_transient() => backoff.pause_or(error).await?,
                Err(error) => {
                    claim.evidence.attempts.pop();
                    claim.save().await?;
                    if !error.has_code("DUPLICATE_NAME") {
                        return Err(error);
                    }
                    // An earlier request of ours may have landed late. Otherwise the name is someone else's.
                    if claim.evidence.attempts.is_empty() {
                        return Err(Part::Vapp.name_taken(name));
                    }
                    backoff.pause_or(error).await?;
                }
            }
        }
    }

    async fn made_by(&self, claim: &Claim<Intent>, id: VappId) -> Result<bool> {
        if claim.id.is_some() || claim.evidence.attempts.is_empty() {
            return Ok(claim.id == Some(id.to_string()));
        }
        let vapp: Vapp = self.0.api.get(&id.path()).await?;
        Ok(claim.evidence.explains(&vapp) && vapp.owner.eq_ignore_ascii_case(&self.0.api.user_name().await?))
    }

    pub async fn update_vapp(&self, name: &VappName, id: VappId, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        Workbench::open(self, name, id).await?.ok_or_else(|| name.missing())?.fulfil(wish).await
    }

    /// Deletes a vApp with all that it holds.
    pub async fn delete_vapp(&self, name: &VappName, id: VappId) -> Result<()> {
        let _turn = self.0.lanes.turn(name).await.ok_or(Error::Interrupted)?;
        if let Some(mut bench) = Workbench::open(self, name, id).await? {
            bench.delete().await?;
        }
        self.settle(id).await;
        Ok(())
    }
}

impl Workbench<'_> {
    async fn fulfil(&mut self, wish: &VappWish) -> Outcome<Arc<Vapp>> {
        let work = async {
            let text = &wish.description;
            self.change(|vapp| (vapp.description != *text).then(|| requests::recompose(vapp, text, []))).await?;
            match wish.power {
                Some(power) => self.power_all(power).await,
                None => Ok(()),
            }
        };
        match work.await {
            Ok(()) => Ok(self.vapp.clone()),
            Err(error) => Err(Failure::leaving(error, Some(self.vapp.clone()))),
        }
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

    async fn delete(&mut self) -> Result<()> {
        let api = &self.client.0.api;
        let mut backoff = api.backoff();
        let mut second_chance = true;
        loop {
            self.settle(|_| true).await?;
            self.stop().await?;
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
            if let Err(error) = looked.await {
                match self.client.fresh_vapp(self.name, self.vapp.id).await? {
                    None => break,
                    Some(_) => return Err(error),
                }
            }
        }
        self.client.0.lookups.vapps.forget(self.name);
        Ok(())
    }
}
