//! The deployment database: what each deployment was last given, and what exists of it.
//!
//! Anyone may read a [`Store`]. A deployment is changed only through its [`Lock`], and a write is on disk when it returns.

mod error;
mod format;
mod lock;
mod read;
mod records;
mod sqlite;
mod write;

use std::path::{Path, PathBuf};

use uuid::Uuid;

pub use error::Error;
pub use lock::{Lock, OrphansLock};
pub use read::Snapshot;
pub use records::{CloudChoice, Deployment, KeyPair, Orphan, Stemcell};
pub use write::Write;

/// An open database. Clones share it.
#[derive(Clone, Debug)]
pub struct Store {
    path: PathBuf,
    id: Uuid,
    pool: sqlite::Pool,
}

impl Store {
    /// `VMUSTER_STATE`, or else `vmuster/state.db` in the user's data directory. It is absolute, and may not exist.
    pub fn default_path() -> Result<PathBuf, Error> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = match variable("VMUSTER_STATE") {
            Some(path) if path.to_string_lossy().contains("://") => return Err(Error::Url),
            Some(path) => path,
            None => (variable("XDG_DATA_HOME").filter(|folder| folder.is_absolute()))
                .or_else(|| Some(std::env::home_dir()?.join(".local/share")))
                .ok_or(Error::NoHome)?
                .join("vmuster/state.db"),
        };
        Ok(std::path::absolute(path)?)
    }

    /// Opens the store to change it, creating it or bringing it up to this release's format.
    pub async fn open(path: &Path) -> Result<Self, Error> {
        sqlite::create(path)?;
        let pool = sqlite::connect(path, false).await?;
        let found = format::identify(&pool, path).await?;
        sqlite::make_private(path)?;
        let id = match found {
            Some(found) if found.is_current() => found.id,
            _ => format::migrate(&pool, path).await?,
        };
        Ok(Self { path: fs_err::canonicalize(path)?, id, pool })
    }

    /// Opens the store so that nothing can change it. `None` if there is none yet.
    pub async fn read(path: &Path) -> Result<Option<Self>, Error> {
        if !fs_err::exists(path)? {
            return Ok(None);
        }
        let pool = sqlite::connect(path, true).await?;
        let Some(found) = format::identify(&pool, path).await? else { return Ok(None) };
        Ok(Some(Self { path: fs_err::canonicalize(path)?, id: found.id, pool }))
    }

    /// Chosen when the store was made. CPIs get it as the director's UUID.
    pub fn id(&self) -> Uuid {
        self.id
    }
}
