//! Making, finding and deleting VMs.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use fs_err as fs;

use crate::machine::{Machine, SEED};
use crate::network::{self, NicSpec};
use crate::{Cloud, Error, Hardware, Image, Result, Seed, Vm, files, image, seed};

pub struct VmSpec {
    /// Letters, digits and hyphens that no other VM has had.
    pub id: String,
    pub zone: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub image: Image,
    pub hardware: Hardware,
    pub nics: Vec<NicSpec>,
}

pub enum VmState {
    Absent,
    /// What an interrupted creation or deletion left.
    Unfinished,
    Off(Vm),
    On(Vm),
}

impl Cloud {
    /// Makes a VM and starts its boot, after waiting for a turn. `seed` is called once the addresses are known.
    pub async fn create_vm(&self, spec: &VmSpec, seed: impl FnOnce(&Vm) -> Seed) -> Result<Vm> {
        let machine = self.machine(&spec.id)?;
        files::make_private(machine.folder.parent().expect("it lies in the cloud's folder"))?;
        fs::create_dir(&machine.folder)?;
        let made = async {
            let vm = self.register(&machine, spec).await?;
            fs::write(machine.folder.join(SEED), seed::fat_image(&seed(&vm))?)?;
            spec.image.make_scratch(&machine.folder, spec.hardware.scratch_mib).await?;
            self.boot(&machine, &vm).await?;
            Ok(vm)
        };
        let made = made.await;
        if made.is_err() {
            // The first error says more than any that this could add.
            let _ = self.delete_vm(&spec.id).await;
        }
        made
    }

    async fn register(&self, machine: &Machine, spec: &VmSpec) -> Result<Vm> {
        let _lock = self.lock().await?;
        spec.image.link(&self.image_cache(), &machine.folder).await?;
        let others: Vec<_> = self.records()?.into_iter().map(|(_, vm)| vm).collect();
        let vm = Vm {
            zone: spec.zone.clone(),
            labels: spec.labels.clone(),
            image: spec.image.kind,
            hardware: spec.hardware,
            nics: network::settle(&spec.nics, spec.zone.as_deref(), &others)?,
            disks: BTreeMap::new(),
        };
        machine.save(&vm)?;
        Ok(vm)
    }

    async fn boot(&self, machine: &Machine, vm: &Vm) -> Result<()> {
        let turn = self.boots.clone().acquire_owned().await.expect("it is never closed");
        machine.start(vm, self.accelerator().await?).await?;
        let (machine, limit) = (machine.clone(), self.settings.boot_timeout);
        tokio::spawn(async move {
            // Whoever needs the guest waits for it too, and reports a failure.
            let _ = machine.wait_until_ready(limit).await;
            drop(turn);
        });
        self.sync_switch().await
    }

    pub fn vm_state(&self, id: &str) -> Result<VmState> {
        let machine = self.machine(id)?;
        Ok(match machine.load()? {
            Some(vm) if machine.is_running()? => VmState::On(vm),
            Some(vm) if machine.was_started() => VmState::Off(vm),
            _ if machine.folder.exists() => VmState::Unfinished,
            _ => VmState::Absent,
        })
    }

    /// Waits for the guest to boot, and says where on loopback its SSH server is.
    pub async fn reach(&self, id: &str) -> Result<(Vm, SocketAddr)> {
        let machine = self.machine(id)?;
        let vm = machine.load()?.ok_or_else(|| Error::Missing(id.to_owned()))?;
        machine.wait_until_ready(self.settings.boot_timeout).await?;
        self.sync_switch().await?;
        let port = machine.monitor().await?.forwarded_port().await?;
        Ok((vm, (Ipv4Addr::LOCALHOST, port).into()))
    }

    pub async fn relabel_vm(&self, id: &str, labels: BTreeMap<String, String>) -> Result<()> {
        let machine = self.machine(id)?;
        let (vm, _lock) = machine.claim().await?.ok_or_else(|| Error::Missing(id.to_owned()))?;
        machine.save(&Vm { labels, ..vm })
    }

    /// Shuts a VM down if it is on, and starts its boot.
    pub async fn restart_vm(&self, id: &str) -> Result<()> {
        let machine = self.machine(id)?;
        let (vm, _lock) = machine.claim().await?.ok_or_else(|| Error::Missing(id.to_owned()))?;
        machine.stop().await?;
        self.boot(&machine, &vm).await
    }

    /// Shuts a VM down, and removes all but its persistent disks. One that is gone already is a success.
    pub async fn delete_vm(&self, id: &str) -> Result<()> {
        let machine = self.machine(id)?;
        if !self.folder.exists() {
            return Ok(());
        }
        machine.stop().await?;
        {
            let _lock = self.lock().await?;
            machine.remove()?;
            image::prune(&self.image_cache())?;
        }
        self.sync_switch().await
    }

    fn image_cache(&self) -> PathBuf {
        self.folder.join("images")
    }
}
