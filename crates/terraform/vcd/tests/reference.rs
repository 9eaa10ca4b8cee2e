//! The pages in `docs/reference` are the ones that the declarations give.

use std::path::Path;

use vmuster_plugin::stale_reference_pages;
use vmuster_provider_vcd::Vcd;

#[test]
fn the_pages_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/reference/vcd");
    let stale = stale_reference_pages::<Vcd>(&root).unwrap();
    assert!(stale.is_empty(), "set VMUSTER_UPDATE_DOCS=1 to rewrite {stale:?}");
}
