//! Resource groups.

use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::id::{Id, Kind};
use crate::azure::json::Document;
use crate::azure::writes::Draft;
use crate::clock::Seconds;

pub(super) fn write(azure: &mut Azure, mut draft: Draft) -> Result {
    if let Some(old) = &draft.old {
        draft.doc.inherit(&old.doc, &["managedBy"]);
    }
    require(!draft.before().has("managedBy") || !draft.changes("managedBy"), || {
        Error::bad("ResourceGroupManagedByMismatch", "The managed by property of the group cannot be changed.")
    })?;
    azure.commit(&draft.id, draft.doc);
    Ok(())
}

/// The contents go in waves, each of which frees the next.
pub(super) fn time_to_delete(azure: &Azure, id: &Id) -> Seconds {
    let timing = &azure.timing;
    let waves: [(&[Kind], Seconds); 4] = [
        (&[Kind::Vm], timing.delete_vm),
        (&[Kind::Nic, Kind::Disk], timing.delete_network),
        (&[Kind::Network, Kind::PublicIp], timing.delete_network),
        (&[Kind::SecurityGroup], timing.delete_network),
    ];
    let holds = |kinds: &[Kind]| azure.store.under(&id.key(), "").any(|resource| kinds.contains(&resource.id.kind));
    waves.into_iter().filter(|(kinds, _)| holds(kinds)).fold(timing.delete_group, |sum, (_, time)| sum + time)
}

/// Refuses if a resource of another group refers to one in this group.
pub(crate) fn check_unused(azure: &Azure, group: &Id) -> Result {
    for resource in azure.store.under(&group.key(), "") {
        if let Some((part, _)) = azure.store.any_holders(&resource.id).find(|(_, by)| by.id.group != group.name) {
            let message =
                format!("Deletion of resource group '{}' failed: {} is in use by {part}.", group.name, resource.id);
            return Err(Error::conflict("ResourceGroupDeletionBlocked", message));
        }
    }
    Ok(())
}
