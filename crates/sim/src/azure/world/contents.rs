//! The resources that a world file names. They are made by the rules that a client's would be.

use serde::Deserialize;
use serde_json::{Value, json};
use toml::Spanned;

use crate::azure::Azure;
use crate::azure::id::{Id, Kind};
use crate::azure::json::merged;
use crate::world_file::{Mistake, Name, require};

const MAX_VMS: u32 = 10_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    name: Name,
    location: Option<String>,
    tags: Option<Value>,
    #[serde(default)]
    security_groups: Vec<SecurityGroup>,
    #[serde(default)]
    networks: Vec<Network>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct SecurityGroup {
    name: Name,
    #[serde(default)]
    rules: Vec<Rule>,
}

/// Lets TCP in from anywhere.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    name: Name,
    priority: u32,
    ports: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Network {
    name: Name,
    address_space: Vec<String>,
    #[serde(default)]
    subnets: Vec<Subnet>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Subnet {
    name: Name,
    prefixes: Vec<String>,
    security_group: Option<String>,
    /// How many running VMs it holds, named `SUBNET-1` and so on.
    vms: Option<Spanned<u32>>,
}

pub(crate) fn populate(azure: &mut Azure) -> Result<(), Mistake> {
    // Long ago, so that no lag hides them.
    azure.now = -1e12;
    let mut vms = 0_u32;
    let subnets = azure.world.groups.iter().flat_map(|group| &group.networks).flat_map(|network| &network.subnets);
    for more in subnets.filter_map(|subnet| subnet.vms.as_ref()) {
        vms = vms.saturating_add(*more.as_ref());
        require(vms <= MAX_VMS, more, format!("a world can start with at most {MAX_VMS} VMs"))?;
    }
    for group in std::mem::take(&mut azure.world.groups) {
        let id = Id::of_group(group.name.as_ref());
        let location = group.location.as_deref().unwrap_or("westeurope");
        let mut maker = Maker { azure, location };
        maker.make(&group.name, &id, json!({"tags": group.tags}))?;
        for security_group in &group.security_groups {
            maker.security_group(&id, security_group)?;
        }
        for network in &group.networks {
            maker.network(&id, network)?;
        }
    }
    azure.now = 0.0;
    Ok(())
}

struct Maker<'a> {
    azure: &'a mut Azure,
    location: &'a str,
}

impl Maker<'_> {
    fn make(&mut self, place: &Name, id: &Id, body: Value) -> Result<(), Mistake> {
        require(self.azure.store.get(&id.key()).is_none(), place, format!("`{}` is there twice", id.name))?;
        let body = merged(body, json!({"location": id.parent.is_none().then_some(self.location)}));
        let written =
            self.azure.put(id, body).map_err(|error| Mistake { span: place.span(), message: error.message() })?;
        self.azure.settle(written);
        Ok(())
    }

    fn security_group(&mut self, group: &Id, security_group: &SecurityGroup) -> Result<(), Mistake> {
        let id = group.beside(Kind::SecurityGroup, security_group.name.as_ref());
        self.make(&security_group.name, &id, json!({}))?;
        security_group.rules.iter().try_for_each(|rule| {
            let properties = json!({
                "priority": rule.priority, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
                "sourceAddressPrefix": "*", "sourcePortRange": "*",
                "destinationAddressPrefix": "*", "destinationPortRange": rule.ports,
            });
            self.make(&rule.name, &id.child(rule.name.as_ref()), json!({"properties": properties}))
        })
    }

    fn network(&mut self, group: &Id, network: &Network) -> Result<(), Mistake> {
        let id = group.beside(Kind::Network, network.name.as_ref());
        let space = json!({"addressPrefixes": network.address_space});
        self.make(&network.name, &id, json!({"properties": {"addressSpace": space}}))?;
        for subnet in &network.subnets {
            let id = id.child(subnet.name.as_ref());
            let guard = subnet.security_group.as_ref().map(|name| group.beside(Kind::SecurityGroup, name).to_string());
            let mut properties = json!({"networkSecurityGroup": {"id": guard}});
            match &subnet.prefixes[..] {
                [prefix] => properties["addressPrefix"] = json!(prefix),
                several => properties["addressPrefixes"] = json!(several),
            }
            self.make(&subnet.name, &id, json!({"properties": properties}))?;
            if let Some(vms) = &subnet.vms {
                (1..=*vms.as_ref()).try_for_each(|number| self.vm(&subnet.name, &id, number))?;
            }
        }
        Ok(())
    }

    fn vm(&mut self, place: &Name, subnet: &Id, number: u32) -> Result<(), Mistake> {
        let name = format!("{}-{number}", subnet.name);
        let nic = subnet.beside(Kind::Nic, &name);
        let address = json!({"name": "primary", "properties": {"subnet": {"id": subnet.to_string()}}});
        self.make(place, &nic, json!({"properties": {"ipConfigurations": [address]}}))?;
        let image =
            json!({"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"});
        let properties = json!({
            "hardwareProfile": {"vmSize": "Standard_D2s_v5"},
            "networkProfile": {"networkInterfaces": [{"id": nic.to_string()}]},
            "storageProfile": {"imageReference": image},
            "osProfile": {"computerName": "vm", "adminUsername": "lab", "adminPassword": "Simulated-only-1"},
        });
        self.make(place, &subnet.beside(Kind::Vm, &name), json!({"properties": properties}))
    }
}
