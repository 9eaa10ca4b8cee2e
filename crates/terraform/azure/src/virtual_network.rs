//! `azure_virtual_network`.

use std::net::IpAddr;

use serde_json::{Value, json};
use vmuster_azure::classic::{self, Attempts, Client, Network, Thing};
use vmuster_azure::{Error, Fields, Kind, ResourceId, same};
use vmuster_plugin::{Attr, block};

use crate::common::{Common, Refusals, text};
use crate::lifecycle::{Classic, Found, Managed, Model};
use crate::parts::Parts;

block! {
    /// A virtual network. On Resource Manager it has a resource group of its own, `NAME-network`.
    pub(crate) struct VirtualNetwork(common: Common) {
        /// Its ranges, such as `10.0.0.0/16`.
        address_space: Vec<String> = required(),
        /// Its DNS servers: their addresses, or with `use_asm_api` the names under which the subscription lists them.
        dns_servers_names: Vec<String> = optional(),
        subnet: Vec<Subnet> = set_block().min_items(1),
    }

    /// A subnet.
    pub(crate) struct Subnet {
        /// Unique in the network.
        name: String = required(),
        /// Its range.
        address_prefix: String = required(),
        /// The id of a network security group, or with `use_asm_api` the name of a classic one.
        security_group: String = optional(),
    }
}

/// Where the network of this name is on Resource Manager, so that its name is enough to refer to it.
pub(crate) fn id_of(name: &str, parts: &Parts) -> Result<ResourceId, Error> {
    parts.new_id(Kind::VirtualNetwork, &[&format!("{name}-network"), name])
}

impl Model for VirtualNetwork {
    const TYPE_NAME: &'static str = "azure_virtual_network";
    const NOUN: &'static str = "virtual network";

    fn imported(name: &str) -> Option<Self> {
        Some(Self { common: Common::imported(name)?, ..Self::default() })
    }

    fn common(&self) -> &Common {
        &self.common
    }

    fn common_mut(&mut self) -> &mut Common {
        &mut self.common
    }

    fn plan(&mut self, config: &Self, refusals: &mut Refusals) {
        for subnet in config.subnet.items() {
            if config.common.is_classic() {
                refusals.classic_reference("subnet", &subnet.security_group);
            } else {
                refusals.security_group("subnet", &subnet.security_group);
            }
        }
        let has_names = config.dns_servers_names.items().iter().any(|server| server.parse::<IpAddr>().is_err());
        let instead = "Resource Manager has no named DNS servers: list their addresses.";
        refusals.classic_only(has_names && !config.common.is_classic(), "dns_servers_names", instead);
    }
}

impl VirtualNetwork {
    fn classic(&self) -> Network {
        let subnet = |it: &Subnet| classic::Subnet {
            name: text(&it.name).into(),
            prefix: text(&it.address_prefix).into(),
            security_group: text(&it.security_group).into(),
        };
        Network {
            name: self.common.name().into(),
            location: text(&self.common.location).into(),
            address_space: self.address_space.items().to_vec(),
            dns_servers: self.dns_servers_names.items().to_vec(),
            subnets: self.subnet.items().iter().map(subnet).collect(),
        }
    }

    /// A subnet that is as the model has it keeps the model's spelling.
    fn show_subnets<'a>(&mut self, found: impl Iterator<Item = [&'a str; 3]>) {
        let show = |[name, prefix, group]: [&str; 3]| {
            let is_it = |it: &&Subnet| {
                same(text(&it.name), name)
                    && text(&it.address_prefix) == prefix
                    && same(text(&it.security_group), group)
            };
            let new = || Subnet { name: name.into(), address_prefix: prefix.into(), security_group: group.into() };
            self.subnet.items().iter().find(is_it).cloned().unwrap_or_else(new)
        };
        self.subnet = Attr::Known(found.map(show).collect());
    }
}

impl Classic for VirtualNetwork {
    async fn create(&self, _: &Self, client: &Client, attempts: &Attempts) -> Result<(), Error> {
        client.create_network(&self.classic(), attempts).await
    }

    async fn settle(&self, client: &Client) {
        client.settle(&Thing::Network(self.common.name().into())).await;
    }

    async fn read(&mut self, client: &Client) -> Result<Found, Error> {
        let Some(network) = client.network(self.common.name()).await? else { return Ok(Found::Nothing) };
        self.common.show_location(&network.location);
        self.show_subnets(network.subnets.iter().map(|it| [&*it.name, &*it.prefix, &*it.security_group]));
        self.address_space = network.address_space.into();
        self.dns_servers_names = network.dns_servers.into();
        Ok(Found::Whole)
    }

    async fn update(&self, _: &Self, client: &Client) -> Result<(), Error> {
        client.update_network(&self.classic()).await
    }

    async fn delete(&self, client: &Client) -> Result<(), Error> {
        client.delete_network(self.common.name()).await
    }
}

impl Managed for VirtualNetwork {
    const MAIN: Kind = Kind::VirtualNetwork;

    fn possible_parts(&self, parts: &Parts<'_>) -> Result<Vec<ResourceId>, Error> {
        id_of(self.common.name(), parts).map(|id| vec![id.group(), id])
    }

    async fn create(&self, _: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        let id = id_of(self.common.name(), parts)?;
        parts.make(&id.group(), self.common.region()).await?;
        parts.make(&id, self.settings()).await
    }

    async fn show(&mut self, network: &Value, _: &Parts<'_>) -> Result<(), Error> {
        self.address_space = Attr::Known(network.texts("/properties/addressSpace/addressPrefixes"));
        self.dns_servers_names = Attr::Known(network.texts("/properties/dhcpOptions/dnsServers"));
        self.show_subnets(network.items("/properties/subnets").iter().map(|subnet| {
            let prefix = subnet.at("/properties/addressPrefix").as_str();
            let prefix = prefix.unwrap_or(subnet.text("/properties/addressPrefixes/0"));
            [subnet.text("/name"), prefix, subnet.text("/properties/networkSecurityGroup/id")]
        }));
        Ok(())
    }

    fn settings(&self) -> Value {
        let subnet = |it: &Subnet| {
            let mut properties = json!({"addressPrefix": text(&it.address_prefix), "addressPrefixes": null});
            properties.refer("/networkSecurityGroup", it.security_group.non_empty());
            json!({"name": text(&it.name), "properties": properties})
        };
        self.common.placed(json!({"properties": {
            "addressSpace": {"addressPrefixes": self.address_space.items()},
            "dhcpOptions": {"dnsServers": self.dns_servers_names.items()},
            "subnets": self.subnet.items().iter().map(subnet).collect::<Value>(),
        }}))
    }

    async fn update(&self, prior: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        parts.change(Kind::VirtualNetwork, prior.settings(), self.settings()).await
    }
}
