//! An engine strips from the state whatever our schema lacks, so it must equal the official one.

use serde_json::Value;

/// Drops what has no effect on values: descriptions, and the marks that we add to the provider's own secrets.
fn essence(schema: &mut Value, ignored: &[&str]) {
    let Value::Object(object) = schema else { return };
    // Only leaves go, because `description` is also the name of an attribute.
    object.retain(|key, value| value.is_object() || !ignored.contains(&key.as_str()));
    object.values_mut().for_each(|value| essence(value, ignored));
}

#[test]
#[ignore = "needs VMUSTER_CONFORMANCE_DIR"]
fn our_schemas_are_the_official_ones() {
    let folder = std::path::PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap());
    let mut official: Value = serde_json::from_slice(&std::fs::read(folder.join("schemas/vcd.json")).unwrap()).unwrap();
    let official = &mut official["provider_schemas"]["vmware/vcd"];
    let mut ours = vmuster_plugin::schema_json::<vmuster_provider_vcd::Vcd>();
    essence(&mut ours, &["description", "description_kind"]);
    essence(&mut ours["provider"], &["sensitive"]);

    assert_eq!(ours["provider"], official["provider"]);
    let resources = ours["resource_schemas"].as_object().unwrap();
    assert_eq!(resources.keys().collect::<Vec<_>>(), ["vcd_vapp", "vcd_vapp_org_network", "vcd_vapp_vm"]);
    for (name, schema) in resources {
        assert_eq!(*schema, official["resource_schemas"][name], "{name}");
    }
}
