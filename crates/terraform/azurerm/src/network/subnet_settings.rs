//! What `azurerm_subnet` and a network's own `subnet` blocks have in common.

use serde_json::{Value, json};
use vmuster_azure::Fields;
use vmuster_plugin::{Attr, block};

use super::{Set, Wish, are_ids_in, references, respell_all, same_ids, show_named, wishes};
use crate::common::{must, respell};

block! {
    pub(crate) struct SubnetSettings {
        /// Lets a VM with no public address or gateway reach the internet.
        default_outbound_access_enabled: bool = optional().default(true),
        /// Which network policies apply to private endpoints.
        private_endpoint_network_policies: String = optional()
            .default("Disabled")
            .one_of(&["Disabled", "Enabled", "NetworkSecurityGroupEnabled", "RouteTableEnabled"]),
        /// Applies network policies to private link services.
        private_link_service_network_policies_enabled: bool = optional().default(true),
        /// The services that it reaches directly, such as `Microsoft.Storage`.
        service_endpoints: Set = optional(),
        /// The policies on those endpoints.
        service_endpoint_policy_ids: Set = optional().same_when(same_ids).check(are_ids_in("serviceEndpointPolicies")),
    }

    /// Hands the subnet to a service.
    pub(crate) struct Delegation {
        /// Unique in the subnet.
        name: String = required(),
        service_delegation: Vec<Service> = list_block().min_items(1).max_items(1),
    }

    /// The service.
    pub(crate) struct Service {
        /// Such as `Microsoft.ContainerInstance/containerGroups`.
        name: String = required().ignore_case().check(is_service),
        /// What it may do. Azure decides that, so leave it out or give exactly Azure's list.
        actions: Set = optional().same_when(is_left_out),
    }
}

fn is_service(name: &str) -> Result<(), String> {
    must(
        name.split_once('/').is_some_and(|(namespace, _)| namespace.contains('.')),
        "have the form Namespace.Name/type",
    )
}

fn is_left_out(_prior: &Set, configured: &Set) -> bool {
    configured.is_empty()
}

impl Wish for Delegation {
    fn wish(&self) -> Value {
        let service = self.service_delegation.items().first().cloned().unwrap_or_default();
        let actions = service.actions.cloned().unwrap_or_default();
        json!({ "name": self.name.get(), "properties": { "serviceName": service.name.get(), "actions": actions } })
    }
}

impl SubnetSettings {
    /// The properties of a subnet.
    pub(super) fn wish(&self, prefixes: &Attr<Vec<String>>, delegations: &Attr<Vec<Delegation>>) -> Value {
        let (one, several) = match prefixes.items() {
            [] => (None, None),
            [one] => (Some(one), None),
            several => (None, Some(several)),
        };
        let link_policies = self.private_link_service_network_policies_enabled.get();
        let endpoints = self.service_endpoints.get().into_iter().flatten();
        json!({
            "addressPrefix": one,
            "addressPrefixes": several,
            "defaultOutboundAccess": self.default_outbound_access_enabled.get(),
            "delegations": wishes(delegations),
            "privateEndpointNetworkPolicies": self.private_endpoint_network_policies.non_empty(),
            "privateLinkServiceNetworkPolicies": link_policies.map(|on| if *on { "Enabled" } else { "Disabled" }),
            "serviceEndpointPolicies": references(&self.service_endpoint_policy_ids),
            "serviceEndpoints": endpoints.map(|service| json!({ "service": service })).collect::<Value>(),
        })
    }

    pub(super) fn show(&mut self, properties: &Value) {
        self.default_outbound_access_enabled = (properties["defaultOutboundAccess"] != false).into();
        self.private_endpoint_network_policies = properties.text("/privateEndpointNetworkPolicies").into();
        self.private_link_service_network_policies_enabled =
            properties.text("/privateLinkServiceNetworkPolicies").eq_ignore_ascii_case("Enabled").into();
        self.service_endpoints = Attr::Known(endpoints_of(properties));
        respell_all(&mut self.service_endpoint_policy_ids, properties.ids("/serviceEndpointPolicies"));
    }
}

pub(super) fn endpoints_of<C: FromIterator<String>>(properties: &Value) -> C {
    properties.items("/serviceEndpoints").iter().map(|endpoint| endpoint.text("/service").to_owned()).collect()
}

pub(super) fn prefixes_of(properties: &Value) -> Attr<Vec<String>> {
    let several: Vec<_> = properties.texts("/addressPrefixes");
    let one = properties["addressPrefix"].as_str().filter(|prefix| !prefix.is_empty() && several.is_empty());
    one.map_or(several, |prefix| vec![prefix.into()]).into()
}

pub(super) fn show_delegations(delegations: &mut Attr<Vec<Delegation>>, properties: &Value) {
    show_named(
        delegations,
        properties.items("/delegations"),
        |it| &mut it.name,
        |delegation, found| {
            let mut service = delegation.service_delegation.items().first().cloned().unwrap_or_default();
            respell(&mut service.name, found.text("/properties/serviceName"));
            service.actions = Attr::Known(found.texts("/properties/actions"));
            delegation.service_delegation = vec![service].into();
        },
    );
}
