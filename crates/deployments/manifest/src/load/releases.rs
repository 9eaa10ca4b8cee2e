//! The `releases` section.

use std::path::Path;

use vmuster_document::{Field, Fields, Node, Origin, Value, expand_home};

use super::catalog::{Catalog, Kind};
use crate::{Release, ReleaseUrl, Stemcell};

const RELEASES: Kind = Kind {
    noun: "release",
    one: "a release",
    sections: &["releases"],
    keys: &["name", "version", "url", "sha1", "stemcell", "exported_from"],
};

pub(super) struct KnownRelease {
    pub(super) release: Release,
    /// The system and version of each stemcell that its jobs may run on, or none for all.
    exported_from: Vec<(String, String)>,
}

/// A compiled release's `stemcell` only says which packages to upload, so it is just checked.
pub(super) fn read(manifest: &[Fields], is_new: bool) -> Catalog<KnownRelease> {
    Catalog::read(RELEASES, manifest, |fields, name| {
        // Published manifests write "" for none.
        let given = |key| fields.get(key).filter(|field| field.node.as_str() != Some(""));
        let checksum = given("sha1").and_then(|field| {
            Some((field.parse("a checksum", "write 40 hex digits, or `sha256:` and 64")?, field.origin.clone()))
        });
        let url = given("url").filter(|url| is_new || url.node.as_str().is_some()).and_then(|field| {
            Some(ReleaseUrl { path: local(&field.text()?).map(expand_home), origin: field.origin.clone() })
        });
        let mut exported_from = Vec::new();
        if is_new {
            fields.get("stemcell").and_then(stemcell);
            exported_from.extend(fields.list("exported_from").into_iter().filter_map(stemcell));
        }
        let version = fields.require("version")?.text()?;
        let release = Release { name, version, url, checksum, origin: fields.whole.origin.clone() };
        Some(KnownRelease { release, exported_from })
    })
}

fn stemcell(field: Field) -> Option<(String, String)> {
    let fields = field.fields("a release's stemcell", &["os", "version"])?;
    let [os, version] = ["os", "version"].map(|key| fields.require(key)?.text());
    os.zip(version)
}

impl KnownRelease {
    /// As in BOSH, a job at `job` must run on a stemcell of a listed system and major version.
    pub(super) fn require_stemcell(&self, stemcell: &Stemcell, job: &Origin, group: Field) {
        let major = |version: &str| version.split('.').next().unwrap_or_default().to_owned();
        let fits = |(os, version): &(String, String)| {
            stemcell.runs(os) && (stemcell.version == "latest" || major(&stemcell.version) == major(version))
        };
        // A stemcell without a version could not be read.
        if !(self.exported_from.is_empty() || stemcell.version.is_empty() || self.exported_from.iter().any(fits)) {
            let message = "this job's release is not `exported_from` the stemcell of its group";
            let hint = format!("list that system and major version in the release at {}", self.release.origin);
            group.reader.report(job, message, hint);
        }
    }
}

/// The path in a `url` that names a file or folder of this machine.
fn local(url: &str) -> Option<&Path> {
    url.strip_prefix("file://").or(Some(url).filter(|url| !url.contains("://"))).map(Path::new)
}

/// Makes each release's local `url` absolute, so that the stored manifest means the same from any folder.
pub fn anchor_releases(manifest: &mut Node) {
    let Some(Value::List(releases)) = under(manifest, "releases") else { return };
    for url in releases.iter_mut().filter_map(|release| under(release, "url")) {
        if let Value::String(url) = url
            && let Some(Ok(path)) = local(url).map(|path| std::path::absolute(expand_home(path)))
        {
            *url = format!("file://{}", path.display());
        }
    }
}

fn under<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Value> {
    let Value::Map(map) = &mut node.value else { return None };
    Some(&mut map.get_mut(key)?.value)
}
