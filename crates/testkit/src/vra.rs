//! Configurations for the simulated vRealize Automation, and its controls.

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::simulator::Power;
use crate::{Config, Simulator, merged, wait_for};

/// The part of a world file that hands out addresses of this machine.
pub const LOOPBACK_NETWORK: &str = "[network]\nsubnet = \"127.7.0.0/16\"\n\
                                    pool = [\"127.7.0.10\", \"127.7.0.250\"]\ndhcp = [\"127.7.1.10\", \"127.7.1.250\"]\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Seven,
    Eight,
}

impl Version {
    /// The simulator's name for it.
    pub fn cloud(self) -> &'static str {
        if self == Self::Seven { "vra7" } else { "vra8" }
    }

    /// Of the deployment in [`config`](Self::config).
    pub fn address(self) -> &'static str {
        if self == Self::Seven { "vra7_deployment.it" } else { "vra_deployment.it" }
    }

    /// The arguments with which no limit ever ends a wait.
    pub fn patient(self) -> Value {
        const LONG: &str = "900000h";
        let own = match self {
            Self::Seven => json!({"wait_timeout": 100_000_000}),
            Self::Eight => json!({"timeouts": {"create": LONG, "update": LONG, "delete": LONG}}),
        };
        merged(own, json!({"address_timeout": 1_000_000_000}))
    }

    /// A deployment of a catalog item, with further arguments.
    pub fn config(self, item: &str, arguments: Value) -> Config {
        if self == Self::Seven {
            return Config::default().with(self.address(), merged(json!({"catalog_item_name": item}), arguments));
        }
        let own = json!({
            "name": if arguments.get("count").is_some() { "it-${count.index}" } else { "it" },
            "project_id": "${data.vra_project.lab.id}",
            "catalog_item_id": "${data.vra_catalog_item.item.id}",
        });
        Config::default()
            .with_data("vra_project.lab", json!({"name": "lab"}))
            .with_data("vra_catalog_item.item", json!({"name": item}))
            .with(self.address(), merged(own, arguments))
    }
}

/// The arguments of vRA 7 that give a component so many machines with these properties, as a map or as a block.
pub fn component(as_map: bool, name: &str, machines: u32, properties: Value) -> Value {
    if !as_map {
        let block = json!({"component_name": name, "cluster": machines, "configuration": properties});
        return json!({"resource_configuration": [block]});
    }
    let properties = merged(properties, json!({"_cluster": machines}));
    let dotted = properties.as_object().into_iter().flatten().map(|(key, it)| (format!("{name}.{key}"), it.clone()));
    json!({"resource_configuration": dotted.collect::<Value>()})
}

#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    pub id: String,
    /// Such as `provision` or `scale-out`.
    pub action: String,
    pub status: String,
    pub description: Option<String>,
    pub reasons: Option<String>,
    /// Its data or its inputs.
    pub sent: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Machine {
    pub name: String,
    /// The name of its deployment.
    pub group: String,
    pub component: String,
    pub power: Power,
    pub cpus: u32,
    pub memory: u32,
    pub storage: u32,
    pub description: Option<String>,
    pub properties: BTreeMap<String, Value>,
    /// Those that it has, whether vRA shows them yet or not.
    pub ips: Vec<String>,
    /// When any field first showed a routable address, in simulated seconds.
    pub address_shown_at: Option<f64>,
    /// When the machine's own field did.
    pub primary_shown_at: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Deployment {
    pub id: String,
    pub name: String,
    pub description: String,
    pub owner: String,
    /// Of its catalog item or blueprint.
    pub version: Option<String>,
    pub lease_end: Option<String>,
}

impl Simulator {
    /// Oldest first.
    pub fn vra_requests(&self) -> Result<Vec<Request>> {
        self.get("/requests")
    }

    pub fn vra_machines(&self) -> Result<Vec<Machine>> {
        self.get("/vms")
    }

    pub fn vra_deployments(&self) -> Result<Vec<Deployment>> {
        self.get("/groups")
    }

    /// Runs a data collection, which shows the addresses that guests report.
    pub fn collect(&self) -> Result<()> {
        self.change(Method::POST, "/collections", None)
    }

    /// Replaces the rules that decide what becomes of a request.
    pub fn set_rules(&self, rules: &Value) -> Result<()> {
        self.change(Method::PUT, "/rules", Some(rules))
    }

    pub fn wait_for_approval(&self) -> Result<Request> {
        wait_for("a request that needs approval", || {
            Ok(self.vra_requests()?.into_iter().find(|request| request.status == "awaiting-approval"))
        })
    }

    pub fn approve(&self, request: &Request) -> Result<()> {
        self.change(Method::POST, &format!("/requests/{}/approve", request.id), None)
    }
}
