//! What is written down about a VM. Later releases must read it, so fields are only ever added, with defaults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ImageKind;
use crate::network::Nic;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vm {
    pub zone: Option<String>,
    /// Whose it is, for people who look into the folder.
    pub labels: BTreeMap<String, String>,
    pub image: ImageKind,
    pub hardware: Hardware,
    pub nics: Vec<Nic>,
    /// The attached persistent disks, each with its hot-plug slot.
    pub disks: BTreeMap<String, u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hardware {
    pub cpus: u64,
    pub ram_mib: u64,
    /// Space that ends with the VM: added to the root disk, or a disk of its own where the image has no root disk.
    pub scratch_mib: u64,
    /// Whether the guest may open connections through the host.
    pub egress: bool,
}
