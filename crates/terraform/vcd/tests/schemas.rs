//! An engine strips from the state whatever our schema lacks, so it must equal the official one.

use std::path::PathBuf;

use serde_json::Value;
use vmuster_provider_vcd::Vcd;

const OURS_ALONE: &str = "vcd_composed_vapp";

/// Drops what has no effect on values: descriptions, and the marks that we add to the provider's own secrets.
fn essence(schema: &mut Value, ignored: &[&str]) {
    let Value::Object(object) = schema else { return };
    // Only leaves go, because `description` is also the name of an attribute.
    object.retain(|key, value| value.is_object() || !ignored.contains(&key.as_str()));
    object.values_mut().for_each(|value| essence(value, ignored));
}

fn comparable(mut schemas: Value) -> Value {
    essence(&mut schemas, &["description", "description_kind"]);
    essence(&mut schemas["provider"], &["sensitive"]);
    schemas
}

fn official() -> Value {
    let file = PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap()).join("schemas/vcd.json");
    let mut recorded: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    recorded["provider_schemas"]["vmware/vcd"].take()
}

fn differences(path: &str, ours: &Value, official: &Value) -> Vec<String> {
    match (ours, official) {
        (Value::Object(one), Value::Object(other)) => {
            let keys = one.keys().chain(other.keys().filter(|key| !one.contains_key(*key)));
            keys.flat_map(|key| differences(&format!("{path}.{key}"), &ours[key], &official[key])).collect()
        }
        _ if ours == official => Vec::new(),
        (Value::Null, _) => vec![format!("{path} is missing")],
        _ => vec![format!("{path} is {ours}, not {official}")],
    }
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
    let found = differences("vcd", &comparable(ours), &comparable(official));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn only_saml_is_unsupported() {
    let pages = vmuster_plugin::reference_pages::<Vcd>();
    let refused = pages.values().flat_map(|page| page.lines()).filter(|row| row.contains("**Not supported.**"));
    let names: Vec<_> = refused.filter_map(|row| row.split('`').nth(1)).collect();
    assert_eq!(names, ["saml_adfs_rpt_id", "saml_adfs_cookie"]);
}
