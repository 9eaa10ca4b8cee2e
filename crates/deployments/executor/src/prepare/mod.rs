//! From a manifest to a plan that has been checked as far as it can be without changing anything.

mod images;
mod refusals;
mod tags;

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use uuid::Uuid;
use vmuster_document::Problems;
use vmuster_drivers::Driver;
use vmuster_jobs::{Files, Jobs, Releases};
use vmuster_manifest::Deployment;
use vmuster_planner::{Cloud, Context, Digests, Instance, Plan, Request, Verb, place, plan_deletion};
use vmuster_store::{self as store, Snapshot, Stemcell, Store};

use crate::error::problem;
use crate::rendering::Rendering;
use crate::requests::Requests;
use crate::{Error, Executor, settings_of};

/// What a deployment is to become.
pub struct Wish<'a> {
    pub deployment: &'a Deployment,
    /// What to remember of the command. Only what the user gives is read: no keys, digests, tags or leaks.
    pub settings: store::Deployment,
    /// What the deployment is now.
    pub snapshot: &'a Snapshot,
    pub request: Request,
    /// The instances whose jobs stop without `pre-stop` and `drain`.
    pub skip_drain: HashSet<Uuid>,
}

/// A plan, and all that is needed to carry it out.
pub struct Prepared<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) settings: store::Deployment,
    pub(crate) plan: Plan,
    pub(crate) goal: Goal<'a>,
}

pub(crate) enum Goal<'a> {
    Deployed { planning: Box<Planning<'a>>, rendering: Option<Rendering> },
    Deleted { force: bool },
}

/// What plans of one command are made from, besides the records.
pub(crate) struct Planning<'a> {
    pub(crate) deployment: &'a Deployment,
    pub(crate) request: Request,
    pub(crate) requests: Requests,
    pub(crate) skip_drain: HashSet<Uuid>,
    context: Context,
    /// `None` with `--vms-only`.
    jobs: Option<Arc<Jobs>>,
}

impl Prepared<'_> {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether it would leave every record and every VM as it is.
    pub fn is_idle(&self) -> bool {
        self.plan.is_empty() && self.settings.stale_tags.is_empty()
    }
}

impl Executor {
    /// Plans, renders every template and checks with the cloud. It changes nothing, so it is also the dry run.
    pub async fn prepare<'a>(&'a self, wish: Wish<'a>) -> Result<Prepared<'a>, Error> {
        let Wish { deployment, mut settings, snapshot, request, skip_drain } = wish;
        let last = snapshot.deployment.as_ref();
        settings.client_key = last.and_then(|last| last.client_key.clone());
        settings.render_inputs = last.and_then(|last| last.render_inputs.clone());
        settings.leaks = last.map(|last| last.leaks.clone()).unwrap_or_default();
        tags::compare(&mut settings, deployment, snapshot);
        let rooted = last.filter(|_| is_in_cloud(snapshot));
        settings.cloud.home = rooted.and_then(|last| last.cloud.home.clone());
        if let Some(last) = rooted.filter(|last| last.cloud.name != settings.cloud.name) {
            let message = format!("deployment `{}` is on the cloud `{}`, and cannot move", last.name, last.cloud.name);
            return Err(Error::refusal(message, "leave out `--cloud`, or deploy under another name with `-d`"));
        }

        let store = Store::read(&self.state).await?;
        let driver = self.driver(&settings.cloud, store.as_ref())?;
        settings.cloud.home = driver.home().await?;
        // Only a deploy moves on to a stemcell that was uploaded since.
        let kept = if matches!(request.verb, Verb::Deploy { .. }) && !request.only_targets {
            &[][..]
        } else {
            &snapshot.instances
        };
        let uploaded = stemcells(store.as_ref(), &settings).await?;
        let (jobs, images) =
            match (jobs(&*driver, deployment, &settings), images::choose(deployment, &settings, &uploaded, kept)) {
                (Ok(jobs), Ok(images)) => (jobs, images),
                (jobs, images) => {
                    return Err(Error::Problems(jobs.err().into_iter().chain(images.err()).flatten().collect()));
                }
            };
        let context = Context {
            images,
            held_elsewhere: snapshot.held_elsewhere.clone(),
            cloud: Cloud { grows_disks: driver.grows_disks(), first_addresses_kept: driver.first_addresses_kept() },
            vms_only: settings.vms_only,
            ..Context::default()
        };
        let requests = Requests::new(deployment, &uploaded);
        let mut planning = Box::new(Planning { deployment, request, requests, skip_drain, context, jobs });
        let (mut plan, rendering) =
            planning.plan(&*driver, &snapshot.instances, settings.render_inputs.as_deref()).await?;
        plan.notes.extend(tags::notes(&settings).filter(|_| !planning.request.only_targets));
        Ok(Prepared { executor: self, snapshot, settings, plan, goal: Goal::Deployed { planning, rendering } })
    }

    /// Plans to delete every instance and to orphan its disks. With `force`, what fails is named and passed over.
    pub fn prepare_deletion<'a>(&'a self, snapshot: &'a Snapshot, force: bool) -> Result<Prepared<'a>, Error> {
        let (settings, plan) = (settings_of(snapshot)?.clone(), plan_deletion(&snapshot.instances)?);
        Ok(Prepared { executor: self, snapshot, settings, plan, goal: Goal::Deleted { force } })
    }
}

/// The files of each instance that a deploy would leave. Those that do not exist yet get ids that no deploy will use.
pub fn render(
    deployment: &Deployment,
    releases: &[PathBuf],
    snapshot: &Snapshot,
) -> Result<Vec<(Instance, Files)>, Error> {
    let jobs = Jobs::resolve(deployment, &Releases::load(releases)?)?;
    let images = deployment.groups.iter().map(|group| (group.name.clone(), String::new())).collect();
    let held_elsewhere = snapshot.held_elsewhere.clone();
    let context = Context { seed: Uuid::new_v4(), images, held_elsewhere, ..Context::default() };
    let request = Request::default();
    let placement = place(deployment, &snapshot.instances, &request, &context)?;
    let files = Rendering::new(Arc::new(jobs), &placement).all()?.to_vec();
    Ok(placement.instances.into_iter().map(|placed| placed.record).zip(files).collect())
}

impl Planning<'_> {
    /// `installed_from` is the digest of the inputs that the `existing` instances' files were rendered from.
    pub(crate) async fn plan(
        &mut self,
        driver: &dyn Driver,
        existing: &[Instance],
        installed_from: Option<&str>,
    ) -> Result<(Plan, Option<Rendering>), Error> {
        self.context.seed = Uuid::new_v4();
        self.plan_from_seed(driver, existing, installed_from).await
    }

    /// The last plan again, with the same ids and zones, but without the addresses that others hold by now.
    pub(crate) async fn plan_around(
        &mut self,
        held_elsewhere: HashMap<IpAddr, String>,
        driver: &dyn Driver,
        existing: &[Instance],
    ) -> Result<(Plan, Option<Rendering>), Error> {
        self.context.held_elsewhere = held_elsewhere;
        self.plan_from_seed(driver, existing, None).await
    }

    async fn plan_from_seed(
        &self,
        driver: &dyn Driver,
        existing: &[Instance],
        installed_from: Option<&str>,
    ) -> Result<(Plan, Option<Rendering>), Error> {
        let placement = place(self.deployment, existing, &self.request, &self.context)?;
        let mut rendering = self.jobs.clone().map(|jobs| Rendering::new(jobs, &placement));
        let plan = match &mut rendering {
            None => placement.plan(&Digests::new()),
            Some(rendering) => {
                // Ruby is not started for a deploy that has nothing to do.
                let unchanged = installed_from.is_some_and(|digest| digest == rendering.inputs_digest());
                match unchanged.then(|| placement.plan(&Digests::new())) {
                    Some(plan) if plan.stages.is_empty() => plan,
                    _ => placement.plan(&rendering.digests()?),
                }
            }
        };
        refusals::check(driver, self.deployment, &placement, &plan, &self.requests).await?;
        Ok((plan, rendering))
    }
}

pub(crate) fn is_in_cloud(snapshot: &Snapshot) -> bool {
    snapshot.instances.iter().any(|instance| instance.vms().next().is_some() || !instance.disks.is_empty())
}

async fn stemcells(store: Option<&Store>, settings: &store::Deployment) -> Result<Vec<Stemcell>, Error> {
    let Some(store) = store else { return Ok(Vec::new()) };
    Ok(store.stemcells().await?.into_iter().filter(|stemcell| stemcell.cloud == settings.cloud.name).collect())
}

fn jobs(
    driver: &dyn Driver,
    deployment: &Deployment,
    settings: &store::Deployment,
) -> Result<Option<Arc<Jobs>>, Problems> {
    if settings.vms_only {
        return Ok(None);
    }
    let hint = "`--vms-only` deploys the VMs, addresses and disks without jobs";
    if !driver.reaches_guests() {
        let message =
            format!("the cloud `{}` offers no way into its VMs, so jobs cannot run there", settings.cloud.name);
        return Err(problem(message, hint));
    }
    vmuster_platform::Feature::Ssh
        .require()
        .map_err(|refusal| problem(format!("{refusal}, so jobs cannot run"), hint))?;
    let jobs = Jobs::resolve(deployment, &Releases::load(&settings.releases)?)?;
    jobs.check_deployable()?;
    Ok(Some(Arc::new(jobs)))
}
