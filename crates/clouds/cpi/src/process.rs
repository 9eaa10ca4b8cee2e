//! One process for one call.

use std::env;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::{Cause, Settings};

/// An answer holds the call's log, so it can be long.
const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// How long to read on after the CPI has ended, since a daemon that it started may keep its stdout open for ever.
const LINGER: Duration = Duration::from_secs(2);
/// What BOSH's director passes on.
const INHERITED: [&str; 3] = ["PATH", "HOME", "TMPDIR"];

/// How the CPI ended, and its stdout. If the call times out or is dropped, the CPI ends with all that it started.
pub(crate) async fn run(settings: &Settings, request: &[u8]) -> Result<(ExitStatus, Vec<u8>), Cause> {
    let not_started = |path: &Path, error| Cause::NotStarted { path: path.to_owned(), error };
    let stderr = match &settings.log {
        Some(path) => open_log(path).map_err(|error| not_started(path, error))?.into(),
        None => Stdio::null(),
    };
    let names = INHERITED.into_iter().chain(settings.variables.iter().map(String::as_str));
    let mut command = Command::new(&settings.executable);
    command.env_clear().envs(names.filter_map(|name| Some((name, env::var_os(name)?))));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let mut group = Group(command.spawn().map_err(|error| not_started(&settings.executable, error))?);
    timeout(settings.timeout, converse(&mut group.0, request)).await.map_err(|_| Cause::TimedOut(settings.timeout))?
}

async fn converse(child: &mut Child, request: &[u8]) -> Result<(ExitStatus, Vec<u8>), Cause> {
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let mut stdout = child.stdout.take().expect("stdout is piped").take(MAX_ANSWER_BYTES + 1);
    let mut answer = Vec::new();
    let status = {
        let write = async move {
            // A CPI that ends without reading is judged by its answer.
            _ = stdin.write_all(request).await;
            Ok(())
        };
        let read = async {
            stdout.read_to_end(&mut answer).await?;
            if stdout.limit() == 0 { Err(Cause::TooLong(MAX_ANSWER_BYTES)) } else { Ok(()) }
        };
        let mut exchange = std::pin::pin!(async { tokio::try_join!(write, read) });
        tokio::select! {
            exchanged = &mut exchange => {
                exchanged?;
                child.wait().await?
            }
            status = child.wait() => {
                timeout(LINGER, exchange).await.ok().transpose()?;
                status?
            }
        }
    };
    Ok((status, answer))
}

/// A child that leads a process group.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // It has an id only until it has been waited for. What a CPI leaves running after that may be the VM itself.
        #[cfg(unix)]
        if let Some(leader) = self.0.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

/// A log that cannot be written does not undo a call that worked.
pub(crate) fn append_to_log(settings: &Settings, text: &str) {
    if let Some(path) = &settings.log {
        _ = open_log(path).and_then(|mut log| log.write_all(text.as_bytes()));
    }
}

fn open_log(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}
