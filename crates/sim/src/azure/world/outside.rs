//! What exists beyond the simulated types: the marketplace's images, and the resources of other services.

use std::collections::{HashMap, HashSet};

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::World;
use crate::azure::http::{Error, Result};
use crate::azure::id::{Id, Kind, SUBSCRIPTION, Service, type_in};
use crate::azure::json::Document;
use crate::improvised::MadeUp;
use crate::world_file::{Mistake, require};

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) enum System {
    Linux,
    Windows,
}

/// All in lower case.
pub(crate) struct Outside {
    images: HashMap<String, System>,
    ids: HashSet<String>,
}

/// What a document refers to that is not simulated.
enum Reference<'a> {
    /// `PUBLISHER:OFFER:SKU`.
    Image(String),
    Id(&'a str),
}

impl Outside {
    pub(in crate::azure) fn of(world: &World) -> Result<Self, Mistake> {
        let mut outside = Self { images: HashMap::new(), ids: HashSet::new() };
        for (urn, system) in &world.images {
            let parts: Vec<_> = urn.as_ref().split(':').collect();
            require(parts.len() == 3 && !parts.contains(&""), urn, "expected PUBLISHER:OFFER:SKU, with no version")?;
            outside.images.insert(urn.as_ref().to_lowercase(), *system);
        }
        for given in &world.outside {
            let start = if given.as_ref().starts_with('/') {
                ""
            } else {
                &format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/")
            };
            let id = format!("{start}{given}");
            let is_id = type_in(&id).is_some() || is_gallery_path(&id);
            require(is_id, given, "expected an id, or GROUP/providers/NAMESPACE/TYPE/NAME")?;
            require(!is_simulated(&id), given, "this type is simulated, so it cannot be outside")?;
            outside.ids.insert(id.to_lowercase());
        }
        Ok(outside)
    }

    pub(in crate::azure) fn has(&self, id: &str) -> bool {
        self.ids.contains(&id.to_lowercase())
    }

    /// `Linux` or `Windows`, if the reference is to an image of the marketplace.
    pub(in crate::azure) fn system_of(&self, image: &Value) -> Option<&'static str> {
        Some(match self.images.get(&urn(image)?.to_lowercase())? {
            System::Linux => "Linux",
            System::Windows => "Windows",
        })
    }

    fn lacks(&self, reference: &Reference) -> bool {
        match reference {
            Reference::Image(urn) => !self.images.contains_key(&urn.to_lowercase()),
            Reference::Id(id) => !self.has(id),
        }
    }

    /// Refuses a document that refers to what does not exist.
    pub(in crate::azure) fn check(&self, holder: &Id, doc: &Value) -> Result {
        const HINT: &str = "A simulated world lists what exists in";
        let id = match references(doc).into_iter().find(|reference| self.lacks(reference)) {
            None => return Ok(()),
            Some(Reference::Id(id)) => id,
            Some(Reference::Image(urn)) => {
                let message = format!("The platform image '{urn}' is not available. {HINT} `images`.");
                return Err(Error::new(StatusCode::NOT_FOUND, "PlatformImageNotFound", message));
            }
        };
        let message = format!("Resource {id} referenced by resource {holder} was not found. {HINT} `outside`.");
        Err(match holder.kind.service() {
            Service::Compute => Error::new(StatusCode::NOT_FOUND, "NotFound", message),
            Service::Network | Service::Resources => Error::bad("InvalidResourceReference", message),
        })
    }

    pub(super) fn improvise(&mut self, doc: &Value, made: &mut MadeUp) {
        let says_windows =
            doc.has("properties.osProfile.windowsConfiguration") || doc.at("properties.osType") == "Windows";
        for reference in references(doc) {
            match reference {
                _ if !self.lacks(&reference) => {}
                Reference::Id(id) => self.improvise_id(id, made),
                Reference::Image(urn) => {
                    let is_windows = says_windows
                        || !doc.has("properties.osProfile.linuxConfiguration")
                            && urn.to_lowercase().contains("windows");
                    self.images.insert(urn.to_lowercase(), if is_windows { System::Windows } else { System::Linux });
                    made.note("image", &urn);
                }
            }
        }
    }

    pub(super) fn improvise_id(&mut self, id: &str, made: &mut MadeUp) {
        if !is_simulated(id) && self.ids.insert(id.to_lowercase()) {
            let mut parts = id.rsplit('/');
            let (name, collection) = (parts.next().unwrap_or_default(), parts.next());
            made.note(collection.unwrap_or("resource"), name);
        }
    }
}

/// The rules of the simulated types check references to those.
fn is_simulated(id: &str) -> bool {
    let kinds = Kind::IN_GROUPS.into_iter().chain([Kind::Subnet, Kind::Rule]);
    type_in(id).is_some_and(|given| kinds.into_iter().any(|kind| kind.type_name().eq_ignore_ascii_case(&given)))
}

/// The images of shared and community galleries are in no subscription.
fn is_gallery_path(id: &str) -> bool {
    ["/sharedgalleries/", "/communitygalleries/"].iter().any(|start| id.to_lowercase().starts_with(start))
}

/// A VM names an image of the marketplace by its parts, and a disk by a path.
fn urn(image: &Value) -> Option<String> {
    let path: Vec<_> = image.text("id").unwrap_or_default().split('/').collect();
    let after = |word: &str| path.windows(2).find(|pair| pair[0].eq_ignore_ascii_case(word)).map(|pair| pair[1]);
    let part = |field, word| image.text(field).or_else(|| after(word));
    Some([part("publisher", "publishers")?, part("offer", "offers")?, part("sku", "skus")?].join(":"))
}

/// In a document that has its type's shape, every member whose name ends in "id" holds one.
fn references(value: &Value) -> Vec<Reference<'_>> {
    let Value::Object(members) = value else {
        return value.as_array().into_iter().flatten().flat_map(references).collect();
    };
    let mut found = Vec::new();
    for (key, member) in members {
        match (key.as_str(), member) {
            ("tags", _) => {}
            ("imageReference", _) if let Some(urn) = urn(member) => found.push(Reference::Image(urn)),
            ("userAssignedIdentities", Value::Object(users)) => found.extend(users.keys().map(|id| Reference::Id(id))),
            (key, Value::String(id)) if key == "id" || key.ends_with("Id") => {
                found.extend((!is_simulated(id)).then_some(Reference::Id(id)));
            }
            _ => found.extend(references(member)),
        }
    }
    found
}
