//! Which manual addresses an organization network takes. Cloud Director itself tells only once a task has failed.

use std::net::IpAddr;

use ipnet::IpNet;
use vmuster_vcd::directory::IpScope;

pub(super) struct Subnets {
    network: String,
    /// Each as its gateway, with the length of its prefix. There are none if the network does not show them.
    gateways: Vec<IpNet>,
}

impl Subnets {
    pub(super) fn of(network: &str, scopes: &[IpScope]) -> Self {
        let read = |scope: &IpScope| {
            let gateway = scope.gateway.parse().ok()?;
            let by_length = || IpNet::new(gateway, scope.prefix_length?.try_into().ok()?).ok();
            by_length().or_else(|| IpNet::with_netmask(gateway, scope.netmask.parse().ok()?).ok())
        };
        let mut gateways: Vec<IpNet> = scopes.iter().filter_map(read).collect();
        // On a network of both IP versions, IPv6 is for a card's secondary address.
        if gateways.iter().any(|gateway| gateway.addr().is_ipv4()) {
            gateways.retain(|gateway| gateway.addr().is_ipv4());
        }
        Self { network: network.into(), gateways }
    }

    /// The same words for every address of a range, so that they are shown once.
    pub(super) fn objection_to(&self, ip: IpAddr) -> Option<String> {
        let Self { network, gateways } = self;
        let offers = |it: &IpNet| it.contains(&ip) && ![it.addr(), it.network(), it.broadcast()].contains(&ip);
        if gateways.is_empty() || gateways.iter().any(offers) {
            return None;
        }
        let has: Vec<_> = gateways.iter().map(|it| format!("{} with the gateway {}", it.trunc(), it.addr())).collect();
        Some(format!(
            "the range holds addresses that the network {network:?} does not offer; it has {}",
            has.join(", ")
        ))
    }
}
