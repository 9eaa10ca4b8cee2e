//! A VM with its interfaces and its OS disk, whose names follow from its own.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use vmuster_azure::compute::{Deletion, SshKey};
use vmuster_azure::{Error, Fields, Kind, Object, Progress, ResourceId};

use super::site::Site;
use super::wishes::{Identity, NicWish, VmWish};
use crate::remote::tame;
use crate::{CreatedVm, Found, Marks, VmRequest};

/// On an interface whose address Azure picks: the manifest's name for its network.
const DYNAMIC_NETWORK: &str = "vmuster-dynamic-network";

/// `own`, and over them those that say whose the resource is.
pub(super) fn tags(marks: &Marks, own: &BTreeMap<String, String>) -> Value {
    let mut tags = json!(own);
    tags["vmuster-deployment"] = marks.deployment.as_str().into();
    tags["vmuster-group"] = marks.group.as_str().into();
    tags["vmuster-instance"] = marks.id.as_str().into();
    tags["vmuster-index"] = marks.index.to_string().into();
    tags
}

/// Azure shows what a write asked for even if it still runs or has failed.
pub(super) fn is_in_doubt(resource: &Value) -> bool {
    Progress::of(resource) != Progress::Succeeded
}

pub(super) fn address(nic: &Value) -> Option<IpAddr> {
    nic.items("/properties/ipConfigurations").first()?.text("/properties/privateIPAddress").parse().ok()
}

pub(super) fn dynamic_addresses(nics: &[Object]) -> BTreeMap<String, IpAddr> {
    nics.iter().filter_map(|nic| Some((nic["tags"][DYNAMIC_NETWORK].as_str()?.to_owned(), address(nic)?))).collect()
}

/// In order, so that the first is the primary one.
pub(super) fn nic_ids(vm: &Value) -> Vec<ResourceId> {
    let ids: Vec<String> = vm.ids("/properties/networkProfile/networkInterfaces");
    ids.iter().filter_map(|id| ResourceId::recognise(id)).collect()
}

fn part(vm: &ResourceId, kind: Kind, suffix: &str) -> Result<ResourceId, Error> {
    ResourceId::new(kind, vm.subscription(), &[vm.group_name(), &format!("{}-{suffix}", vm.name())])
}

impl Site {
    /// The UUID makes the name ours alone. With it, a VM's name has the 64 characters that Azure allows.
    pub(super) fn own_id(&self, kind: Kind, deployment: &str, uuid: &str) -> Result<ResourceId, Error> {
        self.id(kind, None, &[&format!("{}-{uuid}", tame(deployment, 27))])
    }

    /// The interfaces are made in order and deleted in reverse, so the first that is missing ends them.
    async fn own_nics(&self, vm: &ResourceId) -> Result<Vec<(ResourceId, Object)>, Error> {
        let mut nics = Vec::new();
        loop {
            let id = part(vm, Kind::Nic, &nics.len().to_string())?;
            let Some(nic) = self.client.get(&id).await? else { return Ok(nics) };
            nics.push((id, nic));
        }
    }

    pub(super) async fn create_vm(
        &self,
        id: &ResourceId,
        request: &VmRequest,
        wish: &VmWish<'_>,
        user: &str,
    ) -> Result<CreatedVm, Error> {
        self.ensure_group().await?;
        let common = json!({"location": self.location().await?, "tags": tags(&request.marks, &wish.tags)});
        let (mut nics, mut links) = (Vec::new(), Vec::new());
        for (slot, nic) in wish.nics.iter().enumerate() {
            let public = match &wish.vip {
                Some(vip) if slot == 0 => Some(self.public_ip(vip).await?),
                _ => None,
            };
            let (nic_id, body) = (part(id, Kind::Nic, &slot.to_string())?, self.nic(&common, nic, public).await?);
            nics.push(self.client.ensure(&nic_id, body).await?);
            links.push(
                json!({"id": nic_id.to_string(), "properties": {"primary": slot == 0, "deleteOption": "Delete"}}),
            );
        }

        let mut vm = common;
        vm.set("/zones", wish.zone.as_ref().map(|zone| json!([zone])));
        vm.set("/identity", wish.identity.as_ref().map(|identity| self.identity(identity)));
        let size = self.size(wish.size.as_deref(), request.resources).await?;
        vm["properties"] = json!({
            "hardwareProfile": {"vmSize": size["name"]},
            "storageProfile": {"imageReference": wish.image, "osDisk": os_disk(&part(id, Kind::Disk, "os")?, wish)},
            "networkProfile": {"networkInterfaces": links},
            "osProfile": os_profile(request, user),
        });
        self.client.ensure(id, vm).await?;
        Ok(CreatedVm { cid: id.to_string(), addresses: dynamic_addresses(&nics) })
    }

    async fn nic(&self, common: &Value, wish: &NicWish<'_>, public: Option<String>) -> Result<Value, Error> {
        let (mut nic, ip) = (common.clone(), wish.card.manual_ip());
        let mut configuration = json!({"primary": true, "subnet": {"id": self.subnet(wish)?.to_string()}});
        configuration.set("/privateIPAllocationMethod", if ip.is_some() { "Static" } else { "Dynamic" });
        configuration.set("/privateIPAddress", ip.map(|ip| ip.to_string()));
        configuration.refer("/publicIPAddress", public.as_deref());
        let home = self.id(Kind::Group, wish.group.as_deref(), &[])?;
        for name in wish.guards.application_groups.iter().flatten() {
            let id = format!("{home}/providers/Microsoft.Network/applicationSecurityGroups/{name}");
            configuration.items_mut("/applicationSecurityGroups").push(json!({"id": id}));
        }
        nic.set("/properties/ipConfigurations", json!([{"name": "ipconfig0", "properties": configuration}]));
        let guard = self.security_group(wish).await?.map(|id| id.to_string());
        nic.refer("/properties/networkSecurityGroup", guard.as_deref());
        nic.set("/properties/enableIPForwarding", wish.guards.forwarding);
        nic.set("/properties/enableAcceleratedNetworking", wish.guards.accelerated);
        if !wish.card.dns.is_empty() {
            nic.set("/properties/dnsSettings/dnsServers", json!(wish.card.dns));
        }
        if ip.is_none() {
            nic["tags"][DYNAMIC_NETWORK] = wish.card.name.as_str().into();
        }
        Ok(nic)
    }

    fn identity(&self, identity: &Identity) -> Value {
        let Identity::UserAssigned { user_assigned_identity_name: name } = identity else {
            return json!({"type": "SystemAssigned"});
        };
        let id = format!("{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}", self.group);
        json!({"type": "UserAssigned", "userAssignedIdentities": {id: {}}})
    }

    /// The VM and its parts get the wish's tags, and its persistent disks the manifest's. Other people's stay.
    pub(super) async fn retag_vm(
        &self,
        id: &ResourceId,
        request: &VmRequest,
        wish: &VmWish<'_>,
        former: &BTreeSet<String>,
    ) -> Result<(), Error> {
        let mut parts = vec![(id.clone(), &wish.tags), (part(id, Kind::Disk, "os")?, &wish.tags)];
        parts.extend(nic_ids(&*self.client.require(id).await?).into_iter().map(|nic| (nic, &wish.tags)));
        for disk in &request.disks {
            parts.push((ResourceId::parse(Kind::Disk, disk)?, &request.marks.tags));
        }
        for (id, own) in parts {
            let part = self.client.require(&id).await?;
            let now = part["tags"].as_object().cloned().unwrap_or_default();
            let mut next = now.clone();
            next.retain(|name, _| !former.contains(name));
            next.extend(tags(&request.marks, own).as_object().cloned().unwrap_or_default());
            if next != now || is_in_doubt(&part) {
                self.client.patch(&id, json!({"tags": next})).await?;
            }
        }
        Ok(())
    }

    /// Waits for one that Azure is still making.
    pub(super) async fn find_vm(&self, id: ResourceId) -> Result<Found<CreatedVm>, Error> {
        let vm = self.client.at_rest(&id).await?;
        let nics: Vec<_> = self.own_nics(&id).await?.into_iter().map(|(_, nic)| nic).collect();
        Ok(match vm {
            Some(vm) if Progress::of(&vm) == Progress::Succeeded => {
                Found::Whole(CreatedVm { cid: id.to_string(), addresses: dynamic_addresses(&nics) })
            }
            None if nics.is_empty() => Found::Nothing,
            _ => Found::Partial(id.to_string()),
        })
    }

    /// On return its addresses are free.
    pub(super) async fn delete_vm(&self, id: &ResourceId) -> Result<(), Error> {
        Box::pin(self.client.delete_vm(id, Deletion { with_os_disk: true, force: false })).await?;
        self.client.delete(&part(id, Kind::Disk, "os")?).await?;
        for (nic, _) in self.own_nics(id).await?.into_iter().rev() {
            self.client.delete(&nic).await?;
        }
        Ok(())
    }
}

fn os_disk(id: &ResourceId, wish: &VmWish) -> Value {
    let mut disk = json!({"name": id.name(), "createOption": "FromImage", "deleteOption": "Delete"});
    disk.set("/caching", wish.caching.as_deref().unwrap_or("ReadWrite"));
    disk.set("/diskSizeGB", wish.os_disk_gib);
    disk.set("/managedDisk/storageAccountType", wish.os_disk_type.as_deref());
    disk
}

fn os_profile(request: &VmRequest, user: &str) -> Value {
    let guest = request.guest();
    let keys: Vec<_> = request.keys.iter().map(|keys| SshKey::authorized(user, &keys.client_public)).collect();
    json!({
        "computerName": guest.hostname(),
        "adminUsername": user,
        "customData": BASE64_STANDARD.encode(guest.user_data_for(user)),
        "linuxConfiguration": {"disablePasswordAuthentication": true, "ssh": {"publicKeys": keys}},
    })
}
