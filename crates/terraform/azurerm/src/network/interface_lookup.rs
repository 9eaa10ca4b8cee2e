//! The data source `azurerm_network_interface`.

use serde_json::Value;
use vmuster_azure::{Fields, Kind};
use vmuster_plugin::{Attr, block};

use super::Set;
use super::interface::{IpConfiguration, Nic};
use crate::common::{Base, Sought, Tags, is_group_name, is_not_blank, location_of, tags_of};
use crate::lifecycle::{Lookup, Managed};

block! {
    /// An existing network interface. The attributes that are not described here are those of the resource.
    pub(crate) struct NicLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_not_blank),
        /// Its resource group.
        resource_group_name: String = required().check(is_group_name),
        accelerated_networking_enabled: bool = computed(),
        applied_dns_servers: Set = computed(),
        dns_servers: Set = computed(),
        internal_dns_name_label: String = computed(),
        ip_configuration: Vec<Memberships> = computed(),
        ip_forwarding_enabled: bool = computed(),
        location: String = computed(),
        mac_address: String = computed(),
        /// Its security group.
        network_security_group_id: String = computed(),
        private_ip_address: String = computed(),
        private_ip_addresses: Vec<String> = computed(),
        tags: Tags = computed(),
        virtual_machine_id: String = computed(),
    }

    pub(crate) struct Memberships(configuration: IpConfiguration) {
        /// The application gateway pools that it is in.
        application_gateway_backend_address_pools_ids: Set = computed(),
        /// Its application security groups.
        application_security_group_ids: Set = computed(),
        /// The load balancer pools that it is in.
        load_balancer_backend_address_pools_ids: Set = computed(),
        /// The NAT rules that lead to it.
        load_balancer_inbound_nat_rules_ids: Set = computed(),
    }
}

impl Lookup for NicLookup {
    const TYPE_NAME: &'static str = Nic::TYPE_NAME;
    const KIND: Kind = Kind::Nic;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.name]
    }

    fn show(&mut self, object: &Value) {
        let (properties, mut found) = (&object["properties"], Nic::default());
        found.show_settings(object);
        let configurations = found.ip_configuration.items().iter().zip(properties.items("/ipConfigurations"));
        let memberships = configurations.map(|(configuration, raw)| {
            let ids = |pointer| Attr::Known(raw["properties"].ids(pointer));
            Memberships {
                application_gateway_backend_address_pools_ids: ids("/applicationGatewayBackendAddressPools"),
                application_security_group_ids: ids("/applicationSecurityGroups"),
                load_balancer_backend_address_pools_ids: ids("/loadBalancerBackendAddressPools"),
                load_balancer_inbound_nat_rules_ids: ids("/loadBalancerInboundNatRules"),
                configuration: configuration.clone(),
            }
        });
        self.ip_configuration = Attr::Known(memberships.collect());
        self.accelerated_networking_enabled = found.accelerated_networking_enabled;
        self.applied_dns_servers = Attr::Known(properties.texts("/dnsSettings/appliedDnsServers"));
        self.dns_servers = Attr::Known(properties.texts("/dnsSettings/dnsServers"));
        self.internal_dns_name_label = found.internal_dns_name_label;
        self.ip_forwarding_enabled = found.ip_forwarding_enabled;
        self.location = location_of(object);
        self.mac_address = found.mac_address;
        self.network_security_group_id = properties.text("/networkSecurityGroup/id").into();
        self.private_ip_address = found.private_ip_address;
        self.private_ip_addresses = found.private_ip_addresses;
        self.tags = tags_of(object);
        self.virtual_machine_id = found.virtual_machine_id;
    }
}
