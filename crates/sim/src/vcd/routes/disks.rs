//! Changes to independent disks.

use uuid::Uuid;

use super::{Answer, Call};
use crate::vcd::error::{ApiError, Result};
use crate::vcd::jobs::{Lock, Operation, Order};
use crate::vcd::model::{Disk, IndependentDisk, Slot, Step, VmChange};
use crate::vcd::parse;
use crate::vcd::refs::{Kind, Media};

impl Call<'_, '_> {
    pub(super) fn create_disk(&mut self, vdc: Uuid) -> Result<Answer> {
        let id = self.vcd.ids.fresh();
        let vdc = self.vcd.site.vdc(vdc)?;
        let disk = self.body(Media::CREATE_DISK, "DiskCreateParams", |params| parse::new_disk(params, id, vdc))?;
        self.vcd.check_operation_limit()?;
        self.vcd.inventory.insert_disk(disk.clone());
        self.enqueue(Order::new(Operation::CreateDisk, id, Lock::Disk, vec![Step::SetDisk(Box::new(disk))]))?;
        self.created(Kind::Disk.of(id))
    }

    pub(super) fn update_disk(&self, id: Uuid) -> Result<Order> {
        let old = self.detached_disk(id)?;
        let disk = self.body(Kind::Disk.media(), "Disk", |body| parse::changed_disk(body, old))?;
        Ok(Order::new(Operation::UpdateDisk, id, Lock::Disk, vec![Step::SetDisk(Box::new(disk))]))
    }

    pub(super) fn delete_disk(&self, id: Uuid) -> Result<Order> {
        self.detached_disk(id)?;
        Ok(Order::new(Operation::DeleteDisk, id, Lock::Disk, vec![Step::DeleteDisk(id)]))
    }

    fn idle_disk(&self, id: Uuid) -> Result<&IndependentDisk> {
        self.vcd.jobs.check_free(id, Lock::Disk)?;
        self.vcd.inventory.disk(id)
    }

    fn detached_disk(&self, id: Uuid) -> Result<&IndependentDisk> {
        let disk = self.idle_disk(id)?;
        match self.vcd.inventory.vms_with_disk(id).next() {
            Some(vm) => Err(ApiError::wrong_state(format_args!(
                "since disk \"{}\" is attached to VM \"{}\"",
                disk.name, vm.name
            ))),
            None => Ok(disk),
        }
    }

    fn attachment(&self) -> Result<(Uuid, Option<u32>, Option<u32>)> {
        self.body(Media::ATTACH_DISK, "DiskAttachOrDetachParams", parse::attachment)
    }

    pub(super) fn attach_disk(&mut self, vm_id: Uuid) -> Result<Order> {
        let (id, number, unit) = self.attachment()?;
        let (vapp, vm) = self.vcd.inventory.vm(vm_id)?;
        let disk = self.idle_disk(id)?;
        if !disk.is_shareable() || vm.hardware.independent_disks().any(|attached| attached == id) {
            self.detached_disk(id)?;
        }
        if disk.vdc.id != vapp.vdc.id {
            return Err(ApiError::bad_request(format!(
                "The disk \"{}\" is not in VDC \"{}\".",
                disk.name, vapp.vdc.name
            )));
        }
        let fits = |slot: &Slot| {
            number.is_none_or(|number| number == slot.number)
                && unit.is_none_or(|unit| unit == slot.unit)
                && vm.hardware.disks.iter().all(|other| other.slot.id() != slot.id())
        };
        let slot = disk.bus.slots().find(fits).ok_or_else(|| {
            let (disk, vm) = (&disk.name, &vm.name);
            ApiError::bad_request(format!(
                "The bus and unit for disk \"{disk}\" are taken on VM \"{vm}\", or do not exist."
            ))
        })?;
        let disks = vm.hardware.disks.iter().cloned().chain([disk.attached_at(slot)]).collect();
        self.replug(Operation::AttachDisk, vm_id, id, disks)
    }

    pub(super) fn detach_disk(&mut self, vm_id: Uuid) -> Result<Order> {
        let (id, ..) = self.attachment()?;
        let (disk, (_, vm)) = (self.idle_disk(id)?, self.vcd.inventory.vm(vm_id)?);
        let disks: Vec<_> =
            vm.hardware.disks.iter().filter(|disk| disk.independent_id() != Some(id)).cloned().collect();
        if disks.len() == vm.hardware.disks.len() {
            return Err(ApiError::wrong_state(format_args!(
                "since disk \"{}\" is not attached to VM \"{}\"",
                disk.name, vm.name
            )));
        }
        self.replug(Operation::DetachDisk, vm_id, id, disks)
    }

    fn replug(&mut self, operation: Operation, vm: Uuid, disk: Uuid, disks: Vec<Disk>) -> Result<Order> {
        let order = self.reconfigure(operation, vm, VmChange { disks: Some(disks), ..VmChange::default() })?;
        Ok(Order { other_locks: vec![(disk, Lock::Disk)], ..order })
    }
}
