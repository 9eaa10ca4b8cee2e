//! What the official provider and this one must agree on when they share a run.

use serde_json::Value;
use vmuster_azure::{Fields, Kind, ResourceId};
use vmuster_plugin::StandIn;

use crate::AzureRm;

/// The arguments that name a resource in the same group.
const NAMES: [(&str, Kind); 4] = [
    ("virtual_machine_name", Kind::Vm),
    ("network_interface_name", Kind::Nic),
    ("virtual_network_name", Kind::VirtualNetwork),
    ("network_security_group_name", Kind::SecurityGroup),
];

impl StandIn for AzureRm {
    const VARIABLE_PREFIXES: &[&str] =
        &["ARM_", "AZURE_", "ACTIONS_ID_TOKEN_", "SYSTEM_ACCESSTOKEN", "SYSTEM_OIDCREQUESTURI"];
    const ENDPOINT_VARIABLE: &str = "ARM_METADATA_HOSTNAME";
    const KEPT_IN_REHEARSAL: &[&str] = &[
        "features",
        "enhanced_validation",
        "resource_provider_registrations",
        "resource_providers_to_register",
        "skip_provider_registration",
        "storage_use_azuread",
    ];

    async fn hold(&self, _type_name: &str, states: &[Value]) -> impl Send {
        let client = self.context().await.ok()?.client;
        Some(client.lend(states.iter().flat_map(|state| named(client.subscription(), state)).collect()).await)
    }
}

fn named(subscription: &str, state: &Value) -> Vec<ResourceId> {
    let group = state.text("/resource_group_name");
    let by_name = |(argument, kind): &(&str, Kind)| {
        ResourceId::new(*kind, subscription, &[group, state[argument].as_str()?]).ok()
    };
    NAMES.iter().filter_map(by_name).chain(ResourceId::all_in(state)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_state_names_resources_by_name_and_inside_any_id() {
        let id = |kind, name| ResourceId::new(kind, "s", &["g", name]).unwrap();
        let (nic, vm, network) = (id(Kind::Nic, "a"), id(Kind::Vm, "b"), id(Kind::VirtualNetwork, "c"));
        let state = json!({
            "a": format!("{nic}/ipConfigurations/x|{vm}"), "b": [{"subnet_id": format!("{network}/subnets/y")}],
            "resource_group_name": "G", "network_security_group_name": "d", "virtual_network_name": null,
        });
        assert_eq!(named("s", &state), [id(Kind::SecurityGroup, "d"), nic, vm, network]);
    }
}
