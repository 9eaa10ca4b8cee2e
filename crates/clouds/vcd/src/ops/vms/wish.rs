//! What a caller wants a VM to be.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::choices;
use crate::{
    Allocation, BootOptions, Customization, DiskSlot, Error, MediaId, MetadataWish, NetworkKind, Nic, Nics, Power,
    Properties, Result, Source, Subject,
};

#[derive(Clone, Debug)]
pub struct NewVm {
    pub name: String,
    pub source: Source,
    pub accept_eulas: bool,
    pub wish: VmWish,
}

/// A `None` leaves that setting as the template or the VM has it.
#[derive(Clone, Debug, Default)]
pub struct VmWish {
    pub description: Option<String>,
    pub cpus: Option<i64>,
    pub cores_per_socket: Option<i64>,
    pub memory_mb: Option<i64>,
    pub cpu_hot_add: Option<bool>,
    pub memory_hot_add: Option<bool>,
    pub nested_virtualization: Option<bool>,
    pub cpu_allocation: Allocation,
    pub memory_allocation: Allocation,
    pub os_type: Option<String>,
    pub hardware_version: Option<String>,
    pub firmware: Option<String>,
    pub boot: BootOptions,
    pub media: Option<Media>,
    pub storage_profile: Option<String>,
    /// A policy's URN, or empty for none.
    pub sizing_policy: Option<String>,
    pub placement_policy: Option<String>,
    /// Makes a new linked clone a full one, so that its disks can grow.
    pub consolidate: bool,
    /// Disks that are not listed stay as they are.
    pub disks: Vec<InternalDiskWish>,
    /// All of the independent disks.
    pub attached_disks: Option<Vec<Attachment>>,
    pub properties: Option<Properties>,
    /// Keys that are not listed stay as they are, and an empty value removes its key.
    pub extra_config: BTreeMap<String, String>,
    pub metadata: Option<MetadataWish>,
    pub security_tags: Option<BTreeSet<String>>,
    /// All of the VM's NICs, in slot order.
    pub nics: Option<Vec<NicWish>>,
    pub customization: Customization,
    /// Restart the VM so that guest customization runs again.
    pub force_customization: bool,
    pub power: Option<Power>,
    /// Fail rather than stop a running VM for a change that needs it off.
    pub keep_running: bool,
}

/// What is in the CD drive.
#[derive(Clone, Debug)]
pub enum Media {
    Nothing,
    Id(MediaId),
    InCatalog { catalog: String, name: String },
}

#[derive(Clone, Debug)]
pub struct InternalDiskWish {
    pub slot: DiskSlot,
    pub presence: Presence,
    pub size_mb: i64,
    pub iops: Option<i64>,
    pub storage_profile: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The VM must already have the disk.
    Existing,
    Added,
    Removed,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    /// The name of an independent disk.
    pub name: String,
    pub bus: i64,
    pub unit: i64,
}

#[derive(Clone, Debug, Default)]
pub struct NicWish {
    /// `None` for a NIC that is attached to nothing.
    pub network: Option<String>,
    /// The kind that the network is expected to be.
    pub kind: Option<NetworkKind>,
    pub connected: bool,
    pub primary: bool,
    pub mode: String,
    pub ip: Option<String>,
    pub secondary_mode: Option<String>,
    pub secondary_ip: Option<String>,
    pub mac: Option<String>,
    pub adapter: Option<String>,
}

/// The cores per socket after a change to `cpus`: the most that are no more than now and fill whole sockets.
pub fn cores_for(cpus: i64, cores_now: i64) -> i64 {
    (1..=cores_now.min(cpus)).rev().find(|cores| cpus % cores == 0).unwrap_or(1)
}

impl VmWish {
    /// Refuses a network that the vApp lacks, before it can fail a task that other VMs share.
    pub(in crate::ops) fn check_networks(&self, vapp: &str, networks: &[(&str, NetworkKind)]) -> Result<()> {
        for (position, nic) in self.nics.iter().flatten().enumerate() {
            let Some(name) = &nic.network else { continue };
            let problem = match (networks.iter().find(|(known, _)| known == name).map(|(_, kind)| kind), nic.kind) {
                (Some(NetworkKind::Vapp), Some(NetworkKind::Org)) => {
                    format!("{name:?} is a vApp network, not an organization network")
                }
                (Some(NetworkKind::Org), Some(NetworkKind::Vapp)) => {
                    format!("{name:?} is an organization network, not a vApp network")
                }
                (Some(_), _) => continue,
                (None, _) => format!(
                    "there is no network {name:?} in vApp {vapp:?}; it has {}",
                    choices(networks.iter().map(|(name, _)| *name))
                ),
            };
            return Err(Error::invalid(Subject::Nic(position), problem));
        }
        Ok(())
    }

    /// The section that meets the wish and keeps, of the NICs that stay, all that it does not mention.
    pub(super) fn nics_over(&self, now: &Nics) -> Option<Nics> {
        let wishes = self.nics.as_ref()?;
        let mut spare_slots = now.all.last().map_or(0, |nic| nic.slot + 1)..;
        let mut nics = Nics { primary: now.primary, all: Vec::new() };
        for (position, wish) in wishes.iter().enumerate() {
            let blank = || Nic { slot: spare_slots.next().unwrap_or_default(), ..Nic::default() };
            nics.all.push(wish.over(now.all.get(position).cloned().unwrap_or_else(blank)));
        }
        let asked = wishes.iter().position(|wish| wish.primary).map(|position| &nics.all[position]);
        let kept = || nics.all.iter().find(|nic| nic.slot == now.primary);
        nics.primary = asked.or_else(kept).or(nics.all.first()).map_or(now.primary, |nic| nic.slot);
        Some(nics)
    }
}

impl NicWish {
    fn over(&self, now: Nic) -> Nic {
        let network = self.network.clone();
        let same_network = network == now.network;
        // An address stays while its network and mode do, and when it is pinned by a change to MANUAL.
        let address = |asked: &Option<String>, mode: &str, mode_now: &str, address_now: String| {
            let stays = same_network && (mode == mode_now || mode == "MANUAL");
            let spelt_alike =
                |asked: &String| asked.parse::<std::net::IpAddr>().is_ok_and(|ip| Ok(ip) == address_now.parse());
            match asked {
                Some(asked) if !spelt_alike(asked) => asked.clone(),
                Some(_) => address_now,
                None if stays => address_now,
                None => String::new(),
            }
        };
        let in_any_case = |asked: &Option<String>, now: String| {
            asked.clone().filter(|asked| !asked.eq_ignore_ascii_case(&now)).unwrap_or(now)
        };
        let secondary_mode = match &self.secondary_mode {
            Some(mode) if !(mode == "NONE" && now.secondary_mode.is_empty()) => mode.clone(),
            _ => now.secondary_mode.clone(),
        };
        Nic {
            slot: now.slot,
            // Without a network, the server decides what "connected" shows.
            connected: if network.is_none() && same_network && !now.mode.is_empty() {
                now.connected
            } else {
                self.connected
            },
            network,
            ip: address(&self.ip, &self.mode, &now.mode, now.ip),
            mode: self.mode.clone(),
            secondary_ip: address(&self.secondary_ip, &secondary_mode, &now.secondary_mode, now.secondary_ip),
            secondary_mode,
            mac: in_any_case(&self.mac, now.mac),
            adapter: in_any_case(&self.adapter, now.adapter),
        }
    }
}
