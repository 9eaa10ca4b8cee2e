//! `vcd_network_routed_v2` and `vcd_network_isolated_v2`.

use vmuster_plugin::{Attr, block};
use vmuster_vcd::directory::{CloudNetwork, NetworkScope, Uplink};
use vmuster_vcd::{Client, Result};

use super::filter::{AddressFilter, NAME_OR_FILTER, pick};
use super::networks::IpRange;
use super::{Lookup, ShownLabels, listed, place};
use crate::metadata::Ignored;

block! {
    pub struct Network(labels: ShownLabels) {
        id: String = id(),
        /// The organization, by default the provider's.
        org: String = optional(),
        /// The name to look for.
        name: String = optional().exactly_one_of(NAME_OR_FILTER),
        filter: Vec<AddressFilter> = list_block().max_items(1),
        /// Its description.
        description: String = computed(),
        /// The gateway's address.
        gateway: String = computed(),
        /// The length of its prefix.
        prefix_length: i64 = computed(),
        /// The first DNS server.
        dns1: String = computed(),
        /// The second DNS server.
        dns2: String = computed(),
        /// The DNS suffix.
        dns_suffix: String = computed(),
        /// The addresses that Cloud Director assigns.
        static_ip_pool: Vec<IpRange> = computed_set(),
        /// Whether guests may tag their traffic with a VLAN.
        guest_vlan_allowed: bool = computed(),
        /// True when it has an IPv6 subnet beside its IPv4 one.
        dual_stack_enabled: bool = computed(),
        /// The gateway's address in the second subnet.
        secondary_gateway: String = computed(),
        /// The length of the second subnet's prefix.
        secondary_prefix_length: String = computed(),
        /// The addresses that Cloud Director assigns in the second subnet.
        secondary_static_ip_pool: Vec<IpRange> = computed_set(),
    }

    /// Reads a network behind an edge gateway of either kind.
    pub struct Routed(network: Network) {
        /// The VDC to look in, by default the provider's.
        vdc: String = optional().deprecated("Use edge_gateway_id.").conflicts_with(&["edge_gateway_id"]),
        /// Looks in the VDC or VDC group that owns this edge gateway.
        edge_gateway_id: String = optional_computed(),
        /// The VDC or VDC group that owns it.
        owner_id: String = computed(),
        /// How it is joined to the edge gateway, such as `INTERNAL`.
        interface_type: String = computed(),
        /// Whether its routes are advertised.
        route_advertisement_enabled: bool = computed(),
    }

    /// Reads a network that has no way out.
    pub struct Isolated(network: Network) {
        /// The VDC to look in, by default the provider's.
        vdc: String = optional_computed().deprecated("Use owner_id.").conflicts_with(&["owner_id"]),
        /// The VDC or VDC group to look in.
        owner_id: String = optional_computed(),
        /// Whether the organization's other VDCs can use it.
        is_shared: bool = computed(),
    }
}

impl Network {
    /// Looks in `scope`, or else in `vdc`.
    async fn find<L: Lookup>(
        self,
        client: &Client,
        ignored: &Ignored,
        uplink: Uplink,
        scope: Option<NetworkScope<'_>>,
        vdc: &Attr<String>,
    ) -> Result<(Self, CloudNetwork)> {
        let scope = match scope {
            Some(scope) => scope,
            None => NetworkScope::Vdc(&place(client, &self.org, vdc)?),
        };
        let (found, metadata) = client.find_cloud_network(scope, uplink, &pick(&self.name, &self.filter)).await?;
        let is_dual = found.enable_dual_subnet_network == Some(true);
        let first = found.subnets.values.first().cloned().unwrap_or_default();
        let second = found.subnets.values.get(1).filter(|_| is_dual);
        let network = Self {
            labels: ShownLabels::of::<L>(&found.name, &metadata, ignored),
            id: found.id.clone().into(),
            name: found.name.clone().into(),
            description: found.description.clone().unwrap_or_default().into(),
            gateway: first.gateway.into(),
            prefix_length: first.prefix_length.into(),
            dns1: first.dns_server1.unwrap_or_default().into(),
            dns2: first.dns_server2.unwrap_or_default().into(),
            dns_suffix: first.dns_suffix.unwrap_or_default().into(),
            static_ip_pool: listed(first.ip_ranges.values, IpRange::from),
            guest_vlan_allowed: found.guest_vlan_tagging_allowed.unwrap_or_default().into(),
            dual_stack_enabled: is_dual.then_some(true).into(),
            secondary_gateway: second.map(|subnet| subnet.gateway.clone()).into(),
            secondary_prefix_length: second.map(|subnet| subnet.prefix_length.to_string()).into(),
            secondary_static_ip_pool: listed(
                second.into_iter().flat_map(|it| it.ip_ranges.values.clone()),
                IpRange::from,
            ),
            ..self
        };
        Ok((network, found))
    }
}

impl Lookup for Routed {
    const TYPE_NAME: &str = "vcd_network_routed_v2";
    const KIND: &str = "routed network";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let scope = self.edge_gateway_id.non_empty().map(NetworkScope::EdgeGatewayId);
        let (network, found) = self.network.find::<Self>(client, ignored, Uplink::Routed, scope, &self.vdc).await?;
        let connection = found.connection.unwrap_or_default();
        Ok(Self {
            network,
            vdc: found.owner_ref.name.into(),
            edge_gateway_id: connection.router_ref.id.into(),
            owner_id: found.owner_ref.id.into(),
            interface_type: connection.connection_type_value.or(connection.connection_type).into(),
            route_advertisement_enabled: found.route_advertised.unwrap_or_default().into(),
        })
    }
}

impl Lookup for Isolated {
    const TYPE_NAME: &str = "vcd_network_isolated_v2";
    const KIND: &str = "isolated network";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let scope = self.owner_id.non_empty().map(NetworkScope::OwnerId);
        let (network, found) = self.network.find::<Self>(client, ignored, Uplink::Isolated, scope, &self.vdc).await?;
        Ok(Self {
            network,
            vdc: found.owner_ref.name.into(),
            owner_id: found.owner_ref.id.into(),
            is_shared: found.shared.unwrap_or_default().into(),
        })
    }
}
