//! The networks of a VDC or of a VDC group.

use serde::Deserialize;

use super::answers::or_zero;
use super::{Pick, Reference, Sought, answered_id, blame_absence, given_id, same_entity};
use crate::api::Query;
use crate::model::Record;
use crate::{Client, Error, Metadata, NetworkId, Result, Subject, VappName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uplink {
    Direct,
    Routed,
    Isolated,
}

impl Uplink {
    /// Its name in messages, its `linkType` in a query, and its `networkType` in JSON.
    fn spellings(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Direct => ("direct network", "0", "DIRECT"),
            Self::Routed => ("routed network", "1", "NAT_ROUTED"),
            Self::Isolated => ("isolated network", "2", "ISOLATED"),
        }
    }
}

answers! {
    pub struct NetworkBody in "OrgVdcNetwork" {
        id: String = "@id",
        name: String = "@name",
        href: String = "@href",
        description: String = "Description",
        shared: bool = "IsShared",
        scopes: Vec<IpScope> = "Configuration/IpScopes/IpScope",
        subinterface: Option<bool> = "Configuration/SubInterface",
        distributed: bool = "Configuration/DistributedInterface",
        edge_gateway_href: String = "EdgeGateway@href",
    }

    pub struct IpScope in "IpScope" {
        gateway: String = "Gateway",
        netmask: String = "Netmask",
        prefix_length: Option<i64> = "SubnetPrefixLength",
        dns1: String = "Dns1",
        dns2: String = "Dns2",
        dns_suffix: String = "DnsSuffix",
        enabled: bool = "IsEnabled",
        ranges: Vec<IpRange> = "IpRanges/IpRange",
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct IpRange in "IpRange" {
        start_address: String = "StartAddress",
        end_address: String = "EndAddress",
    }

    pub struct DhcpPool in "Pool" {
        network_href: String = "Network@href",
        start_address: String = "LowIpAddress",
        end_address: String = "HighIpAddress",
        default_lease_seconds: i64 = "DefaultLeaseTime",
        max_lease_seconds: i64 = "MaxLeaseTime",
    }
}

answers! {
    struct EdgeGateway in "EdgeGateway" {
        pools: Vec<DhcpPool> = "Configuration/EdgeGatewayServiceConfiguration/GatewayDhcpService/Pool",
    }
}

/// A network as the XML API shows it.
#[derive(Debug)]
pub struct OrgNetwork {
    pub body: NetworkBody,
    pub metadata: Metadata,
    /// The name of the edge gateway or the external network.
    pub connected_to: String,
    /// The addresses that the list of networks gives, which for a direct network are the external network's.
    pub listed_scope: IpScope,
}

/// A network as the JSON API shows it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CloudNetwork {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub owner_ref: Reference,
    pub connection: Option<Connection>,
    pub subnets: Values<Subnet>,
    pub shared: Option<bool>,
    pub guest_vlan_tagging_allowed: Option<bool>,
    pub route_advertised: Option<bool>,
    pub enable_dual_subnet_network: Option<bool>,
    network_type: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Connection {
    pub router_ref: Reference,
    pub connection_type_value: Option<String>,
    /// The only spelling that older servers have.
    pub connection_type: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subnet {
    pub gateway: String,
    pub prefix_length: i64,
    pub dns_server1: Option<String>,
    pub dns_server2: Option<String>,
    pub dns_suffix: Option<String>,
    #[serde(deserialize_with = "or_zero")]
    pub ip_ranges: Values<IpRange>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(bound = "T: Deserialize<'de>")]
pub struct Values<T> {
    #[serde(default, deserialize_with = "or_zero")]
    pub values: Vec<T>,
}

/// Where a network is looked for.
#[derive(Clone, Copy, Debug)]
pub enum NetworkScope<'a> {
    Vdc(&'a VappName),
    /// A VDC or a VDC group.
    OwnerId(&'a str),
    /// Whatever owns this edge gateway.
    EdgeGatewayId(&'a str),
}

impl Client {
    pub async fn find_org_network(&self, place: &VappName, uplink: Uplink, pick: &Pick) -> Result<OrgNetwork> {
        let vdc = self.vdc_id(place).await?.to_string();
        let row = self.network_row(&vdc, format!("VDC {:?}", place.vdc), uplink, pick).await?;
        let (body, metadata) = self.with_metadata(&row.id("href", NetworkId::parse)?.path()).await?;
        let listed_scope = IpScope {
            gateway: row.get("defaultGateway").into(),
            netmask: row.get("netmask").into(),
            dns1: row.get("dns1").into(),
            dns2: row.get("dns2").into(),
            dns_suffix: row.get("dnsSuffix").into(),
            ..IpScope::default()
        };
        Ok(OrgNetwork { body, metadata, connected_to: row.get("connectedTo").into(), listed_scope })
    }

    /// The pools that a routed network's edge gateway serves on it.
    pub async fn dhcp_pools(&self, place: &VappName, network: &OrgNetwork) -> Result<Vec<DhcpPool>> {
        let mut href = network.body.edge_gateway_href.clone();
        if href.is_empty() {
            let query = Query::new("edgeGateway").matching("orgVdcName", &[&place.vdc]);
            let sought = Sought::new("edge gateway", format!("VDC {:?}", place.vdc));
            href = self
                .pick(&sought, query, |_| true, &Pick::Name(network.connected_to.clone()))
                .await?
                .get("href")
                .into();
        }
        let mut edge: EdgeGateway = self.0.api.get(&format!("admin/edgeGateway/{}", answered_id(&href)?)).await?;
        edge.pools.retain(|pool| same_entity(&pool.network_href, &network.body.href));
        Ok(edge.pools)
    }

    /// The network and its metadata, which is empty for one that a VDC group owns.
    pub async fn find_cloud_network(
        &self,
        scope: NetworkScope<'_>,
        uplink: Uplink,
        pick: &Pick,
    ) -> Result<(CloudNetwork, Metadata)> {
        let (owner, place) = self.network_owner(scope).await?;
        pick.improvise(uplink.spellings().0, Some(&owner)).await;
        let name = match pick {
            Pick::Name(name) => name.clone(),
            Pick::Filter(_) if is_group(&owner) => {
                return Err(Error::invalid(
                    Subject::Argument("filter"),
                    "a filter cannot search a VDC group; use `name`",
                ));
            }
            Pick::Filter(_) => self.network_row(&owner, place.clone(), uplink, pick).await?.get("name").into(),
        };
        let filter = format!("ownerRef.id=={owner}");
        let all: Vec<CloudNetwork> = self.0.api.list_json("/cloudapi/1.0.0/orgVdcNetworks/", Some(&filter)).await?;
        let (kind, _, network_type) = uplink.spellings();
        let of_kind = all.iter().filter(|network| network.network_type == network_type);
        let network = Sought::new(kind, place).named(&name, of_kind, |network| &network.name)?.clone();
        let path = format!("network/{}", answered_id(&network.id)?);
        let metadata = if is_group(&network.owner_ref.id) { Metadata::default() } else { self.metadata(&path).await? };
        Ok((network, metadata))
    }

    /// The owner's URN, and its name in messages.
    async fn network_owner(&self, scope: NetworkScope<'_>) -> Result<(String, String)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owned {
            owner_ref: Reference,
        }

        let id = match scope {
            NetworkScope::Vdc(place) => {
                return Ok((self.vdc_id(place).await?.to_string(), format!("VDC {:?}", place.vdc)));
            }
            NetworkScope::OwnerId(id) => id.to_owned(),
            NetworkScope::EdgeGatewayId(id) => {
                let path =
                    format!("/cloudapi/1.0.0/edgeGateways/urn:vcloud:gateway:{}", given_id(id, "edge_gateway_id")?);
                let edge = self.0.api.get_json::<Owned>(&path).await;
                edge.map_err(blame_absence("edge_gateway_id", "edge gateway"))?.owner_ref.id
            }
        };
        let kind = if is_group(&id) { "vdcGroup" } else { "vdc" };
        Ok((format!("urn:vcloud:{kind}:{}", given_id(&id, "owner_id")?), id))
    }

    async fn network_row(&self, vdc: &str, place: String, uplink: Uplink, pick: &Pick) -> Result<Record> {
        let (kind, link_type, _) = uplink.spellings();
        pick.improvise(kind, Some(vdc)).await;
        let query = Query::new("orgVdcNetwork").matching("vdc", &[vdc]);
        self.pick(&Sought::new(kind, place), query, |row| row.get("linkType") == link_type, pick).await
    }
}

fn is_group(owner: &str) -> bool {
    owner.starts_with("urn:vcloud:vdcGroup:")
}
