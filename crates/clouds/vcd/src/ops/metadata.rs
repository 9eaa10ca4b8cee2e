//! The metadata of any entity.

use std::fmt;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::api::Change;
use crate::xml::Element;
use crate::{Client, Error, Metadata, MetadataEntry, Result};

#[derive(Clone)]
pub struct MetadataWish {
    pub entries: Vec<MetadataEntry>,
    /// Says which of the other entries go.
    pub removes: Arc<dyn Fn(&MetadataEntry) -> bool + Send + Sync>,
}

impl fmt::Debug for MetadataWish {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.entries.iter().map(|entry| &entry.key)).finish()
    }
}

impl MetadataWish {
    /// One request writes any number of entries, but each removal is a request of its own.
    pub(super) fn changes(&self, entity: &str, now: &Metadata) -> Vec<Change> {
        let is_wished = |entry: &MetadataEntry| {
            self.entries.iter().any(|wish| (&wish.key, wish.system) == (&entry.key, entry.system))
        };
        let removals =
            now.0.iter().filter(|entry| !entry.is_origin() && !is_wished(entry) && (self.removes)(entry)).map(
                |entry| {
                    let domain = if entry.system { "SYSTEM/" } else { "" };
                    Change::delete(format!(
                        "{entity}/metadata/{domain}{}",
                        utf8_percent_encode(&entry.key, NON_ALPHANUMERIC)
                    ))
                },
            );
        removals.chain(merge(entity, self.entries.iter().filter(|wish| !now.0.contains(wish)))).collect()
    }
}

/// Writes these entries and keeps the others. `None` if there is nothing to write.
pub(super) fn merge<'a>(entity: &str, entries: impl IntoIterator<Item = &'a MetadataEntry>) -> Option<Change> {
    let body = Element::new("Metadata").children(entries.into_iter().map(to_element));
    body.has_children().then(|| Change::post(format!("{entity}/metadata")).body("metadata", body))
}

fn to_element(entry: &MetadataEntry) -> Element {
    let domain = Element::new("Domain").attribute("visibility", &entry.visibility).text(if entry.system {
        "SYSTEM"
    } else {
        "GENERAL"
    });
    let value = Element::new("TypedValue").attribute("xsi:type", &entry.kind).leaf("Value", &entry.value);
    Element::new("MetadataEntry").child(domain).leaf("Key", &entry.key).child(value)
}

impl Client {
    /// The metadata of the entity at a path such as [`crate::VmId::path`].
    pub async fn metadata(&self, entity: &str) -> Result<Metadata> {
        self.0.api.get(&format!("{entity}/metadata")).await
    }

    pub async fn write_metadata(&self, entity: &str, wish: &MetadataWish) -> Result<()> {
        // In a URL these would name the entity itself, whatever their encoding.
        let is_path = |entry: &&MetadataEntry| matches!(entry.key.as_str(), "" | "." | "..");
        let mut backoff = self.0.api.backoff();
        loop {
            let mut now = self.metadata(entity).await?;
            if let Some(entry) = wish.entries.iter().find(is_path) {
                return Err(Error::Settings(format!("{:?} cannot be a metadata key", entry.key)));
            }
            now.0.retain(|entry| !is_path(&entry));
            let write = async {
                for change in wish.changes(entity, &now) {
                    self.0.api.run(&change).await?;
                }
                Ok::<_, Error>(())
            };
            match write.await {
                Err(error) if error.is_transient() => {
                    self.0.api.wait_for_blocker(&error).await;
                    backoff.pause_or(error).await?;
                }
                outcome => return outcome,
            }
        }
    }
}
