//! `azurerm_subnet`.

use serde_json::{Value, json};
use vmuster_azure::{Fields, Kind, ResourceId};
use vmuster_plugin::{Attr, Diagnostics, block};

use super::pools::{Pool, pools_of};
use super::subnet_settings::{Delegation, SubnetSettings, endpoints_of, prefixes_of, show_delegations};
use super::{has_no_blank, refuse, refuse_twins};
use crate::common::{Base, Sought, Tracked, is_group_name, is_not_blank};
use crate::lifecycle::{Lookup, Managed};

block! {
    /// A subnet. Do not mix it with `subnet` blocks in the same `azurerm_virtual_network`.
    pub(crate) struct Subnet(tracked: Tracked, settings: SubnetSettings) {
        /// Unique in its network.
        name: String = required().replace().check(is_not_blank),
        /// The resource group of its network.
        resource_group_name: String = required().replace().check(is_group_name),
        /// Its network.
        virtual_network_name: String = required().replace().check(is_not_blank),
        /// Its ranges, such as `10.0.1.0/24`.
        address_prefixes: Vec<String> =
            optional().exactly_one_of(&["address_prefixes", "ip_address_pool"]).check(has_no_blank::<[String]>),
        /// Shares it across the tenant. It needs `default_outbound_access_enabled` to be false.
        sharing_scope: String = optional().one_of(&["Tenant"]),
        delegation: Vec<Delegation> = list_block(),
        ip_address_pool: Vec<Pool> = list_block().max_items(1).unsupported(),
    }

    /// An existing subnet.
    pub(crate) struct SubnetLookup(sought: Sought) {
        /// Its name.
        name: String = required().check(is_not_blank),
        /// The resource group of its network.
        resource_group_name: String = required().check(is_group_name),
        /// Its network.
        virtual_network_name: String = required().check(is_not_blank),
        /// Its range, if Azure holds it as a single one.
        address_prefix: String = computed(),
        /// Its ranges.
        address_prefixes: Vec<String> = computed(),
        /// Whether a VM with no public address or gateway reaches the internet.
        default_outbound_access_enabled: bool = computed(),
        /// Its security group.
        network_security_group_id: String = computed(),
        /// Which network policies apply to private endpoints.
        private_endpoint_network_policies: String = computed(),
        /// Whether network policies apply to private link services.
        private_link_service_network_policies_enabled: bool = computed(),
        /// Its route table.
        route_table_id: String = computed(),
        /// The services that it reaches directly.
        service_endpoints: Vec<String> = computed(),
    }
}

impl Managed for Subnet {
    const TYPE_NAME: &'static str = "azurerm_subnet";
    const KIND: Kind = Kind::Subnet;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.tracked
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.virtual_network_name, &self.name]
    }

    fn wish(&self) -> Value {
        let mut properties = self.settings.wish(&self.address_prefixes, &self.delegation);
        properties["sharingScope"] = self.sharing_scope.non_empty().into();
        json!({ "properties": properties })
    }

    fn show(&mut self, id: &ResourceId, object: &Value) {
        let properties = &object["properties"];
        self.name = id.name().into();
        self.resource_group_name = id.group_name().into();
        self.virtual_network_name = id.root().name().into();
        self.address_prefixes = prefixes_of(properties);
        self.sharing_scope = properties.text("/sharingScope").into();
        show_delegations(&mut self.delegation, properties);
        self.ip_address_pool = pools_of(properties);
        self.settings.show(properties);
    }

    fn validate(&self, diagnostics: &mut Diagnostics) {
        refuse_twins(diagnostics, "delegation", self.delegation.items().iter().map(|it| &it.name));
    }

    fn plan(&mut self, _: Option<&Self>, _: &Self, diagnostics: &mut Diagnostics) {
        if self.sharing_scope.non_empty().is_some() && self.settings.default_outbound_access_enabled == true.into() {
            refuse(diagnostics, "sharing_scope", "`sharing_scope` needs `default_outbound_access_enabled = false`.");
        }
    }
}

impl Lookup for SubnetLookup {
    const TYPE_NAME: &'static str = Subnet::TYPE_NAME;
    const KIND: Kind = Kind::Subnet;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.sought
    }

    fn names(&self) -> Vec<&Attr<String>> {
        vec![&self.resource_group_name, &self.virtual_network_name, &self.name]
    }

    fn show(&mut self, object: &Value) {
        let (properties, mut settings) = (&object["properties"], SubnetSettings::default());
        settings.show(properties);
        self.address_prefix = properties.text("/addressPrefix").into();
        self.address_prefixes = prefixes_of(properties);
        self.default_outbound_access_enabled = settings.default_outbound_access_enabled;
        self.network_security_group_id = properties.text("/networkSecurityGroup/id").into();
        self.private_endpoint_network_policies = settings.private_endpoint_network_policies;
        self.private_link_service_network_policies_enabled = settings.private_link_service_network_policies_enabled;
        self.route_table_id = properties.text("/routeTable/id").into();
        self.service_endpoints = Attr::Known(endpoints_of(properties));
    }
}
