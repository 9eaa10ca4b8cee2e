//! The executables that a task drives, and the place where it does so.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use vmuster_testkit::simulator::{Options, Stats};
use vmuster_testkit::{Engine, Provider, Simulator, Tool, Workspace};

use crate::project::Project;
use crate::setup;

/// OpenTofu and a mirror of providers, in a scratch directory that goes when this is dropped.
pub(crate) struct Rig {
    pub(crate) vmuster: PathBuf,
    pub(crate) engine: Engine,
    pub(crate) provider: Provider,
    scratch: TempDir,
}

impl Rig {
    pub(crate) fn new(project: &Project, vmuster: &Path) -> Result<Self> {
        let [tofu] = setup::tools(project, [Tool::OPENTOFU])?;
        let scratch = TempDir::new_in(project.scratch("tmp")?)?;
        // A copy, so that a build during a long run cannot change what is measured.
        let copy = scratch.path().join("vmuster");
        fs_err::copy(vmuster, &copy)?;
        Ok(Self {
            provider: Provider::vmuster("vcd", &copy, &scratch.path().join("mirror"))?,
            engine: Engine::at(tofu),
            vmuster: copy,
            scratch,
        })
    }

    /// Another of our providers, in the same mirror.
    pub(crate) fn install(&self, name: &str) -> Result<Provider> {
        Provider::vmuster(name, &self.vmuster, &self.scratch.path().join("mirror"))
    }

    pub(crate) fn workspace(&self, provider: &Provider) -> Result<Workspace> {
        Workspace::new_in(self.scratch.path(), &self.engine, provider)
    }

    /// A new simulator, and a workspace that talks to it.
    pub(crate) fn cloud(&self, options: &Options, provider: &Provider) -> Result<(Simulator, Workspace)> {
        let simulator = Simulator::start(&self.vmuster, options)?;
        let mut workspace = self.workspace(provider)?;
        workspace.connect(&simulator);
        Ok((simulator, workspace))
    }
}

/// Does `work`, and returns its result with what it cost the simulator.
pub(crate) fn counting<T>(simulator: &Simulator, work: impl FnOnce() -> Result<T>) -> Result<(T, Stats)> {
    let before = simulator.stats()?;
    let result = work()?;
    Ok((result, simulator.stats()? - before))
}
