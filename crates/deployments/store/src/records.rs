//! What the store keeps besides instances. The serialized form of these types is part of its format.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use vmuster_planner::{Disk, Instance};

use crate::Error;

/// What a deployment was last given.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deployment {
    pub name: String,
    pub cloud: CloudChoice,
    /// The image for any stemcell that `images` lacks.
    pub default_image: Option<String>,
    /// By the word that `--image` gave for the stemcell.
    pub images: BTreeMap<String, String>,
    pub releases: Vec<PathBuf>,
    pub vms_only: bool,
    /// YAML, after ops files and variables.
    pub manifest: String,
    /// YAML, after variables.
    pub cloud_configs: Vec<String>,
    /// What its guests accept for SSH.
    pub client_key: Option<KeyPair>,
    /// A digest of all that the installed files were rendered from. `None` unless every instance has those files.
    pub render_inputs: Option<String>,
    /// The manifest's, for each group that has any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, BTreeMap<String, String>>,
    /// The groups whose VMs may still have other tags, each with the names that those had.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stale_tags: BTreeMap<String, BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leaks: Vec<Leak>,
}

/// A VM or a disk that a cloud may have made without telling its id, until the user has seen to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leak {
    /// The VM's agent id, or the disk's token.
    pub token: Uuid,
    /// It may be deleted by now.
    pub instance: Uuid,
    /// One sentence, with all that is known to find it by.
    pub description: String,
}

/// `--cloud` and `--cloud-option`.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CloudChoice {
    pub name: String,
    pub options: BTreeMap<String, String>,
    /// The driver's word for the endpoint that holds the VMs and disks, where credentials could lead to another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
}

/// In OpenSSH's formats.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyPair {
    pub private: String,
    pub public: String,
}

/// A disk that no instance has. It outlives its deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orphan {
    pub disk: Disk,
    pub cloud: CloudChoice,
    pub deployment: String,
    pub group: String,
    pub instance: Uuid,
    pub zone: Option<String>,
    pub orphaned_at: Timestamp,
}

impl Orphan {
    /// A disk that `instance` parts with now.
    pub fn new(disk: Disk, instance: &Instance, deployment: &Deployment) -> Self {
        Self {
            disk,
            cloud: deployment.cloud.clone(),
            deployment: deployment.name.clone(),
            group: instance.group.clone(),
            instance: instance.id,
            zone: instance.zone.clone(),
            orphaned_at: Timestamp::now(),
        }
    }
}

/// An image that was uploaded to a cloud.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stemcell {
    /// A [`CloudChoice::name`].
    pub cloud: String,
    pub name: String,
    pub os: Option<String>,
    pub version: String,
    pub cid: String,
    pub api_version: Option<u32>,
}

pub(crate) fn encode(record: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(record).map_err(|cause| Error::Database(cause.to_string()))
}

/// Reads a row of a key and a record. serde's own message is left out, since it may quote a secret.
pub(crate) fn decode<T: DeserializeOwned>(kind: &str, [key, record]: &[String; 2]) -> Result<T, Error> {
    serde_json::from_str(record).map_err(|cause| Error::Damaged {
        subject: format!("{kind} {key}"),
        cause: format!("it cannot be read past column {}", cause.column()),
    })
}

// These hold secrets, so they show only what names them.

impl fmt::Debug for Deployment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deployment").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for CloudChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CloudChoice").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for KeyPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyPair").field("public", &self.public).finish_non_exhaustive()
    }
}
