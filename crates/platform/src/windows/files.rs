//! We set no access lists, so a new file takes its folder's. Secrets may therefore go only in the user's profile, which
//! Windows keeps from other users.

use std::fs::{self, File, Metadata, OpenOptions};
use std::path::Path;
use std::{env, io};

use tempfile::TempDir;

use crate::Unsupported;

pub fn check_private_place(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find_map(|place| place.canonicalize().ok());
    let profile = env::home_dir().and_then(|home| home.canonicalize().ok());
    if existing.zip(profile).is_some_and(|(place, profile)| place.starts_with(profile)) {
        return Ok(());
    }
    let refusal = Unsupported("keeping secrets outside %USERPROFILE%");
    Err(io::Error::new(io::ErrorKind::Unsupported, format!("{}: {refusal}", path.display())))
}

pub fn private_options(path: &Path, _mode: u32) -> io::Result<OpenOptions> {
    check_private_place(path).map(|()| OpenOptions::new())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    // A bare file name has the empty path for its folder.
    check_private_place(&Path::new(".").join(path))?;
    fs::create_dir_all(path)
}

pub fn private_temp_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    check_private_place(parent)?;
    TempDir::with_prefix_in(prefix, parent)
}

pub fn make_private(path: &Path) -> io::Result<()> {
    check_private_place(path)
}

pub fn copy_access(original: &Path, _new: &File) -> io::Result<()> {
    check_private_place(original)
}

/// This fails unless the user has the privilege, or Developer Mode is on.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    use fs_err::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) }
}

/// A folder cannot be locked, so a file in it is.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let handle = File::options().write(true).create(true).truncate(false).open(folder.join(".vmuster.lock"))?;
    handle.lock()?;
    Ok(handle)
}

pub fn sync_file(path: &Path) -> io::Result<()> {
    fs_err::OpenOptions::new().write(true).open(path)?.sync_all()
}

/// Windows documents no way to flush a folder. NTFS journals its entries.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Stable Rust gives neither a file's index nor the time of its last change, and the other times can be set.
pub fn file_stamp(_: &Metadata) -> Option<String> {
    None
}
