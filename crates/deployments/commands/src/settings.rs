//! The flags that a deployment remembers, laid over what it was last given.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use vmuster_document::suggestion;
use vmuster_drivers::{absolute_cloud, absolute_image};
use vmuster_store::{CloudChoice, Deployment};

use crate::failure::Hinted;
use crate::ui::Ui;

pub(crate) const DEFAULT_CLOUD: &str = "local";

#[derive(clap::Args)]
pub(crate) struct CloudFlags {
    /// `local` for VMs under QEMU, `vcd`, `azure`, or `cpi:PATH` for a BOSH CPI [default: the deployment's, else local]
    #[arg(long, value_name = "CLOUD")]
    cloud: Option<String>,
    /// A setting of that cloud (repeatable); an empty value removes a remembered one
    #[arg(long = "cloud-option", value_name = "KEY=VALUE")]
    options: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct ReleaseFlags {
    /// A release's folder or tarball (repeatable) [default: those of the last deploy]
    #[arg(long = "release", value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct ImageFlags {
    /// The cloud's image for a stemcell's alias, name or OS, or for all (repeatable) [default: as last given]
    #[arg(long = "image", value_name = "[STEMCELL=]IMAGE")]
    images: Vec<String>,
}

impl CloudFlags {
    pub(crate) fn over(&self, last: Option<&Deployment>, ui: &Ui) -> Result<CloudChoice> {
        let last = last.map(|last| &last.cloud);
        let name = match &self.cloud {
            Some(name) => absolute_cloud(name)?,
            None => last.map_or(DEFAULT_CLOUD, |last| &last.name).to_owned(),
        };
        let mut options = last.filter(|last| last.name == name).map(|last| last.options.clone()).unwrap_or_default();
        for option in &self.options {
            // The message leaves the text out, since it may be a password.
            match option.split_once('=').ok_or_else(|| anyhow!("a `--cloud-option` is not written as KEY=VALUE"))? {
                (key, "") if options.contains_key(key) => _ = options.remove(key),
                (key, "") => ui.warn(&format!("there is no remembered cloud option `{key}` to remove")),
                (key, value) => _ = options.insert(key.to_owned(), value.to_owned()),
            }
        }
        Ok(CloudChoice { name, options, home: None })
    }
}

impl ReleaseFlags {
    pub(crate) fn over(&self, last: Option<&Deployment>) -> Result<Vec<PathBuf>> {
        match last {
            Some(last) if self.paths.is_empty() => Ok(last.releases.clone()),
            _ => Ok(self.paths.iter().map(std::path::absolute).collect::<Result<_, _>>()?),
        }
    }
}

impl ImageFlags {
    /// An image for all stemcells also replaces those remembered for single ones.
    pub(crate) fn apply(&self, settings: &mut Deployment, model: &vmuster_manifest::Deployment) -> Result<()> {
        let mut given: Vec<_> = self.images.iter().map(|text| split_image(text)).collect();
        given.sort_by_key(|(stemcell, _)| stemcell.is_some());
        for (stemcell, image) in given {
            if image.is_empty() {
                return Err(anyhow!("an `--image` is empty"));
            }
            let image = absolute_image(&settings.cloud.name, image)?;
            if let Some(stemcell) = stemcell {
                check_stemcell(stemcell, model)?;
                settings.images.insert(stemcell.to_owned(), image);
            } else {
                settings.images.clear();
                settings.default_image = Some(image);
            }
        }
        Ok(())
    }
}

/// A path may hold a `=`, and no stemcell's name holds a `/`.
fn split_image(text: &str) -> (Option<&str>, &str) {
    match text.split_once('=') {
        Some((stemcell, image)) if !stemcell.contains('/') => (Some(stemcell), image),
        _ => (None, text),
    }
}

fn check_stemcell(word: &str, model: &vmuster_manifest::Deployment) -> Result<(), Hinted> {
    let stemcells = model.groups.iter().map(|group| &group.stemcell);
    let words = stemcells.flat_map(|stemcell| [&stemcell.alias, &stemcell.name, &stemcell.os]).flatten();
    let words: std::collections::BTreeSet<_> = words.map(String::as_str).collect();
    if words.contains(word) {
        return Ok(());
    }
    Err(Hinted::new(anyhow!("`--image` names the stemcell `{word}`, which no group uses"))
        .hint(suggestion(word, words)))
}
