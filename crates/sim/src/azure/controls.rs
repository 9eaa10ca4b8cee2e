//! Azure's side of the controls.

use axum::http::StatusCode;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Azure;
use super::http::{Error, segments};
use super::id::{Id, Kind};
use super::json::Document;
use super::store::{Power, Resource};
use super::types::{self, group, nic, public_ip, vm};
use super::writes::Written;
use crate::cloud::{ControlError, ControlResult, Within, parse_control};

/// A change made behind the client's back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct VmPatch {
    power: Option<PowerWord>,
    /// Picks the size of the same series that has so many.
    cpus: Option<u32>,
    size: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PowerWord {
    On,
    Off,
    Deallocated,
}

impl From<Error> for ControlError {
    fn from(error: Error) -> Self {
        match error.status {
            StatusCode::NOT_FOUND => Self::NotFound(error.message()),
            StatusCode::BAD_REQUEST => Self::Invalid(error.message()),
            _ => Self::Conflict(error.message()),
        }
    }
}

pub(super) fn own(azure: &mut Azure, method: &str, path: &[&str], body: &[u8]) -> Option<ControlResult<Value>> {
    Some(match (method, path) {
        ("GET", ["log"]) => Ok(azure.log.iter().cloned().collect()),
        ("GET", ["resources"]) => Ok(azure.store.all().map(|resource| types::show(azure, resource)).collect()),
        ("POST", ["certificates"]) => register(azure, body).map(|()| json!({})),
        (_, ["arm", path @ ..]) => resource_manager(azure, method, path, body),
        _ => return None,
    })
}

fn register(azure: &mut Azure, pem: &[u8]) -> ControlResult {
    let certificate =
        CertificateDer::from_pem_slice(pem).ok().filter(|der| webpki::EndEntityCert::try_from(der).is_ok());
    let invalid = || ControlError::Invalid("the body is not an X.509 version 3 certificate in PEM".into());
    azure.credentials.certificates.push(certificate.ok_or_else(invalid)?);
    Ok(())
}

/// A request by another user, which ends at once. Gives the resource as it is afterwards.
fn resource_manager(azure: &mut Azure, method: &str, path: &[&str], body: &[u8]) -> ControlResult<Value> {
    let mut path = segments(path.iter().copied())?;
    let action = if method == "POST" { path.pop() } else { None };
    let path = format!("/{}", path.join("/"));
    let id = Id::parse(&path)
        .ok_or_else(|| ControlError::NotFound(format!("{path} is not the id of a simulated resource")))?;
    let written = match (method, action) {
        ("GET", _) => Written { created: false, job: None },
        ("PUT", _) => azure.put(&id, parse_control(body)?)?,
        ("PATCH", _) => azure.patch(&id, parse_control(body)?)?,
        ("POST", Some(action)) if id.kind == Kind::Vm => {
            Written { created: false, job: Some(vm::act(azure, &id, &action.to_lowercase())?) }
        }
        ("DELETE", _) => return remove(azure, &id).map(|()| json!({})),
        _ => return Err(ControlError::Invalid(format!("there is no {method} on {path}"))),
    };
    azure.settle(written);
    Ok(types::show(azure, azure.find(&id)?))
}

fn of_kind(azure: &Azure, kind: Kind) -> impl Iterator<Item = &Resource> {
    azure.store.all().filter(move |resource| resource.id.kind == kind)
}

pub(super) fn vms(azure: &Azure) -> Vec<Value> {
    let describe = |found: &Resource| {
        let (id, doc) = (&found.id, &found.doc);
        let size = vm::size(azure, doc).expect("sizes are checked when they are set");
        let nics: Vec<_> = vm::nic_ids(doc).filter_map(|id| azure.store.get(id)).collect();
        let public = nics.iter().flat_map(|nic| nic::public_ips(azure, &nic.doc));
        let power = match found.power {
            Some(Power::Running) => "on",
            Some(Power::Stopped | Power::Deallocated) => "off",
            Some(Power::Starting | Power::Stopping | Power::Deallocating) | None => "other",
        };
        let disks = doc.items("properties.storageProfile.dataDisks");
        json!({
            "id": id.to_string(), "name": id.name, "group": id.group, "zone": doc["zones"][0],
            "power": power, "power_state": found.power.map(Power::word), "state": found.state.word(),
            "size": size.name, "cpus": size.cpus, "memory": size.memory,
            "ips": nics.iter().flat_map(|nic| nic::addresses(&nic.doc)).collect::<Vec<_>>(),
            "public_ips": public.filter_map(|ip| public_ip::address(azure, ip)).collect::<Vec<_>>(),
            "data_disks": disks.iter().map(|disk| json!({"lun": disk["lun"], "name": disk["name"]})).collect::<Value>(),
            "tags": doc.get("tags").unwrap_or(&json!({})),
        })
    };
    of_kind(azure, Kind::Vm).map(describe).collect()
}

pub(super) fn groups(azure: &Azure) -> Vec<Value> {
    let describe = |group: &Resource| {
        json!({
            "id": group.id.to_string(), "name": group.id.name, "location": group.location(),
            "resources": azure.store.under(&group.id.key(), "").filter(|part| part.id.parent.is_none()).count(),
        })
    };
    of_kind(azure, Kind::Group).map(describe).collect()
}

pub(super) fn patch_vm(azure: &mut Azure, name: &str, within: &Within, patch: &VmPatch) -> ControlResult {
    let found = named(azure, Kind::Vm, name, within)?;
    let (id, own) = (found.id.clone(), vm::size(azure, &found.doc)?);
    azure.make_way(&id, false)?;
    let size = match (&patch.size, patch.cpus) {
        (None, None) => Some(own),
        (Some(name), cpus) => azure.world.size(name).filter(|size| cpus.is_none_or(|cpus| cpus == size.cpus)),
        (None, Some(cpus)) => azure.world.sizes.iter().find(|size| size.cpus == cpus && size.series() == own.series()),
    };
    let size = size.ok_or_else(|| ControlError::Invalid(format!("no such size is on offer beside {}", own.name)))?;
    if size.name != own.name {
        let mut doc = found.doc.clone();
        doc.set(vm::SIZE, size.name.as_str());
        azure.commit(&id, doc);
    }
    if let Some(word) = patch.power {
        azure.store.edit(&id.key()).power = Some(match word {
            PowerWord::On => Power::Running,
            PowerWord::Off => Power::Stopped,
            PowerWord::Deallocated => Power::Deallocated,
        });
    }
    Ok(())
}

pub(super) fn delete(azure: &mut Azure, kind: Kind, name: &str, within: &Within) -> ControlResult {
    let id = named(azure, kind, name, within)?.id.clone();
    remove(azure, &id)
}

fn remove(azure: &mut Azure, id: &Id) -> ControlResult {
    let id = azure.find(id)?.id.clone();
    let unused =
        if id.kind == Kind::Group { group::check_unused(azure, &id) } else { types::deletion(azure, &id).map(drop) };
    unused.map_err(|error| ControlError::Conflict(error.message()))?;
    azure.remove(&id);
    Ok(())
}

fn named<'a>(azure: &'a Azure, kind: Kind, name: &str, within: &Within) -> ControlResult<&'a Resource> {
    if within.vdc.is_some() {
        return Err(ControlError::Invalid("Azure has no VDCs".into()));
    }
    let is = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
    let is_meant = |id: &Id| is(&id.name, name) && within.group.as_ref().is_none_or(|group| is(group, &id.group));
    match of_kind(azure, kind).filter(|resource| is_meant(&resource.id)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(ControlError::NotFound(format!("none of the {} is named {name:?}", kind.collection()))),
        _ => Err(ControlError::Conflict(format!("several groups have one named {name:?}: add ?group=NAME"))),
    }
}
