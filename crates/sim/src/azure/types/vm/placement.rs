//! A VM's NICs, availability set, zone and priority.

use serde_json::Value;

use super::{AVAILABILITY_SET, NICS};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::Id;
use crate::azure::json::Document;
use crate::azure::sizes::Size;
use crate::azure::store::Provisioning;
use crate::azure::types::{nic, referenced};
use crate::azure::writes::Draft;

pub(super) fn complete(azure: &Azure, draft: &mut Draft, size: &Size) -> Result {
    complete_nics(azure, draft, size)?;
    if let Some(set) = draft.doc.text(AVAILABILITY_SET) {
        let set = referenced(azure, set, &draft.id, draft.location())?;
        require(!draft.doc.has("zones"), || {
            Error::bad("BadRequest", "A VM cannot have both a zone and an availability set.")
        })?;
        require(set.doc.at("sku.name") == "Aligned", || {
            Error::not_allowed("A VM with managed disks cannot join an availability set that is not Aligned.")
        })?;
        // Compute gives the name back in upper case.
        draft.doc.set(AVAILABILITY_SET, Id { name: set.id.name.to_uppercase(), ..set.id.clone() }.to_string());
    }
    let properties = &mut draft.doc["properties"];
    if matches!(properties.text("priority"), Some("Spot" | "Low")) {
        properties.fill("evictionPolicy", "Deallocate");
        properties.fill("billingProfile.maxPrice", -1.0);
        return Ok(());
    }
    require(!properties.has("evictionPolicy"), || Error::parameter("evictionPolicy", "only a Spot VM has one."))
}

fn complete_nics(azure: &Azure, draft: &mut Draft, size: &Size) -> Result {
    let (id, given) = (&draft.id, draft.doc.items(NICS));
    let refuse = |code, what: &str| Error::bad(code, format!("Virtual machine {id} {what}."));
    require(!given.is_empty(), || Error::missing("networkProfile.networkInterfaces"))?;
    require(given.len() <= size.nics(), || {
        refuse("NetworkInterfaceCountExceeded", &format!("has a size that takes at most {} NICs", size.nics()))
    })?;
    require(given.len() == 1 || given.iter().filter(|nic| nic.is("properties.primary")).count() == 1, || {
        refuse("VirtualMachineMustHaveOneNetworkInterfaceAsPrimary", "must have one primary NIC")
    })?;

    let mut nics = Vec::new();
    for entry in given {
        let nic = entry.text("id").ok_or_else(|| Error::missing("networkInterfaces.id"))?;
        let nic = referenced(azure, nic, id, draft.location())?;
        require(nic.state != Provisioning::Deleting, || Error::in_progress(&nic.id))?;
        let spelt = nic.id.to_string();
        let is_free = azure.store.vm_of(&nic.id).is_none_or(|vm| vm.id.key() == id.key());
        require(is_free && nics.iter().all(|(other, _)| *other != spelt), || {
            refuse("NicInUse", &format!("names {spelt}, which is already in use"))
        })?;
        nic::check_unreserved(azure, &nic.id, Some(id))?;
        check_public_ip_zones(azure, &draft.doc, &nic.doc)?;
        nics.push((spelt, nic::network_of(&nic.doc)));
    }
    require(nics.iter().all(|(_, network)| *network == nics[0].1), || {
        refuse("SubnetsNotInSameVnet", "has NICs in different networks")
    })?;
    for (entry, (spelt, _)) in draft.doc.items_mut(NICS).iter_mut().zip(nics) {
        entry["id"] = spelt.into();
    }
    Ok(())
}

pub(crate) fn check_public_ip_zones(azure: &Azure, vm: &Value, nic: &Value) -> Result {
    let [zone] = vm.items("zones") else { return Ok(()) };
    nic::public_ips(azure, nic).try_for_each(|ip| {
        let zones = ip.doc.items("zones");
        require(zones.contains(zone) || (zones.is_empty() && ip.doc.at("sku.name") != "Basic"), || {
            Error::bad(
                "ComputeResourceZoneConstraintDoesNotMatchPublicIPAddressZoneConstraint",
                format!("The VM is in zone {zone}, but its public IP address {} is not.", ip.id),
            )
        })
    })
}
