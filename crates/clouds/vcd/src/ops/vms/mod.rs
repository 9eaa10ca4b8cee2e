//! Creating, changing and deleting VMs.
//!
//! Each call becomes a [`job::Job`], which only ever decides its next step from the latest read. [`rounds`] takes the
//! same step for all jobs together, reads again, and repeats. So create, update, retry and recovery are one loop.

mod admission;
mod dhcp;
mod edits;
mod errands;
mod internal_disks;
mod job;
pub(super) mod recipe;
mod reconfigure;
mod rounds;
#[cfg(test)]
pub(super) mod samples;
mod standalone;
mod target;
#[cfg(test)]
mod tests;
mod wish;

use tokio::sync::oneshot;

pub(super) use internal_disks::DiskCall;
pub(super) use target::Sizes;
pub use wish::{Attachment, InternalDiskWish, Media, NewVm, NicWish, Presence, VmWish, cores_for};

use super::batch::{Call, Reply};
use crate::{Client, Error, Failure, Outcome, Result, Source, VappName, VmId, VmView};
use recipe::Recipe;

pub(super) enum Request {
    Create(Box<NewVm>),
    /// A create whose names are already looked up.
    Prepared(Box<Recipe>),
    /// A create in a vApp that we have just made, in which a VM of that name is therefore ours.
    Finish(Box<Recipe>),
    Update(VmId, Box<VmWish>),
    Delete(VmId),
}

/// The VM is `None` when it does not exist.
pub(super) type VmOutcome = Outcome<Option<VmView>>;

pub(crate) struct VmCall {
    request: Request,
    pub(super) reply: Reply<Option<VmView>>,
}

impl Request {
    fn id(&self) -> Option<VmId> {
        if let Self::Update(id, _) | Self::Delete(id) = self { Some(*id) } else { None }
    }
}

impl VmCall {
    fn new(request: Request) -> (Self, oneshot::Receiver<VmOutcome>) {
        let (reply, outcome) = oneshot::channel();
        (Self { request, reply }, outcome)
    }

    pub(super) fn is_delete(&self) -> bool {
        matches!(self.request, Request::Delete(_))
    }

    /// Answers an update or delete whose VM is not in the vApp.
    pub(super) async fn answer_absent(self, client: &Client, vapp: &VappName) {
        let Some(id) = self.request.id() else { return };
        let outcome = match client.fresh_vm(vapp, id).await {
            Ok(None) if self.is_delete() => Ok(None),
            Ok(None) => Err(Error::Stuck(format!("the VM {id} no longer exists"))),
            Ok(Some(vm)) => Err(Error::Stuck(format!("VM {:?} is no longer in a vApp named {:?}", vm.name, vapp.name))),
            Err(error) => Err(error),
        };
        let _ = self.reply.send(outcome.map_err(Into::into));
    }
}

/// The outcome of a request after which the VM should exist.
pub(super) fn existing(outcome: VmOutcome) -> Outcome<VmView> {
    match outcome {
        Ok(view) => view.ok_or_else(|| Error::Stuck("the VM no longer exists".into()).into()),
        Err(failure) => Err(Failure::leaving(failure.error, failure.left.and_then(|view| *view))),
    }
}

impl Client {
    /// Creates a VM, or finishes the one that an earlier run began. It starts only once its settings are confirmed.
    pub async fn create_vm(&self, vapp: &VappName, new: NewVm) -> Outcome<VmView> {
        // The template is looked up while the batch gathers. The batch then reports any failure of that.
        let source = new.source.clone();
        let look_ahead = async {
            if let Source::Template { template, .. } = &source {
                let _ = self.template(vapp, template).await;
            }
        };
        existing(tokio::join!(self.call(vapp, Request::Create(Box::new(new))), look_ahead).0)
    }

    pub async fn update_vm(&self, vapp: &VappName, id: VmId, wish: VmWish) -> Outcome<VmView> {
        existing(self.call(vapp, Request::Update(id, Box::new(wish))).await)
    }

    pub async fn delete_vm(&self, vapp: &VappName, id: VmId) -> Result<()> {
        self.call(vapp, Request::Delete(id)).await.map_err(|failure| failure.error)?;
        self.settle(id).await;
        Ok(())
    }

    pub(super) async fn call(&self, vapp: &VappName, request: Request) -> VmOutcome {
        self.merged(vapp, |reply| Call::Vm(Box::new(VmCall { request, reply }))).await
    }
}
