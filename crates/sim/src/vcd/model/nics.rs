//! Network cards and the addresses that they hold.

use std::collections::HashMap;
use std::net::Ipv4Addr;

use uuid::Uuid;

use super::site::Site;
use super::status::Status;
use super::vapp::VappNetwork;
use super::vm::Vm;
use crate::addresses::{AddressSpace, Refusal, Want};
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};

/// The network name of a NIC that is attached to nothing.
pub(crate) const NO_NETWORK: &str = "none";
const DEFAULT_ADAPTER: &str = "VMXNET3";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddressMode {
    Pool,
    Dhcp,
    Manual(Ipv4Addr),
    None,
}

impl AddressMode {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Pool => "POOL",
            Self::Dhcp => "DHCP",
            Self::Manual(_) => "MANUAL",
            Self::None => "NONE",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Nic {
    pub index: u32,
    pub network: String,
    pub mode: AddressMode,
    pub connected: bool,
    pub mac: String,
    pub adapter: &'static str,
    address: Option<Address>,
}

#[derive(Clone, Copy)]
struct Address {
    space: Uuid,
    ip: Ipv4Addr,
    /// A DHCP address shows only once the guest has reported it.
    known_from: Seconds,
}

/// A whole `NetworkConnectionSection`, as sent.
pub(crate) struct NicsRequest {
    pub primary: u32,
    pub nics: Vec<NicRequest>,
}

pub(crate) struct NicRequest {
    pub index: u32,
    pub network: String,
    pub mode: AddressMode,
    pub connected: bool,
    pub mac: Option<String>,
    pub adapter: Option<&'static str>,
}

impl Nic {
    pub(super) fn unconnected() -> Self {
        Self {
            index: 0,
            network: NO_NETWORK.to_owned(),
            mode: AddressMode::None,
            connected: false,
            mac: "00:50:56:00:00:01".to_owned(),
            adapter: DEFAULT_ADAPTER,
            address: None,
        }
    }

    pub(crate) fn ip(&self, now: Seconds) -> Option<Ipv4Addr> {
        self.address.filter(|address| address.known_from <= now).map(|address| address.ip)
    }

    /// A request for the NIC as it is.
    pub(super) fn as_request(&self) -> NicRequest {
        let Self { index, mode, connected, .. } = *self;
        NicRequest { index, network: self.network.clone(), mode, connected, mac: None, adapter: None }
    }
}

impl NicsRequest {
    pub(super) fn changes_an_adapter_of(&self, nics: &[Nic]) -> bool {
        let differs =
            |new: &NicRequest, old: &Nic| new.index == old.index && new.adapter.is_some_and(|a| a != old.adapter);
        self.nics.iter().any(|new| nics.iter().any(|old| differs(new, old)))
    }
}

/// Hands out IP and MAC addresses.
pub(super) struct Addressing {
    spaces: HashMap<Uuid, AddressSpace>,
    macs: u32,
    dhcp_delay: Seconds,
}

impl Addressing {
    pub(super) fn new(site: &Site, dhcp_delay: Seconds) -> Self {
        let spaces = site.networks.iter().map(|network| (network.space, AddressSpace::new(&network.subnet)));
        Self { spaces: spaces.collect(), macs: 0x01_00_00, dhcp_delay }
    }

    pub(super) fn fresh_mac(&mut self) -> String {
        self.macs += 1;
        let [_, a, b, c] = self.macs.to_be_bytes();
        format!("00:50:56:{a:02x}:{b:02x}:{c:02x}")
    }

    fn space_of(&mut self, network: &VappNetwork) -> &mut AddressSpace {
        self.spaces.entry(network.space()).or_insert_with(|| AddressSpace::new(&network.parent.subnet))
    }

    /// Drops the addresses behind the fence of a network that is gone for good.
    pub(super) fn forget(&mut self, network: &VappNetwork) {
        self.spaces.remove(&network.fenced_space());
    }

    pub(super) fn release(&mut self, nics: &[Nic]) {
        for address in nics.iter().filter_map(|nic| nic.address) {
            if let Some(space) = self.spaces.get_mut(&address.space) {
                space.release(address.ip);
            }
        }
    }

    /// Undoes a [`release`](Self::release). Nothing may have kept an address in between.
    pub(super) fn reclaim(&mut self, nics: &[Nic]) {
        for address in nics.iter().filter_map(|nic| nic.address) {
            if let Some(space) = self.spaces.get_mut(&address.space) {
                let taken = space.take(Want::Exactly(address.ip));
                debug_assert_eq!(taken, Ok(address.ip));
            }
        }
    }

    /// The NICs that result from `wanted`, holding their addresses. On failure `old` keeps its own.
    pub(super) fn rewire(&mut self, old: &[Nic], wanted: &[NicRequest], networks: &[VappNetwork]) -> Result<Vec<Nic>> {
        let mut nics = wanted.iter().map(|request| self.wire(request, old, networks)).collect::<Result<Vec<_>>>()?;
        self.release(old);
        self.reclaim(&nics);
        if let Err(error) = self.assign_static(&mut nics, networks) {
            self.release(&nics);
            self.reclaim(old);
            return Err(error);
        }
        Ok(nics)
    }

    /// A NIC keeps its address while its network and mode stay the same.
    fn wire(&mut self, request: &NicRequest, old: &[Nic], networks: &[VappNetwork]) -> Result<Nic> {
        let NicRequest { index, mode, connected, .. } = *request;
        let name = &request.network;
        let network = networks.iter().find(|network| network.name == *name);
        if network.is_none() && (name != NO_NETWORK || mode != AddressMode::None) {
            let mode = mode.word();
            return Err(ApiError::bad_request(format!(
                "The entity network \"{name}\" does not exist in the vApp (NIC {index}, mode {mode})."
            )));
        }
        let old = old.iter().find(|nic| nic.index == index);
        let address = old.filter(|old| old.mode == mode).and_then(|old| old.address);
        Ok(Nic {
            index,
            network: name.clone(),
            mode,
            connected,
            mac: request.mac.clone().or(old.map(|old| old.mac.clone())).unwrap_or_else(|| self.fresh_mac()),
            adapter: request.adapter.or(old.map(|old| old.adapter)).unwrap_or(DEFAULT_ADAPTER),
            address: address.filter(|address| network.is_some_and(|network| network.space() == address.space)),
        })
    }

    fn assign_static(&mut self, nics: &mut [Nic], networks: &[VappNetwork]) -> Result<()> {
        let mut lacking: Vec<_> = nics.iter_mut().filter(|nic| nic.address.is_none()).collect();
        // Chosen addresses first, so that the pool does not give one of them away.
        lacking.sort_by_key(|nic| nic.mode == AddressMode::Pool);
        for nic in lacking {
            let want = match nic.mode {
                AddressMode::Pool => Want::Pool,
                AddressMode::Manual(ip) => Want::Exactly(ip),
                AddressMode::Dhcp | AddressMode::None => continue,
            };
            let Some(network) = network_of(nic, networks) else { continue };
            let ip = self.space_of(network).take(want).map_err(|refusal| refused(&refusal, network))?;
            nic.address = Some(Address { space: network.space(), ip, known_from: 0.0 });
        }
        Ok(())
    }

    /// Gives a running guest its DHCP addresses, and takes them from a stopped one.
    pub(super) fn settle_dhcp(&mut self, vm: &mut Vm, networks: &[VappNetwork], now: Seconds) {
        let reports = vm.status == Status::POWERED_ON && vm.hardware.tools;
        for nic in vm.nics.iter_mut().filter(|nic| nic.mode == AddressMode::Dhcp) {
            if vm.status.is_cold() || !nic.connected {
                self.release(std::slice::from_ref(nic));
                nic.address = None;
            } else if reports
                && nic.address.is_none()
                && let Some(network) = network_of(nic, networks)
            {
                // With no DHCP service, or none left to give, the guest simply gets no address.
                let ip = self.space_of(network).take(Want::Dhcp).ok();
                nic.address = ip.map(|ip| Address { space: network.space(), ip, known_from: now + self.dhcp_delay });
            }
        }
    }
}

fn network_of<'a>(nic: &Nic, networks: &'a [VappNetwork]) -> Option<&'a VappNetwork> {
    networks.iter().find(|network| network.name == nic.network)
}

fn refused(refusal: &Refusal, network: &VappNetwork) -> ApiError {
    let (name, net) = (&network.name, network.parent.subnet.net);
    ApiError::bad_request(match refusal {
        Refusal::Exhausted => {
            format!("There are insufficient IP addresses in the static IP pool of network \"{name}\".")
        }
        Refusal::Outside(ip) => format!("The IP address {ip} is not in the subnet {net} of network \"{name}\"."),
        Refusal::Taken(ip) => format!("The IP address {ip} is already in use on network \"{name}\"."),
    })
}
