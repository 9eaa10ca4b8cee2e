//! One VM's folder and its QEMU process.
//!
//! QEMU inherits a lock from whoever starts it. So "is it running" is answered by the kernel, with no gap after the
//! start and no process id that could have been reused.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs_err as fs;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::process::Command;

use crate::files::{self, unless_missing};
use crate::host::EMULATOR;
use crate::qmp::{Monitor, PATIENCE, within};
use crate::{Accelerator, Error, READY_WORD, Result, Vm, command_line};

pub(crate) const FOLDER: &str = "vms";

pub(crate) const CONSOLE: &str = "console.log";
pub(crate) const MONITOR: &str = "monitor.sock";
pub(crate) const PID: &str = "qemu.pid";
pub(crate) const READY: &str = "ready";
pub(crate) const SEED: &str = "seed.img";
const LOG: &str = "qemu.log";
const RECORD: &str = "vm.json";
const RUNNING: &str = "running.lock";
const CHANGING: &str = "changing.lock";

/// A little more than systemd gives a service to stop.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(100);

/// QEMU's end of a card's cable.
pub(crate) fn card_socket(index: usize) -> String {
    format!("card{index}.sock")
}

/// The switch's end.
pub(crate) fn port_socket(index: usize) -> String {
    format!("port{index}.sock")
}

#[derive(Clone)]
pub(crate) struct Machine {
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
}

impl Machine {
    /// Every VM's folder in a cloud, finished or not.
    pub(crate) fn all(cloud: &Path) -> Result<Vec<Self>> {
        let folders = files::list(&cloud.join(FOLDER))?.into_iter().filter(|path| path.is_dir());
        Ok(folders.filter_map(|folder| Some(Self { id: folder.file_name()?.to_str()?.to_owned(), folder })).collect())
    }

    pub(crate) fn load(&self) -> Result<Option<Vm>> {
        files::load(&self.folder.join(RECORD))
    }

    pub(crate) fn save(&self, vm: &Vm) -> Result<()> {
        Ok(files::save(&self.folder.join(RECORD), vm)?)
    }

    /// The record, and a lock that keeps other changes out. `None` if the VM does not exist.
    pub(crate) async fn claim(&self) -> Result<Option<(Vm, std::fs::File)>> {
        let Some(lock) = unless_missing(files::lock(&self.folder.join(CHANGING)).await)? else { return Ok(None) };
        Ok(self.load()?.map(|vm| (vm, lock)))
    }

    /// The record goes first, so that a folder which is half removed is not taken for a VM.
    pub(crate) fn remove(&self) -> Result<()> {
        unless_missing(fs::remove_file(self.folder.join(RECORD)))?;
        unless_missing(fs::remove_dir_all(&self.folder))?;
        Ok(())
    }

    pub(crate) fn is_running(&self) -> Result<bool> {
        Ok(files::is_locked(&self.folder.join(RUNNING))?)
    }

    pub(crate) fn is_ready(&self) -> Result<bool> {
        Ok(self.tail(READY)?.contains(READY_WORD))
    }

    /// Whether the guest has, or had, all that it needs to boot.
    pub(crate) fn was_started(&self) -> bool {
        self.folder.join(READY).exists()
    }

    pub(crate) async fn monitor(&self) -> Result<Monitor> {
        Monitor::connect(&self.folder, MONITOR).await
    }

    /// Returns once QEMU has accepted its arguments, long before the guest is up.
    pub(crate) async fn start(&self, vm: &Vm, accelerator: Accelerator) -> Result<()> {
        for stale in [PID, READY, CONSOLE] {
            unless_missing(fs::remove_file(self.folder.join(stale)))?;
        }
        let log: std::fs::File = fs::File::create(self.folder.join(LOG))?.into();
        Command::new(EMULATOR)
            .args(command_line::arguments(&self.id, vm, accelerator))
            .current_dir(&self.folder)
            // Out of reach of the terminal's Ctrl-C and hang-up.
            .process_group(0)
            .stdin(files::lock(&self.folder.join(RUNNING)).await?)
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .map_err(|error| Error::program(EMULATOR, &error))?;
        let answers = async {
            while self.monitor().await.is_err() {
                if !self.is_running()? {
                    return Err(self.boot_error("did not start"));
                }
                files::pause().await;
            }
            Ok(())
        };
        within(PATIENCE, &format!("QEMU to start {}", self.id), answers).await
    }

    pub(crate) async fn wait_until_ready(&self, limit: Duration) -> Result<()> {
        let booted = async {
            loop {
                match (self.is_running()?, self.is_ready()?) {
                    (true, true) => return Ok(()),
                    (true, false) => files::pause().await,
                    (false, true) => return Err(Error::Off(self.id.clone())),
                    (false, false) => return Err(self.boot_error("stopped before it had booted")),
                }
            }
        };
        let late = |_| self.boot_error(&format!("has not booted after {} s", limit.as_secs()));
        tokio::time::timeout(limit, booted).await.map_err(late)?
    }

    /// Presses the power button, and pulls the plug on a guest that does not heed it or has yet to boot.
    pub(crate) async fn stop(&self) -> Result<()> {
        let shutdown = async {
            self.monitor().await?.run("system_powerdown", json!({})).await?;
            self.wait_for_exit(|| ()).await
        };
        if self.is_running()? && self.is_ready()? && within(SHUTDOWN_LIMIT, "a shutdown", shutdown).await.is_ok() {
            return Ok(());
        }
        within(PATIENCE, &format!("the process of {} to end", self.id), self.wait_for_exit(|| self.kill())).await
    }

    async fn wait_for_exit(&self, urge: impl Fn()) -> Result<()> {
        while self.is_running()? {
            urge();
            files::pause().await;
        }
        Ok(())
    }

    /// Does nothing while QEMU has yet to write its id, or once it has ended.
    fn kill(&self) {
        let id = fs::read_to_string(self.folder.join(PID)).ok().filter(|text| text.ends_with('\n'));
        if let Some(pid) = id.and_then(|text| Pid::from_raw(text.trim().parse().ok()?)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    fn boot_error(&self, fault: &str) -> Error {
        const LINES: usize = 20;
        let quote = |(title, file): (&str, &str)| {
            let text = self.tail(file).ok()?;
            let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
            let last = lines[lines.len().saturating_sub(LINES)..].join("\n    ");
            (!last.is_empty()).then(|| format!("\n  {title}:\n    {last}"))
        };
        let sources = [("QEMU said", LOG), ("the console ended with", CONSOLE)];
        let last_words = sources.into_iter().filter_map(quote).collect();
        Error::Boot { vm: self.id.clone(), fault: fault.to_owned(), last_words }
    }

    /// The end of a log, without the colours and other controls by which a guest could steer the user's terminal.
    fn tail(&self, name: &str) -> Result<String> {
        const BYTES: u64 = 4096;
        let mut bytes = Vec::new();
        if let Some(mut file) = unless_missing(fs::File::open(self.folder.join(name)))? {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
            file.take(BYTES).read_to_end(&mut bytes)?;
        }
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        Ok(text.replace(|c: char| c.is_control() && c != '\n', ""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_console_is_quoted_as_plain_text() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(CONSOLE), "[\x1b[0;32m  OK  \x1b[0m] Started\x07\r\n").unwrap();
        let machine = Machine { id: "vm".to_owned(), folder: folder.path().to_owned() };
        assert_eq!(machine.tail(CONSOLE).unwrap(), "[  OK  ] Started\n");
    }
}
