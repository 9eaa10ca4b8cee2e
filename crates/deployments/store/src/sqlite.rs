//! All that is particular to SQLite. The SQL elsewhere is also PostgreSQL's.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};

use crate::connection::Connection;
use crate::error::{Error, cause};

/// Takes the write lock at the start, since SQLite does not wait when a reader asks to become a writer.
pub(crate) const BEGIN_WRITING: &str = "BEGIN IMMEDIATE";
pub(crate) const TABLE_NAMES: &str = "SELECT name FROM sqlite_master WHERE type = 'table'";

/// How long to wait for another process's transaction.
const PATIENCE: Duration = Duration::from_mins(1);

/// Makes an empty file that only its owner can read, unless there is one. SQLite gives its journal the same mode.
pub(crate) fn create(path: &Path) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        create_private_folder(folder)?;
    }
    // Closing any descriptor of an open database would drop this process's locks on it, so none is opened here.
    match fs_err::OpenOptions::from_options(vmuster_platform::private_options(path, 0o600)?)
        .write(true)
        .create_new(true)
        .open(path)
    {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}

pub(crate) fn create_private_folder(path: &Path) -> Result<(), Error> {
    let created = vmuster_platform::create_private_folder(path);
    created.map_err(|cause| Error::Io(format!("cannot create the folder {}: {cause}", path.display())))
}

pub(crate) fn make_private(path: &Path) -> Result<(), Error> {
    Ok(vmuster_platform::make_private(path)?)
}

/// The journal is SQLite's default, not a write-ahead log: between commands the one file is the whole state, and a
/// reader leaves nothing beside it. A reader still opens it for writing, to undo a transaction that was killed.
pub(crate) async fn connect(path: &Path, only_reads: bool) -> Result<Connection, Error> {
    let failed = |cause| Error::Open { path: path.to_owned(), cause };
    if !fs_err::metadata(path)?.is_file() {
        return Err(failed("it is not a file".into()));
    }
    let options = SqliteConnectOptions::new()
        .filename(std::path::absolute(path)?)
        .busy_timeout(PATIENCE)
        .synchronous(SqliteSynchronous::Extra)
        .pragma("query_only", only_reads.to_string());
    options.connect().await.map(Connection::Sqlite).map_err(|error| failed(cause(&error)))
}
