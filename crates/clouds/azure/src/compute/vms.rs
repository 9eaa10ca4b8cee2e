//! Making and changing VMs, and reading what surrounds them.

use serde_json::Value;

use super::vm_change::{new_size, request};
use super::wire::merge;
use super::{Disk, Vm, VmChange, parse};
use crate::{Client, Error, Fields, Kind, Object, ResourceId};

/// A VM's addresses, in the order of its interfaces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Addresses {
    pub private: Vec<String>,
    pub public: Vec<String>,
}

impl Client {
    /// As [`create`](Self::create). It returns once the VM has booted.
    pub async fn create_vm(&self, id: &ResourceId, vm: Vm) -> Result<Object, Error> {
        let wanted = vm.clone();
        let write = move |object: &mut Value| {
            merge(object, &wanted);
            Ok(())
        };
        Box::pin(self.create(id, write)).await.map_err(|error| without_secrets(error, &vm))
    }

    /// Makes the change in one write. If it needs the VM to be deallocated, its power is restored afterwards.
    pub async fn update_vm(&self, id: &ResourceId, change: &VmChange) -> Result<Object, Error> {
        let outcome = Box::pin(self.change_vm(id, change)).await;
        self.end_change(id, outcome).await
    }

    async fn change_vm(&self, id: &ResourceId, change: &VmChange) -> Result<Object, Error> {
        let locked = self.lock_vm(id).await?.ok_or_else(|| Error::Missing(id.clone()))?;
        let patch = change.patch.beyond(&locked.vm);
        let resize = self.os_disk_request(&locked.vm, change).await?;
        let must_move = !self.fits_its_hardware(id, new_size(&patch)).await?;
        if must_move && locked.vm.os_disk().diff_disk_settings.is_some() {
            let problem = "the VM's hardware lacks that size, and its ephemeral OS disk cannot move. Replace the VM";
            return Err(Error::invalid_argument("size", problem));
        }
        if resize.is_some() || must_move || patch.needs_downtime() {
            self.take_down(id, std::slice::from_ref(&locked)).await?;
        }
        if let Some((disk, body)) = resize {
            self.patch(&disk, body).await?;
        }
        if patch.is_empty() {
            return locked.held.finish_change().await;
        }
        locked.held.patch(request(&patch, &locked.vm)).await
    }

    /// The OS disk as a resource, for a refresh. An ephemeral one is none.
    pub async fn os_disk(&self, vm: &Vm) -> Result<Option<Disk>, Error> {
        let Some(id) = os_disk_id(vm) else { return Ok(None) };
        self.read(&id).await?.map(|disk| parse(&disk)).transpose()
    }

    /// For a refresh. What is gone, or is hidden from this login, adds no address.
    pub async fn addresses(&self, vm: &Vm) -> Result<Addresses, Error> {
        let read = async |kind, id: &str| match ResourceId::parse(kind, id) {
            Ok(id) => {
                self.read(&id).await.or_else(|error| if error.status() == Some(403) { Ok(None) } else { Err(error) })
            }
            Err(_) => Ok(None),
        };
        let mut addresses = Addresses::default();
        for nic in &vm.properties.network_profile.network_interfaces {
            let nic = read(Kind::Nic, &nic.id).await?.unwrap_or_default();
            for configuration in nic.items("/properties/ipConfigurations") {
                let public = read(Kind::PublicIp, configuration.text("/properties/publicIPAddress/id")).await?;
                addresses.private.push(configuration.text("/properties/privateIPAddress").into());
                addresses.public.extend(public.map(|public| public.text("/properties/ipAddress").to_owned()));
            }
        }
        addresses.private.retain(|address| !address.is_empty());
        addresses.public.retain(|address| !address.is_empty());
        Ok(addresses)
    }

    async fn os_disk_request(&self, vm: &Vm, change: &VmChange) -> Result<Option<(ResourceId, Value)>, Error> {
        if change.os_disk.0.is_empty() {
            return Ok(None);
        }
        let fixed = || Error::invalid("the size and the encryption of an ephemeral OS disk cannot change");
        let id = os_disk_id(vm).ok_or_else(fixed)?;
        let disk = parse(&*self.require(&id).await?)?;
        Ok(self.disk_request(&disk, &change.os_disk).await?.map(|(_, body)| (id, body)))
    }

    /// Whether the VM can take this size where it is. Azure then restarts it by itself.
    async fn fits_its_hardware(&self, id: &ResourceId, size: Option<&str>) -> Result<bool, Error> {
        let Some(size) = size else { return Ok(true) };
        Ok(self.view(id, "vmSizes").await?.named("/value", size).is_some())
    }
}

pub(super) fn os_disk_id(vm: &Vm) -> Option<ResourceId> {
    ResourceId::parse(Kind::Disk, &vm.os_disk().managed_disk.id)
        .ok()
        .filter(|_| vm.os_disk().diff_disk_settings.is_none())
}

/// Azure quotes a value that it cannot accept.
pub(crate) fn without_secrets(error: Error, vm: &Vm) -> Error {
    let Some(profile) = &vm.properties.os_profile else { return error };
    let unattended = profile.configuration().into_iter().flat_map(|guest| &guest.additional_unattend_content);
    let secrets = [&profile.admin_password, &profile.custom_data].into_iter().chain(unattended.map(|it| &it.content));
    let secrets = secrets.flatten().map(|secret| secret.0.expose()).filter(|secret| !secret.is_empty());
    let told = error.to_string();
    let hidden = secrets.fold(told.clone(), |text, secret| text.replace(secret, "(hidden)"));
    if hidden == told || matches!(error, Error::Exists(_)) { error } else { Error::Unexpected(hidden) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_secret_is_repeated_by_an_error_or_by_debug() {
        let guest = json!({"additionalUnattendContent": [{"content": "<logon/>"}]});
        let profile = json!({"adminPassword": "hunter2", "customData": "aGk=", "windowsConfiguration": guest});
        let vm: Vm = parse(&json!({"properties": {"osProfile": profile}})).unwrap();
        let error = without_secrets(Error::Unexpected("bad: hunter2, aGk=, <logon/>".into()), &vm);
        assert_eq!(error.to_string(), "bad: (hidden), (hidden), (hidden)");
        assert!(["hunter2", "aGk=", "logon"].iter().all(|secret| !format!("{vm:?}").contains(secret)));
    }
}
