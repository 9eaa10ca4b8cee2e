//! Starting tasks and waiting for them.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use vmuster_runtime::{Pace, Polling, SharedPoll};

use super::{Api, Change, Query};
use crate::model::Task;
use crate::xml::{self, Read, Vcloud};
use crate::{Error, Result, TaskId};

/// Our own tasks that may be queued or running at once.
const TASKS_IN_FLIGHT: usize = 32;
/// From this many watched tasks on, one query for all is cheaper than a look at each.
const SHARE_FROM: usize = 3;
const SHARED_SPACING: Duration = Duration::from_millis(750);
/// How long someone else's task is waited for. Our own are waited for without limit, so that their result is recorded.
const FOREIGN_PATIENCE: Duration = Duration::from_hours(1);

#[derive(Debug)]
pub(super) struct TaskWatch {
    in_flight: Semaphore,
    watched: AtomicUsize,
    active: SharedPoll<Arc<HashSet<TaskId>>>,
}

impl TaskWatch {
    pub(super) fn new(pace: Pace) -> Self {
        let active = SharedPoll::new(pace.scale(SHARED_SPACING));
        Self { in_flight: Semaphore::new(TASKS_IN_FLIGHT), watched: AtomicUsize::new(0), active }
    }
}

struct Watching<'a>(&'a AtomicUsize);

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Api {
    /// Sends `change` once and waits for its task. After a transient error it may or may not have taken effect.
    pub(crate) async fn run(&self, change: &Change) -> Result<()> {
        let _room = self.room_for_task().await;
        let task = self.start(change).await?;
        self.finish(task).await.map_err(|error| error.redacted(&change.secrets()))
    }

    /// If `error` says that an entity is busy with a task, waits for that task. It may be on another vApp than ours.
    pub(crate) async fn wait_for_blocker(&self, error: &Error) {
        let message = error.refusal().filter(|_| error.is_busy()).map_or("", |refusal| &refusal.message);
        let id = message.split_once("entity.task:").and_then(|(_, rest)| TaskId::parse(rest.get(..36)?));
        if let Some(id) = id
            && let Ok(task) = self.get(&id.path()).await
        {
            let _ = self.wait_out(task).await;
        }
    }

    pub(crate) async fn room_for_task(&self) -> Option<SemaphorePermit<'_>> {
        self.tasks.in_flight.acquire().await.ok()
    }

    /// Sends `change` once. The answer is a task, or a new entity that holds one.
    pub(crate) async fn start<T: Read>(&self, change: &Change) -> Result<T> {
        let body = change
            .body
            .as_ref()
            .map(|(kind, body)| (format!("application/vnd.vmware.vcloud.{kind}+xml"), body.to_document()));
        let body = body.as_ref().map(|(media_type, text)| (media_type.as_str(), text.as_str()));
        let reply = self.send(change.method.clone(), &change.path, body).await;
        xml::parse(&reply.map_err(|error| error.redacted(&change.secrets()))?.body)
    }

    pub(crate) fn polling(&self) -> Polling {
        Polling::new(self.pace)
    }

    /// Waits for a task of ours, and returns its outcome.
    pub(crate) async fn finish(&self, task: Task) -> Result<()> {
        self.watch(task, Duration::MAX).await?
    }

    /// Waits until a task that is in our way has ended, however it ends.
    pub(crate) async fn wait_out(&self, task: Task) -> Result<()> {
        self.watch(task, FOREIGN_PATIENCE).await.map(drop)
    }

    /// The outer error means that the task could not be followed to its end.
    async fn watch(&self, mut task: Task, patience: Duration) -> Result<Result<()>> {
        self.tasks.watched.fetch_add(1, Ordering::Relaxed);
        let watching = Watching(&self.tasks.watched);
        let mut polling = self.polling();
        loop {
            if let Some(outcome) = task.outcome() {
                return Ok(outcome);
            }
            if polling.age() > patience {
                let minutes = patience.as_secs() / 60;
                return Err(Error::Stuck(format!(
                    "the task {} ({}) has been in the way for {minutes} minutes",
                    task.operation, task.id
                )));
            }
            if watching.0.load(Ordering::Relaxed) < SHARE_FROM {
                polling.pause().await;
            } else {
                polling.skip(SHARED_SPACING);
                if self.tasks.active.next(self.active_tasks()).await.contains(&task.id) {
                    continue;
                }
            }
            task = self.get(&task.id.path()).await?;
        }
    }

    /// Waits for the tasks that are active now, as far as they can be followed.
    pub(crate) async fn wait_out_active_tasks(&self) {
        let wait = async |id: &TaskId| self.wait_out(self.get(&id.path()).await?).await;
        futures_util::future::join_all(self.active_tasks().await.iter().map(wait)).await;
    }

    /// Some of the organization's active tasks. The list only saves requests: a task that it lacks is read by itself.
    async fn active_tasks(&self) -> Arc<HashSet<TaskId>> {
        let query = Query::new("task").matching("status", &["queued", "preRunning", "running"]);
        let records = self.query_pages(query, 2).await.map(|rows| rows.records).unwrap_or_default();
        Arc::new(records.iter().filter_map(|record| TaskId::parse(record.get("href"))).collect())
    }
}
