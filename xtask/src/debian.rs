//! Unpacking Debian's packages under the target directory, without root and without changing the system.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::project::{Project, read};

/// The machine's APT and its sources, with package lists of our own.
pub(crate) struct Apt {
    home: PathBuf,
}

impl Apt {
    pub(crate) fn new(project: &Project) -> Result<Self> {
        let apt = Self { home: project.scratch("tools/.apt")? };
        fs::create_dir_all(apt.home.join("lists/partial"))?;
        read(apt.command("apt-get").args(["update", "--quiet=2", "--option=Acquire::Retries=1"]))?;
        Ok(apt)
    }

    /// The package, with a name that starts so, that another one depends on.
    pub(crate) fn dependency_of(&self, package: &str, start: &str) -> Result<String> {
        let listing = read(self.command("apt-cache").args(["depends", package]))?;
        let mut names = listing.lines().filter_map(|line| line.trim().strip_prefix("Depends: "));
        names.find(|name| name.starts_with(start)).map(str::to_owned).with_context(|| format!("APT has no {package}"))
    }

    pub(crate) fn unpack_alone(&self, package: &str, into: &Path) -> Result<()> {
        self.unpack(&["download"], &[package], into)
    }

    /// With all that they need, whatever this machine has.
    pub(crate) fn unpack_with_dependencies(&self, packages: &[&str], into: &Path) -> Result<()> {
        self.unpack(&["install", "--option=Dir::State::status=/dev/null"], packages, into)
    }

    fn unpack(&self, verb: &[&str], packages: &[&str], into: &Path) -> Result<()> {
        let downloads = tempfile::tempdir_in(&self.home)?;
        fs::create_dir(downloads.path().join("partial"))?;
        let mut apt = self.command("apt-get");
        apt.arg(format!("--option=Dir::Cache::Archives={}", downloads.path().display())).current_dir(&downloads);
        read(apt.args(verb).args(["--download-only", "--no-install-recommends", "--quiet=2"]).args(packages))?;
        fs::create_dir_all(into)?;
        for entry in fs::read_dir(downloads.path())? {
            let path = entry?.path();
            if path.extension() == Some("deb".as_ref()) {
                read(Command::new("dpkg-deb").arg("--extract").arg(path).arg(into))?;
            }
        }
        Ok(())
    }

    fn command(&self, program: &str) -> Command {
        let home = self.home.display();
        let mut command = Command::new(program);
        command.env("LC_ALL", "C").args([
            format!("--option=Dir::State::Lists={home}/lists"),
            format!("--option=Dir::Cache={home}"),
            "--option=Debug::NoLocking=true".to_owned(),
            // Root would otherwise hand the download to a user who cannot write here.
            "--option=APT::Sandbox::User=root".to_owned(),
        ]);
        command
    }
}
