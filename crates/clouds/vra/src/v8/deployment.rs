//! A deployment with its resources.

use serde_json::Value;

use crate::machine::addresses;
use crate::{Deployed, Machine, Power, text_of};

/// Most of what vRA says of a deployment is only passed on, so it is kept as it came.
#[derive(Clone, Debug)]
pub struct Deployment {
    pub record: Value,
    pub resources: Vec<Value>,
    machines: Vec<Machine>,
}

impl Deployment {
    pub fn new(record: Value, resources: Vec<Value>) -> Self {
        let mut machines: Vec<_> = resources.iter().filter_map(machine).collect();
        machines.sort_by_cached_key(Machine::rank);
        Self { record, resources, machines }
    }

    pub fn id(&self) -> &str {
        self.text("id")
    }

    /// A member of the record, or `""`.
    pub fn text(&self, member: &str) -> &str {
        self.record[member].as_str().unwrap_or_default()
    }

    /// An input's value, unless vRA hides it or does not have it.
    pub fn visible_input(&self, name: &str) -> Option<&Value> {
        self.record["inputs"].get(name).filter(|value| !value.as_str().is_some_and(|it| it.starts_with("((secret:")))
    }
}

impl Deployed for Deployment {
    fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.machines.iter()
    }
}

fn machine(resource: &Value) -> Option<Machine> {
    let (kind, properties) = (resource["type"].as_str()?, &resource["properties"]);
    if !(kind.starts_with("Cloud.") && (kind.ends_with(".Machine") || kind.ends_with(".EC2.Instance"))) {
        return None;
    }
    let mut nics: Vec<_> = properties["networks"].as_array().into_iter().flatten().collect();
    nics.sort_by_key(|nic| nic["deviceIndex"].as_u64());
    let of_nics = nics.iter().map(|nic| &nic["address"]);
    let version_6 = nics.iter().filter_map(|nic| nic["ipv6Addresses"].as_array()).flatten();
    // The machines of a cluster are called `web[0]`, `web[1]` and so on.
    let label = text_of(&resource["name"]);
    let component = label.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(&*label, |(name, _)| name);
    Some(Machine {
        id: text_of(&resource["id"]),
        component: component.into(),
        name: properties["resourceName"].as_str().unwrap_or(&label).into(),
        power: match properties["powerState"].as_str() {
            _ if resource["syncStatus"] == "MISSING" => Power::Other,
            Some("ON") => Power::On,
            Some("OFF" | "GUEST_OFF") => Power::Off,
            None => Power::Starting,
            Some(_) => Power::Other,
        },
        // A machine that declares no network is given one.
        has_nic: properties["networks"].as_array().is_none_or(|listed| !listed.is_empty()),
        addresses: addresses([&properties["address"]].into_iter().chain(of_nics).chain(version_6)),
    })
}
