//! The JSON files that hold an API token or a service account's token.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;
use tempfile::NamedTempFile;
use vmuster_runtime::Secret;

use crate::{Error, Result};

const TOKEN_KEY: &str = "refresh_token";

pub(super) struct TokenFile {
    pub(super) token: Secret,
    contents: Value,
}

impl TokenFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = fs_err::read_to_string(path).map_err(|cause| unusable(path, cause))?;
        let wrong = |cause: &str| unusable(path, format!("{cause}; it should look like {{\"{TOKEN_KEY}\": \"...\"}}"));
        // Parsed without a type, because the error for a wrong type quotes the value.
        let contents: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| wrong(&format!("it is not JSON ({cause})")))?;
        let token = contents[TOKEN_KEY].as_str().map(str::trim).filter(|token| !token.is_empty());
        Ok(Self { token: token.ok_or_else(|| wrong("it holds no token"))?.into(), contents })
    }
}

/// The sole right to spend a single-use token, with room reserved for its successor.
pub(super) struct Rotation {
    file: TokenFile,
    path: PathBuf,
    successor: NamedTempFile,
    _lock: fs_err::File,
}

impl Rotation {
    /// Waits for other processes. Whatever could keep the next token from being saved fails here, before any is spent.
    pub(super) async fn begin(path: &Path) -> Result<Self> {
        let owned = path.to_owned();
        tokio::task::spawn_blocking(move || Self::lock(&owned)).await.map_err(|cause| unusable(path, cause))?
    }

    fn lock(named: &Path) -> Result<Self> {
        // A link stays a link.
        let path = fs_err::canonicalize(named).map_err(|cause| unusable(named, cause))?;
        let unwritable = |cause| unusable(named, format!("the next token could not be saved beside it: {cause}"));
        // The file itself gets replaced, so a lock on it would not hold.
        let lock = fs_err::File::create(path.with_added_extension("lock")).map_err(unwritable)?;
        lock.file().lock().map_err(unwritable)?;
        let file = TokenFile::read(&path)?;
        let successor = reserve_beside(&path).map_err(unwritable)?;
        Ok(Self { file, path, successor, _lock: lock })
    }

    pub(super) fn token(&self) -> &Secret {
        &self.file.token
    }

    pub(super) fn save(mut self, next: &str) -> Result<()> {
        let contents = &mut self.file.contents;
        contents[TOKEN_KEY] = next.into();
        if let Some(updated) = contents.get_mut("updated_on") {
            *updated = format!("{:.0}", Timestamp::now()).into();
        }
        self.successor.disable_cleanup(true);
        let spare = self.successor.path().display().to_string();
        overwrite(self.successor.as_file_mut(), &format!("{contents:#}\n"))
            .and_then(|()| Ok(self.successor.persist(&self.path)?))
            .map_err(|cause| {
                unusable(&self.path, format!("its token is spent ({cause}); look for the next in {spare}"))
            })?;
        // Not every system can flush a folder.
        let _ = self.path.parent().map(vmuster_platform::sync_folder);
        Ok(())
    }
}

/// A file with the permissions of `path`, and space on the disk for its contents.
fn reserve_beside(path: &Path) -> io::Result<NamedTempFile> {
    const ROOM_TO_GROW: u64 = 4096;
    let original = fs_err::metadata(path)?;
    let mut file = NamedTempFile::with_prefix_in(".next-token-", path.parent().unwrap_or(path))?;
    io::copy(&mut io::Read::take(io::repeat(b' '), original.len() + ROOM_TO_GROW), &mut file)?;
    vmuster_platform::copy_access(path, file.as_file())?;
    Ok(file)
}

fn overwrite(file: &mut std::fs::File, text: &str) -> io::Result<()> {
    io::Seek::rewind(file)?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Settings(format!("cannot use the token file {}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(contents: &[u8]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("token.json");
        fs_err::write(&path, contents).unwrap();
        (folder, path)
    }

    #[test]
    fn a_file_from_any_editor_gives_the_token() {
        let (_folder, path) = saved("\u{feff}{\r\n\"refresh_token\": \"hunter2 \"\r\n}\r\n".as_bytes());
        assert_eq!(TokenFile::read(&path).unwrap().token.expose(), "hunter2");
    }

    #[test]
    fn an_unusable_file_is_explained_and_never_quoted() {
        let cases: [(&[u8], _); 4] = [
            (b"hunter2\n", "not JSON"),
            (b"\"hunter2\"", "no token"),
            (b"{\"token\": \"hunter2\"}", "no token"),
            (b"\xff\xfe{\0}\0", "UTF-8"),
        ];
        for (contents, cause) in cases {
            let (_folder, path) = saved(contents);
            let message = TokenFile::read(&path).err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }

    #[tokio::test]
    async fn rivals_each_spend_the_token_that_the_last_one_saved() {
        let (folder, path) = saved(br#"{"refresh_token": "0", "note": "kept"}"#);
        let spend = async |_| {
            let rotation = Rotation::begin(&path).await.unwrap();
            let next = rotation.token().expose().parse::<u32>().unwrap() + 1;
            tokio::task::yield_now().await;
            rotation.save(&next.to_string()).unwrap();
        };
        futures_util::future::join_all((0..8).map(spend)).await;
        drop(Rotation::begin(&path).await.unwrap());

        assert_eq!(TokenFile::read(&path).unwrap().contents, serde_json::json!({"refresh_token": "8", "note": "kept"}));
        assert_eq!(fs_err::read_dir(folder.path()).unwrap().count(), 2, "only the file and its lock remain");
    }
}
