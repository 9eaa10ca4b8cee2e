//! What makes a lock exclusive, and frees it when its holder dies.

use std::fs::TryLockError;
use std::io::Write as _;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use fs_err::File;
use jiff::Timestamp;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use uuid::Uuid;

use crate::connection::Connection;
use crate::{Error, Location, Store, postgres, sqlite};

const HEARTBEATS_PER_LEASE: u32 = 6;

#[derive(Debug)]
pub(crate) enum Hold {
    /// A locked file beside the store.
    File { store: Store, _file: File },
    /// The session that has the server's lock. It makes every write and never connects again, so that no write can
    /// follow the loss of the lock.
    Session { subject: String, session: Box<Mutex<Option<Connection>>> },
}

impl Hold {
    pub(crate) async fn take(store: &Store, subject: String, command: &str) -> Result<Arc<Self>, Error> {
        let holder = describe_holder(command);
        Ok(match &store.location {
            Location::File(path) => {
                Arc::new(Self::File { store: store.clone(), _file: lock_file(path, &subject, &holder)? })
            }
            Location::Postgres(server) => {
                let session = postgres::lock(server, store.id, &subject, &holder).await?;
                let hold = Arc::new(Self::Session { subject, session: Box::new(Mutex::new(Some(session))) });
                tokio::spawn(keep_alive(Arc::downgrade(&hold), server.lease / HEARTBEATS_PER_LEASE));
                hold
            }
        })
    }

    pub(crate) async fn connection(&self) -> Result<MappedMutexGuard<'_, Connection>, Error> {
        match self {
            Self::File { store, .. } => Ok(MutexGuard::map(store.connection().await?, |connection| connection)),
            Self::Session { subject, session } => {
                MutexGuard::try_map(session.lock().await, Option::as_mut).map_err(|_| Error::LockLost(subject.clone()))
            }
        }
    }

    /// Awaits work on the connection. If it fails because the lock has gone, the error says that.
    pub(crate) async fn guard<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let result = work.await;
        if result.is_err() {
            self.check().await?;
        }
        result
    }

    async fn check(&self) -> Result<(), Error> {
        let Self::Session { subject, session } = self else { return Ok(()) };
        let mut session = session.lock().await;
        if let Some(connection) = &mut *session
            && connection.is_alive().await
        {
            return Ok(());
        }
        *session = None;
        Err(Error::LockLost(subject.clone()))
    }
}

async fn keep_alive(hold: Weak<Hold>, interval: Duration) {
    loop {
        tokio::time::sleep(interval).await;
        let Some(hold) = hold.upgrade() else { return };
        if hold.check().await.is_err() {
            return;
        }
    }
}

fn describe_holder(command: &str) -> String {
    let user = whoami::username().unwrap_or_else(|_| "an unknown user".into());
    let host = whoami::hostname().unwrap_or_else(|_| "an unknown host".into());
    format!("`vmuster {command}` ({user} on {host}, process {}, since {:.0})", std::process::id(), Timestamp::now())
}

fn lock_file(store: &Path, subject: &str, holder: &str) -> Result<File, Error> {
    let folder = store.with_added_extension("locks");
    sqlite::create_private_folder(&folder)?;
    let path = folder.join(Uuid::new_v5(&Uuid::NAMESPACE_URL, subject.as_bytes()).to_string());
    let mut file = fs_err::OpenOptions::new().create(true).write(true).truncate(false).open(&path)?;
    match file.file().try_lock() {
        Ok(()) => {}
        Err(TryLockError::Error(cause)) => return Err(cause.into()),
        Err(TryLockError::WouldBlock) => return Err(Error::locked(subject, Some(fs_err::read_to_string(path)?))),
    }
    file.set_len(0)?;
    file.write_all(holder.as_bytes())?;
    Ok(file)
}
