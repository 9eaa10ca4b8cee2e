//! Creating, changing and deleting the VMs of a vApp.
//!
//! Each call becomes a [`job::Job`], which only ever decides its next step from the latest read. [`rounds`] takes the
//! same step for all jobs together, reads again, and repeats. So create, update, retry and recovery are one loop.

mod edits;
mod errands;
mod job;
mod rounds;
#[cfg(test)]
pub(super) mod tests;
mod wish;

pub use wish::{NewVm, NicWish, VmWish, cores_for};

use super::batch::{Call, Reply};
use crate::{Client, Error, Outcome, Result, VappName, VmId, VmView};

enum Request {
    Create(NewVm),
    Update(VmId, VmWish),
    Delete(VmId),
}

pub(crate) struct VmCall {
    request: Request,
    /// `None` for a VM that no longer exists.
    pub(super) reply: Reply<Option<VmView>>,
}

impl VmCall {
    pub(super) fn is_delete(&self) -> bool {
        matches!(self.request, Request::Delete(_))
    }

    /// Answers an update or delete whose VM is not in the vApp.
    pub(super) async fn answer_absent(self, client: &Client, vapp: &VappName) {
        let (Request::Update(id, _) | Request::Delete(id)) = self.request else { return };
        let outcome = match client.fresh_vm(vapp, id).await {
            Ok(None) if self.is_delete() => Ok(None),
            Ok(None) => Err(Error::Stuck(format!("the VM {id} no longer exists"))),
            Ok(Some(vm)) => Err(Error::Stuck(format!("VM {:?} is no longer in a vApp named {:?}", vm.name, vapp.name))),
            Err(error) => Err(error),
        };
        let _ = self.reply.send(outcome.map_err(Into::into));
    }
}

impl Client {
    /// Creates a VM, or finishes the one that an earlier run began. It starts only once its settings are confirmed.
    pub async fn create_vm(&self, vapp: &VappName, new: NewVm) -> Outcome<VmView> {
        self.change_vm(vapp, Request::Create(new)).await
    }

    pub async fn update_vm(&self, vapp: &VappName, id: VmId, wish: VmWish) -> Outcome<VmView> {
        self.change_vm(vapp, Request::Update(id, wish)).await
    }

    pub async fn delete_vm(&self, vapp: &VappName, id: VmId) -> Result<()> {
        self.call(vapp, Request::Delete(id)).await.map_err(|failure| failure.error)?;
        self.settle(id).await;
        Ok(())
    }

    async fn change_vm(&self, vapp: &VappName, request: Request) -> Outcome<VmView> {
        match self.call(vapp, request).await {
            Ok(view) => view.ok_or_else(|| Error::Stuck("the VM no longer exists".into()).into()),
            Err(failure) => Err(crate::Failure::leaving(failure.error, failure.left.and_then(|view| *view))),
        }
    }

    async fn call(&self, vapp: &VappName, request: Request) -> Outcome<Option<VmView>> {
        self.merged(vapp, |reply| Call::Vm(Box::new(VmCall { request, reply }))).await
    }
}
