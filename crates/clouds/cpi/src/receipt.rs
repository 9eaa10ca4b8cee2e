//! A file that a CPI answers into, so that the answer can outlive us. It stays locked while the CPI has it open.
//!
//! Until the CPI is started it has another name, which proves to a later run that nothing was asked for.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};
use tokio::time::{sleep, timeout};
use vmuster_platform::{create_private_folder, private_options, sync_folder};

use crate::Cause;
use crate::process::{INTERVAL, read};

/// The extension that a receipt has until its CPI is started.
pub const UNASKED: &str = "unasked";
/// Blanks for the answer to replace, so that its start is kept on a disk that has filled up meanwhile.
const ROOM: usize = 16 << 10;

fn unasked(path: &Path) -> PathBuf {
    path.with_added_extension(UNASKED)
}

/// Notes that a call is about to be made, in place of any earlier one with this receipt.
pub fn announce(path: &Path) -> io::Result<()> {
    draft(path)?;
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub(crate) fn is_unasked(path: &Path) -> bool {
    unasked(path).exists() && !path.exists()
}

/// A new file, since what an earlier try left running may still hold the old one.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let mut file = draft(path)?;
    file.lock()?;
    file.write_all(&vec![b' '; ROOM])?;
    file.rewind()?;
    fs::rename(unasked(path), path)?;
    sync_folder(folder_of(path))?;
    Ok(file)
}

fn draft(path: &Path) -> io::Result<File> {
    create_private_folder(folder_of(path))?;
    let path = unasked(path);
    private_options(&path, 0o600)?.create(true).truncate(false).read(true).write(true).open(&path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// What a CPI that an earlier process started has printed, once it has answered or ended. Empty without a receipt.
pub(crate) async fn collect(path: &Path, patience: Duration) -> Result<Vec<u8>, Cause> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => file?,
    };
    let wait = async {
        loop {
            let has_ended = file.try_lock().is_ok();
            let printed = read(&mut file).unwrap_or_default();
            if has_ended || serde_json::from_slice::<IgnoredAny>(&printed).is_ok() {
                return printed;
            }
            sleep(INTERVAL).await;
        }
    };
    timeout(patience, wait).await.map_err(|_| Cause::StillRunning(patience))
}

/// The result at the start of an answer that breaks off, as within its long log.
pub(crate) fn salvage(printed: &[u8]) -> Option<Value> {
    let mut rest = printed;
    for token in ["{", "\"result\"", ":"] {
        rest = rest.trim_ascii_start().strip_prefix(token.as_bytes())?;
    }
    Deserializer::from_slice(rest).into_iter::<Value>().next()?.ok().filter(|result| !result.is_null())
}
