//! The machines and networks of deployments.

use serde_json::{Value, json};

use super::content::{NETWORK_RESOURCE, assignment};
use super::page::page;
use super::{admits, catalog, deployments, expansions, is_found, organization_id, requests};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{Answer, Call, Field, Refusal, Result, date, with, without_nulls};
use crate::vra::model::{Amount, Deployment, Machine, Nic, Power};
use crate::vra::resource::{NETWORK, Resource};

/// From this version on, a deployment embeds only a summary of its resources' properties.
const SUMMARIES_SINCE: &str = "2020-08-25";

const ALL_EXPANSIONS: [&str; 3] = ["currentRequest", "project", "deployment"];

fn fields<'a>() -> [Field<Resource<'a>>; 3] {
    [
        ("id", |resource| json!(resource.id)),
        ("name", |resource| json!(name(*resource))),
        ("createdAt", |resource| json!(date(resource.created()))),
    ]
}

pub(super) fn find<'a>(vra: &'a Vra, deployment: Option<&str>, id: &str) -> Result<Resource<'a>> {
    let found = match deployment {
        Some(deployment) => Resource::find([deployments::find(vra, deployment)?].into_iter(), id),
        None => Resource::find(vra.listed(), id),
    };
    found.filter(|resource| resource.parent().is_some()).ok_or_else(|| Refusal::not_found("resource", id))
}

pub(super) fn one(call: &Call, deployment: Option<&str>, id: &str) -> Result<Answer> {
    let resource = find(call.vra, deployment, id)?;
    let written = match deployment {
        Some(_) => in_deployment(call.vra, resource, &expansions(call, &ALL_EXPANSIONS[..1])?),
        None => on_its_own(call.vra, resource, &expansions(call, &ALL_EXPANSIONS)?),
    };
    Ok(written.into())
}

pub(super) fn of_deployment(call: &Call, id: &str) -> Result<Answer> {
    let expand = expansions(call, &ALL_EXPANSIONS[..1])?;
    let mut parts = Resource::parts_of(deployments::find(call.vra, id)?);
    parts.retain(|&part| admits(call, "names", &name(part)) && admits(call, "resourceTypes", kind(part)));
    page(call, parts, &fields(), |&part| in_deployment(call.vra, part, &expand))
}

pub(super) fn list(call: &Call) -> Result<Answer> {
    let expand = expansions(call, &ALL_EXPANSIONS)?;
    let deployments = call.vra.listed().filter(|deployment| admits(call, "projects", &deployment.group.id.to_string()));
    let mut parts: Vec<_> = deployments.flat_map(Resource::parts_of).collect();
    parts.retain(|&part| {
        admits(call, "resourceTypes", kind(part)) && (is_found(call, part.name()) || is_found(call, &name(part)))
    });
    parts.sort_by_key(|part| part.id);
    page(call, parts, &fields(), |&part| on_its_own(call.vra, part, &expand))
}

/// The resources inside a deployment's own body.
pub(super) fn embedded(call: &Call, deployment: &Deployment) -> Value {
    let is_summary = call.text("apiVersion").is_none_or(|version| version >= SUMMARIES_SINCE);
    let has_address = call.vra.world.eight.summary_has_address;
    let write = |part| {
        let mut written = in_deployment(call.vra, part, &[]);
        if let Some(properties) = written["properties"].as_object_mut().filter(|_| is_summary) {
            properties
                .retain(|key, _| key == "resourceName" || key == "powerState" || (has_address && key == "address"));
        }
        written
    };
    Resource::parts_of(deployment).into_iter().map(write).collect()
}

pub(super) fn kind(resource: Resource) -> &'static str {
    if resource.machine().is_some() { "Cloud.Machine" } else { "Cloud.Network" }
}

/// Its name in the blueprint, with an index if the component has a count.
fn name(resource: Resource) -> String {
    match resource.machine() {
        Some(machine) if is_counted(resource.deployment, machine) => {
            format!("{}[{}]", machine.component, machine.index)
        }
        Some(machine) => machine.component.clone(),
        None => NETWORK_RESOURCE.into(),
    }
}

fn is_counted(deployment: &Deployment, machine: &Machine) -> bool {
    let mut components = deployment.shape.tiers.iter().map(|tier| &tier.component);
    components.any(|component| component.name == machine.component && component.count != Amount::Fixed(1))
}

fn in_deployment(vra: &Vra, resource: Resource, expand: &[&str]) -> Value {
    let depends_on = resource.machine().filter(|machine| !machine.nics.is_empty()).map(|_| [NETWORK_RESOURCE]);
    without_nulls(with(common(vra, resource, expand), json!({"state": "OK", "dependsOn": depends_on})))
}

fn on_its_own(vra: &Vra, resource: Resource, expand: &[&str]) -> Value {
    let deployment = resource.deployment;
    let own = json!({
        "deploymentId": deployment.id, "projectId": deployment.group.id, "orgId": organization_id(vra),
        "deployment": expand.contains(&"deployment").then(|| json!({"id": deployment.id, "name": deployment.name})),
        "project": expand.contains(&"project").then(|| catalog::project_reference(&deployment.group)),
    });
    without_nulls(with(common(vra, resource, expand), own))
}

fn common(vra: &Vra, resource: Resource, expand: &[&str]) -> Value {
    let current = vra.requests_of(resource.deployment).rfind(|request| {
        !request.has_ended() && request.order.machine.as_ref().is_some_and(|(id, _)| *id == resource.id)
    });
    let own = match resource.machine() {
        Some(machine) => machine_properties(vra, resource.deployment, machine),
        None => json!({"id": network_link(resource.deployment), "networkType": "existing"}),
    };
    let shared = json!({
        "resourceId": resource.id, "name": name(resource), "resourceName": resource.name(), "resourceLink": own["id"],
        "endpointType": "vsphere", "endpointId": id_of(vra.installation, "endpoint", ""), "account": "lab-vcenter",
    });
    json!({
        "id": resource.id, "name": name(resource), "type": kind(resource), "createdAt": date(resource.created()),
        "syncStatus": if resource.machine().is_some_and(|machine| machine.missing) { "MISSING" } else { "SUCCESS" },
        "currentRequest": current.filter(|_| expand.contains(&"currentRequest")).map(|request| requests::write(vra, request)),
        "properties": with(own, shared),
    })
}

fn network_link(deployment: &Deployment) -> String {
    format!("/provisioning/resources/compute-networks/{}", deployment.network_id)
}

fn machine_properties(vra: &Vra, deployment: &Deployment, machine: &Machine) -> Value {
    let (settings, showing) = (&machine.settings, vra.showing());
    let nic = |(index, nic): (usize, &Nic)| {
        let [a, b, c] = nic.serial;
        let link_local = format!("fe80::250:56ff:fe{a:02x}:{:x}", u16::from_be_bytes([b, c]));
        without_nulls(json!({
            "id": format!("/resources/network-interfaces/{}", id_of(machine.id, "nic", &nic.mac())),
            "name": NETWORK_RESOURCE, "resourceName": NETWORK, "network": network_link(deployment),
            "assignment": assignment(nic.kind), "deviceIndex": index, "mac_address": nic.mac(),
            "address": machine.nic_address(nic, showing), "ipv6Addresses": nic.reported.map(|_| [link_local]),
        }))
    };
    let own = json!({
        "id": format!("/resources/compute/{}", machine.id), "providerId": id_of(machine.id, "machine", ""),
        "componentType": if machine.cloud { "Cloud.AWS.EC2.Instance" } else { "Cloud.vSphere.Machine" },
        "powerState": if machine.power == Power::On { "ON" } else { "OFF" },
        "cpuCount": settings.cpus, "totalMemoryMB": settings.memory, "provisionGB": settings.storage.to_string(),
        "storage": {"disks": [{"name": "boot-disk", "type": "HDD", "capacityGb": settings.storage, "bootOrder": 1}]},
        "address": machine.primary_address(showing), "primaryMAC": machine.nics.first().map(Nic::mac),
        "networks": machine.nics.iter().enumerate().map(nic).collect::<Vec<_>>(),
        "countIndex": is_counted(deployment, machine).then_some(machine.index),
        "osType": "LINUX", "softwareName": "CentOS 7 (64-bit)", "zone": "lab-cluster", "region": "lab-datacenter",
    });
    without_nulls(with(json!(settings.properties), own))
}
