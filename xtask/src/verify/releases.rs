//! Not written yet.

use std::path::Path;

use anyhow::Result;

use super::checks::Checks;
use crate::project::Project;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Peers {}

pub(super) fn run(_project: &Project, _vmuster: &Path, _peers: &Peers, checks: &mut Checks) -> Result<()> {
    checks.lacks("releases", "checks to be written");
    Ok(())
}
