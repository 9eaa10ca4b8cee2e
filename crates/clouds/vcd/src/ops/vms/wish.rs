//! What a caller wants a VM to be.

use crate::error::choices;
use crate::{Customization, Error, NetworkKind, Nic, Nics, Power, Result, Source, Subject, Vapp};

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
    /// All of the VM's NICs, in slot order.
    pub nics: Option<Vec<NicWish>>,
    pub customization: Customization,
    /// Restart the VM so that guest customization runs again.
    pub force_customization: bool,
    pub power: Option<Power>,
    /// Fail rather than stop a running VM for a change that needs it off.
    pub keep_running: bool,
}

#[derive(Clone, Debug, Default)]
pub struct NicWish {
    /// `None` for a NIC that is attached to nothing.
    pub network: Option<(NetworkKind, String)>,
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
    pub(super) fn check_networks(&self, vapp: &Vapp) -> Result<()> {
        for (position, nic) in self.nics.iter().flatten().enumerate() {
            let Some((kind, name)) = &nic.network else { continue };
            let problem = match (vapp.network_named(name).map(|network| network.kind), kind) {
                (Some(NetworkKind::Vapp), NetworkKind::Org) => {
                    format!("{name:?} is a vApp network, not an organization network")
                }
                (Some(NetworkKind::Org), NetworkKind::Vapp) => {
                    format!("{name:?} is an organization network, not a vApp network")
                }
                (Some(_), _) => continue,
                (None, _) => {
                    let known = choices(vapp.networks.iter().map(|network| network.name.as_str()));
                    format!("there is no network {name:?} in vApp {:?}; it has {known}", vapp.name)
                }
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
        let network = self.network.as_ref().map(|(_, name)| name.clone());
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
