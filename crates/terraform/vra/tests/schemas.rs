//! An engine strips from the state whatever our schema lacks, so it must hold all of the official one.

use std::path::PathBuf;

use serde_json::Value;
use vmuster_provider_vra::Vra7;

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn vra7_has_the_official_schemas_and_only_the_documented_additions() {
    let file = PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("schemas/vra7.json");
    let mut recorded: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let mut ours = vmuster_plugin::schema_json::<Vra7>();
    let additions = ["ip_address", "ip_addresses", "machines", "address_timeout", "power_state", "owner"];
    for (kind, added) in [("resource_schemas", &additions[..]), ("data_source_schemas", &additions[..3])] {
        let attributes = ours[kind]["vra7_deployment"]["block"]["attributes"].as_object_mut().unwrap();
        assert!(added.iter().all(|name| attributes.remove(*name).is_some()));
    }
    let found = vmuster_testkit::schema_differences(ours, recorded["provider_schemas"]["vmware/vra7"].take());
    assert!(found.is_empty(), "{found:#?}");
}
