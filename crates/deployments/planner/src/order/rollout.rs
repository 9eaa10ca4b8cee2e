//! The order in which one group's instances are updated.

use vmuster_manifest::{Amount, Update, WatchTime};

use crate::{Action, Batch, Placed, Purpose, Request, State, Step, Task};

/// An instance with something to do in its group's turn.
pub(super) struct Due<'p> {
    pub(super) placed: &'p Placed<'p>,
    /// An earlier run left it out of service.
    pub(super) is_down: bool,
    pub(super) steps: Vec<Step>,
}

/// Instances of an earlier wave go first, whatever their zones, so that few are out of service at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wave {
    AlreadyDown,
    Ordinary,
    /// New, and takes the static address of one that it replaces.
    Replacing,
    /// Goes down as well as the one whose address it takes, so all replacements run by then.
    Readdressed,
    /// Does not come back, so it serves until all others do.
    Stopping,
}

impl Due<'_> {
    fn wave(&self) -> Wave {
        let Placed { record, awaits, .. } = self.placed;
        match () {
            () if record.state != State::Started => Wave::Stopping,
            () if self.is_down => Wave::AlreadyDown,
            () if awaits.is_empty() => Wave::Ordinary,
            () if record.vm.is_none() => Wave::Replacing,
            () => Wave::Readdressed,
        }
    }

    /// A canary proves something only if it is brought up with something new.
    fn can_be_canary(&self) -> bool {
        let proves = |step: &Step| {
            matches!(step.action, Action::DeleteVm(_) | Action::CreateVm(_) | Action::AttachDisk(_) | Action::StartJobs)
        };
        self.placed.record.state == State::Started && self.steps.iter().any(proves)
    }

    fn into_task(self) -> Task {
        Task { instance: self.placed.record.id, steps: self.steps }
    }
}

/// A group's `update`, with the request's overrides.
pub(super) struct Policy<'a> {
    update: &'a Update,
    canaries: Amount,
    max_in_flight: Amount,
}

impl<'a> Policy<'a> {
    pub(super) fn new(update: &'a Update, request: &Request) -> Self {
        Self {
            update,
            canaries: request.canaries.unwrap_or(update.canaries),
            max_in_flight: request.max_in_flight.unwrap_or(update.max_in_flight),
        }
    }

    /// Canaries, then zone after zone, beginning with the bootstrap instance. `members` is the whole group.
    pub(super) fn updates(&self, mut due: Vec<Due>, members: &[Placed]) -> Vec<Batch> {
        let bootstrap_zone = members.iter().find(|it| it.record.bootstrap).map(|it| &it.record.zone);
        let by_zone = !self.update.parallel_first_deploy || members.iter().any(|member| member.before.is_some());
        due.sort_by_key(|due| {
            let record = &due.placed.record;
            (due.wave(), Some(&record.zone) != bootstrap_zone, &record.zone, !record.bootstrap, record.id)
        });

        let mut batches = Vec::new();
        let mut has_chosen_canaries = false;
        let mut due = due.into_iter().peekable();
        while let Some(first) = due.next() {
            let (wave, zone) = (first.wave(), &first.placed.record.zone);
            let alongside = |next: &Due| next.wave() == wave && (!by_zone || next.placed.record.zone == *zone);
            let mut run: Vec<_> = [first].into_iter().chain(std::iter::from_fn(|| due.next_if(alongside))).collect();
            let size = run.len();
            if !has_chosen_canaries && run.iter().any(Due::can_be_canary) {
                has_chosen_canaries = true;
                let canaries = run.extract_if(.., |due| due.can_be_canary()).take(self.canaries.of(size));
                batches.insert(0, self.batch(Purpose::Canary, size, canaries.map(Due::into_task).collect()));
            }
            batches.push(self.batch(Purpose::Update, size, run.into_iter().map(Due::into_task).collect()));
        }
        batches
    }

    /// A percentage in flight is of `total`.
    pub(super) fn batch(&self, purpose: Purpose, total: usize, tasks: Vec<Task>) -> Batch {
        let Update { canary_watch_time, update_watch_time, .. } = *self.update;
        let watch_time = if purpose == Purpose::Canary { canary_watch_time } else { update_watch_time };
        Batch { purpose, max_in_flight: self.max_in_flight.of(total).max(1), watch_time, tasks }
    }
}

impl Batch {
    /// For work that takes nothing out of service, or takes all of it.
    pub(super) fn all_at_once(purpose: Purpose, tasks: Vec<Task>) -> Self {
        Self { purpose, max_in_flight: tasks.len().max(1), watch_time: WatchTime::default(), tasks }
    }
}
