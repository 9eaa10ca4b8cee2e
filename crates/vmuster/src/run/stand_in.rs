//! The folder that `dev_overrides` names, and this executable when an engine starts it from there.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use fs_err as fs;
use vmuster_platform as platform;

use super::installed::{Installed, LockFile};
use crate::provider::FILE_PREFIX;

const FILE_SUFFIX: &str = "_stand-in";
/// Beside the link to this executable: the address that it stands in for, and a link to the user's own override.
const SOURCE: &str = "source";
const OWN_OVERRIDE: &str = "override";

pub(crate) struct StandIn(PathBuf);

impl StandIn {
    pub(crate) fn lay_out(folder: &Path, source: &str, own_override: Option<&Path>) -> Result<()> {
        let name = source.rsplit('/').next().unwrap_or_default();
        fs::create_dir(folder)?;
        fs::write(folder.join(SOURCE), source)?;
        if let Some(own) = own_override {
            platform::link(&std::path::absolute(own)?, &folder.join(OWN_OVERRIDE))?;
        }
        Ok(platform::link_own_executable(folder, &format!("{FILE_PREFIX}{name}{FILE_SUFFIX}"))?)
    }

    /// The stand-in that `program`, the first argument of this process, names.
    pub(crate) fn started_as(program: &Path) -> Option<Self> {
        platform::program_name(program)?.strip_prefix(FILE_PREFIX)?.strip_suffix(FILE_SUFFIX)?;
        Some(Self(program.parent()?.to_owned()))
    }

    /// Looks the official provider up again, in the root module that the engine really runs in.
    pub(crate) fn serve(&self) -> Result<ExitCode> {
        let (source, here) = (fs::read_to_string(self.0.join(SOURCE))?, Path::new("."));
        let own_override = Some(self.0.join(OWN_OVERRIDE)).filter(|link| link.exists());
        let installed =
            Installed::find(&source, here, &LockFile::read(here)?, own_override.as_deref(), &|name| env::var_os(name))
                .with_context(|| format!("{source} is not installed here: run `init` without `vmuster run`"))?;
        match installed.stand_in() {
            Some(official) => Ok((official.serve_in_front)(installed.path)),
            None => platform::become_command(Command::new(&installed.path))
                .with_context(|| format!("cannot run {installed}")),
        }
    }
}
