//! Turns calls into jobs. A call that cannot succeed is answered here, before it can spoil a task that others share.

use uuid::Uuid;
use vmuster_runtime::journal::Claim;

use super::job::{Creation, Goal, Intent, Job};
use super::recipe::Recipe;
use super::{Request, VmCall, VmWish};
use crate::ops::Part;
use crate::ops::batch::Reply;
use crate::ops::workbench::Workbench;
use crate::{Error, Result, VmId, VmView};

/// A job, and what ties it to its caller and the journal.
pub(super) struct Entry {
    pub(super) job: Job,
    pub(super) claim: Option<Claim<Intent>>,
    pub(super) reply: Reply<Option<VmView>>,
}

type Admitted = Result<(Job, Option<Claim<Intent>>)>;

pub(super) fn other_source() -> Error {
    Error::Stuck("an earlier run made this VM from another source, so it must be replaced".into())
}

impl Workbench<'_> {
    pub(super) async fn admit(&self, call: VmCall) -> Option<Entry> {
        if call.request.id().is_some_and(|id| self.vapp.vm(id).is_none()) {
            call.answer_absent(self.client, self.name).await;
            return None;
        }
        match Box::pin(self.job_for(call.request)).await {
            Ok((job, claim)) => Some(Entry { job, claim, reply: call.reply }),
            Err(error) => {
                let _ = call.reply.send(Err(error.into()));
                None
            }
        }
    }

    async fn job_for(&self, request: Request) -> Admitted {
        let target = async |wish| self.client.target(self.name, wish).await.map(Box::new);
        let (id, goal) = match request {
            Request::Create(new) => return self.creation(self.client.recipe(self.name, *new).await?).await,
            Request::Prepared(recipe) => return self.creation(*recipe).await,
            Request::Finish(recipe) => {
                let id = self.vapp.vm_named(&recipe.name).map(|vm| vm.id);
                return Ok((self.create_job(id, *recipe, Uuid::new_v4().to_string()), None));
            }
            Request::Update(id, wish) => {
                self.check_networks(&wish)?;
                if wish.attached_disks.is_some() {
                    self.client.0.loans.cancel(id);
                }
                (id, Goal::Update(target(*wish).await?))
            }
            Request::Delete(id) => (id, Goal::Delete(target(VmWish::default()).await?)),
        };
        Ok((Job::new(Some(id), goal, self.client.0.api.backoff()), None))
    }

    async fn creation(&self, recipe: Recipe) -> Admitted {
        self.check_networks(&recipe.target.wish)?;
        let source = recipe.source_href();
        let intent = Intent { nonce: Uuid::new_v4().to_string(), source: source.clone() };
        let mut claim = self.client.claim(self.name, Part::Vm(&recipe.name), intent).await?;
        let mut job = self.create_job(claim.id.as_deref().and_then(VmId::parse), recipe, claim.evidence.nonce.clone());
        if claim.evidence.source != source {
            job.observe(&self.vapp);
            if job.vm.is_some() {
                job.fail(other_source());
            } else {
                claim.evidence.source = source;
                claim.save().await?;
            }
        }
        Ok((job, Some(claim)))
    }

    fn create_job(&self, id: Option<VmId>, recipe: Recipe, nonce: String) -> Job {
        let name_taken = Part::Vm(&recipe.name).name_taken(self.name);
        Job::new(id, Goal::Create(Box::new(Creation { recipe, nonce, name_taken })), self.client.0.api.backoff())
    }

    /// The hidden vApp of a standalone VM takes on whatever network a NIC names.
    pub(in crate::ops) fn check_networks(&self, wish: &VmWish) -> Result<()> {
        let networks: Vec<_> = self.vapp.networks.iter().map(|network| (network.name.as_str(), network.kind)).collect();
        if self.vapp.hidden { Ok(()) } else { wish.check_networks(&self.vapp.name, &networks) }
    }
}
