//! The pages in `docs/reference` are the ones that the declarations give.

use std::path::Path;

use vmuster_plugin::stale_reference_pages;
use vmuster_provider_vra::{Vra, Vra7, Vra7Legacy};

#[test]
fn the_pages_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/reference");
    let stale = [
        stale_reference_pages::<Vra>(&root.join("vra")).unwrap(),
        stale_reference_pages::<Vra7>(&root.join("vra7")).unwrap(),
        stale_reference_pages::<Vra7Legacy>(&root.join("vra7-legacy")).unwrap(),
    ];
    assert!(stale.iter().all(std::collections::BTreeSet::is_empty), "set VMUSTER_UPDATE_DOCS=1 to rewrite {stale:?}");
}
