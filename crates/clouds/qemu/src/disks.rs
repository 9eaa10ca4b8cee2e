//! Persistent disks: sparse raw files that belong to no VM.
//!
//! A VM's record names a disk before it is plugged in and until it is unplugged, so a disk that no record names is
//! certainly free.

use std::path::PathBuf;

use fs_err as fs;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::command_line::{disk_device, disk_name, disk_node};
use crate::files::{self, unless_missing};
use crate::machine::Machine;
use crate::qmp::{Monitor, PATIENCE, within};
use crate::{Cloud, Error, MAX_DISKS, Result, Vm};

pub(crate) const FOLDER: &str = "disks";
pub(crate) const DATA: &str = "data.raw";
const RECORD: &str = "disk.json";

#[derive(Serialize, Deserialize)]
struct Disk {
    zone: Option<String>,
}

/// The serial number by which a guest knows a disk: as much of the id's end as virtio has room for.
pub fn serial_of(disk: &str) -> String {
    const LENGTH: usize = 20;
    let characters: Vec<char> = disk.chars().filter(char::is_ascii_alphanumeric).collect();
    characters[characters.len().saturating_sub(LENGTH)..].iter().collect()
}

impl Cloud {
    /// `id` is letters, digits and hyphens, and ends unlike any other.
    pub fn create_disk(&self, id: &str, zone: Option<&str>, mib: u64) -> Result<()> {
        let folder = self.folder_of(FOLDER, id)?;
        files::make_private(&folder)?;
        let data = fs::File::create_new(folder.join(DATA))?;
        let made = data.set_len(mib << 20).and_then(|()| data.sync_all());
        let made = made.and_then(|()| files::save(&folder.join(RECORD), &Disk { zone: zone.map(str::to_owned) }));
        if made.is_err() {
            fs::remove_dir_all(folder)?;
        }
        Ok(made?)
    }

    /// Whether anything of a disk exists, even if it is unfinished.
    pub fn has_trace_of_disk(&self, id: &str) -> Result<bool> {
        Ok(fs::exists(self.folder_of(FOLDER, id)?)?)
    }

    /// The size of a disk in MiB, if it exists.
    pub fn disk_size(&self, id: &str) -> Result<Option<u64>> {
        let Some((_, data)) = self.disk(id)? else { return Ok(None) };
        Ok(unless_missing(fs::metadata(data))?.map(|facts| facts.len() >> 20))
    }

    /// Grows a detached disk. One that is already as large is left alone.
    pub async fn grow_disk(&self, id: &str, mib: u64) -> Result<()> {
        let _lock = self.lock().await?;
        let (_, data) = self.disk(id)?.ok_or_else(|| Error::Missing(id.to_owned()))?;
        if fs::metadata(&data)?.len() < mib << 20 {
            self.ensure_free(id)?;
            fs::OpenOptions::new().write(true).open(data)?.set_len(mib << 20)?;
        }
        Ok(())
    }

    /// Deletes a detached disk. One that is gone already is a success.
    pub async fn delete_disk(&self, id: &str) -> Result<()> {
        let folder = self.folder_of(FOLDER, id)?;
        let _lock = self.lock().await?;
        self.ensure_free(id)?;
        unless_missing(fs::remove_file(folder.join(RECORD)))?;
        unless_missing(fs::remove_dir_all(folder))?;
        Ok(())
    }

    /// Plugs a disk in, once the guest has booted: firmware and a starting kernel can miss the event.
    pub async fn attach_disk(&self, vm_id: &str, id: &str) -> Result<()> {
        let machine = self.machine(vm_id)?;
        let (mut vm, _lock) = machine.claim().await?.ok_or_else(|| Error::Missing(vm_id.to_owned()))?;
        let is_on = machine.is_running()?;
        if is_on {
            machine.wait_until_ready(self.settings.boot_timeout).await?;
        }
        let slot = match vm.disks.get(id) {
            Some(&slot) => slot,
            None => self.assign_slot(&machine, &mut vm, id).await?,
        };
        if is_on {
            plug(&mut machine.monitor().await?, id, slot).await?;
        }
        Ok(())
    }

    async fn assign_slot(&self, machine: &Machine, vm: &mut Vm, id: &str) -> Result<u8> {
        let refuse = |reason| Error::Disk { disk: id.to_owned(), reason };
        let _lock = self.lock().await?;
        let (disk, _) = self.disk(id)?.ok_or_else(|| Error::Missing(id.to_owned()))?;
        if let (Some(its), Some(vms)) = (&disk.zone, &vm.zone)
            && its != vms
        {
            return Err(refuse(format!("is in zone `{its}`, and {} in `{vms}`", machine.id)));
        }
        self.ensure_free(id)?;
        let slot = (0..MAX_DISKS).find(|slot| !vm.disks.values().any(|taken| taken == slot));
        let slot = slot.ok_or_else(|| refuse(format!("does not fit: {} has {MAX_DISKS} disks", machine.id)))?;
        vm.disks.insert(id.to_owned(), slot);
        machine.save(vm)?;
        Ok(slot)
    }

    /// Returns once the guest has let go. A disk that the VM does not have, or a VM that is gone, is a success.
    pub async fn detach_disk(&self, vm_id: &str, id: &str) -> Result<()> {
        let machine = self.machine(vm_id)?;
        let Some((mut vm, _lock)) = machine.claim().await? else { return Ok(()) };
        let Some(slot) = vm.disks.remove(id) else { return Ok(()) };
        if machine.is_running()? {
            machine.wait_until_ready(self.settings.boot_timeout).await?;
            let mut monitor = machine.monitor().await?;
            within(PATIENCE, &format!("{vm_id} to let go of {id}"), unplug(&mut monitor, slot)).await?;
        }
        machine.save(&vm)
    }

    fn disk(&self, id: &str) -> Result<Option<(Disk, PathBuf)>> {
        let folder = self.folder_of(FOLDER, id)?;
        Ok(files::load(&folder.join(RECORD))?.map(|disk| (disk, folder.join(DATA))))
    }

    fn ensure_free(&self, id: &str) -> Result<()> {
        match self.records()?.into_iter().find(|(_, vm)| vm.disks.contains_key(id)) {
            Some((holder, _)) => Err(Error::Disk { disk: id.to_owned(), reason: format!("is attached to {holder}") }),
            None => Ok(()),
        }
    }
}

async fn has_node(monitor: &mut Monitor, slot: u8) -> Result<bool> {
    monitor.lists("query-named-block-nodes", json!({"flat": true}), "node-name", &disk_name(slot)).await
}

async fn has_device(monitor: &mut Monitor, slot: u8) -> Result<bool> {
    monitor.lists("qom-list", json!({"path": "/machine/peripheral"}), "name", &disk_name(slot)).await
}

async fn plug(monitor: &mut Monitor, id: &str, slot: u8) -> Result<()> {
    if !has_node(monitor, slot).await? {
        monitor.run("blockdev-add", disk_node(id, slot)).await?;
    }
    if !has_device(monitor, slot).await? {
        monitor.run("device_add", disk_device(id, slot)).await?;
    }
    Ok(())
}

/// QEMU refuses a second request while the guest considers the first, and holds the node a moment longer than the
/// device. So refusals mean "not yet", and what is still there decides.
async fn unplug(monitor: &mut Monitor, slot: u8) -> Result<()> {
    let name = disk_name(slot);
    if has_device(monitor, slot).await? {
        let _ = monitor.run("device_del", json!({"id": name})).await;
    }
    while has_device(monitor, slot).await? {
        files::pause().await;
    }
    while has_node(monitor, slot).await? && monitor.run("blockdev-del", json!({"node-name": name})).await.is_err() {
        files::pause().await;
    }
    Ok(())
}
