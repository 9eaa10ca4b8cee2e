//! The rules of each type of resource, and how it is shown.

mod availability_set;
mod disk;
pub(super) mod group;
mod network;
pub(super) mod nic;
mod private_addresses;
pub(super) mod public_ip;
mod security;
pub(super) mod vm;

use std::collections::HashSet;

use serde_json::{Value, json};
use uuid::Uuid;

pub(super) use self::private_addresses::PrivateAddresses;
use super::Azure;
use super::http::{Error, Result, require};
use super::id::{Id, Key, Kind, Service};
use super::json::Document;
use super::operations::Job;
use super::store::{Provisioning, Resource};
use super::writes::Draft;
use crate::clock::Seconds;

/// Checks a write and, if it is sound, stores it.
pub(super) fn write(azure: &mut Azure, draft: Draft) -> Result<Option<Job>> {
    match draft.id.kind {
        Kind::Group => group::write(azure, draft).map(|()| None),
        Kind::Network => network::write(azure, draft).map(Some),
        Kind::Subnet => network::write_subnet(azure, draft).map(Some),
        Kind::SecurityGroup => security::write(azure, draft).map(Some),
        Kind::Rule => security::write_rule(azure, draft).map(Some),
        Kind::PublicIp => public_ip::write(azure, draft).map(Some),
        Kind::Nic => nic::write(azure, draft),
        Kind::AvailabilitySet => availability_set::write(azure, draft).map(|()| None),
        Kind::Disk => disk::write(azure, draft).map(Some),
        Kind::Vm => vm::write(azure, draft),
    }
}

/// The name and duration of a deletion, unless something still refers to the resource.
pub(super) fn deletion(azure: &Azure, id: &Id) -> Result<(&'static str, Seconds)> {
    let timing = &azure.timing;
    if id.kind == Kind::Group {
        return Ok(("deleteGroup", group::time_to_delete(azure, id)));
    }
    for part in azure.store.children(id).into_iter().map(|child| &child.id).chain([id]) {
        check_unused(azure, part)?;
    }
    Ok(match id.kind {
        Kind::Vm => ("deleteVm", timing.delete_vm),
        Kind::Disk | Kind::AvailabilitySet => ("deleteDisk", timing.write_disk),
        Kind::Nic => nic::check_unreserved(azure, id, None).map(|()| ("deleteNic", timing.delete_network))?,
        Kind::Subnet => ("deleteSubnet", timing.delete_network),
        Kind::SecurityGroup => ("deleteSecurityGroup", timing.delete_network),
        Kind::Rule => ("deleteRule", timing.delete_network),
        Kind::PublicIp => ("deletePublicIp", timing.delete_network),
        Kind::Network | Kind::Group => ("deleteNetwork", timing.delete_network),
    })
}

fn check_unused(azure: &Azure, id: &Id) -> Result {
    let Some((holder, _)) = azure.store.any_holders(id).next() else { return Ok(()) };
    let message = format!("{id} is in use by {holder} and cannot be deleted.");
    Err(match id.kind {
        Kind::Subnet => Error::bad("InUseSubnetCannotBeDeleted", message),
        Kind::SecurityGroup => Error::bad("InUseNetworkSecurityGroupCannotBeDeleted", message),
        Kind::PublicIp => Error::bad("PublicIPAddressCannotBeDeleted", message),
        Kind::Nic => Error::bad("NicInUse", message),
        _ => Error::not_allowed(message),
    })
}

/// What a resource holds, each with the id of its part that does.
pub(super) fn references(resource: &Resource) -> Vec<(Key, String)> {
    let (doc, own) = (&resource.doc, resource.id.to_string());
    let link = |target: &str, part: &str| (target.to_lowercase(), part.to_owned());
    let mut links = Vec::from_iter(doc.text("properties.networkSecurityGroup.id").map(|id| link(id, &own)));
    for configuration in doc.items(nic::CONFIGURATIONS) {
        let part = nic::configuration_id(&resource.id, configuration);
        let targets = ["properties.subnet.id", "properties.publicIPAddress.id"].map(|path| configuration.text(path));
        links.extend(targets.into_iter().flatten().map(|id| link(id, &part)));
    }
    if resource.id.kind == Kind::Vm {
        let held = vm::nic_ids(doc).chain(vm::disk_ids(doc)).chain(doc.text(vm::AVAILABILITY_SET));
        links.extend(held.chain(resource.detaching.iter().map(String::as_str)).map(|id| link(id, &own)));
    }
    links
}

/// The resource as a GET gives it.
pub(super) fn show(azure: &Azure, resource: &Resource) -> Value {
    let (id, mut shown) = (&resource.id, resource.doc.clone());
    shown["id"] = id.to_string().into();
    shown["name"] = id.name.as_str().into();
    shown["type"] = id.kind.type_name().into();
    shown.set("etag", etag(azure, resource));
    if id.kind != Kind::AvailabilitySet {
        shown.set("properties.provisioningState", state(azure, resource).word());
    }
    if id.kind.service() == Service::Network && id.parent.is_none() {
        shown.set("properties.resourceGuid", resource.guid.to_string());
    }
    match id.kind {
        Kind::Group | Kind::Rule => {}
        Kind::Network => network::show(azure, resource, &mut shown),
        Kind::Subnet => network::show_subnet(azure, resource, &mut shown),
        Kind::SecurityGroup => security::show(azure, resource, &mut shown),
        Kind::PublicIp => public_ip::show(azure, resource, &mut shown),
        Kind::Nic => nic::show(azure, resource, &mut shown),
        Kind::AvailabilitySet => availability_set::show(azure, resource, &mut shown),
        Kind::Disk => disk::show(azure, resource, &mut shown),
        Kind::Vm => vm::show(azure, resource, &mut shown),
    }
    shown
}

/// A subnet or rule shares its parent's.
pub(super) fn etag(azure: &Azure, resource: &Resource) -> Option<String> {
    if resource.id.kind == Kind::Vm {
        return Some(format!("\"{}\"", resource.version));
    }
    let root = azure.store.get(&resource.id.root().key()).filter(|root| root.id.kind.service() == Service::Network)?;
    Some(format!("W/\"{}\"", Uuid::new_v5(&root.guid, &root.version.to_le_bytes())))
}

/// A parent is busy with its children, and they with it.
pub(super) fn state(azure: &Azure, resource: &Resource) -> Provisioning {
    let id = &resource.id;
    let is_busy = |other: &Resource| other.operation.is_some();
    match (is_busy(resource), id.parent.is_some(), id.kind.child().is_some()) {
        (false, true, _) => azure.store.get(&id.root().key()).filter(|root| is_busy(root)).unwrap_or(resource).state,
        (false, _, true) if azure.store.under(&id.key(), "").any(is_busy) => Provisioning::Updating,
        _ => resource.state,
    }
}

/// The resource that `holder` refers to, which must exist in its location.
fn referenced<'a>(azure: &'a Azure, target: &str, holder: &Id, location: &str) -> Result<&'a Resource> {
    let in_place =
        |found: &&Resource| azure.store.get(&found.id.root().key()).is_some_and(|root| root.location() == location);
    azure.store.get(target).filter(in_place).ok_or_else(|| {
        let message = format!("Resource {target} referenced by resource {holder} was not found in {location}.");
        Error::bad("InvalidResourceReference", message)
    })
}

/// Checks the reference at `path`, if there is one, and spells it as its target does. The target must be ready.
fn link<'a>(
    azure: &'a Azure,
    doc: &mut Value,
    path: &str,
    holder: &Id,
    location: &str,
) -> Result<Option<&'a Resource>> {
    let Some(target) = doc.at(path).text("id") else { return Ok(None) };
    let target = referenced(azure, target, holder, location)?;
    let state = state(azure, target);
    if matches!(state, Provisioning::Updating | Provisioning::Deleting) {
        let message = format!("Resource {} used by resource {holder} is in {} state.", target.id, state.word());
        return Err(Error::retryable("ReferencedResourceNotProvisioned", message));
    }
    doc.set(path, json!({"id": target.id.to_string()}));
    Ok(Some(target))
}

/// The ids of the parts of one type that refer to `id`, or nothing if none does.
fn holder_list(azure: &Azure, id: &Id, kind: Kind) -> Option<Vec<Value>> {
    let list: Vec<_> = azure.store.holders(id, kind).map(|(part, _)| json!({"id": part})).collect();
    (!list.is_empty()).then_some(list)
}

fn check_names_differ(parts: &[Value], path: &str) -> Result {
    let mut seen = HashSet::new();
    parts.iter().try_for_each(|part| {
        let name = part.text("name").ok_or_else(|| Error::missing(&format!("{path}.name")))?;
        require(seen.insert(name.to_lowercase()), || {
            Error::bad("DuplicateResourceName", format!("'{name}' is given twice."))
        })
    })
}

/// Takes the subnets or rules out of their parent's document.
fn take_children(azure: &Azure, parent: &mut Draft) -> Result<Vec<Draft>> {
    let path = format!("properties.{}", parent.id.child("").kind.collection());
    check_names_differ(parent.doc.items(&path), &path)?;
    let Value::Array(children) = parent.doc.pluck(&path) else { return Ok(Vec::new()) };
    let draft = |doc: Value| {
        let id = parent.id.child(doc.text("name").unwrap_or_default());
        let old = azure.store.get(&id.key()).cloned();
        id.check_name()?;
        Ok(Draft { id: old.as_ref().map_or(id, |old| old.id.clone()), doc, old })
    };
    children.into_iter().map(draft).collect()
}

/// Stores a parent with exactly these children, unless one that it would lose is in use.
fn commit_family(azure: &mut Azure, parent: Draft, children: Vec<Draft>) -> Result {
    let kept: HashSet<_> = children.iter().map(|child| child.id.key()).collect();
    let present = azure.store.children(&parent.id).into_iter().map(|child| child.id.clone());
    let lost: Vec<_> = present.filter(|id| !kept.contains(&id.key())).collect();
    lost.iter().try_for_each(|id| check_unused(azure, id))?;
    for id in &lost {
        azure.remove(id);
    }
    for draft in [parent].into_iter().chain(children) {
        azure.commit(&draft.id, draft.doc);
    }
    Ok(())
}

fn show_children(azure: &Azure, parent: &Resource) -> Value {
    azure.store.children(&parent.id).into_iter().map(|child| show(azure, child)).collect()
}

/// Gives the named parts of a resource, such as IP configurations, what Azure shows of each.
fn show_parts(shown: &mut Value, collection: &str) {
    let [id, kind, etag, state] = ["id", "type", "etag", "properties.provisioningState"]
        .map(|path| shown.text(path).unwrap_or_default().to_owned());
    shown.fill(&format!("properties.{collection}"), json!([]));
    for part in shown.items_mut(&format!("properties.{collection}")) {
        part["id"] = format!("{id}/{collection}/{}", part.text("name").unwrap_or_default()).into();
        part["type"] = format!("{kind}/{collection}").into();
        part["etag"] = etag.as_str().into();
        part.set("properties.provisioningState", state.as_str());
    }
}
