//! Why the store could not be used.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the URL in VMUSTER_STATE: {0}")]
    Url(String),
    #[error("there is no home directory to keep the state in")]
    NoHome,
    #[error("cannot open the state at {}: {cause}", path.display())]
    Open { path: PathBuf, cause: String },
    #[error("cannot connect to {server}: {cause}")]
    Connect { server: String, cause: String },
    #[error("{0} is a database of some other program")]
    Foreign(String),
    #[error("{0} already holds a store")]
    Occupied(String),
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    #[error("{place} was written by a newer vmuster: it has format {found}, and this release reads up to {known}")]
    Newer { place: String, found: i64, known: i64 },
    #[error("{subject} is locked by {holder}")]
    Locked { subject: String, holder: String },
    #[error("this command has lost its connection to the database, and with it the lock on {0}")]
    LockLost(String),
    #[error("deployment `{0}` was changed by another command after this one was planned")]
    Changed(String),
    #[error("the address {address} has just been taken by deployment `{deployment}`")]
    AddressTaken { address: String, deployment: String },
    #[error("the disk is no longer among the orphans")]
    NotOrphaned,
    #[error("the state holds a damaged record of {subject}: {cause}")]
    Damaged { subject: String, cause: String },
    #[error("cannot use the state: {0}")]
    Database(String),
    #[error("cannot use the state: {0}")]
    Io(String),
}

impl Error {
    /// A holder that has only just taken the lock may not have signed it yet.
    pub(crate) fn locked(subject: &str, holder: Option<String>) -> Self {
        let holder = holder.filter(|holder| !holder.is_empty()).unwrap_or_else(|| "another command".into());
        Self::Locked { subject: subject.into(), holder }
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoHome | Self::Open { .. } | Self::Foreign(_) => {
                "set VMUSTER_STATE to a vmuster store, a file to be made, or the URL of an empty PostgreSQL database"
            }
            Self::Url(_) => "the form is postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE",
            Self::Connect { cause, .. } if cause.contains("certificate") => {
                "`sslrootcert=FILE` in the URL trusts an authority, and the host must be a name in the server's certificate"
            }
            Self::Connect { cause, .. } if cause.contains("TLS") => {
                "`sslmode=disable` in the URL sends everything in the clear"
            }
            Self::Occupied(_) => "nothing was changed; name a new file or an empty database",
            Self::Exists(_) => "nothing was changed; name a new file",
            Self::Newer { .. } => "upgrade vmuster; the store was not changed",
            Self::Locked { .. } => "wait for that command to end, or end it: the lock goes with its process",
            Self::Changed(_) | Self::LockLost(_) | Self::AddressTaken { .. } => {
                "run the command again, to plan from the present state"
            }
            Self::Connect { .. } | Self::NotOrphaned | Self::Damaged { .. } | Self::Database(_) | Self::Io(_) => {
                return None;
            }
        })
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(cause(&error))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

/// The database's own words, without those that sqlx puts around them.
pub(crate) fn cause(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}
