//! Merges the calls for one vApp's VMs and networks, and runs them in an order that suits them all.

use std::time::Duration;

use tokio::sync::oneshot;

use super::networks::{Attach, Detach};
use super::vms::{DiskCall, VmCall};
use super::workbench::Workbench;
use crate::{Client, Error, Outcome, Result, VappName};

pub(crate) enum Call {
    Attach(Attach),
    Vm(Box<VmCall>),
    Disk(Box<DiskCall>),
    Detach(Detach),
}

pub(super) type Reply<T> = oneshot::Sender<Outcome<T>>;

impl Call {
    /// The silence after which no more calls are expected.
    fn quiet(&self) -> Duration {
        Duration::from_millis(match self {
            // An engine announces creates and updates before it sends them, but not deletes.
            Self::Vm(call) if call.is_delete() => 1000,
            Self::Disk(call) if call.is_delete() => 1000,
            Self::Vm(_) | Self::Disk(_) => 250,
            Self::Attach(_) | Self::Detach(_) => 100,
        })
    }

    fn fail(self, error: Error) {
        match self {
            Self::Attach(call) => drop(call.reply.send(Err(error.into()))),
            Self::Vm(call) => drop(call.reply.send(Err(error.into()))),
            Self::Disk(call) => drop(call.reply.send(Err(error.into()))),
            Self::Detach(call) => drop(call.reply.send(Err(error.into()))),
        }
    }
}

impl Client {
    /// Adds a call to the vApp's next batch and waits for that call's own outcome.
    pub(super) async fn merged<T>(&self, vapp: &VappName, call: impl FnOnce(Reply<T>) -> Call) -> Outcome<T> {
        let (reply, outcome) = oneshot::channel();
        let call = call(reply);
        let (client, name, quiet) = (self.clone(), vapp.clone(), call.quiet());
        self.0.lanes.merge(vapp, call, quiet, move |calls| async move { client.run_batch(&name, calls).await });
        outcome.await.unwrap_or(Err(Error::Interrupted.into()))
    }

    async fn run_batch(&self, name: &VappName, calls: Vec<Call>) {
        let mut bench = match self.open_settled(name).await {
            Ok(Some(bench)) => bench,
            Ok(None) => return self.answer_without_vapp(name, calls).await,
            Err(error) => return calls.into_iter().for_each(|call| call.fail(error.clone())),
        };
        let (mut attaches, mut vms, mut disks, mut detaches) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for call in calls {
            match call {
                Call::Attach(call) => attaches.push(call),
                Call::Vm(call) => vms.push(*call),
                Call::Disk(call) => disks.push(*call),
                Call::Detach(call) => detaches.push(call),
            }
        }
        bench.attach_networks(attaches).await;
        bench.may_read_in_part = detaches.is_empty();
        bench.serve_with_disks(vms, disks).await;
        bench.detach_networks(detaches).await;
    }

    /// An earlier run's task may still be adding the very VMs and networks that this batch is about.
    async fn open_settled<'a>(&'a self, name: &'a VappName) -> Result<Option<Workbench<'a>>> {
        let Some(mut bench) = Workbench::open_by_name(self, name).await? else { return Ok(None) };
        bench.settle(|_| false).await?;
        Ok(Some(bench))
    }

    /// What went with its vApp needs no deleting; everything else needs the vApp.
    async fn answer_without_vapp(&self, name: &VappName, calls: Vec<Call>) {
        for call in calls {
            match call {
                Call::Detach(call) => drop(call.reply.send(Ok(()))),
                Call::Vm(call) if call.is_delete() => call.answer_absent(self, name).await,
                Call::Disk(call) if call.is_delete() => drop(call.reply.send(Ok(None))),
                other => other.fail(name.missing()),
            }
        }
    }
}
