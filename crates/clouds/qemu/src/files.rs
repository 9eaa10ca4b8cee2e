//! The ways in which processes share the cloud's folder: records, locks and sockets.

use std::fs::{DirBuilder, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs_err as fs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::net::UnixStream;

use crate::{Error, Result};

const FORMAT: u32 = 1;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

/// Reads a record, or `None` if it was never written whole.
pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = unless_missing(fs::read(path))? else { return Ok(None) };
    let unreadable = |cause: String| Error::Record { path: path.to_owned(), cause };
    let stored: Versioned<serde_json::Value> =
        serde_json::from_slice(&bytes).map_err(|error| unreadable(error.to_string()))?;
    if stored.format > FORMAT {
        return Err(unreadable("a newer vmuster wrote it".to_owned()));
    }
    serde_json::from_value(stored.record).map_err(|error| unreadable(error.to_string()))
}

/// Replaces a record in one step.
pub(crate) fn save(path: &Path, record: &impl Serialize) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().expect("a record lies in a folder"))?;
    draft.write_all(&serde_json::to_vec_pretty(&Versioned { format: FORMAT, record })?)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

pub(crate) fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The paths in a folder. One that does not exist is empty.
pub(crate) fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    unless_missing(fs::read_dir(folder))?.into_iter().flatten().map(|entry| Ok(entry?.path())).collect()
}

/// Makes a folder, and those above it, for their owner alone: they hold keys, disks and control sockets.
pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.map_err(|error| io::Error::new(error.kind(), format!("cannot make {}: {error}", folder.display())))
}

fn open_lock(path: &Path) -> io::Result<std::fs::File> {
    Ok(fs::OpenOptions::new().read(true).append(true).create(true).open(path)?.into())
}

/// Waits for a lock. It is held while any process has the returned file open.
pub(crate) async fn lock(path: &Path) -> io::Result<std::fs::File> {
    let file = open_lock(path)?;
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

pub(crate) fn try_lock(path: &Path) -> io::Result<Option<std::fs::File>> {
    let file = open_lock(path)?;
    Ok(was_granted(file.try_lock())?.then_some(file))
}

pub(crate) fn is_locked(path: &Path) -> io::Result<bool> {
    let Some(file) = unless_missing(fs::File::open(path))? else { return Ok(false) };
    Ok(!was_granted(file.file().try_lock_shared())?)
}

fn was_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Connects to a socket in a folder, whose path may be longer than the 100 or so bytes that a socket's address holds.
pub(crate) async fn connect(folder: &Path, name: &str) -> io::Result<UnixStream> {
    match UnixStream::connect(folder.join(name)).await {
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            let short = tempfile::tempdir_in("/tmp")?;
            let link = short.path().join("link");
            fs::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
            UnixStream::connect(link.join(name)).await
        }
        other => other,
    }
}

/// The pause between two looks at something that another process will change.
pub(crate) async fn pause() {
    tokio::time::sleep(POLL_INTERVAL).await;
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_record_from_a_newer_release_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vm.json");
        fs::write(&path, r#"{"format": 2}"#).unwrap();
        let error = load::<BTreeMap<String, u32>>(&path).unwrap_err();
        assert!(error.to_string().ends_with("vm.json: a newer vmuster wrote it"), "{error}");
    }

    #[tokio::test]
    async fn sockets_are_reached_in_deep_folders() {
        let root = tempfile::tempdir().unwrap();
        let (short, long) = (root.path().join("a"), root.path().join("a".repeat(150)));
        make_private(&short).unwrap();
        let _listener = tokio::net::UnixListener::bind(short.join("s")).unwrap();
        fs::rename(&short, &long).unwrap();
        connect(&long, "s").await.unwrap();
    }
}
