//! Configurations in the words of each provider.

use serde_json::{Value, json};
use vmuster_testkit::Config;
use vmuster_testkit::vra::Version;

/// A world in which addresses show at once, so that both providers see the same.
pub(super) const SETTLED: &str = "server.collection = 'immediate'";

const CONTENT: &str = "\
formatVersion: 1
inputs:
  size: {type: integer, default: 1}
resources:
  node:
    type: Cloud.Machine
    properties:
      cpuCount: $${input.size}
      networks: [{assignment: static}]
";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Blocks,
    Map,
    Eight,
}

impl Form {
    pub(super) fn provider(self) -> &'static str {
        if self == Self::Map { "vra7-legacy" } else { self.local_name() }
    }

    /// The official provider's name and version.
    pub(super) fn release(self) -> (&'static str, &'static str) {
        match self {
            Self::Blocks => ("vmware/vra7", "3.0.15"),
            Self::Map => ("vmware/vra7", "0.5.0"),
            Self::Eight => ("vmware/vra", "0.17.3"),
        }
    }

    pub(super) fn local_name(self) -> &'static str {
        if self == Self::Eight { "vra" } else { "vra7" }
    }

    pub(super) fn version(self) -> Version {
        if self == Self::Eight { Version::Eight } else { Version::Seven }
    }

    /// What vmuster has beyond the official provider: attributes, values that that one leaves empty, and a nonce.
    pub(super) fn additions(self) -> Vec<&'static str> {
        let all = [".it.ip_address", ".it.ip_addresses", ".it.machines", ".it.address_timeout", ".it.power_state"];
        let own: &[&str] = match self {
            Self::Blocks => &[".it.owner", ".__vmuster_request", ".NETWORK_LIST.", ".DISK_VOLUMES."],
            Self::Map => &[
                ".it.owner",
                ".__vmuster_request",
                ".it.deployment_id",
                ".it.businessgroup_id",
                ".it.businessgroup_name",
            ],
            Self::Eight => &[],
        };
        [&all, own].concat()
    }

    /// So many deployments, beside a data source that only the official provider has, if it has one.
    pub(super) fn fleet(self, size: u32) -> Config {
        let deployments = self.version().config("CentOS-static", json!({"count": size}));
        if self != Self::Eight {
            return deployments;
        }
        let version = json!({"blueprint_id": "${data.vra_blueprint.it.id}", "id": "1"});
        deployments
            .with_data("vra_blueprint.it", json!({"name": "CentOS-static"}))
            .with_data("vra_blueprint_version.it", version)
    }

    /// `Three-tier`, with so many web servers of so many CPUs.
    pub(super) fn three_tier(self, servers: u32, cpus: u32) -> Config {
        let arguments = match self {
            // The official provider reads a block for every component, so a clean plan needs them all.
            Self::Blocks => json!({"resource_configuration": [
                {"component_name": "web", "cluster": servers, "configuration": {"cpu": cpus}},
                {"component_name": "app", "configuration": {"memory": 2048}},
                {"component_name": "db", "configuration": {"storage": 20, "tier": "gold"}},
            ]}),
            Self::Map => {
                json!({"resource_configuration": {"web._cluster": servers, "web.cpu": cpus, "db.tier": "gold"}})
            }
            Self::Eight => json!({"inputs": {"web_count": servers, "cpu": cpus, "note": "R&D <é>"}}),
        };
        self.version().config("Three-tier", arguments)
    }

    /// What the two providers hand to each other.
    pub(super) fn configs(self) -> Vec<(&'static str, Config)> {
        let version = self.version();
        // The order of a cluster's `instances` has a check of its own.
        let servers = if self == Self::Blocks { 1 } else { 2 };
        let three_tier =
            |arguments: Value| ("three tiers", self.three_tier(servers, 2).with(version.address(), arguments));
        let one = |arguments| version.config("CentOS-static", arguments);
        let described = json!({
            "description": "A shop", "reasons": "To sell", "businessgroup_name": "lab", "wait_timeout": 20,
            "deployment_configuration": {"site": "north"},
        });
        match self {
            Self::Blocks => vec![three_tier(described), ("an item as it comes", one(json!({})))],
            Self::Map => {
                let keys = json!({"CentosOS.memory": 2048, "CentosOS.ip_address": "", "CentosOS.name": ""});
                vec![three_tier(described), ("keys to fill in", one(json!({"resource_configuration": keys})))]
            }
            Self::Eight => {
                let blueprint = json!({
                    "catalog_item_id": null, "blueprint_id": "${data.vra_blueprint.it.id}", "blueprint_version": "1",
                    "description": "A shop", "inputs": {"memory": 2048},
                });
                let content = json!({"catalog_item_id": null, "blueprint_content": CONTENT, "inputs": {"size": 2}});
                let with = |arguments| one(json!({})).with(version.address(), arguments);
                vec![
                    three_tier(json!({"description": "A shop", "catalog_item_version": "1", "expand_project": true})),
                    ("a blueprint", with(blueprint).with_data("vra_blueprint.it", json!({"name": "CentOS-static"}))),
                    ("a blueprint's text", with(content)),
                ]
            }
        }
    }
}
