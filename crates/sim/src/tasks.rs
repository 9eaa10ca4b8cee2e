//! The task queue: a fixed number of tasks run at once, and the rest wait in order.
//!
//! No timer drives it. Its owner ends the tasks that are [due](TaskQueue::next_due) before it
//! looks at anything, so the schedule is exact however rarely that happens.

use std::collections::{HashMap, VecDeque};
use std::ops::Index;

use serde::Serialize;
use uuid::Uuid;

use crate::clock::Seconds;

/// A task's place in the order of arrival.
pub(crate) type TaskNumber = usize;

/// The kinds of work that reports tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Work {
    CreateGroup,
    Network,
    AddVms,
    Reconfigure,
    PowerOn,
    PowerOff,
    Delete,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskStatus {
    Queued,
    Running,
    Success,
    Error,
    Canceled,
    Aborted,
}

impl TaskStatus {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Success => "success",
            Self::Error => "error",
            Self::Canceled => "canceled",
            Self::Aborted => "aborted",
        }
    }
}

impl Serialize for TaskStatus {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

/// What is known of a task before it runs.
#[derive(Debug, Serialize)]
pub(crate) struct TaskSpec {
    pub id: Uuid,
    pub operation: &'static str,
    pub group: String,
    /// How many VMs it acts on.
    pub vms: usize,
    #[serde(skip)]
    pub work: Work,
    #[serde(skip)]
    pub duration: Seconds,
}

#[derive(Debug, Serialize)]
pub(crate) struct Task {
    #[serde(flatten)]
    pub spec: TaskSpec,
    pub status: TaskStatus,
    pub queued_at: Seconds,
    pub started_at: Option<Seconds>,
    pub ended_at: Option<Seconds>,
}

impl Task {
    /// When it stopped waiting, or `now` if it still waits.
    pub(crate) fn waited_until(&self, now: Seconds) -> Seconds {
        self.started_at.or(self.ended_at).unwrap_or(now)
    }

    pub(crate) fn time_running(&self, now: Seconds) -> Seconds {
        self.ended_at.unwrap_or(now) - self.waited_until(now)
    }

    pub(crate) fn failed(&self) -> bool {
        self.ended_at.is_some() && self.status != TaskStatus::Success
    }
}

#[derive(Debug)]
pub(crate) struct TaskQueue {
    slots: usize,
    tasks: Vec<Task>,
    numbers: HashMap<Uuid, TaskNumber>,
    /// Each with the moment at which it will end.
    running: Vec<(TaskNumber, Seconds)>,
    waiting: VecDeque<TaskNumber>,
    peak: usize,
}

impl TaskQueue {
    pub(crate) fn new(slots: usize) -> Self {
        Self {
            slots,
            tasks: Vec::new(),
            numbers: HashMap::new(),
            running: Vec::new(),
            waiting: VecDeque::new(),
            peak: 0,
        }
    }

    /// A queue in which no task ever waits.
    pub(crate) fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    pub(crate) fn submit(&mut self, spec: TaskSpec, now: Seconds) -> TaskNumber {
        let number = self.tasks.len();
        self.numbers.insert(spec.id, number);
        self.tasks.push(Task { spec, status: TaskStatus::Queued, queued_at: now, started_at: None, ended_at: None });
        self.waiting.push_back(number);
        self.peak = self.peak.max(self.running.len() + self.waiting.len());
        self.fill_slots(now);
        number
    }

    /// The running task that ends first, with its end, if that is no later than `now`.
    pub(crate) fn next_due(&self, now: Seconds) -> Option<(TaskNumber, Seconds)> {
        let first = self.running.iter().min_by(|a, b| a.1.total_cmp(&b.1));
        first.copied().filter(|&(_, end)| end <= now)
    }

    /// Ends a running or waiting task, and gives its slot to the next in line.
    pub(crate) fn end(&mut self, number: TaskNumber, status: TaskStatus, at: Seconds) {
        let task = &mut self.tasks[number];
        if task.started_at.is_some() {
            self.running.retain(|&(running, _)| running != number);
        } else {
            self.waiting.retain(|&waiting| waiting != number);
        }
        task.status = status;
        task.ended_at = Some(at);
        self.fill_slots(at);
    }

    fn fill_slots(&mut self, at: Seconds) {
        while self.running.len() < self.slots
            && let Some(number) = self.waiting.pop_front()
        {
            let task = &mut self.tasks[number];
            task.status = TaskStatus::Running;
            task.started_at = Some(at);
            self.running.push((number, at + task.spec.duration));
        }
    }

    /// A moment by which the newest task will have ended.
    pub(crate) fn newest_ends_by(&self) -> Seconds {
        let mut ends = self.running.iter().map(|&(_, end)| end);
        if self.waiting.is_empty() {
            return ends.next_back().unwrap_or_default();
        }
        let backlog: Seconds = self.waiting.iter().map(|&n| self.tasks[n].spec.duration).sum();
        ends.fold(Seconds::INFINITY, Seconds::min) + backlog
    }

    /// `None` if there is no limit.
    pub(crate) fn slots(&self) -> Option<usize> {
        (self.slots < usize::MAX).then_some(self.slots)
    }

    /// The most tasks that were queued or running at once.
    pub(crate) fn peak(&self) -> usize {
        self.peak
    }

    pub(crate) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// The tasks that have not ended, oldest first.
    pub(crate) fn active(&self) -> impl Iterator<Item = TaskNumber> {
        self.running.iter().map(|&(number, _)| number).chain(self.waiting.iter().copied())
    }

    pub(crate) fn find(&self, id: Uuid) -> Option<TaskNumber> {
        self.numbers.get(&id).copied()
    }

    pub(crate) fn all(&self) -> &[Task] {
        &self.tasks
    }
}

impl Index<TaskNumber> for TaskQueue {
    type Output = Task;

    fn index(&self, number: TaskNumber) -> &Task {
        &self.tasks[number]
    }
}
