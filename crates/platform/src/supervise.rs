//! Running a command to its end, whatever signals arrive.

use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::Signals;
use crate::os::process::wait;

/// [`supervise`], for a caller without a runtime.
pub fn run_to_end(command: Command) -> Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervise(command))
}

/// Gives the command's status as a shell would.
pub async fn supervise(command: Command) -> Result<ExitCode> {
    let signals = Signals::catch()?;
    let program = command.get_program().to_owned();
    let mut command = tokio::process::Command::from(command);
    let child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let code = wait(child, signals).await?;
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
