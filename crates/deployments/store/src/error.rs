//! Why the store could not be used.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("VMUSTER_STATE is a URL, and this release keeps its state only in a SQLite file")]
    Url,
    #[error("there is no home directory to keep the state in")]
    NoHome,
    #[error("cannot open the state at {}: {cause}", path.display())]
    Open { path: PathBuf, cause: String },
    #[error("{} is a database of some other program", .0.display())]
    Foreign(PathBuf),
    #[error("{} was written by a newer vmuster: it has format {found}, and this release reads up to {known}", path.display())]
    Newer { path: PathBuf, found: i64, known: i64 },
    #[error("{subject} is locked by {holder}")]
    Locked { subject: String, holder: String },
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
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Url | Self::NoHome | Self::Open { .. } | Self::Foreign(_) => {
                "set VMUSTER_STATE to the path of a vmuster state file, or of one to be made"
            }
            Self::Newer { .. } => "upgrade vmuster; the file was not changed",
            Self::Locked { .. } => "wait for that command to end, or end it: the lock goes with its process",
            Self::Changed(_) | Self::AddressTaken { .. } => "run the command again, to plan from the present state",
            Self::NotOrphaned | Self::Damaged { .. } | Self::Database(_) | Self::Io(_) => return None,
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
