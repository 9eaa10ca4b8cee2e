//! A deployment, put together from the resources of its request.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::literal::{flatten, plain};
use super::wish::{FACTS, NIC_FACTS, nic_fact};
use crate::machine::addresses;
use crate::{Deployed, Machine, Power, Properties, text_of};

const DEPLOYMENT: &str = "composition.resource.type.deployment";
const VIRTUAL: &str = "Infrastructure.Virtual";
const CLOUD: &str = "Infrastructure.Cloud";
const SECONDS_PER_DAY: i64 = 86_400;

/// The names that the official provider gives to some of a machine's data.
const RENAMED: [(&str, &str); 7] = [
    ("MachineName", "name"),
    ("MachineDescription", "description"),
    ("MachineCPU", "cpu"),
    ("MachineMemory", "memory"),
    ("MachineStorage", "storage"),
    ("MachineStatus", "status"),
    ("MachineType", "type"),
];

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub struct Named {
    pub id: String,
    pub label: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Owner {
    #[serde(rename = "ref")]
    pub id: String,
    #[serde(rename = "value")]
    pub name: String,
}

/// A deployment, a machine, a network or a piece of software.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Resource {
    id: String,
    name: String,
    description: String,
    pub(super) status: String,
    #[serde(rename = "resourceTypeRef")]
    kind: Named,
    pub(super) request_id: String,
    request_state: Option<String>,
    catalog_item: Named,
    organization: Organization,
    owners: Vec<Owner>,
    date_created: String,
    lease: Lease,
    #[serde(rename = "resourceData")]
    data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Organization {
    subtenant_ref: String,
    subtenant_label: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Lease {
    start: Option<Timestamp>,
    end: Option<String>,
}

/// What 7.5 and later add under `deployments`.
#[derive(Deserialize)]
pub(super) struct Details {
    #[serde(default)]
    pub(super) components: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Deployment {
    /// The catalog request that made it.
    pub request_id: String,
    pub request_state: Option<String>,
    pub id: String,
    pub name: String,
    pub description: String,
    pub item: Named,
    pub group: Named,
    pub owners: Vec<Owner>,
    pub created: String,
    pub(super) lease_start: Option<Timestamp>,
    pub lease_end: Option<String>,
    pub instances: Vec<Instance>,
    /// Whether the machines' custom properties were asked for too.
    pub is_detailed: bool,
}

/// A machine, with the data that only vRA 7 has.
#[derive(Clone, Debug)]
pub struct Instance {
    pub machine: Machine,
    pub kind: String,
    pub description: String,
    data: Value,
}

impl Resource {
    /// Whether this is a machine that a list gave without its data.
    pub(super) fn is_abridged(&self) -> bool {
        self.is_machine() && self.data["entries"].as_array().is_none_or(Vec::is_empty)
    }

    fn is_machine(&self) -> bool {
        [VIRTUAL, CLOUD].contains(&self.kind.id.as_str())
    }

    pub(super) fn into_instance(self) -> Instance {
        Instance::new(self.id, self.name, self.kind.id, self.description, plain(&self.data))
    }
}

impl Deployment {
    /// `None` if no resource is a deployment.
    pub(super) fn of(resources: Vec<Resource>) -> Option<Self> {
        let (machines, others): (Vec<_>, Vec<_>) = resources.into_iter().partition(Resource::is_machine);
        let root = others.into_iter().find(|it| it.kind.id == DEPLOYMENT)?;
        let mut instances: Vec<_> = machines.into_iter().map(Resource::into_instance).collect();
        instances.sort_by_cached_key(|instance| instance.machine.rank());
        instances.dedup_by(|one, other| one.machine.id == other.machine.id);
        Some(Self {
            request_id: root.request_id,
            request_state: root.request_state,
            id: root.id,
            name: root.name,
            description: root.description,
            item: root.catalog_item,
            group: Named { id: root.organization.subtenant_ref, label: root.organization.subtenant_label },
            owners: root.owners,
            created: root.date_created,
            lease_start: root.lease.start,
            lease_end: root.lease.end,
            instances,
            is_detailed: false,
        })
    }

    pub(super) fn add(&mut self, details: &Details) {
        for instance in &mut self.instances {
            if let Some(component) = details.components.iter().find(|it| it["id"] == *instance.machine.id) {
                *instance = instance.with(&component["data"]);
            }
        }
    }

    pub fn instances_of<'a>(&'a self, component: &'a str) -> impl Iterator<Item = &'a Instance> + Clone {
        self.instances.iter().filter(move |instance| instance.machine.component == component)
    }

    /// The components that have machines, in order.
    pub fn components(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.machines().map(|machine| machine.component.as_str()).collect();
        names.dedup();
        names
    }

    /// The length of the lease, to the nearest day.
    pub fn lease_days(&self) -> Option<i64> {
        let end: Timestamp = self.lease_end.as_ref()?.parse().ok()?;
        Some((end.as_second() - self.lease_start?.as_second() + SECONDS_PER_DAY / 2) / SECONDS_PER_DAY)
    }

    /// When a lease of so many days would end.
    pub(super) fn lease_end_after(&self, days: i64) -> Option<Timestamp> {
        self.lease_start?.checked_add(jiff::SignedDuration::from_secs(days.checked_mul(SECONDS_PER_DAY)?)).ok()
    }
}

impl Deployed for Deployment {
    fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.instances.iter().map(|instance| &instance.machine)
    }
}

impl Instance {
    pub(super) fn new(id: String, name: String, kind: String, description: String, data: Value) -> Self {
        let nics = data["NETWORK_LIST"].as_array().map_or(&[][..], Vec::as_slice);
        let primary = [&data["ip_address"], &data["__datacollected_ipaddress"]];
        let power = match data["MachineStatus"].as_str() {
            Some("On") => Power::On,
            Some("Off") => Power::Off,
            None | Some("TurningOn" | "Rebooting" | "MachineProvisioned" | "MachineActivated") => Power::Starting,
            Some(_) => Power::Other,
        };
        let machine = Machine {
            id,
            component: text_of(&data["Component"]),
            name,
            power,
            // A machine in a public cloud always has one, listed or not.
            has_nic: !nics.is_empty() || kind == CLOUD,
            addresses: addresses(primary.into_iter().chain(nics.iter().map(|nic| &nic["NETWORK_ADDRESS"]))),
        };
        Self { machine, kind, description, data }
    }

    /// The same machine, with its gaps filled from another view of its data.
    fn with(&self, more: &Value) -> Self {
        let mut data = self.data.as_object().cloned().unwrap_or_default();
        for (key, value) in more.as_object().into_iter().flatten() {
            if data.get(key).is_none_or(|known| *known == "") {
                data.insert(key.clone(), plain(value));
            }
        }
        let Self { machine, kind, description, .. } = self.clone();
        Self::new(machine.id, machine.name, kind, description, data.into())
    }

    /// All of its data as text, under the official provider's names.
    pub fn properties(&self) -> Properties {
        let mut properties = Properties::new();
        for (key, value) in self.data.as_object().into_iter().flatten() {
            let name = RENAMED.iter().find(|(raw, _)| raw == key).map_or(key.as_str(), |(_, name)| name);
            flatten(name.into(), value, &mut properties);
        }
        properties.insert("ip_address".into(), self.machine.address());
        properties
    }

    /// The value of a key that is read back from vRA, and `None` for any other key.
    pub fn read_back(&self, key: &str) -> Option<String> {
        match (key, nic_fact(key)) {
            ("name", _) => Some(self.machine.name.clone()),
            ("ip_address" | "primary_ip_address", _) => Some(self.machine.address()),
            (_, Some((nic, fact))) => match text_of(&self.data["NETWORK_LIST"][nic][fact]) {
                // An address from DHCP shows only as the machine's own.
                text if text.is_empty() && nic == 0 && fact == NIC_FACTS[0].1 => Some(self.machine.address()),
                text => Some(text),
            },
            _ => FACTS.iter().find(|(name, _)| *name == key).map(|(_, raw)| text_of(&self.data[raw])),
        }
    }
}
