//! Private files and folders, links, locks and stamps.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::TempDir;

/// Fails if a new file at this path could not be kept from other users. Here its mode always does that.
pub fn check_private_place(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Options under which a new file at this path has only the owner's part of `mode`.
pub fn private_options(_: &Path, mode: u32) -> io::Result<OpenOptions> {
    let mut options = OpenOptions::new();
    options.mode(mode & 0o700);
    Ok(options)
}

/// Makes a folder, and those above it that are missing, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn private_temp_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Shuts other users out of a file.
pub fn make_private(path: &Path) -> io::Result<()> {
    if fs_err::metadata(path)?.permissions().mode() & 0o077 != 0 {
        fs_err::set_permissions(path, Permissions::from_mode(0o600))?;
    }
    Ok(())
}

/// Gives a new file the permissions of the one that it will replace, and the owner if it can.
pub fn copy_access(original: &Path, new: &File) -> io::Result<()> {
    let original = fs_err::metadata(original)?;
    // Only some users may give a file away.
    _ = fchown(new, Some(original.uid()), Some(original.gid()));
    new.set_permissions(original.permissions())
}

/// A symbolic link.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(original, link)
}

/// Keeps out others who call this for the folder, until the file is dropped.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    handle.lock()?;
    Ok(handle)
}

pub fn sync_file(path: &Path) -> io::Result<()> {
    fs_err::File::open(path)?.sync_all()
}

/// Makes the folder's entries last through a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    sync_file(path)
}

/// Differs whenever the content of a file may differ. `None` where the system cannot promise that.
pub fn file_stamp(file: &Metadata) -> Option<String> {
    Some(format!("{:?}", (file.dev(), file.ino(), file.size(), file.mtime(), file.ctime(), file.ctime_nsec())))
}
