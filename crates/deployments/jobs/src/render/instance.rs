//! What templates know of an instance.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use serde_json::{Map, Value, json};
use vmuster_manifest::{Deployment, Group, GroupNetwork, NetworkKind};

/// For an address that the cloud has not chosen yet, as in BOSH.
const STAND_IN: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const DNS_DOMAIN: &str = "bosh";

/// What placement settled for an instance. The rest comes from the manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instance {
    pub group: String,
    pub id: String,
    pub index: u32,
    pub az: Option<String>,
    pub az_index: u32,
    pub bootstrap: bool,
    /// By network. One that is not known yet is rendered as 127.0.0.1.
    pub addresses: BTreeMap<String, IpAddr>,
}

impl Instance {
    /// Its `spec`, less what differs from job to job.
    pub(super) fn spec(&self, deployment: &Deployment, group: &Group) -> Value {
        let networks = group.networks.iter().map(|network| (network.name.clone(), self.network(deployment, network)));
        let mut spec = self.member(group, None);
        spec["ip"] = spec["address"].clone();
        spec["networks"] = networks.collect::<Map<_, _>>().into();
        spec["deployment"] = deployment.name.as_str().into();
        spec["dns_domain_name"] = DNS_DOMAIN.into();
        spec["persistent_disk"] =
            group.disks.iter().find(|disk| disk.name.is_none()).map_or(0, |disk| disk.size_mib).into();
        spec
    }

    /// What a link shows of it.
    pub(super) fn member(&self, group: &Group, network: Option<&str>) -> Value {
        let default_for = |role| group.networks.iter().find(|network| network.default.iter().any(|its| its == role));
        let usual =
            || default_for("addressable").or_else(|| default_for("gateway")).map(|network| network.name.as_str());
        json!({
            "name": self.group,
            "id": self.id,
            "index": self.index,
            "az": self.az,
            "availability_zone": self.az,
            "az_index": self.az_index,
            "bootstrap": self.bootstrap,
            "address": self.address(network.or_else(usual).unwrap_or_default()),
        })
    }

    fn address(&self, network: &str) -> IpAddr {
        self.addresses.get(network).copied().unwrap_or(STAND_IN)
    }

    fn network(&self, deployment: &Deployment, network: &GroupNetwork) -> Value {
        let ip = self.address(&network.name);
        let mut settings = match deployment.network(&network.name).map(|network| &network.kind) {
            Some(NetworkKind::Manual(subnets)) => match subnets.iter().find(|subnet| subnet.range.contains(&ip)) {
                Some(subnet) => json!({
                    "type": "manual",
                    "netmask": subnet.range.netmask(),
                    "prefix": if ip.is_ipv4() { "32" } else { "128" },
                    "gateway": subnet.gateway,
                    "dns": subnet.dns,
                    "cloud_properties": *subnet.cloud_properties.values,
                }),
                None => json!({ "type": "manual" }),
            },
            Some(NetworkKind::Dynamic(subnets)) => {
                let subnet = subnets.iter().find(|subnet| self.az.as_ref().is_some_and(|az| subnet.zones.contains(az)));
                let subnet = subnet.or(subnets.first());
                json!({
                    "type": "dynamic",
                    "netmask": STAND_IN,
                    "gateway": STAND_IN,
                    "dns": subnet.map(|subnet| &subnet.dns),
                    "cloud_properties": subnet.map(|subnet| &*subnet.cloud_properties.values),
                })
            }
            Some(NetworkKind::Vip { cloud_properties, .. }) => {
                json!({ "type": "vip", "cloud_properties": *cloud_properties.values })
            }
            None => json!({}),
        };
        settings["ip"] = json!(ip);
        if !network.default.is_empty() {
            settings["default"] = json!(network.default);
        }
        let labels = [&self.group, &network.name, &deployment.name].map(|name| dns_label(name));
        settings["dns_record_name"] = format!("{}.{}.{DNS_DOMAIN}", self.index, labels.join(".")).into();
        settings
    }
}

fn dns_label(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "")
}
