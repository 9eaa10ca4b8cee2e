//! The sole right to change something.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::connection::Intent;
use crate::hold::Hold;
use crate::{Error, Store, Write, write};

/// The sole right to change one deployment, until it is dropped.
#[derive(Debug)]
pub struct Lock {
    hold: Arc<Hold>,
    deployment: String,
    queue: mpsc::UnboundedSender<Pending>,
}

/// The sole right to delete orphaned disks or to attach them, until it is dropped.
#[derive(Debug)]
pub struct OrphansLock(Arc<Hold>);

type Pending = (Vec<Write>, oneshot::Sender<Result<(), Error>>);

impl Store {
    /// Locks a deployment, which need not exist, or fails. Others are told of `command`, such as `deploy`.
    pub async fn lock(&self, deployment: &str, command: &str) -> Result<Lock, Error> {
        let hold = Hold::take(self, format!("deployment `{deployment}`"), command).await?;
        let (queue, mut pending) = mpsc::unbounded_channel::<Pending>();
        let (name, weak) = (deployment.to_owned(), Arc::downgrade(&hold));
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while pending.recv_many(&mut batch, usize::MAX).await > 0 {
                // A write that has begun keeps the lock, and one whose lock has gone is not made.
                let Some(hold) = weak.upgrade() else { return };
                let results = commit_together(&hold, &name, &batch).await;
                drop(hold);
                for ((_, answer), result) in batch.drain(..).zip(results) {
                    let _ = answer.send(result);
                }
            }
        });
        Ok(Lock { hold, deployment: deployment.to_owned(), queue })
    }

    pub async fn lock_orphans(&self, command: &str) -> Result<OrphansLock, Error> {
        Hold::take(self, "the list of orphaned disks".into(), command).await.map(OrphansLock)
    }
}

/// One transaction serves all who are waiting. If it fails, each gets its own, so that only the guilty one fails.
async fn commit_together(hold: &Hold, deployment: &str, batch: &[Pending]) -> Vec<Result<(), Error>> {
    let all: Vec<&Write> = batch.iter().flat_map(|(writes, _)| writes).collect();
    if batch.len() > 1 && commit(hold, deployment, &all).await.is_ok() {
        return batch.iter().map(|_| Ok(())).collect();
    }
    let mut results = Vec::new();
    for (writes, _) in batch {
        let writes: Vec<&Write> = writes.iter().collect();
        results.push(commit(hold, deployment, &writes).await);
    }
    results
}

async fn commit(hold: &Hold, deployment: &str, writes: &[&Write]) -> Result<(), Error> {
    hold.guard(async { write::commit(&mut *hold.connection().await?, deployment, writes).await }).await
}

impl Lock {
    /// Fails if the deployment has changed since a [`Snapshot`](crate::Snapshot) had this revision.
    pub async fn confirm(&self, revision: Option<&str>) -> Result<(), Error> {
        let read = async {
            let mut connection = self.hold.connection().await?;
            let mut transaction = connection.begin(Intent::Read).await?;
            let rows =
                transaction.rows("SELECT revision FROM deployments WHERE name = $1", &[&self.deployment]).await?;
            transaction.commit().await.map(|()| rows)
        };
        let now = self.hold.guard(read).await?.pop().map(|[revision]| revision);
        if now.as_deref() == revision { Ok(()) } else { Err(Error::Changed(self.deployment.clone())) }
    }

    /// Makes all of these writes or none, and returns once they are on disk. Concurrent calls share a transaction.
    pub async fn write(&self, writes: Vec<Write>) -> Result<(), Error> {
        let ended = || Error::Database("its writer has ended".into());
        let (answer, result) = oneshot::channel();
        self.queue.send((writes, answer)).map_err(|_| ended())?;
        result.await.map_err(|_| ended())?
    }
}

impl OrphansLock {
    /// Drops the record of an orphan that the cloud has deleted.
    pub async fn forget(&self, token: Uuid) -> Result<(), Error> {
        let remove = async {
            let mut connection = self.0.connection().await?;
            let mut transaction = connection.begin(Intent::Write).await?;
            write::remove_orphan(&mut transaction, token).await?;
            transaction.commit().await
        };
        self.0.guard(remove).await
    }
}
