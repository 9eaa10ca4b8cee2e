//! Uploads a stemcell tarball to a cloud.

use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use vmuster_document::Node;
use vmuster_drivers::{DriverError, Properties};
use vmuster_store::{CloudChoice, Stemcell, Store};

use crate::{Error, Executor};

const MANIFEST: &str = "stemcell.MF";
const IMAGE: &str = "image";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_IMAGE_BYTES: u64 = 64 << 30;
const HINT: &str = "a stemcell is a .tgz file that holds `stemcell.MF` and `image`";

impl Executor {
    /// Also says whether it uploaded. A stemcell that the cloud was given before is uploaded again only with `fix`.
    pub async fn upload_stemcell(
        &self,
        cloud: &CloudChoice,
        tarball: &Path,
        fix: bool,
    ) -> Result<(Stemcell, bool), Error> {
        // An unknown cloud is refused before the store is made.
        self.driver(cloud, None)?;
        let folder = tempfile::Builder::new().prefix("vmuster-stemcell-").tempdir()?;
        let image = folder.path().join(IMAGE);
        let manifest = unpack(fs_err::File::open(tarball)?, &image).map_err(|cause| {
            Error::refusal(format!("cannot read {} as a stemcell: {cause}", tarball.display()), HINT)
        })?;
        let (stemcell, properties) = describe(&Node::parse(MANIFEST, &manifest)?, cloud)?;

        let store = Store::open(&self.state).await?;
        let same = |known: &Stemcell| {
            (&known.cloud, &known.name, &known.version) == (&cloud.name, &stemcell.name, &stemcell.version)
        };
        if let Some(known) = store.stemcells().await?.into_iter().find(same).filter(|_| !fix) {
            return Ok((known, false));
        }
        let cid =
            self.driver(cloud, Some(&store))?.create_stemcell(&image, &properties).await.map_err(
                |cause| match cause {
                    DriverError::Uncertain(cause) => DriverError::Uncertain(format!(
                        "{cause}; an image of {} may be left in the cloud",
                        stemcell.name
                    )),
                    cause => cause,
                },
            )?;
        let stemcell = Stemcell { cid, ..stemcell };
        store.save_stemcell(&stemcell).await?;
        Ok((stemcell, true))
    }
}

/// Writes the image to a file, and returns the manifest.
fn unpack(tarball: impl Read, image: &Path) -> io::Result<String> {
    let mut manifest = None;
    for entry in tar::Archive::new(GzDecoder::new(tarball)).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let within = |limit: u64, name| {
            let past = || io::Error::other(format!("its `{name}` is past the limit of {} MiB", limit >> 20));
            (entry.size() <= limit).then_some(()).ok_or_else(past)
        };
        match path.strip_prefix(".").unwrap_or(&path).to_str() {
            Some(MANIFEST) => {
                within(MAX_MANIFEST_BYTES, MANIFEST)?;
                manifest = Some(io::read_to_string(entry)?);
            }
            Some(IMAGE) => {
                within(MAX_IMAGE_BYTES, IMAGE)?;
                io::copy(&mut entry, &mut fs_err::File::create(image)?)?;
            }
            _ => {}
        }
    }
    let lacks = |name| io::Error::other(format!("it has no `{name}`"));
    let manifest = manifest.ok_or_else(|| lacks(MANIFEST))?;
    if image.exists() { Ok(manifest) } else { Err(lacks(IMAGE)) }
}

/// The stemcell, with no id yet, and its `cloud_properties`.
fn describe(manifest: &Node, cloud: &CloudChoice) -> Result<(Stemcell, Properties), Error> {
    let text = |key| manifest.get(key).and_then(Node::text);
    let required =
        |key| text(key).ok_or_else(|| Error::refusal(format!("the stemcell's {MANIFEST} has no `{key}`"), HINT));
    let stemcell = Stemcell {
        cloud: cloud.name.clone(),
        name: required("name")?,
        os: text("operating_system"),
        version: required("version")?,
        cid: String::new(),
        api_version: text("api_version").and_then(|version| version.parse().ok()),
    };
    let properties = manifest.get("cloud_properties").map(Node::to_json);
    Ok((stemcell, properties.as_ref().and_then(serde_json::Value::as_object).cloned().unwrap_or_default()))
}
