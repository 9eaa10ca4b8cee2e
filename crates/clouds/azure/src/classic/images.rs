//! OS images and VM images.

use std::collections::BTreeSet;
use std::sync::Arc;

use vmuster_runtime::Wanted;
use vmuster_xml::Element;

use super::Client;
use crate::Error;

const NAMED_LABELS: usize = 20;

#[derive(Clone, Debug)]
pub struct Image {
    pub is_windows: bool,
    /// A VM image describes a whole VM, and an OS image only its first disk.
    pub is_whole_vm: bool,
    pub(super) name: String,
    /// The container that holds a user's own OS image.
    pub(super) folder: Option<String>,
    is_public: bool,
    label: String,
    published: String,
}

impl Image {
    fn read(image: &Element) -> Self {
        Self {
            is_windows: [image.text_at("OS"), image.text_at("OSDiskConfiguration/OS")].contains(&"Windows"),
            is_whole_vm: image.name() == "VMImage",
            name: image.text_at("Name").into(),
            folder: image.text_at("MediaLink").rsplit_once('/').map(|(folder, _)| folder.into()),
            is_public: image.text_at("Category") == "Public",
            label: image.text_at("Label").into(),
            published: image.text_at("PublishedDate").into(),
        }
    }

    /// Whether a VM made from it must be told where to keep its disk.
    pub fn needs_storage(&self) -> bool {
        self.folder.is_none() && (self.is_public || !self.is_whole_vm)
    }
}

impl Client {
    async fn all_images(&self) -> Result<Arc<[Image]>, Error> {
        let list = async {
            let whole = self.api.get(&["vmimages"], "VMImages").await?.unwrap_or_default();
            let disks = self.api.get(&["images"], "Images").await?.unwrap_or_default();
            Ok(whole.all("VMImage").into_iter().chain(disks.all("OSImage")).map(Image::read).collect())
        };
        self.images.get(&(), list).await
    }

    /// Whether the image of this name has that label, as several versions may.
    pub async fn is_label_of(&self, label: &str, name: &str) -> Result<bool, Error> {
        Ok(self.all_images().await?.iter().any(|image| image.name == name && image.label == label))
    }

    /// The image with this label or name. Of several, a VM image goes first, and then the newest.
    pub async fn image(&self, wanted: &str) -> Result<Image, Error> {
        Wanted::named("classic image", wanted).improvise_then(|| self.images.forget_all()).await;
        let images = self.all_images().await?;
        let matches = images.iter().filter(|image| image.label == wanted || image.name == wanted);
        matches.max_by_key(|&image| (image.is_whole_vm, &image.published)).cloned().ok_or_else(|| {
            let labels: BTreeSet<_> = images.iter().map(|image| image.label.as_str()).collect();
            let mut labels = Vec::from_iter(labels);
            let word = wanted.split(' ').next().unwrap_or_default().to_lowercase();
            labels.sort_by_cached_key(|label| !label.to_lowercase().contains(&word));
            labels.truncate(NAMED_LABELS);
            let problem = format!("no image has the label or name {wanted:?}. Some that exist: {}", labels.join(", "));
            Error::invalid_argument("image", problem)
        })
    }
}
