//! Not written yet.

use std::path::Path;

use anyhow::{Result, bail};

use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_project: &Project, _vmuster: &Path, _args: &Args) -> Result<()> {
    bail!("this benchmark is not written yet")
}
