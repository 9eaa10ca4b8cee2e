//! Making and deleting VMs, so that one whose creation was cut off is adopted or deleted, and never made twice.

use std::collections::HashMap;
use std::sync::Mutex;

use async_trait::async_trait;
use futures_util::future::join_all;
use jiff::Timestamp;
use uuid::Uuid;
use vmuster_drivers::{CreatedVm, Creation, DriverError, Found, GuestKeys, VmRequest};
use vmuster_planner::{Action, Addressing, Instance, Outcome, Step, Vm};
use vmuster_store::Leak;

use super::Run;
use super::phase::{Item, Phase};
use super::step::doing;
use crate::guest::generate_key;
use crate::{Error, locked};

impl Run<'_> {
    /// Asks for all of these VMs in one call.
    pub(super) async fn create_missing(&self, steps: &[Step]) {
        let phase = self.phase("Creating VMs".into(), steps.len());
        self.create(steps, Audience::Phase(&phase, Mutex::default())).await;
    }

    /// Asks for the VM of a task.
    pub(super) async fn create_one(&self, step: &Step) -> Result<(), Error> {
        let outcome = Mutex::new(Err(Error::Interrupted));
        self.create(std::slice::from_ref(step), Audience::Task(&outcome)).await;
        std::mem::replace(&mut *locked(&outcome), Ok(()))
    }

    async fn create(&self, steps: &[Step], audience: Audience<'_>) {
        let (resumed, mut missing): (Vec<&Step>, Vec<&Step>) =
            steps.iter().partition(|step| self.ledger.get(step.instance).vm_by_agent(planned(step).agent_id).is_some());
        let agent_ids: Vec<String> = resumed.iter().map(|step| planned(step).agent_id.to_string()).collect();
        if let Some(first) = resumed.first() {
            let found = match self.find_vms(&agent_ids).await {
                Ok(found) => found,
                Err(cause) => return audience.end(first, Err(cause)),
            };
            let resume = async |(step, found): (&Step, _)| match self.adopt(step, found).await {
                Ok(false) => true,
                outcome => {
                    audience.end(step, outcome.map(drop));
                    false
                }
            };
            let still_missing = join_all(resumed.iter().copied().zip(found).map(resume)).await;
            missing
                .extend(resumed.into_iter().zip(still_missing).filter_map(|(step, missing)| missing.then_some(step)));
        }
        if !missing.is_empty() {
            let requests: Vec<VmRequest> = missing.iter().map(|step| self.vm_request(step)).collect();
            let creating = Creating { run: self, steps: &missing, requests: &requests, audience: &audience };
            self.driver.create_vms(&requests, &creating).await;
        }
    }

    /// This can take as long as the calls of an earlier run that are still under way.
    async fn find_vms(&self, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, Error> {
        self.unless_interrupted(async { Ok(self.driver.find_vms(&self.settings.name, agent_ids).await?) }).await
    }

    /// Whether an earlier try made the VM, which is then recorded. If not, nothing of that try is in the way of another.
    async fn adopt(&self, step: &Step, found: Found<CreatedVm>) -> Result<bool, Error> {
        let agent_id = planned(step).agent_id;
        match found {
            Found::Whole(vm) => {
                self.driver.adopt_vm(&vm.cid, &self.manner.requests.marks(&self.ledger.get(step.instance))).await?;
                return self.record_vm(step, vm).await.map(|()| true);
            }
            Found::Partial(cid) if !self.driver.finishes_partial_vms() => self.driver.delete_vm(&cid).await?,
            Found::Partial(_) | Found::Nothing => {}
            Found::Unknowable => self.suspect_vm(&self.ledger.get(step.instance), agent_id).await?,
        }
        Ok(false)
    }

    fn vm_request(&self, step: &Step) -> VmRequest {
        let keys = self.settings.client_key.as_ref().filter(|_| self.driver.reaches_guests()).map(|client| {
            let host = generate_key();
            GuestKeys {
                client_public: client.public.clone(),
                host_private: host.private.into(),
                host_public: host.public,
            }
        });
        VmRequest { keys, ..self.manner.requests.vm(&self.ledger.get(step.instance), planned(step)) }
    }

    async fn record_vm(&self, step: &Step, CreatedVm { cid, mut addresses }: CreatedVm) -> Result<(), Error> {
        let dynamic = || planned(step).spec.nics.iter().filter(|nic| nic.addressing == Addressing::Dynamic);
        addresses.retain(|network, _| dynamic().any(|nic| nic.network == *network));
        if let Some(rendering) = &self.rendering {
            locked(rendering).learn(step.instance, &addresses);
        }
        let outcome = Outcome::Vm { cid, dynamic_addresses: addresses, created_at: Timestamp::now() };
        self.finish(step.instance, &step.action, outcome).await
    }

    pub(super) async fn delete_vm(&self, instance: &Instance, agent_id: Uuid) -> Result<(), Error> {
        self.guests.leave(agent_id).await;
        let cid = match instance.vm_by_agent(agent_id).and_then(|vm| vm.cid.clone()) {
            Some(cid) => cid,
            None => match self.remains().await?.get(&agent_id) {
                Some(Found::Whole(CreatedVm { cid, .. }) | Found::Partial(cid)) => cid.clone(),
                Some(Found::Nothing) => return Ok(()),
                Some(Found::Unknowable) | None => return self.suspect_vm(instance, agent_id).await,
            },
        };
        Ok(self.driver.delete_vm(&cid).await?)
    }

    /// The agent id, if the step deletes a VM that has no id on record.
    pub(super) fn unanswered_deletion(&self, step: &Step) -> Option<Uuid> {
        let Action::DeleteVm(agent_id) = step.action else { return None };
        self.ledger.get(step.instance).vm_by_agent(agent_id)?.cid.is_none().then_some(agent_id)
    }

    async fn remains(&self) -> Result<&HashMap<Uuid, Found<CreatedVm>>, Error> {
        let search = async || {
            let agent_ids: Vec<String> = self.unanswered.iter().map(Uuid::to_string).collect();
            Ok(self.unanswered.iter().copied().zip(self.find_vms(&agent_ids).await?).collect())
        };
        self.remains.get_or_try_init(search).await
    }

    async fn suspect_vm(&self, instance: &Instance, agent_id: Uuid) -> Result<(), Error> {
        let ips = instance.vm_by_agent(agent_id).into_iter().flat_map(|vm| vm.spec.ips());
        let ips: String = ips.flat_map(|ip| [", address ".into(), ip.to_string()]).collect();
        let description = format!(
            "a VM may have leaked: an earlier run asked for one for {instance} (agent id {agent_id}{ips}) and got no \
             answer, and this cloud cannot be searched; if it has such a VM that `vmuster vms` does not list, delete it"
        );
        self.suspect(Leak { token: agent_id, instance: instance.id, description }).await
    }
}

fn planned(step: &Step) -> &Vm {
    match &step.action {
        Action::CreateVm(vm) => vm,
        other => unreachable!("{other:?} is among the creations of VMs"),
    }
}

/// Who is told how each creation went.
enum Audience<'a> {
    /// With the items that have started, by instance.
    Phase(&'a Phase<'a>, Mutex<HashMap<Uuid, Item<'a>>>),
    Task(&'a Mutex<Result<(), Error>>),
}

impl Audience<'_> {
    fn start(&self, step: &Step) {
        if let Self::Phase(phase, items) = self {
            locked(items).insert(step.instance, phase.start(step.instance, false));
        }
    }

    fn end(&self, step: &Step, outcome: Result<(), Error>) {
        match self {
            Self::Phase(phase, items) => {
                let item = locked(items).remove(&step.instance).unwrap_or_else(|| phase.start(step.instance, false));
                item.end(outcome.map_err(|cause| (doing(&step.action), cause)));
            }
            Self::Task(result) => *locked(result) = outcome,
        }
    }
}

struct Creating<'a, 'b> {
    run: &'a Run<'a>,
    steps: &'a [&'a Step],
    requests: &'a [VmRequest],
    audience: &'a Audience<'b>,
}

#[async_trait]
impl Creation for Creating<'_, '_> {
    async fn starting(&self, positions: &[usize]) -> bool {
        let Self { run, steps, requests, audience } = self;
        let halt = if matches!(audience, Audience::Task(_)) { run.control.cancel } else { &run.halt };
        let (false, Some(&first)) = (halt.is_cancelled(), positions.first()) else { return false };
        let intents = positions.iter().map(|&position| {
            let step = steps[position];
            let mut instance = run.ledger.get(step.instance);
            instance.begin(&step.action);
            if let Some(vm) = instance.vm_by_agent_mut(planned(step).agent_id) {
                vm.host_public_key = requests[position].keys.as_ref().map(|keys| keys.host_public.clone());
            }
            instance
        });
        if let Err(cause) = run.ledger.save_with(intents.collect(), Vec::new()).await {
            audience.end(steps[first], Err(cause));
            return false;
        }
        for &position in positions {
            audience.start(steps[position]);
        }
        true
    }

    async fn finished(&self, position: usize, outcome: Result<CreatedVm, DriverError>) {
        let (run, step) = (self.run, self.steps[position]);
        let outcome = match outcome {
            Ok(vm) => run.record_vm(step, vm).await,
            Err(cause @ DriverError::Uncertain(_)) => Err(cause.into()),
            Err(cause) => {
                let forget = |instance: &mut Instance| instance.forget_vm(planned(step).agent_id);
                run.ledger.update(step.instance, forget).await.and(Err(cause.into()))
            }
        };
        self.audience.end(step, outcome);
    }
}
