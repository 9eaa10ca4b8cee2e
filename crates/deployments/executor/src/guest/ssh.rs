//! Runs work in a guest through the system's OpenSSH, over one connection for each VM.

use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::{Login, Shell, Work};
use crate::Error;

/// What `ssh` exits with when it fails itself.
const SSH_FAILED: i32 = 255;
/// A script's first output. Without it the script never began, and may be sent again.
const BEGUN: &str = "vmuster: begun\n";
const WRONG_HOST_KEY: &str = "Host key verification failed";
const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);
/// Each `ssh` takes three descriptors, of which a process may have as few as 256.
const AT_ONCE: usize = 64;

pub(crate) struct OpenSsh {
    processes: Semaphore,
}

impl Default for OpenSsh {
    fn default() -> Self {
        Self { processes: Semaphore::new(AT_ONCE) }
    }
}

#[async_trait]
impl Shell for OpenSsh {
    async fn run(&self, login: &Login, work: &Work<'_>) -> Result<String, Error> {
        let script = work.script();
        let remote = login.as_root(&format!("printf '{BEGUN}'\n{}", script.text));
        let mut tries = 0;
        loop {
            let Output { status, stdout, stderr } =
                self.output(login.shared(&["-T"], Some(&remote)), &script.input).await?;
            let stdout = String::from_utf8_lossy(&stdout);
            let output = stdout.split_once(BEGUN).map(|(_, output)| output.to_owned());
            let stderr = String::from_utf8_lossy(&stderr);
            let reason =
                if stderr.trim().is_empty() { format!("ssh ended with {status}") } else { stderr.trim().into() };
            tries += 1;
            // A booting guest may not listen yet, and may listen before it has its keys.
            let is_booting = Instant::now() < login.booted_by;
            let gateway = login.take_gateway_errors();
            let is_barred = |errors: &String| errors.contains(WRONG_HOST_KEY) || errors.contains("Permission denied");
            return match output {
                Some(output) if status.success() => Ok(output),
                output if status.code() != Some(SSH_FAILED) => {
                    Err(Error::Script { reason, output: output.unwrap_or_default() })
                }
                None if gateway.as_ref().is_some_and(is_barred) => Err(Error::Unreachable(gateway.unwrap_or(reason))),
                None if reason.contains(WRONG_HOST_KEY) && !is_booting => {
                    Err(Error::Unreachable("what answers over SSH does not have the VM's host key".into()))
                }
                None if tries < TRIES || is_booting => {
                    tokio::time::sleep(PAUSE * (tries / TRIES + 1).min(5)).await;
                    continue;
                }
                _ => Err(Error::Unreachable(gateway.unwrap_or(reason))),
            };
        }
    }

    async fn close(&self, login: &Login) {
        if login.is_connected() {
            // A connection that cannot be told to end does so by itself once it is idle.
            let _ = self.output(login.shared(&["-O", "exit"], None), &[]).await;
        }
    }
}

impl OpenSsh {
    async fn output(&self, ssh: std::process::Command, input: &[u8]) -> Result<Output, Error> {
        let _permit = self.processes.acquire().await;
        let mut ssh = Command::from(ssh);
        // In a group of its own, Ctrl-C does not cut a script short.
        vmuster_platform::lead_own_group(&mut ssh).kill_on_drop(true);
        ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = ssh.spawn().map_err(|cause| {
            std::io::Error::new(cause.kind(), format!("cannot run OpenSSH's `ssh`, which reaches the VMs: {cause}"))
        })?;
        let mut stdin = child.stdin.take().expect("it was piped");
        // A script that fails stops reading, and says why by itself.
        let (_, output) = tokio::join!(async move { stdin.write_all(input).await }, child.wait_with_output());
        Ok(output?)
    }
}
