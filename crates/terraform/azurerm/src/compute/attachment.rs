//! `azurerm_virtual_machine_data_disk_attachment`.

use serde_json::Value;
use vmuster_azure::compute::{DataDisk, attach, attachment_id, data_disk, detach};
use vmuster_azure::{Error, Fields, Kind, ResourceId, same};
use vmuster_plugin::block;

use super::{CACHING, number, owned};
use crate::common::{Base, Tracked, id_in, is_id_of, is_on, respell, text};
use crate::lifecycle::Part;

block! {
    /// A managed disk on a VM. Those that wait for one VM are attached or detached in one write.
    pub(super) struct Attachment(tracked: Tracked) {
        virtual_machine_id: String = required().replace().ignore_case().check(is_id_of(Kind::Vm)),
        managed_disk_id: String = required().replace().ignore_case().check(is_id_of(Kind::Disk)),
        /// Its logical unit number, which is unique in the VM.
        lun: i64 = required().replace().at_least(0),
        caching: String = required().one_of(CACHING),
        create_option: String = optional().default("Attach").replace().one_of(&["Attach", "Empty"]),
        write_accelerator_enabled: bool = optional().default(false),
    }
}

/// The VM and the name of the disk.
fn split(id: &str) -> Option<(ResourceId, &str)> {
    let (rest, name) = id.rsplit_once('/').filter(|(_, name)| !name.is_empty())?;
    let (vm, _) = rest.rsplit_once('/').filter(|(_, collection)| same(collection, "dataDisks"))?;
    Some((ResourceId::parse(Kind::Vm, vm).ok()?, name))
}

impl Part for Attachment {
    const TYPE_NAME: &'static str = "azurerm_virtual_machine_data_disk_attachment";
    const NOUN: &'static str = "disk attachment";
    const IMPORT_ID: &'static str = "/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.Compute/\
        virtualMachines/VM/dataDisks/DISK";

    fn base(&mut self) -> &mut dyn Base {
        &mut self.tracked
    }

    fn new_id(&self) -> Result<String, Error> {
        let (vm, disk) = (id_in(Kind::Vm, &self.virtual_machine_id)?, id_in(Kind::Disk, &self.managed_disk_id)?);
        Ok(attachment_id(&vm, disk.name()))
    }

    fn owner(id: &str) -> Result<ResourceId, Error> {
        let wrong = || Error::invalid(format!("{id:?} is not the id of an attachment, which is {}", Self::IMPORT_ID));
        split(id).map(|(vm, _)| vm).ok_or_else(wrong)
    }

    fn is_in(id: &str, vm: &Value) -> bool {
        split(id).is_some_and(|(_, name)| data_disk(vm, name).is_some())
    }

    fn write(&self, vm: &mut Value) -> Result<(), Error> {
        let disk = DataDisk {
            create_option: owned(&self.create_option),
            write_accelerator_enabled: Some(is_on(&self.write_accelerator_enabled)),
            ..DataDisk::existing(&id_in(Kind::Disk, &self.managed_disk_id)?, number(&self.lun), text(&self.caching))
        };
        attach(vm, &disk)
    }

    fn remove(&self, vm: &mut Value) {
        if let Some((_, name)) = split(text(&self.tracked.id)) {
            detach(vm, name);
        }
    }

    fn show(&mut self, id: &str, vm: &Value) {
        let Some((owner, disk)) = split(id).and_then(|(owner, name)| Some((owner, data_disk(vm, name)?))) else {
            return;
        };
        respell(&mut self.virtual_machine_id, &owner.to_string());
        respell(&mut self.managed_disk_id, disk.text("/managedDisk/id"));
        self.lun = disk.number("/lun").into();
        self.caching = disk.text("/caching").into();
        self.create_option = disk.text("/createOption").into();
        self.write_accelerator_enabled = disk.flag("/writeAcceleratorEnabled").into();
    }
}
