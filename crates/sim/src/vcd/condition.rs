//! Everything that a client can change, in a form that is equal for equal results.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Vcd;
use super::model::{AddressMode, Disk, Domain, IndependentDisk, Metadata, Nic, Properties, Vapp, VappNetwork, Vm};

pub(super) fn condition(vcd: &Vcd) -> Value {
    let (hidden, vapps): (Vec<_>, Vec<_>) = vcd.inventory.vapps().partition(|vapp| vapp.hidden);
    let standalone = hidden
        .into_iter()
        .flat_map(|vapp| vapp.vms.iter().map(move |each| merged(vm(vcd, each), json!({ "vdc": vapp.vdc.name }))));
    json!({
        "vapps": by_name(vapps.into_iter().map(|each| vapp(vcd, each))),
        "standalone_vms": by_name(standalone),
        "disks": by_name(vcd.inventory.disks().map(independent_disk)),
    })
}

/// Namesakes are ordered by their content.
fn by_name(values: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut values: Vec<_> = values.collect();
    values.sort_by_cached_key(|value| (value["name"].as_str().map(str::to_owned), value.to_string()));
    values
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn vapp(vcd: &Vcd, vapp: &Vapp) -> Value {
    json!({
        "name": vapp.name,
        "description": vapp.description,
        "vdc": vapp.vdc.name,
        "status": vapp.status(vcd.server.version.newest).word(),
        "lease": vapp.lease,
        "metadata": metadata(&vapp.metadata),
        "guest_properties": properties(&vapp.properties),
        "networks": by_name(vapp.networks.iter().map(network)),
        "vms": by_name(vapp.vms.iter().map(|each| vm(vcd, each))),
    })
}

fn network(network: &VappNetwork) -> Value {
    let own = Some(network.scope()).filter(|_| !network.inherits_scope());
    json!({
        "name": network.name,
        "description": network.description,
        "fence_mode": network.fence_mode(),
        "parent": network.parent().map(|parent| &parent.name),
        "retain_addresses": network.retain_addresses,
        "guest_vlan": network.guest_vlan,
        "scope": own.map(|scope| json!({
            "subnet": scope.subnet.net,
            "gateway": scope.subnet.gateway,
            "pools": scope.subnet.pools,
            "dns": scope.dns,
            "dhcp": scope.dhcp,
        })),
    })
}

fn vm(vcd: &Vcd, vm: &Vm) -> Value {
    let hardware = &vm.hardware;
    let mut nics: Vec<_> = vm.nics.iter().collect();
    nics.sort_by_key(|nic| nic.index);
    let extra_config: BTreeMap<_, _> = hardware.extra_config.iter().map(|(key, entry)| (key, &entry.value)).collect();
    let rest = json!({
        "name": vm.name,
        "description": vm.description,
        "status": vm.status.word(),
        "deployed": vm.deployed,
        "disks": hardware.disks.iter().map(|each| disk(vm, each)).collect::<Vec<_>>(),
        "media": hardware.media.and_then(|id| vcd.site.medium(id).ok()).map(|medium| &medium.name),
        "extra_config": extra_config,
        "nics": nics.into_iter().map(|each| nic(vm, each)).collect::<Vec<_>>(),
        "customization": vm.customization.without_generated_password(),
        "metadata": metadata(&vm.metadata),
        "guest_properties": properties(&vm.properties),
        "security_tags": vm.tags,
        "startup": vm.startup,
    });
    merged(json!(hardware), rest)
}

fn disk(vm: &Vm, disk: &Disk) -> Value {
    json!({
        "bus_type": disk.slot.bus.name,
        "bus_number": disk.slot.number,
        "unit_number": disk.slot.unit,
        "size": disk.size_mb,
        "thin": disk.thin,
        "iops": disk.iops,
        "storage_profile": vm.hardware.storage_profile_of(disk),
        "linked_clone": disk.linked,
        "independent": disk.independent.as_ref().map(|independent| &independent.name),
    })
}

/// Which address a pool hands out depends on the order of requests, so only chosen ones show.
fn nic(vm: &Vm, nic: &Nic) -> Value {
    let chosen = |mode| if let AddressMode::Manual(ip) = mode { Some(ip) } else { None };
    json!({
        "index": nic.index,
        "network": nic.network,
        "mode": nic.primary.mode.word(),
        "ip": chosen(nic.primary.mode),
        "secondary_mode": nic.secondary.mode.word(),
        "secondary_ip": chosen(nic.secondary.mode),
        "mac": nic.mac_is_chosen.then_some(&nic.mac),
        "adapter": nic.adapter,
        "connected": nic.connected,
        "primary": nic.index == vm.primary_nic,
    })
}

fn independent_disk(disk: &IndependentDisk) -> Value {
    json!({
        "name": disk.name,
        "description": disk.description,
        "vdc": disk.vdc.name,
        "size": disk.size_mb,
        "iops": disk.iops,
        "bus_type": disk.bus.name,
        "storage_profile": disk.storage_profile,
        "sharing": disk.sharing,
        "metadata": metadata(&disk.metadata),
    })
}

fn metadata(metadata: &Metadata) -> Value {
    let entries = metadata.0.iter().map(|((domain, key), value)| {
        json!({
            "key": key,
            "value": value.text,
            "type": value.kind.word(),
            "user_access": value.visibility.word(),
            "is_system": *domain == Domain::System,
        })
    });
    entries.collect()
}

/// The value that the guest sees for each key.
fn properties(properties: &Properties) -> BTreeMap<&String, &String> {
    properties.iter().map(|(key, property)| (key, property.value.as_ref().unwrap_or(&property.default))).collect()
}
