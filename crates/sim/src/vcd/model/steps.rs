//! The changes that tasks make. A step that fails changes nothing.

use uuid::Uuid;

use super::disks::IndependentDisk;
use super::inventory::{Index, Inventory};
use super::metadata::{MetadataChange, Properties};
use super::networks::VappNetwork;
use super::nics::{AddressMode, Addressing, NO_NETWORK, Nic};
use super::site::found;
use super::status::{Power, Status};
use super::vapp::{Lease, Startup, Vapp};
use super::vm::{Vm, VmChange};
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::{Kind, Ref};

pub(crate) enum Step {
    Describe {
        name: Option<String>,
        description: Option<String>,
    },
    SetLease(Lease),
    SetNetworks(Vec<VappNetwork>),
    SetProperties(Properties),
    /// By VM name.
    SetStartup(Vec<(String, Startup)>),
    Metadata(Ref, MetadataChange),
    AddVm(Box<NewVm>),
    Reconfigure(Uuid, Box<VmChange>),
    Power(Uuid, Power),
    DeleteVm(Uuid),
    /// The vApp, and how many VMs it has.
    DeleteVapp(Uuid, usize),
    /// Completes or changes an independent disk.
    SetDisk(Box<IndependentDisk>),
    DeleteDisk(Uuid),
}

pub(crate) struct NewVm {
    /// A copy of the source, with its own id and name.
    pub vm: Vm,
    pub change: VmChange,
}

impl Step {
    /// The VM that it acts on.
    pub(crate) fn vm(&self) -> Option<Uuid> {
        match self {
            Self::AddVm(new) => Some(new.vm.id),
            Self::Reconfigure(vm, _) | Self::Power(vm, _) | Self::DeleteVm(vm) => Some(*vm),
            _ => None,
        }
    }
}

impl Inventory {
    /// `vapp` is the one that the step acts in, unless it names its own entity.
    pub(crate) fn apply(&mut self, vapp: Uuid, step: &Step, now: Seconds) -> Result<()> {
        match step {
            Step::Describe { name, description } => {
                if let Some(name) = name {
                    self.check_name_is_free(name, self.vapp(vapp)?)?;
                }
                self.edit(vapp, now)?.describe(name.clone(), description.clone());
            }
            Step::SetLease(lease) => self.vapp_mut(vapp)?.lease = *lease,
            Step::SetNetworks(networks) => self.set_networks(vapp, networks, now)?,
            Step::SetProperties(properties) => self.vapp_mut(vapp)?.properties.clone_from(properties),
            Step::SetStartup(entries) => {
                for vm in &mut self.vapp_mut(vapp)?.vms {
                    vm.startup = Startup::of(vm, entries);
                }
            }
            Step::Metadata(entity, change) => self.change_metadata(*entity, change)?,
            Step::AddVm(new) => self.edit(vapp, now)?.add_vm(new)?,
            Step::Reconfigure(vm, change) => {
                // A disk may have been deleted behind the task's back.
                for disk in change.disks.iter().flatten().filter_map(super::Disk::independent_id) {
                    self.disk(disk)?;
                }
                self.edit(vapp, now)?.reconfigure(*vm, change)?;
            }
            Step::Power(vm, power) => self.edit(vapp, now)?.power(*vm, *power)?,
            Step::DeleteVm(vm) if self.vm(*vm)?.0.hidden => self.remove(vapp),
            Step::DeleteVm(vm) => self.edit(vapp, now)?.delete_vm(*vm)?,
            Step::DeleteVapp(id, _) => self.remove(self.vapp(*id)?.id),
            Step::SetDisk(disk) => {
                self.disk(disk.id)?;
                self.insert_disk(IndependentDisk { ready: true, ..(**disk).clone() });
            }
            Step::DeleteDisk(id) => self.remove_disk(*id)?,
        }
        Ok(())
    }

    fn change_metadata(&mut self, Ref { kind, id }: Ref, change: &MetadataChange) -> Result<()> {
        match kind {
            Kind::Vm => self.update_vm(id, |vm| vm.metadata.apply(change))?,
            Kind::Disk => found(self.disks.get_mut(&id), kind, id)?.metadata.apply(change),
            _ => self.vapp_mut(id)?.metadata.apply(change),
        }
        Ok(())
    }

    /// Leaves behind the VM of a step that failed.
    pub(crate) fn leave_failed(&mut self, vapp: Uuid, new: &NewVm, now: Seconds) {
        if let Ok(mut edit) = self.edit(vapp, now) {
            let vm = edit.fresh_copy(&new.vm);
            edit.insert(Vm { status: Status::FAILED_CREATION, ..vm });
        }
    }

    /// Puts a VM in a status, as the guest or an administrator might.
    pub(crate) fn force_status(&mut self, vapp: Uuid, vm: Uuid, status: Status, now: Seconds) -> Result<()> {
        let mut edit = self.edit(vapp, now)?;
        let place = edit.place_of(vm)?;
        edit.set_status(place, status);
        edit.vapp.vms[place].deployed |= !status.is_cold();
        Ok(())
    }

    fn set_networks(&mut self, vapp: Uuid, networks: &[VappNetwork], now: Seconds) -> Result<()> {
        let before = self.vapp(vapp)?.clone();
        self.edit(vapp, now)?.set_networks(networks).inspect_err(|_| self.insert(before))
    }

    fn edit(&mut self, vapp: Uuid, now: Seconds) -> Result<Edit<'_>> {
        let vapp = found(self.vapps.get_mut(&vapp), Kind::Vapp, vapp)?;
        Ok(Edit { vapp, addressing: &mut self.addressing, index: &mut self.index, now })
    }
}

/// One vApp, with what has to change along with it.
struct Edit<'a> {
    vapp: &'a mut Vapp,
    addressing: &'a mut Addressing,
    index: &'a mut Index,
    now: Seconds,
}

impl Edit<'_> {
    fn place_of(&self, id: Uuid) -> Result<usize> {
        found(self.vapp.vms.iter().position(|vm| vm.id == id), Kind::Vm, id)
    }

    fn describe(&mut self, name: Option<String>, description: Option<String>) {
        if let Some(name) = name {
            self.index.vapp_names.rename(&mut self.vapp.name, name, self.vapp.id);
        }
        if let Some(description) = description {
            self.vapp.description = description;
        }
    }

    /// NICs on a network that goes are detached, and those behind a changed fence get new addresses.
    fn set_networks(&mut self, networks: &[VappNetwork]) -> Result<()> {
        for old in std::mem::replace(&mut self.vapp.networks, networks.to_vec()) {
            self.index.homes.remove(&old.id);
        }
        self.index.homes.extend(networks.iter().map(|network| (network.id, self.vapp.id)));
        for vm in &mut self.vapp.vms {
            let mut wanted: Vec<_> = vm.nics.iter().map(Nic::as_request).collect();
            for nic in wanted.iter_mut().filter(|nic| networks.iter().all(|network| network.name != nic.network)) {
                (nic.network, nic.connected) = (NO_NETWORK.to_owned(), false);
                (nic.mode, nic.secondary_mode) = (AddressMode::None, AddressMode::None);
            }
            vm.nics = self.addressing.rewire(&vm.nics, &wanted, networks)?;
            self.addressing.settle_dhcp(vm, networks, self.now);
        }
        Ok(())
    }

    fn fresh_copy(&mut self, source: &Vm) -> Vm {
        let mut vm = Vm { created: self.now, ..source.clone() };
        for nic in &mut vm.nics {
            nic.mac = self.addressing.fresh_mac();
        }
        vm
    }

    fn insert(&mut self, vm: Vm) {
        self.index.add_vm(&vm, self.vapp.id);
        self.vapp.vms.push(vm);
    }

    fn add_vm(&mut self, new: &NewVm) -> Result<()> {
        let vm = self.fresh_copy(&new.vm);
        let vm = self.changed(vm, &new.change)?;
        self.insert(vm);
        Ok(())
    }

    fn reconfigure(&mut self, id: Uuid, change: &VmChange) -> Result<()> {
        let place = self.place_of(id)?;
        // Checked again: since the request was accepted, the VM may have been started or its new name taken.
        self.vapp.check_allows(&self.vapp.vms[place], change)?;
        let mut vm = self.changed(self.vapp.vms[place].clone(), change)?;
        vm.name = change.name.clone().unwrap_or(vm.name);
        self.index.remove_vm(&self.vapp.vms[place]);
        self.index.add_vm(&vm, self.vapp.id);
        self.vapp.vms[place] = vm;
        Ok(())
    }

    fn changed(&mut self, mut vm: Vm, change: &VmChange) -> Result<Vm> {
        vm.hardware = vm.hardware.with(change);
        vm.hardware.check().map_err(ApiError::bad_request)?;
        if let Some(request) = &change.nics {
            vm.nics = self.addressing.rewire(&vm.nics, &request.nics, &self.vapp.networks)?;
            vm.primary_nic = request.primary;
            self.addressing.settle_dhcp(&mut vm, &self.vapp.networks, self.now);
        }
        vm.description = change.description.clone().unwrap_or(vm.description);
        vm.customization = change.customization.clone().unwrap_or(vm.customization);
        vm.properties = change.properties.clone().unwrap_or(vm.properties);
        Ok(vm)
    }

    fn power(&mut self, id: Uuid, power: Power) -> Result<()> {
        let place = self.place_of(id)?;
        let vm = &mut self.vapp.vms[place];
        let needs_guest = matches!(power, Power::Shutdown | Power::UndeployShutdown) && vm.status == Status::POWERED_ON;
        if needs_guest && !vm.hardware.tools {
            return Err(ApiError::internal(format!(
                "Failed to shutdown guest os for the VM \"{} ({id})\" as required VM tools were found unavailable.",
                vm.name
            )));
        }
        vm.needs_customization |= power == Power::OnAndCustomize;
        vm.deployed = (vm.deployed || power.deploys()) && !power.undeploys();
        let status = power.status_after(vm.status);
        self.set_status(place, status);
        Ok(())
    }

    fn set_status(&mut self, place: usize, status: Status) {
        let vm = &mut self.vapp.vms[place];
        if status == Status::POWERED_ON && matches!(vm.status, Status::POWERED_OFF | Status::SUSPENDED) {
            vm.power_ons += 1;
            vm.hardware.boot.enter_setup = false;
            if std::mem::take(&mut vm.needs_customization) && vm.customization.run(vm.id) {
                vm.customizations += 1;
            }
        }
        vm.status = status;
        self.addressing.settle_dhcp(vm, &self.vapp.networks, self.now);
    }

    fn delete_vm(&mut self, id: Uuid) -> Result<()> {
        let vm = self.vapp.vms.remove(self.place_of(id)?);
        self.index.remove_vm(&vm);
        self.addressing.release(&vm.nics);
        Ok(())
    }
}
