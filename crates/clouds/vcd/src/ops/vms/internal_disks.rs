//! Disks that are managed apart from their VM. All the changes to one VM in a batch still share a task.

use std::collections::BTreeMap;

use tokio::sync::oneshot;
use vmuster_runtime::journal::Claim;

use super::{InternalDiskWish, Presence, Request, VmCall, VmOutcome, VmWish};
use crate::ops::batch::{Call, Reply};
use crate::ops::workbench::Workbench;
use crate::ops::{Part, record};
use crate::{Client, Disk, Error, Failure, Outcome, Result, Subject, VappName, Vm, VmId};

pub(crate) struct DiskCall {
    vm: String,
    wish: InternalDiskWish,
    may_restart: bool,
    /// `None` for a disk that does not exist.
    pub(in crate::ops) reply: Reply<Option<Disk>>,
}

/// A disk's call once it has become an update of its VM.
struct Pending {
    call: DiskCall,
    claim: Option<Claim<String>>,
    outcome: oneshot::Receiver<VmOutcome>,
}

impl DiskCall {
    pub(in crate::ops) fn is_delete(&self) -> bool {
        self.wish.presence == Presence::Removed
    }
}

/// A disk's own id is unique only in its VM.
fn journal_id(vm: VmId, disk: &Disk) -> String {
    format!("{vm}/{}", disk.id)
}

impl Client {
    /// Adds, changes or removes one disk of the VM named `vm`. Only for an IDE disk is the VM stopped, if `may_restart`.
    pub async fn change_internal_disk(
        &self,
        vapp: &VappName,
        vm: &str,
        wish: InternalDiskWish,
        may_restart: bool,
    ) -> Outcome<Option<Disk>> {
        self.merged(vapp, |reply| Call::Disk(Box::new(DiskCall { vm: vm.into(), wish, may_restart, reply }))).await
    }

    /// Reads the disks of the VM named `vm`, of which the caller has `on_record` one. `None` if there is no such VM.
    pub async fn disks(&self, vapp: &VappName, vm: &str, on_record: &str) -> Result<Option<Vec<Disk>>> {
        let Some(vm) = self.find_vapp(vapp).await?.and_then(|vapp| vapp.vm_named(vm).cloned()) else { return Ok(None) };
        let vm = self.with_spec(vm).await?;
        let disks: Vec<_> = vm.hardware.disks.iter().filter(|disk| disk.independent.is_none()).cloned().collect();
        if let Some(disk) = disks.iter().find(|disk| disk.id == on_record) {
            self.settle(journal_id(vm.id, disk)).await;
        }
        Ok(Some(disks))
    }
}

impl Workbench<'_> {
    /// Serves the calls for VMs and for their disks together.
    pub(in crate::ops) async fn serve_with_disks(&mut self, mut calls: Vec<VmCall>, disks: Vec<DiskCall>) {
        let mut pending = Vec::new();
        for call in disks {
            let Some(vm) = self.vapp.vm_named(&call.vm).cloned() else {
                let missing = Error::invalid(
                    Subject::Argument("vm_name"),
                    format!("there is no VM {:?} in vApp {:?}", call.vm, self.name.name),
                );
                let outcome = if call.is_delete() { Ok(None) } else { Err(missing.into()) };
                let _ = call.reply.send(outcome);
                continue;
            };
            match self.claim_slot(&vm, &call.wish).await {
                Ok(claim) => {
                    let keep_running = call.wish.slot.is_ide() && !call.may_restart;
                    let wish = VmWish { disks: vec![call.wish.clone()], keep_running, ..VmWish::default() };
                    let (update, outcome) = VmCall::new(Request::Update(vm.id, Box::new(wish)));
                    calls.push(update);
                    pending.push(Pending { call, claim, outcome });
                }
                Err(error) => drop(call.reply.send(Err(error.into()))),
            }
        }
        self.serve_merging_updates(calls).await;
        for one in pending {
            one.answer().await;
        }
    }

    /// The evidence is the id of the VM whose slot was free when we set out to fill it.
    async fn claim_slot(&self, vm: &std::sync::Arc<Vm>, wish: &InternalDiskWish) -> Result<Option<Claim<String>>> {
        if wish.presence != Presence::Added {
            return Ok(None);
        }
        let vm = self.client.with_spec(vm.clone()).await?;
        let name = format!("{} of {}", wish.slot, vm.name);
        let occupant = vm.hardware.disks.iter().find(|disk| disk.slot == wish.slot);
        let evidence = if occupant.is_none() { vm.id.to_string() } else { String::new() };
        let mut claim = self.client.claim(self.name, Part::Disk(&name), evidence.clone()).await?;
        match occupant {
            None if claim.inherited => {
                (claim.id, claim.evidence) = (None, evidence);
                claim.save().await?;
            }
            Some(disk) if claim.evidence != vm.id.to_string() || disk.size_mb != wish.size_mb => {
                claim.abandon().await;
                return Err(Error::SlotTaken { vm: vm.name.clone(), slot: wish.slot.clone(), id: disk.id.clone() });
            }
            _ => {}
        }
        Ok(Some(claim))
    }

    /// Updates of one VM become one job. If that fails, each is tried alone, so that only the bad one fails.
    async fn serve_merging_updates(&mut self, calls: Vec<VmCall>) {
        let mut by_vm: BTreeMap<Option<VmId>, Vec<VmCall>> = BTreeMap::new();
        for call in calls {
            by_vm.entry(call.request.id().filter(|_| !call.is_delete())).or_default().push(call);
        }
        let (mut calls, mut groups) = (Vec::new(), Vec::new());
        for (id, members) in by_vm {
            match id.filter(|_| members.len() > 1) {
                None => calls.extend(members),
                Some(id) => {
                    let (merged, outcome) = VmCall::new(Request::Update(id, Box::new(merge(&members))));
                    calls.push(merged);
                    groups.push((members, outcome));
                }
            }
        }
        self.serve(calls, &[]).await;
        for (members, outcome) in groups {
            let view = outcome.await.ok().and_then(Result::ok);
            for member in members {
                match &view {
                    Some(view) => drop(member.reply.send(Ok(view.clone()))),
                    None => self.serve(vec![member], &[]).await,
                }
            }
        }
    }
}

/// The calls of disks come after that of their VM, and wish for nothing but a disk.
fn merge(members: &[VmCall]) -> VmWish {
    let mut wishes = members
        .iter()
        .filter_map(|call| if let Request::Update(_, wish) = &call.request { Some(&**wish) } else { None });
    let mut merged = wishes.next().cloned().unwrap_or_default();
    for wish in wishes {
        merged.disks.extend_from_slice(&wish.disks);
        merged.keep_running |= wish.keep_running;
    }
    merged
}

impl Pending {
    async fn answer(self) {
        let (view, error) = match self.outcome.await.unwrap_or(Err(Error::Interrupted.into())) {
            Ok(view) => (view, None),
            Err(failure) => (failure.left.and_then(|view| *view), Some(failure.error)),
        };
        let disk =
            view.as_ref().and_then(|view| view.vm.hardware.disks.iter().find(|disk| disk.slot == self.call.wish.slot));
        match (self.claim, view.as_ref().zip(disk)) {
            (Some(mut claim), Some((view, disk))) => record(&mut claim, journal_id(view.vm.id, disk)).await,
            (Some(claim), None) if !error.as_ref().is_some_and(Error::is_transient) => claim.abandon().await,
            _ => {}
        }
        let _ = self.call.reply.send(match error {
            None => Ok(disk.cloned()),
            Some(error) => Err(Failure::leaving(error, Some(disk.cloned()))),
        });
    }
}
