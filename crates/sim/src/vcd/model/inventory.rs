//! The vApps and independent disks, with indexes that keep every look-up cheap.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};
use uuid::Uuid;

use super::disks::IndependentDisk;
use super::networks::VappNetwork;
use super::nics::Addressing;
use super::site::found;
use super::vapp::Vapp;
use super::vm::Vm;
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::Kind;

pub(crate) struct Inventory {
    pub(super) vapps: IndexMap<Uuid, Vapp>,
    pub(super) disks: IndexMap<Uuid, IndependentDisk>,
    pub(super) addressing: Addressing,
    pub(super) index: Index,
}

#[derive(Default)]
pub(super) struct Index {
    /// The vApp of each VM and vApp network.
    pub homes: HashMap<Uuid, Uuid>,
    pub vapp_names: Names,
    pub vm_names: Names,
    pub disk_names: Names,
    /// The VMs that have each security tag.
    tagged: BTreeMap<String, BTreeSet<Uuid>>,
    /// The VMs that each independent disk is attached to.
    attached: HashMap<Uuid, BTreeSet<Uuid>>,
}

/// Ids by name, ignoring case as queries do.
#[derive(Default)]
pub(super) struct Names(HashMap<String, IndexSet<Uuid>>);

impl Names {
    pub(super) fn insert(&mut self, name: &str, id: Uuid) {
        self.0.entry(name.to_lowercase()).or_default().insert(id);
    }

    pub(super) fn remove(&mut self, name: &str, id: Uuid) {
        if let Some(ids) = self.0.get_mut(&name.to_lowercase()) {
            ids.swap_remove(&id);
        }
    }

    pub(super) fn rename(&mut self, name: &mut String, new: String, id: Uuid) {
        self.remove(name, id);
        self.insert(&new, id);
        *name = new;
    }

    fn get(&self, name: &str) -> impl Iterator<Item = Uuid> + use<'_> {
        self.0.get(&name.to_lowercase()).into_iter().flatten().copied()
    }
}

impl Index {
    pub(super) fn add_vm(&mut self, vm: &Vm, vapp: Uuid) {
        self.homes.insert(vm.id, vapp);
        self.vm_names.insert(&vm.name, vm.id);
        for tag in &vm.tags {
            self.tagged.entry(tag.clone()).or_default().insert(vm.id);
        }
        for disk in vm.hardware.independent_disks() {
            self.attached.entry(disk).or_default().insert(vm.id);
        }
    }

    pub(super) fn remove_vm(&mut self, vm: &Vm) {
        self.homes.remove(&vm.id);
        self.vm_names.remove(&vm.name, vm.id);
        for tag in &vm.tags {
            self.tagged.entry(tag.clone()).or_default().remove(&vm.id);
        }
        for disk in vm.hardware.independent_disks() {
            self.attached.entry(disk).or_default().remove(&vm.id);
        }
    }
}

impl Inventory {
    pub(crate) fn new(dhcp_delay: Seconds) -> Self {
        Self {
            vapps: IndexMap::new(),
            disks: IndexMap::new(),
            addressing: Addressing::new(dhcp_delay),
            index: Index::default(),
        }
    }

    pub(crate) fn addresses_known_by(&self) -> Seconds {
        self.addressing.all_known_by
    }

    /// Oldest first.
    pub(crate) fn vapps(&self) -> impl Iterator<Item = &Vapp> {
        self.vapps.values()
    }

    pub(crate) fn vapp(&self, id: Uuid) -> Result<&Vapp> {
        found(self.vapps.get(&id), Kind::Vapp, id)
    }

    pub(crate) fn vapp_mut(&mut self, id: Uuid) -> Result<&mut Vapp> {
        found(self.vapps.get_mut(&id), Kind::Vapp, id)
    }

    fn home(&self, id: Uuid) -> Option<&Vapp> {
        self.vapps.get(self.index.homes.get(&id)?)
    }

    pub(crate) fn vm(&self, id: Uuid) -> Result<(&Vapp, &Vm)> {
        let vm = self.home(id).and_then(|vapp| Some((vapp, vapp.vms.iter().find(|vm| vm.id == id)?)));
        found(vm, Kind::Vm, id)
    }

    pub(crate) fn network(&self, id: Uuid) -> Result<(&Vapp, &VappNetwork)> {
        let network = self.home(id).and_then(|vapp| Some((vapp, vapp.networks.iter().find(|net| net.id == id)?)));
        found(network, Kind::Network, id)
    }

    /// Ignoring case.
    pub(crate) fn vapps_named(&self, name: &str) -> impl Iterator<Item = &Vapp> + use<'_> {
        self.index.vapp_names.get(name).filter_map(|id| self.vapps.get(&id))
    }

    /// Ignoring case.
    pub(crate) fn vms_named(&self, name: &str) -> impl Iterator<Item = (&Vapp, &Vm)> + use<'_> {
        self.index.vm_names.get(name).filter_map(|id| self.vm(id).ok())
    }

    /// Changes a VM at once, in a way that involves no address.
    pub(crate) fn update_vm(&mut self, id: Uuid, update: impl FnOnce(&mut Vm)) -> Result<()> {
        let vapp = self.vm(id)?.0.id;
        let vm = found(self.vapps[&vapp].vms.iter_mut().find(|vm| vm.id == id), Kind::Vm, id)?;
        self.index.remove_vm(vm);
        update(vm);
        self.index.add_vm(vm, vapp);
        Ok(())
    }

    /// The security tags that are in use, in order.
    pub(crate) fn tags(&self) -> impl Iterator<Item = &String> {
        self.index.tagged.iter().filter(|(_, vms)| !vms.is_empty()).map(|(tag, _)| tag)
    }

    pub(crate) fn vms_tagged(&self, tag: &str) -> impl Iterator<Item = Uuid> + use<'_> {
        self.index.tagged.get(tag).into_iter().flatten().copied()
    }

    /// Oldest first.
    pub(crate) fn disks(&self) -> impl Iterator<Item = &IndependentDisk> {
        self.disks.values()
    }

    pub(crate) fn disk(&self, id: Uuid) -> Result<&IndependentDisk> {
        found(self.disks.get(&id), Kind::Disk, id)
    }

    /// Ignoring case.
    pub(crate) fn disks_named(&self, name: &str) -> impl Iterator<Item = &IndependentDisk> + use<'_> {
        self.index.disk_names.get(name).filter_map(|id| self.disks.get(&id))
    }

    pub(crate) fn vms_with_disk(&self, disk: Uuid) -> impl Iterator<Item = &Vm> {
        self.index.attached.get(&disk).into_iter().flatten().filter_map(|&id| Some(self.vm(id).ok()?.1))
    }

    /// Adds a disk, or replaces the one of its id.
    pub(crate) fn insert_disk(&mut self, disk: IndependentDisk) {
        if let Some(old) = self.disks.get(&disk.id) {
            self.index.disk_names.remove(&old.name, old.id);
        }
        self.index.disk_names.insert(&disk.name, disk.id);
        self.disks.insert(disk.id, disk);
    }

    /// Detaches it too.
    pub(crate) fn remove_disk(&mut self, id: Uuid) -> Result<()> {
        let disk = found(self.disks.shift_remove(&id), Kind::Disk, id)?;
        self.index.disk_names.remove(&disk.name, id);
        for vm in self.index.attached.remove(&id).unwrap_or_default() {
            self.update_vm(vm, |vm| vm.hardware.disks.retain(|disk| disk.independent_id() != Some(id)))?;
        }
        Ok(())
    }

    /// Refuses a name that another vApp in the same VDC has.
    pub(crate) fn check_name_is_free(&self, name: &str, vapp: &Vapp) -> Result<()> {
        if self.vapps_named(name).any(|other| other.name == name && other.vdc.id == vapp.vdc.id && other.id != vapp.id)
        {
            return Err(ApiError::duplicate_name(format!("The VCD entity {name} already exists.")));
        }
        Ok(())
    }

    /// Adds a vApp, or puts back an earlier copy of one.
    pub(crate) fn insert(&mut self, vapp: Vapp) {
        self.unregister(vapp.id);
        self.index.vapp_names.insert(&vapp.name, vapp.id);
        self.index.homes.extend(vapp.networks.iter().map(|network| (network.id, vapp.id)));
        for vm in &vapp.vms {
            self.index.add_vm(vm, vapp.id);
            self.addressing.reclaim(&vm.nics);
        }
        self.vapps.insert(vapp.id, vapp);
    }

    pub(crate) fn remove(&mut self, id: Uuid) {
        self.unregister(id);
        for network in self.vapps.shift_remove(&id).iter().flat_map(|vapp| &vapp.networks) {
            self.addressing.forget(network);
        }
    }

    fn unregister(&mut self, id: Uuid) {
        let Some(vapp) = self.vapps.get(&id) else { return };
        self.index.vapp_names.remove(&vapp.name, id);
        for network in &vapp.networks {
            self.index.homes.remove(&network.id);
        }
        for vm in &vapp.vms {
            self.index.remove_vm(vm);
            self.addressing.release(&vm.nics);
        }
    }
}
