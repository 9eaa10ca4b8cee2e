//! The pages in `docs/reference` are the ones that the declarations give.

use std::path::Path;

#[test]
fn the_pages_are_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/reference/azure");
    let stale = vmuster_plugin::stale_reference_pages::<vmuster_provider_azure::Azure>(&folder).unwrap();
    assert!(stale.is_empty(), "set VMUSTER_UPDATE_DOCS=1 to rewrite {stale:?}");
}
