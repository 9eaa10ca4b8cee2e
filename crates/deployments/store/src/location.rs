//! Where a store is.

use std::fmt;
use std::path::PathBuf;

use uuid::Uuid;

use crate::Error;
use crate::postgres::Server;

const VARIABLE: &str = "VMUSTER_STATE";

/// The environment variables that may hold the database's password, and that no child process gets.
pub const SECRET_VARIABLES: [&str; 2] = [VARIABLE, "PGPASSWORD"];

/// It shows without a password.
#[derive(Clone, Debug)]
pub enum Location {
    /// A SQLite file, which may not exist.
    File(PathBuf),
    Postgres(Box<Server>),
}

impl Location {
    /// `VMUSTER_STATE`, or else `vmuster/state.db` in the user's data directory.
    pub fn from_environment() -> Result<Self, Error> {
        let path = match variable(VARIABLE) {
            Some(path) if is_for_a_server(&path.to_string_lossy()) => return Self::from_url(&path.to_string_lossy()),
            Some(path) => path,
            None => data_folder()?.join("state.db"),
        };
        Ok(Self::File(std::path::absolute(path)?))
    }

    /// Reads a `postgres://` URL. It does not connect.
    pub fn from_url(url: &str) -> Result<Self, Error> {
        Server::parse(url).map(|server| Self::Postgres(Box::new(server))).map_err(Error::Url)
    }

    /// Whether other machines may use it too.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// The path beside which drivers keep this machine's files for the store with this id.
    pub fn anchor(&self, id: Uuid) -> Result<PathBuf, Error> {
        match self {
            Self::File(path) => Ok(path.clone()),
            Self::Postgres(_) => Ok(data_folder()?.join(id.to_string())),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(server) => server.fmt(f),
        }
    }
}

/// Also true of what is mistyped, which must not become a file with a password in its name.
fn is_for_a_server(text: &str) -> bool {
    ["://", "postgres:", "postgresql:", "password=", "dbname="].iter().any(|mark| text.to_lowercase().contains(mark))
}

fn data_folder() -> Result<PathBuf, Error> {
    Ok(vmuster_platform::data_folder().ok_or(Error::NoHome)?.join("vmuster"))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
