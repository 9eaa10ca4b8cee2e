//! An engine strips from the state whatever our schema lacks, so it must be the official one, versions included.

use std::path::PathBuf;

use serde_json::Value;

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn the_schemas_are_the_official_ones() {
    let file = PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("schemas/azurerm.json");
    let recorded: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let official = recorded["provider_schemas"].as_object().unwrap().values().next().unwrap().clone();
    let ours = vmuster_plugin::schema_json::<vmuster_provider_azurerm::AzureRm>();
    let found = vmuster_testkit::schema_differences(ours, official);
    assert!(found.is_empty(), "{found:#?}");
}
