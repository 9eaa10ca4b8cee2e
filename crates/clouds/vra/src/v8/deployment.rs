//! A deployment with its resources.

use serde_json::Value;

use super::mark::unmarked;
use crate::machine::addresses;
use crate::{Deployed, Machine, Power, text_of};

/// Most of what vRA says of a deployment is only passed on, so it is kept as it came.
#[derive(Clone, Debug)]
pub struct Deployment {
    pub record: Value,
    pub resources: Vec<Value>,
    machines: Vec<Machine>,
    /// What marks its description in vRA. `record` is without it.
    pub(super) nonce: Option<uuid::Uuid>,
}

impl Deployment {
    pub fn new(mut record: Value, resources: Vec<Value>) -> Self {
        let mut machines: Vec<_> = resources.iter().filter_map(machine).collect();
        machines.sort_by_cached_key(Machine::rank);
        let description = text_of(&record["description"]);
        let nonce = unmarked(&description).map(|(text, nonce)| {
            record["description"] = text.into();
            nonce
        });
        Self { record, resources, machines, nonce }
    }

    pub fn id(&self) -> &str {
        self.text("id")
    }

    /// A member of the record, or `""`.
    pub fn text(&self, member: &str) -> &str {
        self.record[member].as_str().unwrap_or_default()
    }

    /// Whether its inputs and its blueprint's version may be those of an update that has not been carried out.
    pub fn is_half_updated(&self) -> bool {
        matches!(self.text("status"), "UPDATE_FAILED" | "UPDATE_INPROGRESS")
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::super::requests::last_progress;
    use super::*;
    use crate::arbitrary::{bodies, seeded};

    const WORDS: &str = "networks address ipv6Addresses deviceIndex powerState resourceName lastRequest status \
                         description inputs ON FAILED web[0] ] 10.0.0.1 fe80::1";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_record_is_read(record in bodies(WORDS), name in bodies(WORDS), properties in bodies(WORDS)) {
            let resource = json!({"type": "Cloud.Machine", "name": name, "properties": properties});
            let found = Deployment::new(record.clone(), vec![resource, properties.clone()]);
            let [machine] = &found.machines[..] else { panic!("{found:?}") };
            prop_assert!(properties["address"] != "10.0.0.1" || machine.address() == "10.0.0.1");
            prop_assert!(last_progress(&record).request.starts_with("request"));
        }
    }
}
