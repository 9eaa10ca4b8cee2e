//! One vApp while we hold its lane: its latest read, and the loop that changes it safely.

use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};

use crate::api::Change;
use crate::model::Task;
use crate::{Client, Error, Result, Subject, Vapp, VappId, VappName, Vm, VmId};

/// VMs are read by themselves when their vApp has at least this many times their number.
const VMS_FOR_EACH_READ_ALONE: usize = 4;

pub(super) struct Workbench<'a> {
    pub(super) client: &'a Client,
    pub(super) name: &'a VappName,
    /// As of the last read, which follows every change.
    pub(super) vapp: Arc<Vapp>,
    /// Whether a later read found it deleted.
    pub(super) is_gone: bool,
    /// Whether the last read was of some VMs alone, so that the rest of `vapp` is older.
    pub(super) is_partial: bool,
    /// Set it only if nothing but calls for single VMs is left to do.
    pub(super) may_read_in_part: bool,
}

impl VappName {
    pub(super) fn missing(&self) -> Error {
        Error::invalid(Subject::Vapp, format!("there is no vApp {:?} in VDC {:?}", self.name, self.vdc))
    }
}

impl<'a> Workbench<'a> {
    pub(super) fn holding(client: &'a Client, name: &'a VappName, vapp: impl Into<Arc<Vapp>>) -> Self {
        Self { client, name, vapp: vapp.into(), is_gone: false, is_partial: false, may_read_in_part: false }
    }

    /// `None` if the vApp is gone.
    pub(super) async fn open(client: &'a Client, name: &'a VappName, id: VappId) -> Result<Option<Self>> {
        Ok(client.fresh_vapp(name, id).await?.map(|vapp| Self::holding(client, name, vapp)))
    }

    /// `None` if no vApp has that name.
    pub(super) async fn open_by_name(client: &'a Client, name: &'a VappName) -> Result<Option<Self>> {
        // A remembered id can be out of date. Reading it corrects the memory, so the second try is current.
        for _ in 0..2 {
            let Some(id) = client.vapp_id(name).await? else { break };
            if let Some(bench) = Self::open(client, name, id).await?.filter(|bench| bench.vapp.name == name.name) {
                return Ok(Some(bench));
            }
        }
        Ok(None)
    }

    pub(super) async fn refresh(&mut self) -> Result<()> {
        let vapp = self.client.fresh_vapp(self.name, self.vapp.id).await?;
        // Callers are answered before the batch ends, and what they go on to read must be current.
        self.client.0.reads.vapps.forget(&self.vapp.id);
        self.is_gone = vapp.is_none();
        self.vapp = Arc::new(vapp.ok_or_else(|| self.name.missing())?);
        self.is_partial = false;
        Ok(())
    }

    /// As `refresh`, after changes to these VMs and to nothing else.
    ///
    /// A server takes about 0.1 s for each VM of a vApp that is read, so a few of many are read by themselves.
    pub(super) async fn refresh_vms(&mut self, ids: &[VmId]) -> Result<()> {
        if !self.may_read_in_part || ids.len() * VMS_FOR_EACH_READ_ALONE > self.vapp.vms.len() {
            return self.refresh().await;
        }
        let read = async |id: &VmId| self.client.0.api.get_visible::<Vm>(&id.path()).await;
        let still_here = |vm: Option<Vm>| vm.filter(|vm| vm.vapp == Some(self.vapp.id));
        let found: Option<Vec<Vm>> = try_join_all(ids.iter().map(read)).await?.into_iter().map(still_here).collect();
        let Some(found) = found else { return self.refresh().await };
        self.client.0.reads.vapps.forget(&self.vapp.id);
        let vms = &mut Arc::make_mut(&mut self.vapp).vms;
        for vm in found {
            if let Some(old) = vms.iter_mut().find(|old| old.id == vm.id) {
                *old = Arc::new(vm);
            }
        }
        self.is_partial = true;
        Ok(())
    }

    /// Waits until no task works on the vApp as a whole, or on a VM that `matters`.
    pub(super) async fn settle(&mut self, matters: impl Fn(&Vm) -> bool) -> Result<()> {
        let mut backoff = self.client.0.api.backoff();
        let mut ended: Vec<Task> = Vec::new();
        loop {
            let on_vms = self.vapp.vms.iter().filter(|vm| matters(vm)).flat_map(|vm| &vm.active_tasks);
            let mut tasks: Vec<Task> = self.vapp.active_tasks.iter().chain(on_vms).cloned().collect();
            tasks.sort_by_key(|task| task.id);
            tasks.dedup_by_key(|task| task.id);
            let Some(first) = tasks.first() else { return Ok(()) };
            // Still listed, though we saw it end or may not read it.
            if tasks.iter().all(|task| ended.contains(task)) {
                let problem = format!("vApp {:?} stays busy with the task {}", self.name.name, first.operation);
                backoff.pause_or(Error::Stuck(problem)).await?;
            }
            let waits = join_all(tasks.iter().map(|task| self.client.0.api.wait_out(task.clone()))).await;
            waits
                .into_iter()
                .try_for_each(|wait| wait.or_else(|error| if error.is_invisible() { Ok(()) } else { Err(error) }))?;
            ended = tasks;
            self.refresh().await?;
        }
    }

    /// Sends the change that `needed` works out from a settled read, until it succeeds or none is needed.
    ///
    /// After a lost reply or a busy vApp it looks again, so nothing is done twice or written over someone's work.
    pub(super) async fn change(&mut self, needed: impl Fn(&Vapp) -> Option<Change>) -> Result<()> {
        let mut backoff = self.client.0.api.backoff();
        let mut second_chance = true;
        loop {
            if needed(&self.vapp).is_some() || self.vapp.is_busy() {
                self.settle(|_| true).await?;
            }
            let Some(change) = needed(&self.vapp) else { return Ok(()) };
            let outcome = self.client.0.api.run(&change).await;
            let again = match outcome {
                Err(error) if error.is_transient() => backoff.pause_or(error).await.map(|()| true),
                Err(error) if error.is_internal_task_failure() && std::mem::take(&mut second_chance) => Ok(true),
                outcome => outcome.map(|()| false),
            };
            self.refresh().await?;
            if !again? {
                return Ok(());
            }
        }
    }
}

impl Drop for Workbench<'_> {
    fn drop(&mut self) {
        self.client.0.reads.vapps.forget(&self.vapp.id);
    }
}
