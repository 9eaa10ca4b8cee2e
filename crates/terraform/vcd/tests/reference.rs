//! The pages in `docs/reference` are the ones that the declarations give.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use vmuster_plugin::reference_pages;
use vmuster_provider_vcd::Vcd;

fn pages_in(root: &Path) -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    for folder in ["", "resources/", "data-sources/"] {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().map(Result::unwrap) {
            if entry.path().extension().is_some_and(|extension| extension == "md") {
                pages.insert(
                    format!("{folder}{}", entry.file_name().display()),
                    fs::read_to_string(entry.path()).unwrap(),
                );
            }
        }
    }
    pages
}

#[test]
fn the_pages_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/reference");
    let wanted = reference_pages::<Vcd>();
    if std::env::var_os("VMUSTER_UPDATE_DOCS").is_some_and(|value| value == "1") {
        for obsolete in pages_in(&root).keys().filter(|path| !wanted.contains_key(*path)) {
            fs::remove_file(root.join(obsolete)).unwrap();
        }
        for (path, page) in &wanted {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), page).unwrap();
        }
    }
    let found = pages_in(&root);
    let stale: std::collections::BTreeSet<_> =
        wanted.keys().chain(found.keys()).filter(|path| wanted.get(*path) != found.get(*path)).collect();
    assert!(stale.is_empty(), "run this test with VMUSTER_UPDATE_DOCS=1 to rewrite {stale:?}");
}
