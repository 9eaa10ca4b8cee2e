//! Each way of installing vmuster, by someone with an empty home directory and no checkout, up to a first apply.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use flate2::Compression;
use fs_err as fs;
use serde_json::{Map, Value};
use tempfile::TempDir;
use vmuster_testkit::Tool;

use super::checks::Checks;
use crate::project::{self, Project, cargo, read};
use crate::verdict::Verdict;
use crate::{dist, setup};

const STARTER_VMS: usize = 8;

pub(super) fn run(project: &Project, vmuster: &Path, checks: &mut Checks) {
    checks.run("package: the archive", |subject| {
        let newcomer = Newcomer::new(project)?;
        newcomer.unpack(&dist::pack(project, vmuster, newcomer.home(), Compression::fast())?)?;
        newcomer.first_apply(subject)
    });
    checks.run("package: cargo install", |subject| {
        let newcomer = Newcomer::new(project)?;
        newcomer.cargo_install(project)?;
        newcomer.first_apply(subject)
    });
}

struct Newcomer {
    home: TempDir,
    /// Holds `tofu` and nothing else.
    engine: TempDir,
}

impl Newcomer {
    fn new(project: &Project) -> Result<Self> {
        let [tofu] = setup::tools(project, [Tool::OPENTOFU])?;
        let (home, engine) = (TempDir::with_prefix("newcomer-")?, TempDir::new()?);
        ensure!(!fs::canonicalize(home.path())?.starts_with(&project.root), "TMPDIR is inside the checkout");
        fs::os::unix::fs::symlink(tofu, engine.path().join("tofu"))?;
        Ok(Self { home, engine })
    }

    fn home(&self) -> &Path {
        self.home.path()
    }

    fn bin(&self) -> PathBuf {
        self.home().join(".local/bin")
    }

    /// With the system's own tools, which did not write the files.
    fn unpack(&self, package: &dist::Package) -> Result<()> {
        let mut check = Command::new(if Tool::on_path("sha256sum").is_some() { "sha256sum" } else { "shasum" });
        read(check.arg("-c").arg(&package.checksum).current_dir(self.home()))?;
        read(Command::new("tar").arg("-xzf").arg(&package.archive).current_dir(self.home()))?;
        let folder = self.home().join(&package.name);
        ensure!(folder.join("LICENSE").is_file() && folder.join("docs").is_dir(), "the archive lacks its documents");
        fs::create_dir_all(self.bin())?;
        fs::rename(folder.join("vmuster"), self.bin().join("vmuster"))?;
        Ok(fs::remove_dir_all(folder)?)
    }

    /// Builds the last commit. The toolchain, the downloaded crates and the target directory are ours, to save time.
    fn cargo_install(&self, project: &Project) -> Result<()> {
        let url = url::Url::from_directory_path(&project.root).map_err(|()| anyhow!("the checkout has no URL"))?;
        let mut install = cargo(&["install", "--locked", "--debug", "--git", url.as_str(), "vmuster"]);
        install.arg("--root").arg(self.home().join(".local")).arg("--target-dir").arg(&project.target);
        let own_home = env::home_dir().context("cannot find your home directory")?;
        for (variable, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            install.env(variable, env::var_os(variable).map_or_else(|| own_home.join(usual), PathBuf::from));
        }
        // As the manual says to.
        install.env("AWS_LC_SYS_NO_JITTER_ENTROPY", "1");
        project::run(install.env("HOME", self.home()).current_dir(self.home()))
    }

    fn first_apply(&self, subject: &str) -> Result<Vec<Verdict>> {
        let path = env::join_paths([&self.bin(), self.engine.path()])?;
        let run = |folder: &str, line: &str| {
            let mut words = line.split(' ');
            let mut command = Command::new(words.next().expect("a line has a program"));
            let variables: [(_, &OsStr); 3] =
                [("HOME", self.home().as_ref()), ("PATH", &path), ("CHECKPOINT_DISABLE", "1".as_ref())];
            read(command.args(words).env_clear().envs(variables).current_dir(self.home().join(folder)))
        };
        run("", "vmuster init first")?;
        for line in [
            "vmuster install",
            "vmuster doctor",
            "tofu init",
            "vmuster sim vcd --speed 1000 -- tofu apply -auto-approve",
        ] {
            run("first", line)?;
        }
        let machines: Map<String, Value> = serde_json::from_str(&run("first", "tofu output -json machines")?)?;
        let is_up =
            |vm: &&Value| vm["status"] == "POWERED_ON" && vm["address"].as_str().is_some_and(|ip| !ip.is_empty());
        let up = machines.values().filter(is_up).count();
        Ok(vec![Verdict {
            subject: subject.to_owned(),
            target: format!("the starter's {STARTER_VMS} VMs run, with addresses"),
            measured: format!("{up} do"),
            is_met: Some(up == STARTER_VMS),
        }])
    }
}

#[cfg(test)]
mod tests {
    /// `cargo install --git` does not read that file.
    #[test]
    fn the_manual_gives_all_that_the_checkout_tells_cargo() {
        let mut config: toml::Table = include_str!("../../../.cargo/config.toml").parse().unwrap();
        config.remove("alias");
        for (name, value) in config.remove("env").unwrap().as_table().unwrap() {
            let setting = format!("{name}={}", value.as_str().unwrap());
            assert!(include_str!("../../../docs/install.md").contains(&setting), "{setting}");
        }
        assert!(config.is_empty(), "{config}");
    }
}
