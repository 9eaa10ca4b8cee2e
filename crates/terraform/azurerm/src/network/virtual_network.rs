//! `azurerm_virtual_network`.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId, normal_location};
use vmuster_plugin::{Attr, Diagnostics, block};

use super::pools::{Pool, pools_of};
use super::subnet_settings::{Delegation, SubnetSettings, prefixes_of, show_delegations};
use super::{
    Set, Wish, envelope, has_no_blank, is_id_in, members, reference, refuse, refuse_twins, show_named, wishes,
};
use crate::common::{
    Base, Placed, Sought, Tags, edge_zone_of, is_group_name, is_not_blank, location_of, must, respell, tags_of,
};
use crate::lifecycle::{Lookup, Managed};

block! {
    /// A virtual network.
    pub(crate) struct Network(placed: Placed) {
        /// Unique in its resource group.
        name: String = required().replace().check(is_not_blank),
        /// Its ranges, such as `10.0.0.0/16`.
        address_space: Set = optional().exactly_one_of(&["address_space", "ip_address_pool"]).check(has_no_blank::<Set>),
        /// The BGP community that it announces, such as `12076:20000`.
        bgp_community: String = optional().check(is_community),
        /// Its name servers. Set `[]` to go back to Azure's.
        dns_servers: Vec<String> = optional_computed().check(has_no_blank::<[String]>),
        /// Its edge zone.
        edge_zone: String = optional().replace().stored_as(normal_location),
        /// How long an idle connection is tracked.
        flow_timeout_in_minutes: i64 = optional().default(0).between(4, 30),
        /// The policies for private endpoints.
        private_endpoint_vnet_policies: String = optional().default("Disabled").one_of(&["Basic", "Disabled"]),
        /// Azure's unique id for it.
        guid: String = computed(),
        ddos_protection_plan: Vec<DdosPlan> = list_block().max_items(1),
        encryption: Vec<Encryption> = list_block().max_items(1),
        ip_address_pool: Vec<Pool> = list_block().max_items(2).unsupported(),
        /// All of its subnets. Leave it out to manage them with `azurerm_subnet`, and set `[]` to delete them.
        subnet: Vec<InlineSubnet> = set_block().computed().as_attribute(),
    }

    /// Its DDoS protection.
    pub(crate) struct DdosPlan {
        /// The plan.
        id: String = required().ignore_case().check(is_id_in("ddosProtectionPlans")),
        /// Turns it on.
        enable: bool = required(),
    }

    /// Encrypts the traffic between its VMs.
    pub(crate) struct Encryption {
        /// What becomes of a VM that cannot encrypt.
        enforcement: String = required().one_of(&["AllowUnencrypted", "DropUnencrypted"]),
    }

    pub(crate) struct InlineSubnet(settings: SubnetSettings) {
        /// Unique in the network.
        name: String = required().check(is_not_blank),
        /// Its ranges.
        address_prefixes: Vec<String> = required().check(has_no_blank::<[String]>),
        /// Its route table.
        route_table_id: String = optional().ignore_case().check(is_id_in("routeTables")),
        /// The id of its security group.
        security_group: String = optional().ignore_case().check(is_id_in("networkSecurityGroups")),
        /// Its id.
        id: String = computed(),
        delegation: Vec<Delegation> = list_block().max_items(1).as_attribute(),
    }

    /// An existing virtual network.
    pub(crate) struct NetworkLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_not_blank),
        /// Its resource group.
        resource_group_name: String = required().check(is_group_name),
        /// Its ranges.
        address_space: Vec<String> = computed(),
        /// Its name servers.
        dns_servers: Vec<String> = computed(),
        /// Azure's unique id for it.
        guid: String = computed(),
        /// Its region.
        location: String = computed(),
        /// The names of its subnets.
        subnets: Vec<String> = computed(),
        /// Its tags.
        tags: Tags = computed(),
        /// The id of the other network, by the name of each peering.
        vnet_peerings: Tags = computed(),
        /// The ranges of those networks.
        vnet_peerings_addresses: Vec<String> = computed(),
    }
}

fn is_community(text: &str) -> Result<(), String> {
    let is_half = |half: &str| half.parse().is_ok_and(|number: u16| (1..u16::MAX).contains(&number));
    must(
        text.split_once(':').is_some_and(|(a, b)| is_half(a) && is_half(b)),
        "be two numbers from 1 to 65534, as in 12076:20000",
    )
}

impl Wish for InlineSubnet {
    fn wish(&self) -> Value {
        let mut properties = self.settings.wish(&self.address_prefixes, &self.delegation);
        properties["routeTable"] = reference(&self.route_table_id).into();
        properties["networkSecurityGroup"] = reference(&self.security_group).into();
        json!({ "name": self.name.get(), "properties": properties })
    }
}

impl InlineSubnet {
    fn show(&mut self, subnet: &Value) {
        let properties = &subnet["properties"];
        respell(&mut self.id, subnet.text("/id"));
        self.address_prefixes = prefixes_of(properties);
        respell(&mut self.route_table_id, properties.text("/routeTable/id"));
        respell(&mut self.security_group, properties.text("/networkSecurityGroup/id"));
        show_delegations(&mut self.delegation, properties);
        self.settings.show(properties);
    }
}

impl Managed for Network {
    const TYPE_NAME: &'static str = "azurerm_virtual_network";
    const KIND: Kind = Kind::VirtualNetwork;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.placed.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.placed.resource_group_name, &self.name]
    }

    fn wish(&self) -> Value {
        let (ddos, encryption) = (self.ddos_protection_plan.items().first(), self.encryption.items().first());
        let properties = json!({
            "addressSpace": { "addressPrefixes": members(&self.address_space) },
            "bgpCommunities": self.bgp_community.non_empty().map(|it| json!({ "virtualNetworkCommunity": it })),
            "ddosProtectionPlan": ddos.and_then(|plan| reference(&plan.id)),
            "dhcpOptions": { "dnsServers": self.dns_servers.items() },
            "enableDdosProtection": ddos.and_then(|plan| plan.enable.get()),
            "encryption": encryption.map(|it| json!({ "enabled": true, "enforcement": it.enforcement.get() })),
            "flowTimeoutInMinutes": self.flow_timeout_in_minutes.get().filter(|minutes| **minutes != 0),
            "privateEndpointVNetPolicies": self.private_endpoint_vnet_policies.non_empty(),
            "subnets": wishes(&self.subnet),
        });
        envelope(&self.placed, &self.edge_zone, properties)
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        let properties = &object["properties"];
        self.placed.show(id, object);
        self.name = id.name().into();
        self.address_space = Attr::Known(properties.texts("/addressSpace/addressPrefixes"));
        self.bgp_community = properties.text("/bgpCommunities/virtualNetworkCommunity").into();
        self.dns_servers = Attr::Known(properties.texts("/dhcpOptions/dnsServers"));
        self.edge_zone = edge_zone_of(object);
        self.flow_timeout_in_minutes = properties.number("/flowTimeoutInMinutes").into();
        self.private_endpoint_vnet_policies =
            properties["privateEndpointVNetPolicies"].as_str().unwrap_or("Disabled").into();
        self.guid = properties.text("/resourceGuid").into();
        let ddos = properties["ddosProtectionPlan"]["id"].as_str().map(|id| {
            let mut plan = self.ddos_protection_plan.items().first().cloned().unwrap_or_default();
            respell(&mut plan.id, id);
            DdosPlan { enable: properties.flag("/enableDdosProtection").into(), ..plan }
        });
        self.ddos_protection_plan = Vec::from_iter(ddos).into();
        let encryption = Encryption { enforcement: properties.text("/encryption/enforcement").into() };
        self.encryption = Vec::from_iter(properties.flag("/encryption/enabled").then_some(encryption)).into();
        self.ip_address_pool = pools_of(&properties["addressSpace"]);
        show_named(&mut self.subnet, properties.items("/subnets"), |it| &mut it.name, InlineSubnet::show);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        refuse_twins(diagnostics, "subnet", self.subnet.items().iter().map(|it| &it.name));
        let services = self.subnet.items().iter().flat_map(|it| it.delegation.items()).map(|it| &it.service_delegation);
        if services.into_iter().any(|service| !service.is_unknown() && service.items().len() != 1) {
            refuse(diagnostics, "subnet", "Each `delegation` needs exactly one `service_delegation`.");
        }
    }
}

impl Lookup for NetworkLookup {
    const TYPE_NAME: &'static str = Network::TYPE_NAME;
    const KIND: Kind = Kind::VirtualNetwork;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, object: &Value) {
        let properties = &object["properties"];
        let peerings = properties.items("/virtualNetworkPeerings").iter();
        let remote = |it: &Value| (it.text("/name").into(), it.text("/properties/remoteVirtualNetwork/id").into());
        let ranges = |it: &Value| it.texts::<Vec<_>>("/properties/remoteVirtualNetworkAddressSpace/addressPrefixes");
        self.address_space = Attr::Known(properties.texts("/addressSpace/addressPrefixes"));
        self.dns_servers = Attr::Known(properties.texts("/dhcpOptions/dnsServers"));
        self.guid = properties.text("/resourceGuid").into();
        self.location = location_of(object);
        self.subnets = Attr::Known(properties.items("/subnets").iter().map(|it| it.text("/name").into()).collect());
        self.tags = tags_of(object);
        self.vnet_peerings = Attr::Known(peerings.clone().map(remote).collect());
        self.vnet_peerings_addresses = Attr::Known(peerings.flat_map(ranges).collect());
    }
}
