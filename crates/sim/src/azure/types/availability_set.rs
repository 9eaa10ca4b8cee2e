//! Availability sets.

use serde_json::{Value, json};

use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind};
use crate::azure::json::Document;
use crate::azure::store::Resource;
use crate::azure::writes::Draft;

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result {
    draft.doc.fill("sku.name", "Classic");
    for (path, usual, most) in
        [("properties.platformFaultDomainCount", 3, 3), ("properties.platformUpdateDomainCount", 5, 20)]
    {
        draft.doc.fill(path, usual);
        let is_allowed = draft.doc.number(path).is_some_and(|count| (1..=most).contains(&count));
        require(is_allowed, || Error::parameter(path, format!("not from 1 to {most}.")))?;
        draft.keep(&[path])?;
    }
    azure.commit(&draft.id, draft.doc);
    Ok(())
}

/// Compute lists the VMs with their groups and names in upper case.
pub(super) fn show(azure: &Azure, set: &Resource, shown: &mut Value) {
    let member = |(_, vm): (_, &Resource)| {
        let id = Id { group: vm.id.group.to_uppercase(), name: vm.id.name.to_uppercase(), ..vm.id.clone() };
        json!({"id": id.to_string()})
    };
    shown.set("properties.virtualMachines", azure.store.holders(&set.id, Kind::Vm).map(member).collect::<Value>());
}
