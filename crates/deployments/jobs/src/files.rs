//! The rendered files of one instance.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// What belongs under an instance's `/var/vcap/jobs`. Its `Debug` shows the paths alone, as files hold secrets.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Files(pub(crate) BTreeMap<Arc<str>, Arc<[u8]>>);

impl Files {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The file at a path such as `web/config/web.conf`.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(AsRef::as_ref)
    }

    pub fn has_post_deploy(&self) -> bool {
        self.0.keys().any(|path| path.split_once('/').is_some_and(|(_, within)| within == "bin/post-deploy"))
    }

    /// Changes exactly when a path or a file does. It is stored, so it must stay the same in later releases.
    pub fn digest(&self) -> String {
        digest(self.0.iter().flat_map(|(path, contents)| [path.as_bytes(), contents]))
    }

    /// Writes the files under a folder, for their owner alone to read.
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        for (path, contents) in &self.0 {
            let file = folder.join(&**path);
            fs_err::create_dir_all(file.parent().unwrap_or(folder))?;
            let options = vmuster_platform::private_options(&file, mode(path))?;
            let mut options = fs_err::OpenOptions::from_options(options);
            options.write(true).create(true).truncate(true).open(file)?.write_all(contents)?;
        }
        Ok(())
    }

    /// A tar archive that is the same for the same files.
    pub(crate) fn archive(&self) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        let mut append = |kind, mode, path: &str, contents: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_size(contents.len() as u64);
            // GNU tar warns about a time of 0.
            header.set_mtime(1);
            archive.append_data(&mut header, path, contents).expect("paths were checked when the release was read");
        };
        let folders: BTreeSet<&str> =
            self.0.keys().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end])).collect();
        for folder in folders {
            append(tar::EntryType::Directory, 0o750, folder, &[]);
        }
        for (path, contents) in &self.0 {
            append(tar::EntryType::Regular, mode(path), path, contents);
        }
        archive.into_inner().expect("writing to memory does not fail")
    }
}

/// Tells apart every two sequences of parts.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())
}

/// As in BOSH, what is under a job's `bin` is executable, and nothing is readable by all.
fn mode(path: &str) -> u32 {
    if path.split('/').nth(1) == Some("bin") { 0o750 } else { 0o640 }
}

impl fmt::Debug for Files {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
