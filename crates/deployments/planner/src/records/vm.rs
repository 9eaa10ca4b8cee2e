//! A VM, and what it was made from.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Properties;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vm {
    /// Chosen before the cloud is asked, so that the VM can be found if the answer is lost.
    pub agent_id: Uuid,
    /// `None` is an intent: the cloud may or may not have made it.
    pub cid: Option<String>,
    pub spec: VmSpec,
    /// The SSH host key that it was given, recorded with the intent. The planner never reads it.
    pub host_public_key: Option<String>,
    /// What the cloud picked, by network.
    pub dynamic_addresses: BTreeMap<String, IpAddr>,
    pub created_at: Option<Timestamp>,
    /// Its deletion has begun, so it is never used again.
    pub doomed: bool,
    pub jobs: Jobs,
}

impl Vm {
    /// Whether the cloud has confirmed it.
    pub(crate) fn is_made(&self) -> bool {
        self.cid.is_some()
    }

    /// Its address on one of its networks, if that is known.
    pub fn ip_on(&self, nic: &Nic) -> Option<IpAddr> {
        nic.ip().or_else(|| self.dynamic_addresses.get(&nic.network).copied())
    }
}

/// All that only a new VM can change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VmSpec {
    pub stemcell: Stemcell,
    /// The zone's, the VM type's and the extensions', merged.
    pub cloud_properties: Properties,
    pub resources: Option<Resources>,
    pub env: Properties,
    pub nics: Vec<Nic>,
}

impl VmSpec {
    /// Its manual and vip addresses.
    pub fn ips(&self) -> impl Iterator<Item = IpAddr> {
        self.nics.iter().filter_map(Nic::ip)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stemcell {
    /// The manifest's `name`, or else its `os`.
    pub name: String,
    pub version: String,
    /// The cloud's image for it.
    pub image: String,
}

/// The manifest's `vm_resources`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub cpu: u32,
    pub ram_mib: u64,
    pub ephemeral_disk_mib: u64,
}

/// A VM's place on one network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nic {
    pub network: String,
    pub addressing: Addressing,
    pub dns: Vec<IpAddr>,
    /// Out of `addressable`, `dns` and `gateway`.
    pub default_for: Vec<String>,
    /// The subnet's.
    pub cloud_properties: Properties,
}

impl Nic {
    /// `None` on a dynamic network.
    pub fn ip(&self) -> Option<IpAddr> {
        match self.addressing {
            Addressing::Manual { ip, .. } | Addressing::Vip { ip } => Some(ip),
            Addressing::Dynamic => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressing {
    Manual { ip: IpAddr, prefix_len: u8, gateway: IpAddr },
    Dynamic,
    Vip { ip: IpAddr },
}

/// What a guest has of its jobs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jobs {
    /// Of the installed files. `None` if there are none, or only some.
    pub digest: Option<String>,
    pub run: Run,
    /// They were started, and their `post-deploy` scripts have not run since.
    pub post_deploy_due: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Run {
    #[default]
    Stopped,
    /// A start or a stop failed or was cut off.
    Unsure,
    Running,
}
