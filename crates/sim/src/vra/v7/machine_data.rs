//! What the provider of a resource says about it.

use serde_json::{Value, json};

use super::values::{PROXY, encode, wrapped};
use crate::ids::id_of;
use crate::vra::Vra;
use crate::vra::http::{date, with, without_nulls};
use crate::vra::model::{Deployment, Machine, Nic, NicKind, Power};
use crate::vra::resource::{NETWORK, Part, Resource};
use crate::vra::world::Encoding;

pub(super) fn status(machine: &Machine) -> &'static str {
    match machine.power {
        _ if machine.missing => "Missing",
        Power::On => "On",
        Power::Off => "Off",
    }
}

/// As in resource views.
pub(super) fn for_view(vra: &Vra, resource: Resource) -> Value {
    encoded(vra, common(vra, resource), Encoding::Wrapped)
}

/// As in resources, before the values are typed.
pub(super) fn for_resource(vra: &Vra, resource: Resource) -> Value {
    with(common(vra, resource), without_nulls(json!({"MachineStatus": resource.machine().map(status)})))
}

/// As in deployments, which alone show custom properties.
pub(super) fn for_deployment(vra: &Vra, resource: Resource) -> Value {
    let properties = resource.machine().map_or(json!({}), |machine| {
        let reported = machine.nics.iter().find_map(|nic| nic.reported);
        let collected = reported.and(machine.primary_address(vra.showing()));
        with(
            custom_properties(resource.deployment, machine),
            without_nulls(json!({"__datacollected_ipaddress": collected})),
        )
    });
    encoded(vra, with(properties, for_resource(vra, resource)), Encoding::Plain)
}

/// The properties that the server itself maintains.
pub(super) fn system_properties(deployment: &Deployment, machine: &Machine) -> Value {
    json!({
        "VirtualMachine.Cafe.Blueprint.Name": deployment.shape.source.item_name(),
        "VirtualMachine.Cafe.Blueprint.Component.Id": machine.component,
        "VirtualMachine.Cafe.Blueprint.Component.Cluster.Index": machine.index.to_string(),
        "VirtualMachine.CPU.Count": machine.settings.cpus.to_string(),
        "VirtualMachine.Memory.Size": machine.settings.memory.to_string(),
    })
}

/// All of a machine's properties, each as text.
pub(super) fn custom_properties(deployment: &Deployment, machine: &Machine) -> Value {
    let own = deployment.properties.iter().chain(&machine.settings.properties);
    let texts = own.map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    with(texts.collect(), system_properties(deployment, machine))
}

fn encoded(vra: &Vra, mut data: Value, native: Encoding) -> Value {
    let chosen = Some(vra.world.seven.network_list).filter(|&chosen| chosen != Encoding::Native);
    for (key, encoding) in [("NETWORK_LIST", chosen.unwrap_or(native)), ("DISK_VOLUMES", native)] {
        if let Some(list) = data.get_mut(key) {
            *list = encode(list, encoding);
        }
    }
    data
}

fn common(vra: &Vra, resource: Resource) -> Value {
    match resource.part {
        Part::Whole => json!({}),
        Part::Machine(machine) => machine_data(vra, resource.deployment, machine),
        Part::Network => json!({
            "Name": NETWORK, "Description": "", "network_profile": NETWORK,
            "gateway": vra.world.subnet.gateway, "subnet_mask": vra.world.subnet.net.netmask(),
        }),
    }
}

fn machine_data(vra: &Vra, deployment: &Deployment, machine: &Machine) -> Value {
    let (settings, showing) = (&machine.settings, vra.showing());
    let nic = |nic: &Nic| {
        let profile = (nic.kind == NicKind::Static).then_some(NETWORK);
        let data = json!({
            "NETWORK_NAME": NETWORK, "NETWORK_MAC_ADDRESS": nic.mac(), "NETWORK_ADDRESS": machine.nic_address(nic, showing),
            "NETWORK_NETWORK_NAME": profile, "NETWORK_PROFILE": profile,
        });
        wrapped(PROXY, "dynamicops.api.model.NetworkViewModel", without_nulls(data))
    };
    let disk =
        json!({"DISK_INPUT_ID": "DISK_INPUT_ID1", "DISK_CAPACITY": settings.storage, "DISK_LABEL": "Hard disk 1"});
    let (kind, interface, interface_name) =
        if machine.cloud { ("Cloud", "AmazonEC2", "Amazon EC2") } else { ("Virtual", "vSphere", "vSphere (vCenter)") };
    let (id, lease_end) = (id_of(machine.id, "machine", ""), deployment.lease_end.map(date));
    json!({
        "Component": machine.component, "MachineName": machine.name, "machineId": id, "VirtualMachine.Admin.UUID": id,
        "MachineCPU": settings.cpus, "MachineMemory": settings.memory, "MachineStorage": settings.storage,
        "ip_address": machine.primary_address(showing).map(|address| address.to_string()).unwrap_or_default(),
        "NETWORK_LIST": machine.nics.iter().map(nic).collect::<Vec<_>>(),
        "DISK_VOLUMES": [wrapped(PROXY, "dynamicops.api.model.DiskInputModel", disk)], "SNAPSHOT_LIST": [],
        "MachineBlueprintName": deployment.shape.source.item_name(), "MachineGroupName": deployment.group.name,
        "MachineGuestOperatingSystem": "CentOS 4/5/6/7 (64-bit)", "MachineReservationName": "lab-reservation",
        "MachineType": kind, "MachineInterfaceType": interface, "MachineInterfaceDisplayName": interface_name,
        "MachineExpirationDate": lease_end, "MachineDestructionDate": lease_end, "MachineDailyCost": 0.0,
        "IS_COMPONENT_MACHINE": false, "EXTERNAL_REFERENCE_ID": machine.name,
        "endpointExternalReferenceId": id_of(vra.installation, "endpoint", ""),
    })
}
