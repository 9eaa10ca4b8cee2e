//! What the simulator's controls report. Times are in simulated seconds.

use std::ops::Sub;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
pub struct Stats {
    pub requests: u32,
    pub logins: u32,
    pub tasks: u32,
    pub task_seconds: f64,
    pub connections: u32,
    pub refused_busy: u32,
    /// Answers with the status 429.
    pub throttled: u32,
}

/// The most that was ever under way at once.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Peaks {
    #[serde(rename = "peak_requests")]
    pub requests: u32,
    /// Queued or running.
    #[serde(rename = "peak_tasks")]
    pub tasks: u32,
}

/// What happened between two readings.
impl Sub for Stats {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            requests: self.requests - earlier.requests,
            logins: self.logins - earlier.logins,
            tasks: self.tasks - earlier.tasks,
            task_seconds: self.task_seconds - earlier.task_seconds,
            connections: self.connections - earlier.connections,
            refused_busy: self.refused_busy - earlier.refused_busy,
            throttled: self.throttled - earlier.throttled,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Power {
    On,
    Off,
    Other,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Vm {
    pub id: String,
    pub name: String,
    pub group: String,
    pub power: Power,
    pub status: i32,
    pub deployed: bool,
    pub cpus: u32,
    pub cores: u32,
    pub memory: u32,
    pub ips: Vec<String>,
    pub computer_name: String,
    pub description: String,
    pub nics: Vec<Nic>,
    /// The guest's settings under the cloud's names, in snake case.
    pub customization: Value,
    /// How many times it has been started.
    pub power_ons: u32,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Nic {
    pub index: u32,
    pub network: String,
    pub mode: String,
    pub ip: Option<String>,
    pub mac: String,
    pub adapter: String,
    pub connected: bool,
    pub primary: bool,
}

/// A vApp, deployment or resource group.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Group {
    pub id: String,
    pub name: String,
    pub description: String,
    pub vdc: String,
    pub status: i32,
    pub deployed: bool,
    pub networks: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Task {
    pub id: String,
    /// The cloud's own name for it, such as `vdcRecomposeVapp`.
    pub operation: String,
    pub group: String,
    /// How many VMs it acts on.
    pub vms: u32,
    pub status: String,
    pub started_at: Option<f64>,
    pub ended_at: Option<f64>,
}
