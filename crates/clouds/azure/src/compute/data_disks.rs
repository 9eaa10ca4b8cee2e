//! The disks that are attached to a VM. They are a list inside it, so any number change in one write.

use serde_json::{Value, json};

use super::wire::merge;
use super::{DataDisk, ManagedDisk};
use crate::{Client, Error, Fields, Object, ResourceId, same};

pub(super) const DATA_DISKS: &str = "/properties/storageProfile/dataDisks";

impl DataDisk {
    /// An existing disk at `lun`. `caching` is `None`, `ReadOnly` or `ReadWrite`.
    pub fn existing(disk: &ResourceId, lun: i64, caching: &str) -> Self {
        Self {
            lun: Some(lun),
            name: disk.name().into(),
            create_option: "Attach".into(),
            caching: caching.into(),
            managed_disk: ManagedDisk { id: disk.to_string(), ..ManagedDisk::default() },
            ..Self::default()
        }
    }
}

/// What names a disk as a part of a VM.
pub fn attachment_id(vm: &ResourceId, disk: &str) -> String {
    format!("{vm}/dataDisks/{disk}")
}

/// The data disk of this name in a VM's JSON.
pub fn data_disk<'a>(vm: &'a Value, name: &str) -> Option<&'a Value> {
    vm.named(DATA_DISKS, name)
}

/// Adds `disk` to a VM's JSON, or brings its entry up to date.
pub fn attach(vm: &mut Value, disk: &DataDisk) -> Result<(), Error> {
    let disks = vm.items_mut(DATA_DISKS);
    let is_it = |entry: &Value| same(entry.text("/name"), &disk.name);
    if let Some(other) = disks.iter().find(|entry| !is_it(entry) && entry["lun"].as_i64() == disk.lun) {
        let problem = format!("LUN {} of the VM is taken by the disk {}", other["lun"], other["name"]);
        return Err(Error::invalid_argument("lun", problem));
    }
    match disks.iter_mut().find(|entry| is_it(entry)) {
        Some(entry) if same(entry.text("/managedDisk/id"), &disk.managed_disk.id) => {
            merge(entry, &DataDisk { name: String::new(), managed_disk: ManagedDisk::default(), ..disk.clone() });
        }
        Some(_) => return Err(Error::invalid(format!("the VM has another disk named {:?}", disk.name))),
        None => disks.push(json!(disk)),
    }
    Ok(())
}

/// Takes the data disk of this name out of a VM's JSON, if it is there.
pub fn detach(vm: &mut Value, name: &str) {
    if data_disk(vm, name).is_some() {
        vm.items_mut(DATA_DISKS).retain(|entry| !same(entry.text("/name"), name));
    }
}

/// The PATCH that turns `read` into `wanted`, if they differ in their data disks alone. Unlike a PUT of the whole VM,
/// it needs no rights to the VM's identities, applications or interfaces.
pub(crate) fn patch_of_data_disks(read: &Value, wanted: &Value) -> Option<Value> {
    let disks = wanted.pointer(DATA_DISKS).filter(|disks| read.is_object() && *disks != read.at(DATA_DISKS))?;
    let (mut patched, mut patch) = (read.clone(), json!({}));
    patched.set(DATA_DISKS, disks.clone());
    patch.set(DATA_DISKS, disks.clone());
    (patched == *wanted).then_some(patch)
}

impl Client {
    /// Returns the VM. Attachments and detachments that wait for one VM go in one write.
    pub async fn attach_disk(&self, vm: &ResourceId, disk: DataDisk) -> Result<Object, Error> {
        self.edit(vm, move |vm: &mut Value| attach(vm, &disk)).await
    }

    /// One that is not attached counts as detached.
    pub async fn detach_disk(&self, vm: &ResourceId, name: &str) -> Result<Object, Error> {
        self.edit(vm, detaching(name)).await
    }
}

pub(super) fn detaching(name: &str) -> impl crate::Edit + use<> {
    let name = name.to_owned();
    move |vm: &mut Value| {
        detach(vm, &name);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    fn disk(group: &str, name: &str, lun: i64) -> DataDisk {
        DataDisk::existing(&ResourceId::new(Kind::Disk, "s", &[group, name]).unwrap(), lun, "None")
    }

    #[test]
    fn a_patch_keeps_what_we_do_not_model_and_refuses_a_taken_place() {
        let theirs = json!({"lun": 0, "name": "A", "caching": "ReadOnly", "deleteOption": "Delete",
            "managedDisk": {"id": disk("LAB", "A", 0).managed_disk.id}});
        let read = json!({"identity": {}, "properties": {"storageProfile": {"dataDisks": [theirs]}}});
        let mut vm = read.clone();
        for wanted in [disk("lab", "a", 0), disk("lab", "b", 1), disk("lab", "b", 1), disk("lab", "c", 2)] {
            attach(&mut vm, &wanted).unwrap();
        }
        detach(&mut vm, "C");
        assert_eq!(
            attach(&mut vm, &disk("lab", "d", 1)).unwrap_err().to_string(),
            r#"LUN 1 of the VM is taken by the disk "b""#
        );
        assert!(attach(&mut vm, &disk("elsewhere", "b", 1)).is_err());

        let mut kept = theirs;
        merge(&mut kept, &json!({"caching": "None", "createOption": "Attach"}));
        let patch = json!({"properties": {"storageProfile": {"dataDisks": [kept, disk("lab", "b", 1)]}}});
        assert_eq!(patch_of_data_disks(&read, &vm), Some(patch));
        vm.set("/tags/a", "1");
        assert_eq!(patch_of_data_disks(&read, &vm), None);
    }
}
