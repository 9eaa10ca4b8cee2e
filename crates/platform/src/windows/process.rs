//! Console events in place of signals, and a job object in place of a process group.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
use win32job::{ExtendedLimitInfo, Job};

use crate::Unsupported;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

/// The console sends both events to the child too, so there is nothing to pass on.
pub(crate) async fn wait(mut child: Child, _caught: Signals) -> Result<Option<i32>> {
    Ok(child.wait().await?.code())
}

/// No process can replace itself. The command is in a job of ours, so that whoever kills us kills it too.
pub fn become_command(command: std::process::Command) -> Result<ExitCode> {
    let job = deadly_job()?;
    job.assign_current_process()?;
    // Closing it would end us before we gave the command's status.
    job.into_handle();
    crate::run_to_end(command)
}

pub fn become_command_in(_folder: TempDir, command: std::process::Command) -> Result<ExitCode> {
    become_command(command)
}

pub fn lead_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

pub fn kill_group(_: &Child) -> io::Result<()> {
    Err(Unsupported("killing a process group").into())
}

pub struct Tether {
    _job: Job,
    _sockets: TempDir,
}

impl Tether {
    pub fn spawn(command: &mut Command, sockets: TempDir) -> io::Result<(Child, Self)> {
        let job = deadly_job()?;
        let child = lead_own_group(command).kill_on_drop(true).spawn()?;
        job.assign_process(child.raw_handle().expect("it has not been waited for") as isize)?;
        Ok((child, Self { _job: job, _sockets: sockets }))
    }
}

/// Its processes are killed when our handle closes, as it does when we die.
fn deadly_job() -> io::Result<Job> {
    Ok(Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?)
}

/// Safe Rust cannot watch it here, so a plugin outlives an engine that is killed.
pub struct Parent;

impl Parent {
    pub fn current() -> Self {
        Self
    }

    pub fn words(&self) -> Vec<String> {
        Vec::new()
    }

    /// Windows does not tell it, so no two processes seem to have the same parent.
    pub fn identity(&self) -> String {
        std::process::id().to_string()
    }

    pub async fn died(&self) {
        std::future::pending::<()>().await;
    }
}
