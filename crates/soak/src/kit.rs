//! The executables that campaigns share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use fastrand::Rng;
use tempfile::TempDir;
use vmuster_testkit::simulator::{INSTANT, Options};
use vmuster_testkit::{Engine, Provider, Workspace};

pub struct Kit {
    pub vmuster: PathBuf,
    /// The tiny guest, and a `PATH` that has QEMU. Only the local driver needs them.
    pub local_cloud: Option<(PathBuf, OsString)>,
    engines: Vec<Engine>,
    providers: Mutex<BTreeMap<&'static str, Provider>>,
    scratch: TempDir,
}

impl Kit {
    /// Its files lie under `parent` until it is dropped.
    pub fn new(vmuster: &Path, engines: Vec<Engine>, parent: &Path) -> Result<Self> {
        let scratch = TempDir::with_prefix_in("soak-", parent)?;
        // A copy, so that a build during a long run cannot change what is tested.
        let copy = scratch.path().join("vmuster");
        fs_err::copy(vmuster, &copy)?;
        Ok(Self { vmuster: copy, local_cloud: None, engines, providers: Mutex::default(), scratch })
    }

    /// A seeded simulator, whose tasks either end at once or last long enough to outlive a killed client.
    pub fn simulator(cloud: &'static str, dice: &mut Rng) -> Options {
        Options::new(cloud).seed(dice.u32(..).into()).speed([INSTANT, 400, 100][dice.usize(..3)])
    }

    /// For our provider `name`, under either engine.
    pub(crate) fn workspace(&self, name: &'static str, local_name: &str, dice: &mut Rng) -> Result<Workspace> {
        let mut providers = self.providers.lock().unwrap_or_else(PoisonError::into_inner);
        if !providers.contains_key(name) {
            let provider = Provider::vmuster(name, &self.vmuster, &self.scratch.path().join("mirror"))?;
            providers.insert(name, provider.behind_launcher()?);
        }
        let engine = dice.choice(&self.engines).context("there is no engine")?;
        Workspace::new_in(self.scratch.path(), engine, &providers[name].clone().named(local_name))
    }
}
