//! Network cards and the addresses that they hold.

use std::collections::HashMap;
use std::net::IpAddr;

use uuid::Uuid;

use super::networks::{VappNetwork, Wiring};
use super::status::Status;
use super::vm::Vm;
use crate::addresses::{AddressSpace, Refusal, Subnet, Want};
use crate::clock::Seconds;
use crate::vcd::error::{ApiError, Result};

/// The network name of a NIC that is attached to nothing.
pub(crate) const NO_NETWORK: &str = "none";
pub(crate) const MAX_NICS: u32 = 10;
const DEFAULT_ADAPTER: &str = "VMXNET3";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddressMode {
    Pool,
    Dhcp,
    Manual(IpAddr),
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
    pub connected: bool,
    pub mac: String,
    /// Whether a client chose the MAC address.
    pub mac_is_chosen: bool,
    pub adapter: &'static str,
    pub primary: Stack,
    /// Its IPv6 side, on a dual-stack network.
    pub secondary: Stack,
}

/// How a NIC gets one of its two addresses, and the address that it holds.
#[derive(Clone, Copy)]
pub(crate) struct Stack {
    pub mode: AddressMode,
    address: Option<Address>,
}

#[derive(Clone, Copy)]
struct Address {
    space: Uuid,
    ip: IpAddr,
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
    pub secondary_mode: AddressMode,
    pub connected: bool,
    pub mac: Option<String>,
    pub adapter: Option<&'static str>,
}

impl Stack {
    fn new(mode: AddressMode) -> Self {
        Self { mode, address: None }
    }

    pub(crate) fn ip(self, now: Seconds) -> Option<IpAddr> {
        self.address.filter(|address| address.known_from <= now).map(|address| address.ip)
    }
}

impl Nic {
    /// With a pool address on `network`, or attached to nothing.
    pub(super) fn of_template(index: u32, network: Option<&str>) -> Self {
        Self {
            index,
            network: network.unwrap_or(NO_NETWORK).to_owned(),
            connected: network.is_some(),
            mac: format!("00:50:56:00:00:{:02x}", index + 1),
            mac_is_chosen: false,
            adapter: DEFAULT_ADAPTER,
            primary: Stack::new(network.map_or(AddressMode::None, |_| AddressMode::Pool)),
            secondary: Stack::new(AddressMode::None),
        }
    }

    pub(super) fn without_addresses(&self) -> Self {
        let (primary, secondary) = (Stack::new(self.primary.mode), Stack::new(self.secondary.mode));
        Self { primary, secondary, mac_is_chosen: false, ..self.clone() }
    }

    pub(crate) fn ip(&self, now: Seconds) -> Option<IpAddr> {
        self.primary.ip(now)
    }

    /// A request for the NIC as it is.
    pub(super) fn as_request(&self) -> NicRequest {
        let Self { index, connected, .. } = *self;
        let (mode, secondary_mode) = (self.primary.mode, self.secondary.mode);
        NicRequest { index, network: self.network.clone(), mode, secondary_mode, connected, mac: None, adapter: None }
    }

    /// Each stack, with its network and subnet if the NIC is on a network that has one for it.
    fn stacks<'a>(&mut self, networks: &'a [VappNetwork]) -> [(&mut Stack, Option<Side<'a>>); 2] {
        let network = networks.iter().find(|network| network.name == self.network);
        [
            (&mut self.primary, network.map(|network| (network, &network.scope().subnet))),
            (&mut self.secondary, network.and_then(|network| Some((network, network.secondary()?)))),
        ]
    }
}

/// A network with one of its subnets.
type Side<'a> = (&'a VappNetwork, &'a Subnet);

fn addresses(nics: &[Nic]) -> impl Iterator<Item = Address> {
    nics.iter().flat_map(|nic| [nic.primary.address, nic.secondary.address]).flatten()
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
    /// When the last address that was handed out shows.
    pub(super) all_known_by: Seconds,
}

impl Addressing {
    pub(super) fn new(dhcp_delay: Seconds) -> Self {
        Self { spaces: HashMap::new(), macs: 0x01_00_00, dhcp_delay, all_known_by: 0.0 }
    }

    pub(super) fn fresh_mac(&mut self) -> String {
        self.macs += 1;
        let [_, a, b, c] = self.macs.to_be_bytes();
        format!("00:50:56:{a:02x}:{b:02x}:{c:02x}")
    }

    fn take(&mut self, (network, subnet): Side, want: Want, known_from: Seconds) -> Result<Address> {
        let id = network.space(subnet);
        let space = self.spaces.entry(id).or_insert_with(|| AddressSpace::new(subnet));
        space.lay_out(subnet);
        let ip = space.take(want).map_err(|refusal| refused(&refusal, (network, subnet)))?;
        self.all_known_by = self.all_known_by.max(known_from);
        Ok(Address { space: id, ip, known_from })
    }

    /// Drops the private addresses of a network that is gone for good.
    pub(super) fn forget(&mut self, network: &VappNetwork) {
        if !matches!(network.wiring, Wiring::Bridged(_)) {
            for subnet in std::iter::once(&network.scope().subnet).chain(network.secondary()) {
                self.spaces.remove(&network.space(subnet));
            }
        }
    }

    pub(super) fn release(&mut self, nics: &[Nic]) {
        addresses(nics).for_each(|address| self.release_one(address));
    }

    fn release_one(&mut self, address: Address) {
        if let Some(space) = self.spaces.get_mut(&address.space) {
            space.release(address.ip);
        }
    }

    /// Undoes a [`release`](Self::release). Nothing may have kept an address in between.
    pub(super) fn reclaim(&mut self, nics: &[Nic]) {
        for address in addresses(nics) {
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
        let NicRequest { index, mode, secondary_mode, connected, .. } = *request;
        let name = &request.network;
        let network = networks.iter().find(|network| network.name == *name);
        if network.is_none() && (name != NO_NETWORK || mode != AddressMode::None) {
            let mode = mode.word();
            return Err(ApiError::bad_request(format!(
                "The entity network \"{name}\" does not exist in the vApp (NIC {index}, mode {mode})."
            )));
        }
        if secondary_mode != AddressMode::None && network.and_then(VappNetwork::secondary).is_none() {
            return Err(ApiError::bad_request(format!(
                "NIC {index} cannot have a secondary address: the network \"{name}\" is not dual-stack."
            )));
        }
        let old = old.iter().find(|nic| nic.index == index);
        let stack = |mode, old: Option<Stack>| old.filter(|old| old.mode == mode).unwrap_or(Stack::new(mode));
        let mac = request.mac.clone().or(old.map(|old| old.mac.clone())).unwrap_or_else(|| self.fresh_mac());
        let mut nic = Nic {
            index,
            network: name.clone(),
            connected,
            mac_is_chosen: old.filter(|old| old.mac == mac).map_or(request.mac.is_some(), |old| old.mac_is_chosen),
            mac,
            adapter: request.adapter.or(old.map(|old| old.adapter)).unwrap_or(DEFAULT_ADAPTER),
            primary: stack(mode, old.map(|old| old.primary)),
            secondary: stack(secondary_mode, old.map(|old| old.secondary)),
        };
        for (stack, side) in nic.stacks(networks) {
            stack
                .address
                .take_if(|address| side.is_none_or(|(network, subnet)| network.space(subnet) != address.space));
        }
        Ok(nic)
    }

    fn assign_static(&mut self, nics: &mut [Nic], networks: &[VappNetwork]) -> Result<()> {
        let stacks = nics.iter_mut().flat_map(|nic| nic.stacks(networks));
        let mut lacking: Vec<_> = stacks.filter(|(stack, _)| stack.address.is_none()).collect();
        // Chosen addresses first, so that the pool does not give one of them away.
        lacking.sort_by_key(|(stack, _)| stack.mode == AddressMode::Pool);
        for (stack, side) in lacking {
            let want = match stack.mode {
                AddressMode::Pool => Want::Pool,
                AddressMode::Manual(ip) => Want::Exactly(ip),
                AddressMode::Dhcp | AddressMode::None => continue,
            };
            stack.address = side.map(|side| self.take(side, want, 0.0)).transpose()?;
        }
        Ok(())
    }

    /// Gives a running guest its DHCP addresses, and takes them from a stopped one.
    pub(super) fn settle_dhcp(&mut self, vm: &mut Vm, networks: &[VappNetwork], now: Seconds) {
        let reports = vm.status == Status::POWERED_ON && vm.hardware.tools;
        for nic in &mut vm.nics {
            let offline = vm.status.is_cold() || !nic.connected;
            for (stack, side) in nic.stacks(networks).into_iter().filter(|(stack, _)| stack.mode == AddressMode::Dhcp) {
                if let Some(address) = stack.address.take_if(|_| offline) {
                    self.release_one(address);
                } else if reports && !offline && stack.address.is_none() {
                    // With no DHCP service, or none left to give, the guest simply gets no address.
                    stack.address = side.and_then(|side| self.take(side, Want::Dhcp, now + self.dhcp_delay).ok());
                }
            }
        }
    }
}

fn refused(refusal: &Refusal, (network, subnet): Side) -> ApiError {
    let (name, net) = (&network.name, subnet.net);
    ApiError::bad_request(match refusal {
        Refusal::Exhausted => {
            format!("There are insufficient IP addresses in the static IP pool of network \"{name}\".")
        }
        Refusal::Outside(ip) => format!("The IP address {ip} is not in the subnet {net} of network \"{name}\"."),
        Refusal::Taken(ip) => format!("The IP address {ip} is already in use on network \"{name}\"."),
    })
}
