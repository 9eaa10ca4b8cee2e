//! One process for one call.
//!
//! A CPI answers into a file rather than a pipe. A daemon that it starts then cannot keep us waiting, and the answer
//! can outlive us as a [receipt](crate::receipt).

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use vmuster_platform::{kill_group, lead_own_group, private_options};

use crate::{Cause, Settings};

/// An answer holds the call's log, so it can be long.
const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// How often an answer that is being written is looked at.
pub(crate) const INTERVAL: Duration = Duration::from_millis(50);
/// What BOSH's director passes on.
const INHERITED: [&str; 3] = ["PATH", "HOME", "TMPDIR"];

/// How the CPI ended, and its stdout. If the call times out or is dropped, the CPI ends with all that it started.
pub(crate) async fn run(
    settings: &Settings,
    request: &[u8],
    receipt: Option<&Path>,
) -> Result<(ExitStatus, Vec<u8>), Cause> {
    let not_started = |path: &Path, error| Cause::NotStarted { path: path.to_owned(), error };
    let stderr = match &settings.log {
        Some(path) => open_private(path).map_err(|error| not_started(path, error))?.into(),
        None => Stdio::null(),
    };
    let answer =
        receipt.map_or_else(tempfile::tempfile, crate::receipt::open).and_then(|file| Ok((file.try_clone()?, file)));
    let (stdout, mut answer) = answer.map_err(|error| not_started(receipt.unwrap_or(&env::temp_dir()), error))?;
    let names = INHERITED.into_iter().chain(settings.variables.iter().map(String::as_str));
    let mut command = Command::new(&settings.executable);
    command.env_clear().envs(names.filter_map(|name| Some((name, env::var_os(name)?))));
    command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).kill_on_drop(true);
    lead_own_group(&mut command);
    let mut group = Group(command.spawn().map_err(|error| not_started(&settings.executable, error))?);
    let ended = timeout(settings.timeout, converse(&mut group.0, request, &answer));
    let status = ended.await.map_err(|_| Cause::TimedOut(settings.timeout))??;
    Ok((status, read(&mut answer)?))
}

async fn converse(child: &mut Child, request: &[u8], answer: &File) -> Result<ExitStatus, Cause> {
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let ask_and_watch = async move {
        // A CPI that ends without reading is judged by its answer.
        _ = stdin.write_all(request).await;
        drop(stdin);
        while answer.metadata()?.len() <= MAX_ANSWER_BYTES {
            sleep(INTERVAL).await;
        }
        Err(Cause::TooLong(MAX_ANSWER_BYTES))
    };
    tokio::select! {
        status = child.wait() => Ok(status?),
        too_long = ask_and_watch => too_long,
    }
}

pub(crate) fn read(answer: &mut File) -> Result<Vec<u8>, Cause> {
    let mut printed = Vec::new();
    answer.rewind()?;
    let mut answer = answer.take(MAX_ANSWER_BYTES + 1);
    answer.read_to_end(&mut printed)?;
    if answer.limit() == 0 { Err(Cause::TooLong(MAX_ANSWER_BYTES)) } else { Ok(printed) }
}

/// A child that leads a process group.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // What a CPI leaves running after it has been waited for may be the VM itself.
        _ = kill_group(&self.0);
    }
}

/// A log that cannot be written does not undo a call that worked.
pub(crate) fn append_to_log(settings: &Settings, text: &str) {
    if let Some(path) = &settings.log {
        _ = open_private(path).and_then(|mut log| log.write_all(text.as_bytes()));
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    private_options(path, 0o600)?.create(true).append(true).open(path)
}
