//! The folder that is a cloud.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell, Semaphore};

use crate::machine::{self, Machine};
use crate::{Accelerator, Error, ImageKind, Result, Vm, files, host, switch};

pub struct Settings {
    /// `None` takes KVM where it works.
    pub accelerator: Option<Accelerator>,
    /// How many guests this process lets boot at once.
    pub boots: NonZeroU16,
    pub boot_timeout: Duration,
    /// A program and its first arguments. Given the cloud's folder as one more, it must call [`switch::serve`].
    pub switch_command: (PathBuf, Vec<OsString>),
}

pub struct Cloud {
    pub(crate) folder: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) boots: Arc<Semaphore>,
    accelerator: OnceCell<Accelerator>,
    switch_calls: Mutex<()>,
}

impl Cloud {
    /// `folder` is absolute, and is made with the first VM or disk.
    pub fn new(folder: PathBuf, settings: Settings) -> Self {
        let boots = Arc::new(Semaphore::new(settings.boots.get().into()));
        Self { folder, settings, boots, accelerator: OnceCell::new(), switch_calls: Mutex::new(()) }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether this machine can boot that kind of image, with the accelerator that was asked for.
    pub async fn check_host(&self, kind: ImageKind) -> Result<()> {
        host::check(kind).await?;
        if self.settings.accelerator.is_some() {
            self.accelerator().await?;
        }
        Ok(())
    }

    pub(crate) async fn accelerator(&self) -> Result<Accelerator> {
        self.accelerator.get_or_try_init(|| Accelerator::choose(self.settings.accelerator)).await.copied()
    }

    /// Brings the switch up to date with the VMs that run, which starts it or ends it as they need.
    pub async fn sync_switch(&self) -> Result<()> {
        let _alone = self.switch_calls.lock().await;
        switch::sync(&self.folder, &self.settings.switch_command).await
    }

    /// Keeps other processes and tasks from choosing addresses, disks or images meanwhile.
    pub(crate) async fn lock(&self) -> Result<std::fs::File> {
        files::make_private(&self.folder)?;
        Ok(files::lock(&self.folder.join("cloud.lock")).await?)
    }

    /// The folder of a VM or a disk. Users type some ids, so one never leads elsewhere.
    pub(crate) fn folder_of(&self, kind: &str, id: &str) -> Result<PathBuf> {
        const LONGEST: usize = 64;
        if !(1..=LONGEST).contains(&id.len()) || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(Error::Id(id.to_owned()));
        }
        Ok(self.folder.join(kind).join(id))
    }

    pub(crate) fn machine(&self, id: &str) -> Result<Machine> {
        Ok(Machine { id: id.to_owned(), folder: self.folder_of(machine::FOLDER, id)? })
    }

    /// Every VM, on or off, with its id.
    pub(crate) fn records(&self) -> Result<Vec<(String, Vm)>> {
        let machines = Machine::all(&self.folder)?.into_iter();
        machines.filter_map(|machine| Some(machine.load().transpose()?.map(|vm| (machine.id, vm)))).collect()
    }
}
