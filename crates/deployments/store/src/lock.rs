//! The sole right to change something. It is a locked file beside the store, which the system frees on any death.

use std::fs::TryLockError;
use std::io::Write as _;
use std::sync::Arc;

use fs_err::File;
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::{Error, Store, Write, sqlite, write};

/// The sole right to change one deployment, until it is dropped.
#[derive(Debug)]
pub struct Lock {
    store: Store,
    deployment: String,
    queue: mpsc::UnboundedSender<Pending>,
    _file: Arc<File>,
}

/// The sole right to delete orphaned disks or to attach them, until it is dropped.
#[derive(Debug)]
pub struct OrphansLock {
    store: Store,
    _file: File,
}

type Pending = (Vec<Write>, oneshot::Sender<Result<(), Error>>);

impl Store {
    /// Locks a deployment, which need not exist, or fails at once. Others are told of `command`, such as `deploy`.
    pub fn lock(&self, deployment: &str, command: &str) -> Result<Lock, Error> {
        let file = Arc::new(self.lock_file(format!("deployment `{deployment}`"), command)?);
        let (queue, mut pending) = mpsc::unbounded_channel::<Pending>();
        let (store, name, held) = (self.clone(), deployment.to_owned(), Arc::downgrade(&file));
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while pending.recv_many(&mut batch, usize::MAX).await > 0 {
                // A write that has begun keeps the lock, and one whose lock has gone is not made.
                let Some(file) = held.upgrade() else { return };
                let results = commit_together(&store, &name, &batch).await;
                drop(file);
                for ((_, answer), result) in batch.drain(..).zip(results) {
                    let _ = answer.send(result);
                }
            }
        });
        Ok(Lock { store: self.clone(), deployment: deployment.to_owned(), queue, _file: file })
    }

    pub fn lock_orphans(&self, command: &str) -> Result<OrphansLock, Error> {
        Ok(OrphansLock { store: self.clone(), _file: self.lock_file("the list of orphaned disks".into(), command)? })
    }

    fn lock_file(&self, subject: String, command: &str) -> Result<File, Error> {
        let folder = self.path.with_added_extension("locks");
        sqlite::create_private_folder(&folder)?;
        let path = folder.join(Uuid::new_v5(&Uuid::NAMESPACE_URL, subject.as_bytes()).to_string());
        let mut file = fs_err::OpenOptions::new().create(true).append(true).open(&path)?;
        match file.file().try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(cause.into()),
            Err(TryLockError::WouldBlock) => {
                let holder = Some(fs_err::read_to_string(path)?).filter(|holder| !holder.is_empty());
                return Err(Error::Locked { subject, holder: holder.unwrap_or_else(|| "another command".into()) });
            }
        }
        file.set_len(0)?;
        let holder = format!("`vmuster {command}` (process {}, since {:.0})", std::process::id(), Timestamp::now());
        file.write_all(holder.as_bytes())?;
        Ok(file)
    }
}

/// One transaction serves all who are waiting. If it fails, each gets its own, so that only the guilty one fails.
async fn commit_together(store: &Store, deployment: &str, batch: &[Pending]) -> Vec<Result<(), Error>> {
    let all: Vec<&Write> = batch.iter().flat_map(|(writes, _)| writes).collect();
    if batch.len() > 1 && write::commit(store, deployment, &all).await.is_ok() {
        return batch.iter().map(|_| Ok(())).collect();
    }
    let mut results = Vec::new();
    for (writes, _) in batch {
        let writes: Vec<&Write> = writes.iter().collect();
        results.push(write::commit(store, deployment, &writes).await);
    }
    results
}

impl Lock {
    /// Fails if the deployment has changed since a [`Snapshot`](crate::Snapshot) had this revision.
    pub async fn confirm(&self, revision: Option<&str>) -> Result<(), Error> {
        let query = sqlx::query_scalar("SELECT revision FROM deployments WHERE name = $1").bind(&self.deployment);
        let now: Option<String> = query.fetch_optional(&self.store.pool).await?;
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
        write::remove_orphan(&mut *self.store.pool.acquire().await?, token).await
    }
}
