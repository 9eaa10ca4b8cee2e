//! The deployment database: what each deployment was last given, and what exists of it.
//!
//! Anyone may read a [`Store`]. A deployment is changed only through its [`Lock`], and a write is on disk when it returns.
//! SQLite and PostgreSQL run the same migrations and the same SQL.

mod connection;
mod copy;
mod error;
mod format;
mod hold;
mod location;
mod lock;
mod postgres;
mod read;
mod records;
mod sqlite;
mod write;

use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard};
use uuid::Uuid;

pub use error::Error;
pub use location::{Location, SECRET_VARIABLES};
pub use lock::{Lock, OrphansLock};
pub use postgres::Server;
pub use read::Snapshot;
pub use records::{CloudChoice, Deployment, KeyPair, Leak, Orphan, Stemcell};
pub use write::Write;

use connection::{Connection, Intent};
use format::Identity;

/// An open database. Clones share it.
#[derive(Clone, Debug)]
pub struct Store {
    location: Location,
    id: Uuid,
    only_reads: bool,
    connection: Arc<Mutex<Connection>>,
}

impl Store {
    /// Opens the store to change it, creating it or bringing it up to this release's format.
    pub async fn open(location: &Location) -> Result<Self, Error> {
        let (mut connection, found) = prepare(location).await?;
        if let Some(found) = found.filter(|found| found.is_current()) {
            return Self::new(location, found.id, false, connection);
        }
        let mut transaction = connection.begin(Intent::Write).await?;
        transaction.take_turn().await?;
        // Another process may have been here first.
        let found = format::identify(&mut transaction, location).await?;
        let found = found.unwrap_or_else(|| Identity::unmade(Uuid::new_v4()));
        if !found.is_current() {
            format::migrate(&mut transaction, found).await?;
        }
        transaction.commit().await?;
        Self::new(location, found.id, false, connection)
    }

    /// Opens the store so that nothing can change it. `None` if there is none yet.
    pub async fn read(location: &Location) -> Result<Option<Self>, Error> {
        if let Location::File(path) = location
            && !fs_err::exists(path)?
        {
            return Ok(None);
        }
        let (connection, found) = inspect(location, true).await?;
        found.map(|found| Self::new(location, found.id, true, connection)).transpose()
    }

    /// Chosen when the store was made. CPIs get it as the director's UUID.
    pub fn id(&self) -> Uuid {
        self.id
    }

    fn new(location: &Location, id: Uuid, only_reads: bool, connection: Connection) -> Result<Self, Error> {
        let location = match location {
            // Every way to the file must lead to the same locks.
            Location::File(path) => Location::File(fs_err::canonicalize(path)?),
            Location::Postgres(_) => location.clone(),
        };
        Ok(Self { location, id, only_reads, connection: Arc::new(Mutex::new(connection)) })
    }

    /// It connects again if need be: a network may drop a connection that was idle through a long upload.
    async fn connection(&self) -> Result<MutexGuard<'_, Connection>, Error> {
        let mut connection = self.connection.lock().await;
        if !connection.is_alive().await {
            *connection = Connection::open(&self.location, self.only_reads).await?;
        }
        Ok(connection)
    }
}

/// Connects in order to write, and says what is there.
async fn prepare(location: &Location) -> Result<(Connection, Option<Identity>), Error> {
    let Location::File(path) = location else { return inspect(location, false).await };
    sqlite::create(path)?;
    let inspected = inspect(location, false).await?;
    sqlite::make_private(path)?;
    Ok(inspected)
}

async fn inspect(location: &Location, only_reads: bool) -> Result<(Connection, Option<Identity>), Error> {
    let mut connection = Connection::open(location, only_reads).await?;
    let mut transaction = connection.begin(Intent::Read).await?;
    let found = format::identify(&mut transaction, location).await?;
    transaction.commit().await?;
    Ok((connection, found))
}
