//! `vcd_network_routed` and `vcd_network_direct`.

use vmuster_plugin::block;
use vmuster_vcd::directory::{self, OrgNetwork, Uplink};
use vmuster_vcd::{Client, Result, VappName};

use super::filter::{NAME_OR_FILTER, NetworkFilter, pick};
use super::{Lookup, ShownLabels, listed, place};
use crate::metadata::Ignored;

block! {
    pub struct Network(labels: ShownLabels) {
        id: String = id(),
        /// The organization, by default the provider's.
        org: String = optional(),
        /// The VDC, by default the provider's.
        vdc: String = optional(),
        /// The name to look for.
        name: String = optional().exactly_one_of(NAME_OR_FILTER),
        filter: Vec<NetworkFilter> = list_block().max_items(1),
        /// Its description.
        description: String = computed(),
        /// Its URL.
        href: String = computed(),
        /// Whether the organization's other VDCs can use it.
        shared: bool = computed(),
    }

    /// Reads a network behind an NSX-V edge gateway.
    pub struct Routed(network: Network) {
        /// The name of its edge gateway.
        edge_gateway: String = computed(),
        /// `internal`, `subinterface` or `distributed`.
        interface_type: String = computed(),
        /// The gateway's address.
        gateway: String = computed(),
        /// Its netmask.
        netmask: String = computed(),
        /// The first DNS server.
        dns1: String = computed(),
        /// The second DNS server.
        dns2: String = computed(),
        /// The DNS suffix.
        dns_suffix: String = computed(),
        /// The addresses that Cloud Director assigns.
        static_ip_pool: Vec<IpRange> = computed_set(),
        /// The addresses that the edge gateway leases.
        dhcp_pool: Vec<DhcpPool> = computed_set(),
    }

    pub struct IpRange {
        /// The first address.
        start_address: String = computed(),
        /// The last address.
        end_address: String = computed(),
    }

    pub struct DhcpPool(range: IpRange) {
        /// The usual lease in seconds.
        default_lease_time: i64 = computed(),
        /// The longest lease in seconds.
        max_lease_time: i64 = computed(),
    }

    /// Reads a network that is joined directly to an external one.
    pub struct Direct(network: Network) {
        /// The name of the external network.
        external_network: String = computed(),
        /// Its gateway's address.
        external_network_gateway: String = computed(),
        /// Its netmask.
        external_network_netmask: String = computed(),
        /// Its first DNS server.
        external_network_dns1: String = computed(),
        /// Its second DNS server.
        external_network_dns2: String = computed(),
        /// Its DNS suffix.
        external_network_dns_suffix: String = computed(),
    }
}

impl From<directory::IpRange> for IpRange {
    fn from(range: directory::IpRange) -> Self {
        Self { start_address: range.start_address.into(), end_address: range.end_address.into() }
    }
}

impl Network {
    async fn find(&self, client: &Client, uplink: Uplink) -> Result<(VappName, OrgNetwork)> {
        let place = place(client, &self.org, &self.vdc)?;
        let found = client.find_org_network(&place, uplink, &pick(&self.name, &self.filter)).await?;
        Ok((place, found))
    }

    fn found<L: Lookup>(self, OrgNetwork { body, metadata, .. }: &OrgNetwork, ignored: &Ignored) -> Self {
        Self {
            labels: ShownLabels::of::<L>(&body.name, metadata, ignored),
            id: body.id.clone().into(),
            name: body.name.clone().into(),
            description: body.description.clone().into(),
            href: body.href.clone().into(),
            shared: body.shared.into(),
            ..self
        }
    }
}

impl Lookup for Routed {
    const TYPE_NAME: &str = "vcd_network_routed";
    const KIND: &str = "routed network";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let (place, found) = self.network.find(client, Uplink::Routed).await?;
        let pools = client.dhcp_pools(&place, &found).await?;
        let first = found.body.scopes.first().cloned().unwrap_or_default();
        let interface_type = match (found.body.subinterface, found.body.distributed) {
            (Some(true), _) => "subinterface",
            (Some(false), true) => "distributed",
            _ => "internal",
        };
        Ok(Self {
            network: self.network.found::<Self>(&found, ignored),
            edge_gateway: found.connected_to.into(),
            interface_type: interface_type.into(),
            gateway: first.gateway.into(),
            netmask: first.netmask.into(),
            dns1: first.dns1.into(),
            dns2: first.dns2.into(),
            dns_suffix: first.dns_suffix.into(),
            static_ip_pool: listed(
                found.body.scopes.into_iter().filter(|it| it.enabled).flat_map(|it| it.ranges),
                IpRange::from,
            ),
            dhcp_pool: listed(pools, |pool| DhcpPool {
                range: IpRange { start_address: pool.start_address.into(), end_address: pool.end_address.into() },
                default_lease_time: pool.default_lease_seconds.into(),
                max_lease_time: pool.max_lease_seconds.into(),
            }),
        })
    }
}

impl Lookup for Direct {
    const TYPE_NAME: &str = "vcd_network_direct";
    const KIND: &str = "direct network";

    async fn look_up(self, client: &Client, ignored: &Ignored) -> Result<Self> {
        let (_, found) = self.network.find(client, Uplink::Direct).await?;
        Ok(Self {
            network: self.network.found::<Self>(&found, ignored),
            external_network: found.connected_to.into(),
            external_network_gateway: found.listed_scope.gateway.into(),
            external_network_netmask: found.listed_scope.netmask.into(),
            external_network_dns1: found.listed_scope.dns1.into(),
            external_network_dns2: found.listed_scope.dns2.into(),
            external_network_dns_suffix: found.listed_scope.dns_suffix.into(),
        })
    }
}
