//! Takes a request through intake, approval and its task.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::model::{Action, Change, Deployment, End, Order, Request, RequestNumber, Shape, Stage};
use super::resource::Resource;
use super::world::{Approval, Group, Outcome, Rule};
use super::{Generation, Vra};
use crate::clock::Seconds;
use crate::tasks::{TaskNumber, TaskSpec, TaskStatus, Work};

impl Vra {
    /// A deployment that nothing has been requested for yet.
    pub(super) fn draft(&mut self, name: String, group: Arc<Group>, shape: Shape) -> Deployment {
        let lease_days = shape.source.item.as_ref().and_then(|item| item.lease_days);
        Deployment {
            id: self.ids.fresh(),
            network_id: self.ids.fresh(),
            name,
            description: None,
            group,
            owner: self.world.user().to_owned(),
            shape,
            properties: BTreeMap::new(),
            lease_end: lease_days.map(|days| self.in_days(days.into())),
            created: self.wall_time(),
            updated: self.wall_time(),
            machines: Vec::new(),
            requests: Vec::new(),
            listed: self.generation == Generation::Eight,
        }
    }

    /// Adds the deployment, and gives the order that builds it.
    pub(super) fn admit(&mut self, deployment: Deployment) -> Order {
        let order = Resource::whole(&deployment).order(Action::Provision, Change::Shape(deployment.shape.clone()));
        let order = Order { description: deployment.description.clone(), ..order };
        self.deployments.insert(deployment.id, deployment);
        order
    }

    /// Accepts an order. Its first step is due at once, but is taken only after the answer is written.
    pub(super) fn submit(&mut self, order: Order, fails: bool) -> RequestNumber {
        let item = self.deployments[&order.deployment].shape.source.item_name();
        let mut rule = Rule::take(&mut self.world.rules, item, order.action);
        if fails {
            rule.outcome = Outcome::Fail;
        }
        let number = self.record(order, rule);
        self.wake_after(self.world.server.intake_seconds, number);
        number
    }

    /// Enters a request in the books, and does no more.
    pub(super) fn record(&mut self, order: Order, rule: Rule) -> RequestNumber {
        let (id, now) = (self.ids.fresh(), self.wall_time());
        let deployment = &mut self.deployments[&order.deployment];
        deployment.requests.push(self.requests.len());
        let request = Request {
            id,
            deployment_name: deployment.name.clone(),
            requested_for: deployment.owner.clone(),
            source: deployment.shape.source.clone(),
            group: deployment.group.clone(),
            order,
            rule,
            stage: Stage::Submitted,
            explanation: String::new(),
            task: None,
            created: now,
            updated: now,
            approved: None,
        };
        self.requests.insert_full(id, request).0
    }

    /// Oldest first.
    pub(super) fn requests_of(&self, deployment: &Deployment) -> impl DoubleEndedIterator<Item = &Request> {
        deployment.requests.iter().map(|&number| &self.requests[number])
    }

    /// Lets everything happen, in order, that is due by `now`.
    pub(super) fn run_until(&mut self, now: Seconds) {
        loop {
            let horizon = self.collection_at.map_or(now, |at| at.min(now));
            let alarm = self.alarms.front().copied().filter(|&(at, _)| at <= horizon);
            if let Some((task, at)) = self.queue.next_due(alarm.map_or(horizon, |(at, _)| at)) {
                self.now = at;
                self.finish(task);
            } else if let Some((at, number)) = alarm {
                self.now = at;
                self.alarms.pop_front();
                self.wake(number);
            } else if let Some(at) = self.collection_at.filter(|&at| at <= now) {
                self.now = at;
                self.collect();
            } else {
                self.now = now;
                return;
            }
        }
    }

    fn wake_after(&mut self, seconds: u32, number: RequestNumber) {
        let at = self.now + Seconds::from(seconds);
        self.alarms.insert(self.alarms.partition_point(|&(other, _)| other <= at), (at, number));
    }

    fn wake(&mut self, number: RequestNumber) {
        let Request { stage, rule, .. } = &self.requests[number];
        match stage {
            Stage::Submitted if rule.approval.is_some() && !rule.post_approval => self.await_approval(number),
            Stage::Submitted => self.start(number),
            Stage::AwaitingApproval => self.decide(number, rule.approval == Some(Approval::Grant)),
            Stage::Running | Stage::Ended(_) => {}
        }
    }

    fn await_approval(&mut self, number: RequestNumber) {
        self.enter(number, Stage::AwaitingApproval);
        let rule = &self.requests[number].rule;
        if rule.approval != Some(Approval::Hold) {
            self.wake_after(rule.approval_seconds, number);
        }
    }

    /// Gives the approver's answer to a request that waits for it.
    pub(super) fn decide(&mut self, number: RequestNumber, granted: bool) {
        if !granted {
            return self.end(number, End::Rejected, None);
        }
        self.requests[number].approved = Some(self.wall_time());
        if self.requests[number].rule.post_approval {
            self.end(number, End::Successful, None);
        } else {
            self.start(number);
        }
    }

    fn start(&mut self, number: RequestNumber) {
        self.enter(number, Stage::Running);
        let Request { id, order, deployment_name, .. } = &self.requests[number];
        let vms = match (&order.change, self.deployments.get(&order.deployment)) {
            (Change::Shape(shape), _) => shape.tiers.iter().map(|tier| tier.count as usize).sum(),
            (_, Some(deployment)) if order.machine.is_none() => deployment.machines.len(),
            _ => 1,
        };
        let work = match order.action {
            Action::Provision | Action::ScaleOut => Work::AddVms,
            Action::Destroy | Action::ScaleIn => Work::Delete,
            Action::Reconfigure | Action::Update => Work::Reconfigure,
            Action::PowerOn | Action::Reboot | Action::PowerCycle => Work::PowerOn,
            Action::PowerOff | Action::Shutdown => Work::PowerOff,
            Action::ChangeLease | Action::ChangeOwner => Work::Other,
        };
        let duration = match order.action {
            Action::Provision => self.timing.provision,
            Action::Destroy => self.timing.destroy,
            _ => self.timing.day_two_action,
        };
        let spec =
            TaskSpec { id: *id, operation: order.action.word(), group: deployment_name.clone(), vms, work, duration };
        if let Some(deployment) = self.deployments.get_mut(&order.deployment) {
            deployment.listed = true;
        }
        self.requests[number].task = Some(self.queue.submit(spec, self.now));
    }

    fn finish(&mut self, task: TaskNumber) {
        let number = self.request_of(task);
        let rule = &self.requests[number].rule;
        let (outcome, post_approval) = (rule.outcome, rule.post_approval);
        let result = match outcome {
            Outcome::Fail => Ok(End::Failed),
            Outcome::NoEffect => Ok(End::Successful),
            Outcome::Succeed | Outcome::Partial => self.carry_out(number, outcome == Outcome::Partial),
        };
        let status = if result == Ok(End::Successful) { TaskStatus::Success } else { TaskStatus::Error };
        self.queue.end(task, status, self.now);
        match result {
            Ok(End::Successful) if post_approval => self.await_approval(number),
            Ok(end) => self.end(number, end, None),
            Err(reason) => self.end(number, End::Failed, Some(reason)),
        }
    }

    pub(super) fn request_of(&self, task: TaskNumber) -> RequestNumber {
        self.requests.get_index_of(&self.queue[task].spec.id).expect("a task has its request's id")
    }

    /// Ends an unfinished request without its effect.
    pub(super) fn abort(&mut self, number: RequestNumber, status: TaskStatus) {
        if let Request { stage: Stage::Running, task: Some(task), .. } = self.requests[number] {
            self.queue.end(task, status, self.now);
        }
        self.end(number, End::Aborted, Some("The request was canceled.".into()));
    }

    fn end(&mut self, number: RequestNumber, end: End, reason: Option<String>) {
        self.enter(number, Stage::Ended(end));
        if end == End::Successful {
            return;
        }
        let request = &mut self.requests[number];
        let usual = match end {
            End::Rejected => "The approver rejected the request.",
            End::Partial => "The request failed for some of the machines.",
            _ => "The request failed: no reservation has the capacity for it.",
        };
        request.explanation = reason.or(request.rule.message.clone()).unwrap_or_else(|| usual.into());

        let is_kept = end == End::Partial || (end == End::Failed && self.world.seven.keeps_failed_deployment);
        if self.generation == Generation::Seven && request.order.action == Action::Provision && !is_kept {
            let deployment = request.order.deployment;
            self.remove_deployment(deployment);
        }
    }

    pub(super) fn enter(&mut self, number: RequestNumber, stage: Stage) {
        let now = self.wall_time();
        let request = &mut self.requests[number];
        (request.stage, request.updated) = (stage, now);
        if let Some(deployment) = self.deployments.get_mut(&request.order.deployment) {
            deployment.updated = now;
        }
    }
}
