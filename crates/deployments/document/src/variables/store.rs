//! The `--vars-store` file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::read_map;
use crate::limits::MAX_FILE_MIB;
use crate::source::expand_home;
use crate::{Map, Node, Origin, Problem, Problems};

pub(super) struct Store {
    path: PathBuf,
    values: Map,
    /// How many of `values`, from the start, are in the file.
    saved: usize,
}

impl Store {
    pub(super) fn open(path: &Path) -> Result<Self, Problems> {
        let path = expand_home(path);
        let values = read(&path)?;
        Ok(Self { path, saved: values.len(), values })
    }

    pub(super) fn values(&self) -> &Map {
        &self.values
    }

    pub(super) fn add(&mut self, name: &str, value: Node) {
        self.values.insert(Node::string(name, &Origin::default()), value);
    }

    /// Adds the new values to what the file holds now, since another command may have written it meanwhile.
    pub(super) fn save(&mut self) -> Result<(), Problems> {
        if self.saved == self.values.len() {
            return Ok(());
        }
        let origin = Origin::of_file(&self.path);
        let failure = |error: io::Error| {
            Problem::new(&origin, format!("cannot write the vars store: {error}"))
                .hint("check its folder's permissions")
        };
        let target = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path)).map_err(failure)?;
        let folder = target.parent().unwrap_or(&target);
        let _lock = lock(folder).map_err(failure)?;

        let mut values = read(&self.path)?;
        for (name, value) in &self.values[self.saved..] {
            if values.insert(name.clone(), value.clone()).is_some() {
                let message = format!("another command stored `{}` while this one ran", name.key_text());
                return Err(Problem::new(&origin, message).hint("run this command again to use that value").into());
            }
        }
        let text = Node::map(values, &origin).to_yaml();
        if text.len() as u64 > MAX_FILE_MIB << 20 {
            let message = format!("the vars store would grow past {MAX_FILE_MIB} MiB, and could not be read again");
            return Err(Problem::new(&origin, message)
                .hint("move some of its values to a file given with `-l`")
                .into());
        }
        replace(&target, folder, &text).and_then(|()| vmuster_platform::sync_folder(folder)).map_err(failure)?;
        self.saved = self.values.len();
        Ok(())
    }
}

fn read(path: &Path) -> Result<Map, Problems> {
    if matches!(path.try_exists(), Ok(false)) { Ok(Map::new()) } else { read_map(path) }
}

/// The folder is locked, because the file itself gets replaced.
fn lock(folder: &Path) -> io::Result<File> {
    vmuster_platform::check_private_place(folder)?;
    fs::create_dir_all(folder)?;
    vmuster_platform::lock_folder(folder)
}

/// Atomic, and with mode 0600 from the first byte.
fn replace(target: &Path, folder: &Path, text: &str) -> io::Result<()> {
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
