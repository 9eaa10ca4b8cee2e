//! What a new guest is told, in the form that its image reads.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net};
use vmuster_qemu::network::{MANAGEMENT_ADDRESS, MANAGEMENT_DNS, MANAGEMENT_GATEWAY, MANAGEMENT_MAC};
use vmuster_qemu::{ImageKind, READY_PORT, READY_WORD, Seed, Vm};

use crate::VmRequest;
use crate::cloud_init::{self, Guest, Interface, Route};

/// What a VM with egress still sends to the switch.
pub(super) const PRIVATE_RANGES: [Ipv4Net; 4] = [
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 168, 0, 0), 16),
];
const ALL_IPV4: IpNet = IpNet::new_assert(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);
const ALL_IPV6: IpNet = IpNet::new_assert(IpAddr::V6(Ipv6Addr::UNSPECIFIED), 0);

pub(super) fn user(vm: &Vm) -> &'static str {
    if vm.image == ImageKind::Kernel { "root" } else { cloud_init::USER }
}

pub(super) fn seed(id: &str, request: &VmRequest, vm: &Vm) -> Seed {
    let guest = Guest { id, ..request.guest() };
    let (interfaces, announce) = (interfaces(request, vm), format!("echo {READY_WORD} >{READY_PORT}"));
    if vm.image == ImageKind::Kernel {
        return plain_seed(&guest, &interfaces, announce);
    }
    Seed::from([
        ("meta-data", guest.meta_data()),
        ("user-data", guest.user_data(&announce)),
        ("network-config", cloud_init::network_config(&interfaces)),
    ])
}

/// For the tiny guest's `init`, which has a shell and no YAML.
fn plain_seed(guest: &Guest, interfaces: &[Interface], announce: String) -> Seed {
    let mut network = Vec::new();
    for Interface { name, mac, addresses, routes, dns } in interfaces {
        network.push(format!("card {name} {mac}\n"));
        network.extend(addresses.iter().map(|address| format!("address {name} {address}\n")));
        network.extend(routes.iter().map(|route| format!("route {name} {} {}\n", route.to, route.via)));
        network.extend(dns.iter().map(|server| format!("dns {name} {server}\n")));
    }
    let mut seed = Seed::from([("hostname", guest.hostname()), ("network", network.concat()), ("announce", announce)]);
    if let Some(keys) = guest.keys {
        seed.insert("authorized_keys", format!("{}\n", keys.client_public));
        seed.insert("host_key", keys.host_private.expose().to_owned());
    }
    seed
}

/// The first card of each IP version that has a gateway takes that version's routes.
fn interfaces(request: &VmRequest, vm: &Vm) -> Vec<Interface> {
    let is_for_dns = |name: &str| {
        let network = request.networks.iter().find(|network| network.name == name)?;
        network.is_default_for("dns").then(|| network.dns.clone())
    };
    let mut ipv4 = if vm.hardware.egress { PRIVATE_RANGES.map(IpNet::V4).to_vec() } else { vec![ALL_IPV4] };
    let mut ipv6 = vec![ALL_IPV6];
    let mut interfaces = Vec::new();
    for (index, nic) in vm.nics.iter().enumerate() {
        let routes = nic.link.gateway.map(|via| {
            let unrouted = if via.is_ipv4() { &mut ipv4 } else { &mut ipv6 };
            unrouted.drain(..).map(|to| Route { to, via }).collect()
        });
        interfaces.push(Interface {
            name: format!("net{index}"),
            mac: nic.mac().to_string(),
            addresses: [nic.link.address].into_iter().chain(nic.floating.iter().map(|&ip| ip.into())).collect(),
            routes: routes.unwrap_or_default(),
            dns: is_for_dns(&nic.network).unwrap_or_default(),
        });
    }

    let needs_dns = vm.hardware.egress && interfaces.iter().all(|interface| interface.dns.is_empty());
    let way_out = Route { to: ALL_IPV4, via: MANAGEMENT_GATEWAY.into() };
    interfaces.push(Interface {
        name: "mgmt".to_owned(),
        mac: MANAGEMENT_MAC.to_string(),
        addresses: vec![MANAGEMENT_ADDRESS.into()],
        routes: vm.hardware.egress.then_some(way_out).into_iter().collect(),
        dns: needs_dns.then_some(MANAGEMENT_DNS.into()).into_iter().collect(),
    });
    interfaces
}
