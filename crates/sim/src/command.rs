//! What the simulator does while it serves: run a command, or wait for a signal.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use vmuster_platform::{Signals, supervise};

use crate::environment::Environment;

pub(crate) async fn run(
    program: &OsStr,
    arguments: &[OsString],
    environment: &Environment,
) -> anyhow::Result<ExitCode> {
    let mut command = vmuster_platform::command(program);
    environment.give_to(command.args(arguments));
    supervise(command).await
}

pub(crate) async fn export_and_wait(environment: &Environment) -> anyhow::Result<ExitCode> {
    // Before printing, since the reader may signal as soon as it has the last line.
    let mut signals = Signals::catch()?;

    let mut stdout = std::io::stdout();
    write!(stdout, "{environment}").and_then(|()| stdout.flush()).context("cannot print the environment")?;
    signals.next().await;
    Ok(ExitCode::SUCCESS)
}
