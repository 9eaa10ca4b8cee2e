//! The fleet as `azapi` resources, whose bodies are Resource Manager's own.

use serde_json::{Value, json};
use vmuster_testkit::azure::{LOCATION, SSH_KEY, SUBSCRIPTION};
use vmuster_testkit::{Config, merged};

fn resource(kind: &str, parent: &str, properties: &Value) -> Value {
    json!({
        "type": kind, "name": "lab", "location": LOCATION, "parent_id": format!("${{azapi_resource.{parent}.id}}"),
        "body": {"properties": properties},
    })
}

/// Like [`vmuster_testkit::azure::fleet`].
pub(super) fn fleet(vms: u32) -> Config {
    let group = json!({
        "type": "Microsoft.Resources/resourceGroups@2023-07-01", "name": "lab", "location": LOCATION,
        "parent_id": format!("/subscriptions/{SUBSCRIPTION}"),
    });
    let network = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}});
    let subnet = resource(
        "Microsoft.Network/virtualNetworks/subnets@2025-01-01",
        "network",
        &json!({"addressPrefix": "10.0.0.0/20"}),
    );
    let address = json!({"privateIPAllocationMethod": "Dynamic", "subnet": {"id": "${azapi_resource.subnet.id}"}});
    let nic = json!({"ipConfigurations": [{"name": "primary", "properties": address}]});
    let key = json!({"path": "/home/lab/.ssh/authorized_keys", "keyData": SSH_KEY});
    let vm = json!({
        "hardwareProfile": {"vmSize": "Standard_D4s_v5"},
        "networkProfile": {"networkInterfaces": [{"id": "${azapi_resource.nic[count.index].id}"}]},
        "osProfile": {
            "computerName": "vm-${count.index}", "adminUsername": "lab",
            "linuxConfiguration": {"disablePasswordAuthentication": true, "ssh": {"publicKeys": [key]}},
        },
        "storageProfile": {
            "imageReference": {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"},
            "osDisk": {"createOption": "FromImage", "deleteOption": "Delete", "managedDisk": {"storageAccountType": "Standard_LRS"}},
        },
    });
    let counted = |kind, properties| {
        merged(resource(kind, "group", properties), json!({"count": vms, "name": "vm-${count.index}"}))
    };
    // With `custom` it knows no endpoints but those of the environment.
    Config::default()
        .with_provider("azapi", json!({"environment": "custom"}))
        .with("azapi_resource.group", group)
        .with("azapi_resource.network", resource("Microsoft.Network/virtualNetworks@2025-01-01", "group", &network))
        .with("azapi_resource.subnet", merged(subnet, json!({"location": null})))
        .with("azapi_resource.nic", counted("Microsoft.Network/networkInterfaces@2025-01-01", &nic))
        .with("azapi_resource.vm", counted("Microsoft.Compute/virtualMachines@2024-03-01", &vm))
}
