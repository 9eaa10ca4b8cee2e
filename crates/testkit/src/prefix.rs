//! A configuration of an official provider, taken to `vmuster run` and back.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;

use crate::{Config, Workspace};

/// The provider block is in `root`, and the resources are in a child module that names the provider's source itself.
pub struct RoundTrip {
    pub root: Config,
    pub module: Config,
    /// The module with more instances.
    pub grown: Config,
}

impl RoundTrip {
    /// The official provider applies; under the prefix the plan is empty and the module grows; without it the plan is
    /// empty again. `workspace` must have a [released](crate::Provider::released) provider.
    pub fn take(&self, workspace: &mut Workspace, vmuster: &Path) -> Result<()> {
        workspace.configure_with_module(&self.root, &self.module)?;
        workspace.apply()?;
        // The official provider reads some of its own work only at the next refresh.
        workspace.refresh()?;

        workspace.set_prefix(Some(vmuster));
        workspace.check_plan_is_empty()?;

        workspace.configure_with_module(&self.root, &self.grown)?;
        let files = users_files(workspace.path())?;
        let applied = workspace.apply()?;
        ensure!(applied.stderr.contains("standing in for") && applied.stdout.contains("apply_complete"), "{applied}");
        workspace.check_plan_is_empty()?;
        ensure!(files == users_files(workspace.path())?, "a configuration file or the lock file was edited");

        workspace.set_prefix(None);
        workspace.check_plan_is_empty()
    }
}

fn users_files(root: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let names = ["main.tf.json", "module/main.tf.json", ".terraform.lock.hcl", "home/mirror.tfrc"];
    names.into_iter().map(|name| Ok((name.into(), fs::read(root.join(name))?))).collect()
}
