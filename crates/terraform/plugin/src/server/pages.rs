//! Keeps a folder of reference pages the same as the declarations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use super::reference_pages;
use crate::provider::Provider;

/// The pages under `root` that are missing, different or left over. With `VMUSTER_UPDATE_DOCS=1` it first rewrites them.
pub fn stale_reference_pages<P: Provider>(root: &Path) -> io::Result<BTreeSet<String>> {
    let wanted = reference_pages::<P>();
    if std::env::var_os("VMUSTER_UPDATE_DOCS").is_some_and(|value| value == "1") {
        for obsolete in pages_in(root)?.keys().filter(|path| !wanted.contains_key(*path)) {
            fs::remove_file(root.join(obsolete))?;
        }
        for (path, page) in &wanted {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            fs::write(path, page)?;
        }
    }
    let found = pages_in(root)?;
    Ok(wanted.keys().chain(found.keys()).filter(|path| wanted.get(*path) != found.get(*path)).cloned().collect())
}

fn pages_in(root: &Path) -> io::Result<BTreeMap<String, String>> {
    let mut pages = BTreeMap::new();
    for folder in ["", "resources/", "data-sources/"] {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten() {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "md") {
                pages.insert(format!("{folder}{}", entry.file_name().display()), fs::read_to_string(entry.path())?);
            }
        }
    }
    Ok(pages)
}
