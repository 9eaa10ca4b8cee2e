//! A deploy's requests in the words of BOSH's director.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};
use vmuster_cpi::{Metadata, NewVm};

use crate::{Addressing, Marks, NetworkRequest, Properties, VmRequest};

/// Where a director would give its name.
const DIRECTOR: &str = "vmuster";

/// `sized` is what the CPI made of the request's `resources`.
pub(super) fn new_vm(request: &VmRequest, sized: Properties) -> NewVm {
    let Marks { deployment, group, tags, .. } = &request.marks;
    let whole = format!("{DIRECTOR}-{deployment}-{group}");
    let groups = json!([
        DIRECTOR,
        deployment,
        group,
        format!("{DIRECTOR}-{deployment}"),
        format!("{deployment}-{group}"),
        whole
    ]);
    let mut identity = Properties::from_iter([("group".into(), whole.into()), ("groups".into(), groups)]);
    if !tags.is_empty() {
        identity.insert("tags".into(), json!(tags));
    }
    NewVm {
        agent_id: request.agent_id.clone(),
        stemcell: request.image.id.clone(),
        stemcell_version: request.image.api_version,
        cloud_properties: Properties::clone(&request.cloud_properties).into_iter().chain(sized).collect(),
        networks: request.networks.iter().map(|each| (each.name.clone(), network(each))).collect(),
        disks: request.disks.clone(),
        env: Properties::clone(&request.env),
        identity,
        receipt: None,
    }
}

fn network(request: &NetworkRequest) -> Value {
    let mut network = match request.addressing {
        Addressing::Manual { ip, prefix_len, gateway } => {
            // `prefix` is that of what the VM is given, which is one address.
            let prefix = if ip.is_ipv4() { "32" } else { "128" };
            json!({ "type": "manual", "ip": ip, "prefix": prefix, "netmask": netmask(ip, prefix_len), "gateway": gateway })
        }
        Addressing::Dynamic => json!({ "type": "dynamic" }),
        Addressing::Vip { ip } => json!({ "type": "vip", "ip": ip }),
    };
    network["cloud_properties"] = Properties::clone(&request.cloud_properties).into();
    if !request.dns.is_empty() {
        network["dns"] = json!(request.dns);
    }
    if !request.default_for.is_empty() {
        network["default"] = json!(request.default_for);
    }
    network
}

fn netmask(ip: IpAddr, length: u8) -> IpAddr {
    match ip {
        IpAddr::V4(_) => Ipv4Addr::from_bits(!u32::MAX.unbounded_shr(length.into())).into(),
        IpAddr::V6(_) => Ipv6Addr::from_bits(!u128::MAX.unbounded_shr(length.into())).into(),
    }
}

pub(super) fn vm_metadata(marks: &Marks) -> Metadata {
    let Marks { group, id, index, .. } = marks;
    let (index, name) = (index.to_string(), format!("{group}/{id}"));
    metadata(marks, "created_at", &[("id", id), ("job", group), ("index", &index), ("name", &name)])
}

pub(super) fn disk_metadata(marks: &Marks) -> Metadata {
    metadata(marks, "attached_at", &[("instance_id", &marks.id), ("instance_index", &marks.index.to_string())])
}

/// A tag cannot replace one of the standard entries.
fn metadata(marks: &Marks, time_key: &str, own: &[(&str, &str)]) -> Metadata {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let shared =
        [("director", DIRECTOR), ("deployment", &marks.deployment), ("instance_group", &marks.group), (time_key, &now)];
    let standard = shared.iter().chain(own).map(|&(key, value)| (key.to_owned(), value.to_owned()));
    marks.tags.clone().into_iter().chain(standard).collect()
}
