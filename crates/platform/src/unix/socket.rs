//! The local socket between an engine and a plugin.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokio::net::UnixListener;
pub use tokio::net::UnixStream as Stream;

/// A socket's path must fit in 104 bytes on macOS and 108 on Linux. We add 22 to the parent's, and a child 32.
const MAX_PARENT_LENGTH: usize = 70;

/// A socket in a directory that only this user can enter. Dropping it removes both.
pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
    _directory: TempDir,
}

impl Listener {
    pub fn bind(parent: &Path) -> io::Result<Self> {
        let directory = socket_folder(parent)?;
        let path = directory.path().join("socket");
        Ok(Self { socket: UnixListener::bind(&path)?, path, _directory: directory })
    }

    /// The network and the address, as the handshake gives them.
    pub fn address(&self) -> String {
        format!("unix|{}", self.path.display())
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        Ok(self.socket.accept().await?.0)
    }
}

/// A private directory that can hold a socket: below `parent`, or below `/tmp` if the socket's path would be too long.
pub fn socket_folder(parent: &Path) -> io::Result<TempDir> {
    let parent = std::path::absolute(parent)?;
    let fits = parent.as_os_str().len() <= MAX_PARENT_LENGTH;
    crate::private_temp_folder(if fits { &parent } else { Path::new("/tmp") }, "vmuster-")
}

/// Connects to the network and address that a child's handshake gives.
pub async fn connect(network: &str, address: &str) -> io::Result<Stream> {
    if network != "unix" {
        return Err(io::Error::other("it does not listen on a Unix socket"));
    }
    Stream::connect(address).await
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[tokio::test]
    async fn the_socket_is_private_and_goes_with_the_listener() {
        let listener = Listener::bind(&std::env::temp_dir()).unwrap();
        let directory = listener.path.parent().unwrap().to_owned();
        assert_eq!(directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        drop(listener);
        assert!(!directory.exists());
    }

    #[tokio::test]
    async fn a_parent_of_any_length_gives_a_socket_that_connects() {
        let root = tempfile::tempdir_in("/tmp").unwrap();
        for length in [MAX_PARENT_LENGTH, MAX_PARENT_LENGTH + 1, 200] {
            let parent = root.path().join("d".repeat(length - root.path().as_os_str().len() - 1));
            fs_err::create_dir(&parent).unwrap();
            let listener = Listener::bind(&parent).unwrap();
            assert!(listener.path.as_os_str().len() < 104);
            Stream::connect(&listener.path).await.unwrap();
        }
    }
}
