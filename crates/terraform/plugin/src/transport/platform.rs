//! Everything that depends on the operating system: sockets, signals, the engine's death and our child's.

use std::fs::{Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getppid};
use tempfile::TempDir;
use tokio::net::UnixListener;
pub(super) use tokio::net::UnixStream as Stream;
use tokio::process::{ChildStdin, Command};
use tokio::signal::unix::{SignalKind, signal};

/// A socket's path must fit in 104 bytes on macOS and 108 on Linux. We add 22 to the parent's, and a child 32.
const MAX_PARENT_LENGTH: usize = 70;

const ENGINE_CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// A socket in a directory that only this user can enter. Dropping it removes both.
pub(super) struct Listener {
    socket: UnixListener,
    path: PathBuf,
    _directory: TempDir,
}

impl Listener {
    pub(super) fn bind(parent: &Path) -> io::Result<Self> {
        let directory = private_directory(parent)?;
        let path = directory.path().join("socket");
        Ok(Self { socket: UnixListener::bind(&path)?, path, _directory: directory })
    }

    /// The network and the address, as the handshake gives them.
    pub(super) fn address(&self) -> String {
        format!("unix|{}", self.path.display())
    }

    pub(super) async fn accept(&self) -> io::Result<Stream> {
        Ok(self.socket.accept().await?.0)
    }
}

/// A directory for a socket: below `parent`, or below `/tmp` if the socket's path would be too long.
pub fn private_directory(parent: &Path) -> io::Result<TempDir> {
    let parent = std::path::absolute(parent)?;
    let fits = parent.as_os_str().len() <= MAX_PARENT_LENGTH;
    tempfile::Builder::new().prefix("vmuster-").permissions(Permissions::from_mode(0o700)).tempdir_in(if fits {
        &parent
    } else {
        Path::new("/tmp")
    })
}

/// Connects to the network and address that a child's handshake gives.
pub(crate) async fn connect(network: &str, address: &str) -> io::Result<Stream> {
    if network != "unix" {
        return Err(io::Error::other("it does not listen on a Unix socket"));
    }
    Stream::connect(address).await
}

/// Differs whenever the content of a file may differ.
pub(crate) fn file_stamp(file: &Metadata) -> String {
    format!("{:?}", (file.dev(), file.ino(), file.size(), file.mtime(), file.ctime(), file.ctime_nsec()))
}

/// Ends a child, and all that it started, when this is dropped or when we die, even of `kill -9`.
///
/// A shell leads the child's process group, and kills the group when its input from us closes.
pub(crate) struct Tether {
    _input: ChildStdin,
    _sockets: TempDir,
}

impl Tether {
    pub(crate) fn tie(child: &mut Command, sockets: TempDir) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; rm -rf -- "$1"; kill -s KILL 0"#, "vmuster-tether"])
            .arg(sockets.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        child.process_group(shell.id().and_then(|id| id.try_into().ok()).expect("it has not been waited for"));
        Ok(Self { _input: shell.stdin.take().expect("stdin is piped"), _sockets: sockets })
    }
}

/// Ctrl-C reaches the whole process group. The engine answers it with a Stop call and then waits
/// for the changes in flight, which would go unrecorded if we died.
pub(super) fn ignore_interrupts() -> io::Result<()> {
    // Tokio's handlers stay installed after their streams are dropped.
    drop(signal(SignalKind::interrupt())?);
    drop(signal(SignalKind::terminate())?);
    Ok(())
}

/// The process that started us.
pub(super) struct Engine(Option<Pid>);

impl Engine {
    pub(super) fn current() -> Self {
        Self(getppid())
    }

    /// Waits until the engine is gone, whether or not it ever connected.
    pub(super) async fn died(&self) {
        while getppid() == self.0 && !stdout_is_abandoned() {
            tokio::time::sleep(ENGINE_CHECK_INTERVAL).await;
        }
    }
}

/// The engine holds the other end of our stdout, even when our parent is a wrapper script.
fn stdout_is_abandoned() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(test)]
mod tests {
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
