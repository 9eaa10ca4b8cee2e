//! The controls of the simulated vRealize Automation.

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::simulator::Power;
use crate::{Simulator, wait_for};

/// The part of a world file that hands out addresses of this machine.
pub const LOOPBACK_NETWORK: &str = "[network]\nsubnet = \"127.7.0.0/16\"\n\
                                    pool = [\"127.7.0.10\", \"127.7.0.250\"]\ndhcp = [\"127.7.1.10\", \"127.7.1.250\"]\n";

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
    pub component: String,
    pub power: Power,
    pub cpus: u32,
    pub memory: u32,
    pub storage: u32,
    pub description: Option<String>,
    pub properties: BTreeMap<String, Value>,
    /// Those that it has, whether vRA shows them yet or not.
    pub ips: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Deployment {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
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
