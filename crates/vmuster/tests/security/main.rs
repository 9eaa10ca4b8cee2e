//! What `docs/security.md` promises, for every client and every command that holds a secret.

#[macro_use]
#[path = "../e2e/support.rs"]
#[allow(dead_code, unused_macros, reason = "most of it is for Cloud Director's own tests")]
mod support;

mod connections;
mod gateway;
mod secrets;
mod sweep;

use anyhow::Result;
use gateway::Gateway;
use vmuster_testkit::Outcome;
use vmuster_testkit::deployments::Operator;

use crate::support::VMUSTER;

fn user_behind(gateway: &Gateway) -> Result<Operator> {
    let mut user = Operator::new(VMUSTER)?;
    user.variables = gateway.variables();
    Ok(user)
}

/// Logs in and reads a list. With no `PATH`, it spends no time on other programs.
fn doctor(user: &Operator, arguments: &str) -> Result<Outcome> {
    let mut command = user.command(&format!("doctor {arguments}"));
    command.env("PATH", user.path("nothing"));
    vmuster_testkit::Running::start_job(command, std::time::Duration::from_mins(5))?.wait()
}
