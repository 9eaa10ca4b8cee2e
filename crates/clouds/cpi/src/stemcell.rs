//! A stemcell tarball: `stemcell.MF`, and the `image` that a CPI uploads.

use std::fs::File;
use std::io::{self, BufReader};
use std::ops::ControlFlow;
use std::path::Path;

use tempfile::NamedTempFile;
use vmuster_document::{Node, Origin, Problem, Problems, Reader};

use crate::Properties;

const MAX_STEMCELL_BYTES: u64 = 64 << 30;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub struct Stemcell {
    pub name: String,
    pub version: String,
    pub os: Option<String>,
    pub api_version: Option<u32>,
    pub cloud_properties: Properties,
    image: NamedTempFile,
}

impl Stemcell {
    /// Unpacks the image into a temporary file. It blocks, for long if the image is large.
    pub fn open(path: &Path) -> Result<Self, Problems> {
        let problem = |message: String| Problem::new(&Origin::of_file(path), message);
        let (manifest, image) = unpack(path).map_err(|error| problem(format!("cannot read this stemcell: {error}")))?;
        let lacks = |file| problem(format!("this archive has no `{file}`")).hint("give a BOSH stemcell's tarball");
        let manifest = manifest.ok_or_else(|| lacks("stemcell.MF"))?;
        let image = image.ok_or_else(|| lacks("image"))?;
        let document = Node::decode(&format!("{}/stemcell.MF", path.display()), &manifest)?;

        let reader = Reader::default();
        let stemcell = reader.flawless(|| {
            let fields = reader.root(&document, "`stemcell.MF`").map()?;
            let properties = fields.get("cloud_properties").filter(|field| field.map().is_some());
            Some(Self {
                name: fields.require("name")?.text()?,
                version: fields.require("version")?.text()?,
                os: fields.text("operating_system"),
                api_version: fields.get("api_version").and_then(|field| field.number(1..=u32::MAX)),
                cloud_properties: properties
                    .and_then(|field| field.node.to_json().as_object().cloned())
                    .unwrap_or_default(),
                image,
            })
        });
        stemcell.ok_or_else(|| reader.problems())
    }

    /// The file lasts as long as this value. A light stemcell's is empty.
    pub fn image(&self) -> &Path {
        self.image.path()
    }
}

fn unpack(path: &Path) -> io::Result<(Option<Vec<u8>>, Option<NamedTempFile>)> {
    let (mut manifest, mut image) = (None, None);
    vmuster_tarball::visit(BufReader::new(File::open(path)?), MAX_STEMCELL_BYTES, |file| {
        match file.path {
            "stemcell.MF" => manifest = Some(file.read(MAX_MANIFEST_BYTES)?),
            "image" => file.copy_to(image.insert(NamedTempFile::with_prefix("stemcell-")?))?,
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok((manifest, image))
}
