//! What the simulator does while it serves: run a command, or wait for a signal.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{SignalKind, signal};

use crate::environment::Environment;

pub(crate) async fn run(
    program: &OsStr,
    arguments: &[OsString],
    environment: &Environment,
) -> anyhow::Result<ExitCode> {
    let mut command = Command::new(program);
    environment.give_to(command.args(arguments));
    supervise(command).await
}

/// Runs a command to its end, whatever signals arrive, and gives its status as a shell would.
pub fn run_to_end(command: Command) -> anyhow::Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervise(command))
}

async fn supervise(command: Command) -> anyhow::Result<ExitCode> {
    // The terminal sends Ctrl-C to the command too. Passing it on would count as a second one,
    // which makes an engine give up its clean stop.
    let _ignored = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;

    let program = command.get_program().to_owned();
    let mut command = tokio::process::Command::from(command);
    let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    loop {
        tokio::select! {
            status = child.wait() => return Ok(exit_code(status?)),
            _ = terminate.recv() => {
                if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
                    kill_process(pid, Signal::TERM).context("cannot pass SIGTERM to the command")?;
                }
            }
        }
    }
}

/// As a shell reports it: 128 plus the signal for a command that was killed.
fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

pub(crate) async fn export_and_wait(environment: &Environment) -> anyhow::Result<ExitCode> {
    // Before printing, since the reader may signal as soon as it has the last line.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;

    let mut stdout = std::io::stdout();
    write!(stdout, "{environment}").and_then(|()| stdout.flush()).context("cannot print the environment")?;
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    Ok(ExitCode::SUCCESS)
}
