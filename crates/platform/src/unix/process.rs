//! Signals, process groups, our parent's death and our children's.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, getppid, kill_process, kill_process_group};
use tempfile::TempDir;
use tokio::process::{Child, ChildStdin, Command};
use tokio::signal::unix::{self, SignalKind, signal};

const PARENT_CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// Requests to stop: Ctrl-C and `kill`. A hang-up is left alone, so that `nohup` keeps its meaning.
///
/// Once they are caught they no longer end the process, for at least as long as this is kept.
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

/// The child's status as a shell reports it: 128 plus the signal for one that was killed.
pub(crate) async fn wait(mut child: Child, mut signals: Signals) -> Result<Option<i32>> {
    // The terminal sends Ctrl-C to the command too. Passing it on would count as a second one,
    // which makes an engine give up its clean stop.
    loop {
        tokio::select! {
            status = child.wait() => {
                let status = status?;
                return Ok(status.code().or(status.signal().map(|signal| 128 + signal)));
            }
            _ = signals.terminate.recv() => {
                if let Some(pid) = pid_of(&child) {
                    kill_process(pid, Signal::TERM).context("cannot pass SIGTERM to the command")?;
                }
            }
        }
    }
}

/// Hands this process's streams and status over to a command. Here it returns only on a failure.
pub fn become_command(mut command: std::process::Command) -> Result<ExitCode> {
    Err(command.exec().into())
}

/// As [`become_command`], for a command that needs a folder. That goes when the command has ended, however it ends.
///
/// A shell removes it once its input closes, and the command inherits the other end.
pub fn become_command_in(folder: TempDir, command: std::process::Command) -> Result<ExitCode> {
    let (input, kept_open) = io::pipe()?;
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1""#, "vmuster-sweeper"]).arg(folder.path());
    shell.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
    fcntl_setfd(&kept_open, FdFlags::empty())?;
    let failure = become_command(command);
    drop(folder);
    failure
}

/// Ctrl-C will not reach the command.
pub fn lead_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Kills the group that a child leads, unless the child has been waited for.
pub fn kill_group(leader: &Child) -> io::Result<()> {
    Ok(pid_of(leader).map_or(Ok(()), |leader| kill_process_group(leader, Signal::KILL))?)
}

fn pid_of(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}

/// Ends a child, and all that it started, when this is dropped or when we die, even of `kill -9`.
///
/// A shell leads the child's process group, and kills the group when its input from us closes.
pub struct Tether {
    _input: ChildStdin,
    _sockets: TempDir,
}

impl Tether {
    /// Starts the child. The folder of its sockets goes with it.
    pub fn spawn(child: &mut Command, sockets: TempDir) -> io::Result<(Child, Self)> {
        let mut shell = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; rm -rf -- "$1"; kill -s KILL 0"#, "vmuster-tether"])
            .arg(sockets.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        child.process_group(shell.id().and_then(|id| id.try_into().ok()).expect("it has not been waited for"));
        let tether = Self { _input: shell.stdin.take().expect("stdin is piped"), _sockets: sockets };
        Ok((child.spawn()?, tether))
    }
}

/// The process that started us.
pub struct Parent(Option<Pid>);

impl Parent {
    pub fn current() -> Self {
        Self(getppid())
    }

    /// The words of its command line. There are none if the system does not tell.
    pub fn words(&self) -> Vec<String> {
        let pid = Pid::as_raw(self.0).to_string();
        let ask = |_| crate::command("ps").args(["-ww", "-o", "args=", "-p", &pid]).output().map(|it| it.stdout);
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).or_else(ask).unwrap_or_default();
        String::from_utf8_lossy(&line).split(['\0', ' ', '\n']).map(Into::into).collect()
    }

    /// Tells it from other processes: its id, and where the system tells, when it started.
    pub fn identity(&self) -> String {
        const START_AFTER_NAME: usize = 20;
        let pid = Pid::as_raw(self.0);
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let start = status.rsplit(')').next().and_then(|fields| fields.split(' ').nth(START_AFTER_NAME));
        format!("{pid} {}", start.unwrap_or_default())
    }

    /// Waits until it is gone, or whoever reads our stdout is.
    pub async fn died(&self) {
        while getppid() == self.0 && !stdout_is_abandoned() {
            tokio::time::sleep(PARENT_CHECK_INTERVAL).await;
        }
    }
}

/// An engine holds the other end of our stdout, even when our parent is a wrapper script.
fn stdout_is_abandoned() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_ends_with_the_status_that_a_shell_would_give() {
        for (script, status) in [("exit 7", 7), ("kill -s KILL $$", 137)] {
            let mut shell = crate::command("sh");
            shell.args(["-c", script]);
            assert_eq!(crate::run_to_end(shell).unwrap(), ExitCode::from(status));
        }
    }

    #[tokio::test]
    async fn a_child_ends_with_its_tether() {
        let (mut child, tether) = Tether::spawn(Command::new("sleep").arg("60"), TempDir::new().unwrap()).unwrap();
        drop(tether);
        assert_eq!(child.wait().await.unwrap().signal(), Some(9));
    }
}
