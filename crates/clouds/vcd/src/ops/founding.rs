//! The one task that brings a vApp into being, sent so that it never makes two.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vmuster_runtime::http;
use vmuster_runtime::journal::Claim;

use super::workbench::Workbench;
use super::{Part, record};
use crate::api::Change;
use crate::xml::{Element, Vcloud};
use crate::{Client, Error, Failure, Result, Status, Vapp, VappId, VappName};

/// A compose, instantiate or clone.
pub(super) struct Founding {
    /// The action of the VDC, which also names the body's media type.
    pub(super) action: &'static str,
    pub(super) body: Element,
    pub(super) holds_vms: bool,
    /// The vApps that it copies from.
    pub(super) sources: BTreeSet<VappId>,
}

/// The request has no hidden field for a nonce, so the proof is what surrounds it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Intent {
    /// The server's time when it showed the name to be free, just before each request.
    attempts: Vec<Timestamp>,
    /// The action and the sources of those requests.
    making: String,
}

/// Whether `vapp` came into being while one of the requests that we sent at `attempts` was under way.
pub(super) fn made_during(vapp: &Vapp, attempts: &[Timestamp]) -> bool {
    const CLOCK_SLACK: Duration = Duration::from_secs(2);
    vapp.created
        .is_some_and(|created| attempts.iter().any(|&at| (at - CLOCK_SLACK..=at + http::TIMEOUT).contains(&created)))
}

impl Client {
    /// Makes the vApp, or finds the one that an earlier run made. A failed one is removed, or else handed back.
    pub(super) async fn found<'a>(
        &'a self,
        name: &'a VappName,
        founding: Founding,
    ) -> Result<Workbench<'a>, Failure<Arc<Vapp>>> {
        self.vdc_id(name).await?;
        let mut claim = self.claim(name, Part::Vapp, Intent::default()).await?;
        let mut second_chance = true;
        loop {
            let (id, task) = match Box::pin(self.send_founding(name, &founding, &mut claim)).await {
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
                bench.settle(|_| false).await.or_else(|error| if bench.is_gone { Ok(()) } else { Err(error) })?;
            }
            // Where the task could not be followed, as after a kill or a lost reply, the vApp tells how it ended.
            let failed = bench.as_ref().and_then(|bench| bench.vapp.failed_founding.as_ref()?.outcome());
            let task = failed.map_or(task, |failed| failed.map_err(|error| error.redacted(&founding.body.secrets())));
            let (error, leftover) = match (task, bench.filter(|bench| !bench.is_gone)) {
                (Err(error), leftover) if !error.is_transient() => (error, leftover),
                (_, Some(bench)) if claim.evidence.making != founding.making() => {
                    let error =
                        Error::Stuck("an earlier run made this vApp from other sources, so it must be replaced".into());
                    return Err(Failure::leaving(error, Some(bench.vapp.clone())));
                }
                (_, Some(bench)) if bench.vapp.status != Status::FAILED_CREATION => return Ok(bench),
                (_, leftover) => {
                    (Error::Stuck(format!("Cloud Director could not create vApp {:?}", name.name)), leftover)
                }
            };
            if let Some(mut bench) = leftover
                && Box::pin(bench.delete()).await.is_err()
            {
                return Err(Failure::leaving(error, Some(bench.vapp.clone())));
            }
            if !(error.may_pass() && std::mem::take(&mut second_chance)) {
                claim.abandon().await;
                return Err(error.into());
            }
            claim.id = None;
        }
    }

    /// Finds or makes the vApp of `claim`. The inner result is that of its task, where we sent it and could follow it.
    async fn send_founding(
        &self,
        name: &VappName,
        founding: &Founding,
        claim: &mut Claim<Intent>,
    ) -> Result<(VappId, Result<()>)> {
        let api = &self.0.api;
        let request = founding.request(&self.vdc_id(name).await?.path());
        let mut backoff = api.backoff();
        let _sources = self.hold_sources(&founding.sources).await;
        let _room = api.room_for_task().await;
        loop {
            let (found, now) = self.search_vapp(name).await?;
            if let Some(id) = found {
                if !self.made_by(claim, founding, id).await? {
                    return Err(Part::Vapp.name_taken(name));
                }
                record(claim, id).await;
                return Ok((id, Ok(())));
            }
            claim.id = None;
            claim.evidence.attempts.push(now);
            claim.evidence.making = founding.making();
            claim.save().await?;
            match api.start::<Vapp>(&request).await {
                Ok(vapp) => {
                    record(claim, vapp.id).await;
                    let Some(task) = vapp.active_tasks.into_iter().next() else { return Ok((vapp.id, Ok(()))) };
                    return Ok((
                        vapp.id,
                        api.finish(task).await.map_err(|error| error.redacted(&founding.body.secrets())),
                    ));
                }
                Err(error) if error.is_transient() => {
                    api.wait_for_blocker(&error).await;
                    backoff.pause_or(error).await?;
                }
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

    async fn made_by(&self, claim: &Claim<Intent>, founding: &Founding, id: VappId) -> Result<bool> {
        if claim.id.is_some() || claim.evidence.attempts.is_empty() {
            return Ok(claim.id == Some(id.to_string()));
        }
        let vapp: Vapp = self.0.api.get(&id.path()).await?;
        Ok((founding.holds_vms || vapp.vms.is_empty())
            && made_during(&vapp, &claim.evidence.attempts)
            && self.owns(&vapp).await?)
    }

    pub(super) async fn owns(&self, vapp: &Vapp) -> Result<bool> {
        Ok(vapp.owner.eq_ignore_ascii_case(&self.0.api.user_name().await?))
    }
}

impl Founding {
    pub(super) fn request(&self, vdc: &str) -> Change {
        let media_type = match self.action {
            "cloneVApp" => "cloneVAppParams",
            "instantiateVAppTemplate" => "instantiateVAppTemplateParams",
            _ => "composeVAppParams",
        };
        Change::post(format!("{vdc}/action/{}", self.action)).body(media_type, self.body.clone())
    }

    fn making(&self) -> String {
        format!("{} {}", self.action, self.body.hrefs("Source").join(" "))
    }
}
