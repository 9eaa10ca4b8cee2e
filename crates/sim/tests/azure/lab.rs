//! A simulator with a logged-in client, and the bodies that tests send.

use std::ops::Deref;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};
use vmuster_sim::Clock;

use crate::common::{Reply, Served, send};

pub(crate) const SUBSCRIPTION: &str = "/subscriptions/00000000-0000-4000-8000-000000000001";

/// The group `lab`, with the subnet `net/a`, to which more can be appended.
pub(crate) const WORLD: &str = r#"
[[groups]]
name = "lab"
[[groups.networks]]
name = "net"
address_space = ["10.0.0.0/16", "fd00::/48"]
[[groups.networks.subnets]]
name = "a"
prefixes = ["10.0.0.0/20", "fd00::/64"]
"#;

pub(crate) const NETWORK: &str = "virtualNetworks/net";
pub(crate) const SUBNET: &str = "virtualNetworks/net/subnets/a";
pub(crate) const NIC: &str = "networkInterfaces/nic";
pub(crate) const VM: &str = "virtualMachines/vm";

pub(crate) struct Lab {
    served: Served,
    pub origin: String,
}

impl Deref for Lab {
    type Target = Served;

    fn deref(&self) -> &Served {
        &self.served
    }
}

/// The id of what `path`, such as `disks/data`, names in the group `lab`. One that starts with `/` is below the subscription.
pub(crate) fn id(path: &str) -> String {
    if path.starts_with('/') {
        return format!("{SUBSCRIPTION}{path}");
    }
    let is_compute = ["disks", "virtualMachines", "availabilitySets"].iter().any(|kind| path.starts_with(kind));
    let service = if is_compute { "Compute" } else { "Network" };
    format!("{SUBSCRIPTION}/resourceGroups/lab/providers/Microsoft.{service}/{path}")
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self::in_world(WORLD)
    }

    pub(crate) fn in_world(world: &str) -> Self {
        let served = Served::start("azure", world.as_bytes(), &[], Clock::manual()).unwrap();
        Self { origin: format!("https://{}", served.env["ARM_METADATA_HOSTNAME"]), served }
    }

    /// With a running VM on its NIC.
    pub(crate) fn with_vm() -> Self {
        let lab = Self::new();
        lab.make(NIC, &nic(&json!({})));
        lab.make(VM, &vm(NIC));
        lab
    }

    /// `target` is a URL, or a path as [`id`] takes it, with any query.
    pub(crate) fn request(&self, method: Method, target: &str) -> RequestBuilder {
        let url = if target.starts_with("https:") {
            target.to_owned()
        } else {
            let id = id(target);
            let versions =
                [("/disks", "2023-04-02"), (".Compute", "2024-03-01"), (".Network", "2025-01-01"), ("", "2023-07-01")];
            let (_, version) = versions.into_iter().find(|(mark, _)| id.contains(mark)).unwrap();
            format!("{}{id}{}api-version={version}", self.origin, if id.contains('?') { '&' } else { '?' })
        };
        self.http.request(method, url).bearer_auth(&self.env["VMUSTER_SIM_ACCESS_TOKEN"])
    }

    pub(crate) fn get(&self, target: &str) -> Reply {
        send(self.request(Method::GET, target))
    }

    pub(crate) fn put(&self, target: &str, body: &Value) -> Reply {
        send(self.request(Method::PUT, target).json(body))
    }

    pub(crate) fn patch(&self, target: &str, body: &Value) -> Reply {
        send(self.request(Method::PATCH, target).json(body))
    }

    pub(crate) fn post(&self, target: &str) -> Reply {
        send(self.request(Method::POST, target))
    }

    pub(crate) fn delete(&self, target: &str) -> Reply {
        send(self.request(Method::DELETE, target))
    }

    #[track_caller]
    pub(crate) fn properties(&self, target: &str) -> Value {
        self.get(target).ok().json()["properties"].take()
    }

    /// Waits out whatever was accepted.
    #[track_caller]
    pub(crate) fn finish(&self, reply: Reply) {
        reply.ok();
        self.advance(100);
    }

    #[track_caller]
    pub(crate) fn make(&self, target: &str, body: &Value) {
        self.finish(self.put(target, body));
    }

    /// The status document of the operation that `reply` announced.
    pub(crate) fn operation(&self, reply: &Reply) -> Value {
        self.get(reply.header("azure-asyncoperation")).ok().json()
    }

    pub(crate) fn power(&self) -> Value {
        self.get(&format!("{VM}/instanceView")).json()["statuses"][1]["code"].take()
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert!(self.status < 300, "{}: {}", self.status, self.text);
        self
    }

    #[track_caller]
    pub(crate) fn refused(&self, status: u16, code: &str) {
        assert!(self.status == status && self.text.contains(&format!("\"{code}\"")), "{}: {}", self.status, self.text);
    }
}

/// `body` with the value at a JSON pointer, whose missing objects are added.
pub(crate) fn with(mut body: Value, pointer: &str, value: Value) -> Value {
    let place = pointer.split('/').skip(1).fold(&mut body, |parent, key| match key.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[key],
    });
    *place = value;
    body
}

pub(crate) fn located(properties: &Value) -> Value {
    json!({"location": "westeurope", "properties": properties})
}

/// On [`SUBNET`], with these further properties in its one IP configuration.
pub(crate) fn nic(own: &Value) -> Value {
    let mut own = own.clone();
    own.as_object_mut().unwrap().entry("subnet").or_insert(json!({"id": id(SUBNET)}));
    located(&json!({"ipConfigurations": [{"name": "primary", "properties": own}]}))
}

pub(crate) fn subnet(prefix: &str) -> Value {
    json!({"properties": {"addressPrefix": prefix}})
}

pub(crate) fn rule(priority: u32) -> Value {
    json!({"properties": {
        "priority": priority, "direction": "Inbound", "access": "Allow", "protocol": "Tcp", "sourceAddressPrefix": "*",
        "sourcePortRange": "*", "destinationAddressPrefix": "*", "destinationPortRange": "22",
    }})
}

pub(crate) fn public_ip() -> Value {
    with(located(&json!({"publicIPAllocationMethod": "Static"})), "/sku/name", json!("Standard"))
}

pub(crate) fn disk() -> Value {
    located(&json!({"creationData": {"createOption": "Empty"}, "diskSizeGB": 32}))
}

pub(crate) fn vm(nic: &str) -> Value {
    located(&json!({
        "hardwareProfile": {"vmSize": "Standard_D2s_v5"},
        "networkProfile": {"networkInterfaces": [{"id": id(nic)}]},
        "storageProfile": {"imageReference": {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"}},
        "osProfile": {"adminUsername": "lab", "adminPassword": "Simulated-only-1"},
    }))
}

/// The PATCH that leaves a VM with exactly these disks.
pub(crate) fn attach(disks: &[&str]) -> Value {
    let entry =
        |(disk, lun): (&&str, u32)| json!({"lun": lun, "createOption": "Attach", "managedDisk": {"id": id(disk)}});
    json!({"properties": {"storageProfile": {"dataDisks": disks.iter().zip(0..).map(entry).collect::<Value>()}}})
}
