//! The entities of the JSON API.

use serde_json::{Value, json};
use uuid::Uuid;

use super::View;
use crate::addresses::Subnet;
use crate::vcd::model::{Dns, EDGE_GATEWAY, NetworkKind, OrgNetwork, Policy, Vdc};
use crate::vcd::refs::{Kind, Ref};

fn reference(entity: Ref, name: &str) -> Value {
    json!({ "id": entity.urn(), "name": name })
}

fn subnet(subnet: &Subnet, dns: &Dns) -> Value {
    let ranges = subnet.pools.iter().map(|pool| json!({ "startAddress": pool.start(), "endAddress": pool.end() }));
    json!({
        "gateway": subnet.gateway,
        "prefixLength": subnet.net.prefix_len(),
        "dnsServer1": dns.first,
        "dnsServer2": dns.second,
        "dnsSuffix": dns.suffix,
        "enabled": true,
        "ipRanges": { "values": ranges.collect::<Vec<_>>() },
    })
}

impl View<'_> {
    pub(crate) fn policy_json(self, policy: Policy) -> Value {
        let site = &self.vcd.site;
        json!({
            "id": site.policy_ref(policy).urn(),
            "name": policy.name,
            "description": "",
            "policyType": "VdcVmPolicy",
            "isSizingOnly": policy.is_sizing,
            "isVgpuPolicy": false,
            "cpuCount": policy.sizes.map(|sizes| sizes.cpus),
            "coresPerSocket": policy.sizes.map(|sizes| sizes.cores),
            "memory": policy.sizes.map(|sizes| sizes.memory_mb),
            "pvdcId": (!policy.is_sizing).then(|| site.provider_vdc().urn()),
        })
    }

    pub(crate) fn network_json(network: &OrgNetwork) -> Value {
        let vdc = reference(Kind::Vdc.of(network.vdc.id), &network.vdc.name);
        let mut subnets = vec![subnet(&network.scope.subnet, &network.scope.dns)];
        subnets.extend(network.secondary.iter().map(|secondary| subnet(secondary, &Dns::default())));
        json!({
            "id": Kind::Network.of(network.id).urn(),
            "name": network.name,
            "description": "",
            "status": "REALIZED",
            "ownerRef": vdc,
            "orgVdc": vdc,
            "orgVdcIsNsxTBacked": true,
            "networkType": match network.kind {
                NetworkKind::Routed => "NAT_ROUTED",
                NetworkKind::Isolated => "ISOLATED",
                NetworkKind::Direct => "DIRECT",
            },
            "connection": (network.kind == NetworkKind::Routed).then(|| json!({
                "routerRef": reference(network.vdc.edge_gateway(), EDGE_GATEWAY),
                "connectionType": "INTERNAL",
                "connectionTypeValue": "INTERNAL",
            })),
            "subnets": { "values": subnets },
            "enableDualSubnetNetwork": network.secondary.is_some(),
            "guestVlanTaggingAllowed": false,
            "routeAdvertised": false,
            "shared": false,
        })
    }

    pub(crate) fn edge_gateway_json(self, vdc: &Vdc) -> Value {
        let (org, owner) = (&self.vcd.site.org, reference(Kind::Vdc.of(vdc.id), &vdc.name));
        json!({
            "id": vdc.edge_gateway().urn(),
            "name": EDGE_GATEWAY,
            "description": "",
            "status": "REALIZED",
            "ownerRef": owner,
            "orgVdc": owner,
            "orgRef": reference(Kind::Org.of(org.id), &org.name),
            "gatewayBacking": { "gatewayType": "NSXT_BACKED" },
        })
    }

    /// A VM as the holder of a security tag.
    pub(crate) fn tagged_json(self, vm: Uuid) -> Value {
        self.vcd.inventory.vm(vm).map_or(Value::Null, |(vapp, vm)| {
            json!({
                "entityType": "vm",
                "id": Kind::Vm.of(vm.id).urn(),
                "name": vm.name,
                "parentRef": reference(Kind::Vapp.of(vapp.id), &vapp.name),
                "ownerRef": reference(Kind::Vdc.of(vapp.vdc.id), &vapp.vdc.name),
            })
        })
    }
}
