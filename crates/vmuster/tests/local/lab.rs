//! A store, its local cloud and one deployment, in a folder that goes with the test.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use vmuster_testkit::wait_for;

pub(crate) type Row = BTreeMap<String, String>;

pub(crate) struct Lab {
    folder: TempDir,
    deployment: &'static str,
    pub(crate) guest: String,
}

impl Lab {
    pub(crate) fn new(deployment: &'static str) -> Result<Self> {
        let built = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guest");
        let guest = env::var("VMUSTER_GUEST").unwrap_or_else(|_| built.display().to_string());
        ensure!(Path::new(&guest).exists(), "there is no guest in {guest}: run `cargo xtask test`, which builds it");
        // Longer than a socket's address, and with characters that QEMU's options give a meaning.
        let folder = tempfile::Builder::new().prefix(&"a lab, n=1 ".repeat(10)).tempdir()?;
        Ok(Self { folder, deployment, guest })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let vmuster = env::var_os("VMUSTER_UNDER_TEST").unwrap_or_else(|| env!("CARGO_BIN_EXE_vmuster").into());
        let mut command = Command::new(vmuster);
        command.args(["-n", "-d", self.deployment]).args(arguments).stdin(Stdio::null());
        command.current_dir(&self.folder).env("VMUSTER_STATE", self.path("state.db"));
        command
    }

    /// What a command that must succeed printed on stdout.
    pub(crate) fn run(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.expect(true, arguments)?.0)
    }

    /// All that a command that must fail printed.
    pub(crate) fn fail(&self, arguments: &[&str]) -> Result<String> {
        self.expect(false, arguments).map(|(stdout, stderr)| stdout + &stderr)
    }

    fn expect(&self, success: bool, arguments: &[&str]) -> Result<(String, String)> {
        let output = self.command(arguments).output()?;
        let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        ensure!(output.status.success() == success, "{arguments:?} ended with {}:\n{stdout}{stderr}", output.status);
        Ok((stdout, stderr))
    }

    pub(crate) fn table(&self, arguments: &[&str]) -> Result<Vec<Row>> {
        let mut document: Value = serde_json::from_str(&self.run(&[&["--json"], arguments].concat())?)?;
        Ok(serde_json::from_value(document["Tables"][0]["Rows"].take())?)
    }

    /// In the order of their indexes.
    pub(crate) fn instances<const N: usize>(&self) -> Result<[Row; N]> {
        let mut rows = self.table(&["instances", "--details"])?;
        rows.sort_by_key(|row| (row["instance"].split('/').next().map(str::to_owned), row["index"].clone()));
        rows.try_into().map_err(|rows| anyhow::anyhow!("expected {N} instances: {rows:#?}"))
    }

    /// What a command that must succeed printed in one guest.
    pub(crate) fn ssh(&self, target: &str, script: &str) -> Result<String> {
        let rows = self.table(&["ssh", target, "-c", script])?;
        ensure!(rows.len() == 1, "`{target}` is not one instance: {rows:?}");
        Ok(rows[0]["stdout"].trim().to_owned())
    }

    pub(crate) fn cloud(&self) -> PathBuf {
        self.path("state.db.local")
    }

    /// This lab's QEMUs and switches, each with its working directory: they alone have one in its cloud.
    pub(crate) fn processes(&self) -> Vec<(Pid, PathBuf)> {
        let Ok(cloud) = self.cloud().canonicalize() else { return Vec::new() };
        let describe = |entry: std::fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            Some((pid, entry.path().join("cwd").read_link().ok()?.strip_prefix(&cloud).ok()?.to_owned()))
        };
        Path::new("/proc").read_dir().into_iter().flatten().flatten().filter_map(describe).collect()
    }

    /// The processes that work in this folder of the cloud: the switches for "", and a QEMU for `vms/CID`.
    pub(crate) fn processes_in(&self, folder: &str) -> Vec<Pid> {
        self.processes().into_iter().filter(|(_, its)| its == Path::new(folder)).map(|(pid, _)| pid).collect()
    }

    pub(crate) fn kill(&self, pid: Pid) -> Result<()> {
        kill_process(pid, Signal::KILL)?;
        wait_for("a killed process to end", || {
            Ok(self.processes().iter().all(|(other, _)| *other != pid).then_some(()))
        })
    }

    /// Deletes the deployment, and checks that no process and no VM's file is left.
    pub(crate) fn delete(&self) -> Result<()> {
        self.run(&["delete-deployment"])?;
        ensure!(self.processes().is_empty(), "these are left: {:?}", self.processes());
        for folder in ["vms", "images"] {
            ensure!(fs::read_dir(self.cloud().join(folder))?.count() == 0, "files are left in `{folder}`");
        }
        Ok(())
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        for (pid, _) in self.processes() {
            // It may have ended meanwhile.
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
