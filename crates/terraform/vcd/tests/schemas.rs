//! An engine strips from the state whatever our schema lacks, so it must equal the official one.

use std::path::PathBuf;

use serde_json::Value;
use vmuster_provider_vcd::Vcd;

const OURS_ALONE: &str = "vcd_composed_vapp";

fn official() -> Value {
    let file = PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("schemas/vcd.json");
    let mut recorded: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    recorded["provider_schemas"]["vmware/vcd"].take()
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn our_schemas_are_the_official_ones() {
    let mut ours = vmuster_plugin::schema_json::<Vcd>();
    ours["resource_schemas"].as_object_mut().unwrap().remove(OURS_ALONE);
    // `cargo xtask verify` holds the data sources that were not recorded to the official provider itself.
    let official = official();
    let data_sources = ours["data_source_schemas"].as_object_mut().unwrap();
    data_sources.retain(|name, _| official["data_source_schemas"].get(name).is_some());
    let found = vmuster_testkit::schema_differences(ours, official);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn only_saml_is_unsupported() {
    let pages = vmuster_plugin::reference_pages::<Vcd>();
    let refused = pages.values().flat_map(|page| page.lines()).filter(|row| row.contains("**Not supported.**"));
    let names: Vec<_> = refused.filter_map(|row| row.split('`').nth(1)).collect();
    assert_eq!(names, ["saml_adfs_rpt_id", "saml_adfs_cookie"]);
}
