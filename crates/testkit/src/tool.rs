//! Finding the outside programs that tests run.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A program that `cargo xtask` installs under the target directory when the machine lacks it.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub program: &'static str,
    /// The conda-forge package that holds it.
    pub package: &'static str,
}

impl Tool {
    pub const OPENTOFU: Self = Self::new("tofu", "opentofu");
    pub const TERRAFORM: Self = Self::new("terraform", "terraform");
    pub const SSHD: Self = Self::new("sshd", "openssh");
    pub const POSTGRES: Self = Self::new("postgres", "postgresql=17");
    pub const NSS_WRAPPER: Self = Self::new("nss_wrapper.pl", "nss_wrapper");
    pub const OFFICIAL_AZURERM: Self = Self::new("terraform-provider-azurerm", "terraform-provider-azurerm=4.74.0");

    pub const fn new(program: &'static str, package: &'static str) -> Self {
        Self { program, package }
    }

    /// The variable that names the executable to use, such as `VMUSTER_TOFU` or `VMUSTER_OFFICIAL_AZURERM`.
    pub fn variable(self) -> String {
        format!("VMUSTER_{}", self.program.replace("terraform-provider-", "official_").to_uppercase())
    }

    /// Where it is installed on demand.
    pub fn prefix(self, target_dir: &Path) -> PathBuf {
        target_dir.join("tools").join(self.package.replace('=', "-"))
    }

    /// Looks at its variable, then on `PATH`, then under the target directory.
    pub fn find(self, target_dir: &Path) -> Option<PathBuf> {
        let prefix = self.prefix(target_dir);
        let installed = first_file(prefix.join("plugins")).unwrap_or_else(|| prefix.join("bin").join(self.program));
        env::var_os(self.variable())
            .map(PathBuf::from)
            .or_else(|| Self::on_path(self.program))
            .or_else(|| installed.is_file().then_some(installed))
            .and_then(|path| std::path::absolute(path).ok())
    }

    pub fn on_path(program: &str) -> Option<PathBuf> {
        env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(program)).find(|path| path.is_file())
    }
}

/// A provider's package holds one file, deep in a mirror.
fn first_file(path: PathBuf) -> Option<PathBuf> {
    if path.is_file() { Some(path) } else { path.read_dir().ok()?.find_map(|entry| first_file(entry.ok()?.path())) }
}

/// An OpenTofu or Terraform executable.
#[derive(Clone, Debug)]
pub struct Engine(PathBuf);

impl Engine {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn find(tool: Tool, target_dir: &Path) -> Result<Self> {
        tool.find(target_dir).map(Self).with_context(|| {
            format!(
                "`{}` is not installed: run `cargo xtask test`, which installs it, or set {}",
                tool.program,
                tool.variable()
            )
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}
