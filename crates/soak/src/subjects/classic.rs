//! The `azure` provider, on Service Management and on Resource Manager.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Simulator, State, merged};

use crate::{Fleet, Goal, Kit, Managed, Scene, Subject, Survivors, exactly};

pub(super) const SUBJECTS: [Subject; 2] = [
    Subject { name: "azure-classic", share: 4, start: |kit, dice| start(kit, true, dice) },
    Subject { name: "azure-on-arm", share: 4, start: |kit, dice| start(kit, false, dice) },
];

const NAMES: [&str; 4] = ["ant", "bee", "cat", "doe"];
const SERVICE: &str = "lab";

struct Lab {
    is_classic: bool,
    machines: BTreeMap<&'static str, Machine>,
    subnets: usize,
    survivors: Survivors,
}

#[derive(Debug)]
struct Machine {
    /// Whether it is in the hosted service and the network of the lab, rather than in its own.
    is_shared: bool,
    /// A classic one is then made from a VM image, and has no place for a nonce.
    is_appliance: bool,
    size: usize,
    ports: Vec<usize>,
    password: u32,
}

fn start(kit: &Kit, is_classic: bool, dice: &mut Rng) -> Result<Box<dyn Scene>> {
    let lab = Lab { is_classic, machines: BTreeMap::new(), subnets: 1, survivors: Survivors::default() };
    Ok(Box::new(Managed::start(kit, "azure", &Kit::simulator("azure", dice), lab, dice)?))
}

impl Machine {
    fn service<'a>(&self, name: &'a str) -> &'a str {
        if self.is_shared { SERVICE } else { name }
    }
}

impl Lab {
    fn sizes(&self) -> [&'static str; 2] {
        if self.is_classic { ["Small", "Medium"] } else { ["Standard_B1s", "Standard_B2s"] }
    }

    fn config(&self) -> Config {
        let resource =
            |name, own| merged(json!({"name": name, "location": "West Europe", "use_asm_api": self.is_classic}), own);
        let subnet = |number: usize| {
            let guard = (self.is_classic && number + 1 == self.subnets).then_some("guard");
            json!({"name": format!("s{number}"), "address_prefix": format!("10.1.{number}.0/24"), "security_group": guard})
        };
        let network =
            json!({"address_space": ["10.1.0.0/16"], "subnet": (0..self.subnets).map(subnet).collect::<Value>()});
        let base = Config::default()
            .with("azure_hosted_service.lab", resource(SERVICE, json!({"ephemeral_contents": false})))
            .with("azure_virtual_network.net", resource("net", network));
        self.machines.iter().fold(base, |config, (name, machine)| {
            let (image, storage) = match (self.is_classic, machine.is_appliance) {
                (true, true) => ("Lab Appliance", None),
                (true, false) => ("Ubuntu Server 14.04 LTS", Some("disks")),
                (false, _) => ("Canonical:ubuntu-24_04-lts:server:latest", None),
            };
            let endpoint = |port| json!({"name": format!("p{port}"), "public_port": port, "private_port": port});
            let shared = |reference| machine.is_shared.then_some(reference);
            let own = json!({
                "image": image, "storage_service_name": storage, "size": self.sizes()[machine.size],
                "username": "ops", "password": format!("Simulated-{}", machine.password),
                "hosted_service_name": shared("${azure_hosted_service.lab.name}"),
                "virtual_network": shared("${azure_virtual_network.net.name}"), "subnet": shared("s0"),
                "endpoint": machine.ports.iter().map(endpoint).collect::<Value>(),
            });
            config.with(&format!("azure_instance.{name}"), resource(name, own))
        })
    }

    /// All that the cloud should hold, each as its type and its name.
    fn wanted(&self) -> Vec<String> {
        let mut all = vec![format!("services {SERVICE}"), "networks net".into()];
        all.extend((0..self.subnets).map(|number| format!("subnets s{number}")));
        all.push(if self.is_classic {
            format!("guards net/s{}", self.subnets - 1)
        } else {
            "services net-network".into()
        });
        for (name, machine) in &self.machines {
            all.push(format!("machines {}/{name} {}", machine.service(name), self.sizes()[machine.size]));
            all.extend(machine.ports.iter().map(|port| format!("endpoints p{port}")));
            all.extend((!machine.is_shared).then(|| format!("services {name}")));
            if !self.is_classic {
                all.extend([format!("disks {name}"), format!("networkInterfaces {name}-nic")]);
                all.extend([format!("publicIPAddresses {name}-ip"), format!("networkSecurityGroups {name}-endpoints")]);
                if !machine.is_shared {
                    all.extend([format!("networks {name}-network"), "subnets default".into()]);
                }
            }
        }
        all
    }
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// What the cloud holds on both APIs, in the words of [`Lab::wanted`].
fn found(cloud: &Simulator) -> Result<Vec<String>> {
    let mut all: Vec<_> =
        cloud.azure_vms()?.iter().map(|vm| format!("machines {}/{} {}", vm.group, vm.name, vm.size)).collect();
    for resource in cloud.azure_resources()? {
        let (name, state) = (text(&resource, "name"), text(&resource["properties"], "provisioningState"));
        ensure!(state == "Succeeded", "{name} is {state}");
        let kind = match text(&resource, "type").rsplit('/').next().unwrap_or_default() {
            "virtualMachines" => continue,
            "resourceGroups" => "services",
            "virtualNetworks" => "networks",
            "securityRules" => "endpoints",
            other => other,
        };
        all.push(format!("{kind} {}", name.split_once("_OsDisk").map_or(name, |(vm, _)| vm)));
    }

    let classic = &cloud.condition()?["classic"];
    let members = |key| classic[key].as_object().into_iter().flatten();
    all.extend(members("services").map(|(name, _)| format!("services {name}")));
    all.extend(members("security_groups").map(|(subnet, _)| format!("guards {subnet}")));
    let endpoints = members("roles").flat_map(|(_, role)| items(&role["network"]["InputEndpoints"]));
    all.extend(endpoints.map(|endpoint| format!("endpoints {}", text(endpoint, "Name"))));
    for site in items(&classic["networks"]["VirtualNetworkSites"]) {
        all.push(format!("networks {}", text(site, "name")));
        all.extend(items(&site["Subnets"]).map(|subnet| format!("subnets {}", text(subnet, "name"))));
    }
    all.extend((0..classic["loose_disks"].as_u64().unwrap_or_default()).map(|_| "disks of a deleted role".into()));
    Ok(all)
}

impl Fleet for Lab {
    fn edit(&mut self, _: &Simulator, dice: &mut Rng) -> Result<(Config, String)> {
        self.subnets = dice.usize(1..=2);
        for (place, name) in NAMES.into_iter().enumerate() {
            // The instances of a classic service share their ports.
            let ports = (1..=dice.usize(1..=2)).map(|port| 1000 * (place + 1) + port).collect();
            match (self.machines.get_mut(name), dice.u32(..6)) {
                (None, chance) if chance < 3 || place == 0 => {
                    let (is_shared, is_appliance) = (dice.bool(), dice.u32(..3) == 0);
                    self.machines.insert(name, Machine { is_shared, is_appliance, size: 0, ports, password: 0 });
                }
                (Some(_), 0) => drop(self.machines.remove(name)),
                (Some(machine), 1) => {
                    machine.password += 1;
                    self.survivors.forget(name);
                }
                (Some(machine), 2..5) => (machine.size, machine.ports) = (dice.usize(..2), ports),
                _ => {}
            }
        }
        Ok((self.config(), format!("{} subnets, {:?}", self.subnets, self.machines)))
    }

    fn drift(&mut self, cloud: &Simulator, dice: &mut Rng) -> Result<Option<String>> {
        let Some(vm) = dice.choice(cloud.azure_vms()?) else { return Ok(None) };
        let change = match dice.u32(..3) {
            0 => {
                let size = self.sizes()[dice.usize(..2)];
                cloud.patch_vm(&vm.name, &json!({"size": size}))?;
                return Ok(Some(format!("someone makes {} a {size}", vm.name)));
            }
            1 if vm.group != SERVICE => cloud.delete_group(&vm.group).map(|()| "the service of")?,
            _ => cloud.delete_vm(&vm.name).map(|()| "the VM")?,
        };
        self.survivors.forget(&vm.name);
        Ok(Some(format!("someone deletes {change} {}", vm.name)))
    }

    fn judge(&mut self, cloud: &Simulator, state: &State) -> Result<()> {
        exactly("of the", self.wanted(), found(cloud)?)?;
        let vms = cloud.azure_vms()?;
        let stored = state
            .of_type("azure_instance")
            .map(|it| ["name", "ip_address", "vip_address"].map(|key| text(it, key)).join(" "));
        exactly(
            "address",
            vms.iter().map(|vm| format!("{} {} {}", vm.name, vm.ips.concat(), vm.public_ips.concat())),
            stored,
        )?;

        let (listed, resources): (Vec<Value>, _) = (cloud.get("/vms")?, cloud.azure_resources()?);
        let blobs = listed.iter().map(|vm| (text(vm, "name"), text(vm, "blob")));
        let ids = resources.iter().map(|it| (text(it, "name"), text(&it["properties"], "vmId")));
        self.survivors
            .check(blobs.chain(ids).filter(|(_, id)| !id.is_empty()).map(|(name, id)| (name.into(), id.into())))
    }

    fn judge_destroyed(&mut self, cloud: &Simulator) -> Result<()> {
        exactly("of the", [""; 0], found(cloud)?)
    }

    fn span(&self, _: Goal) -> u32 {
        let machines = u32::try_from(self.machines.len()).unwrap_or_default();
        2 + machines * if self.is_classic { 1 } else { 4 }
    }
}
