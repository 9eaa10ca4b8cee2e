//! A wish with every name in it looked up, so that a mistake is found before anything changes.

use std::collections::HashMap;

use serde::Deserialize;
use vmuster_runtime::Wanted;

use super::wish::{Media, VmWish};
use crate::api::Query;
use crate::ops::sources::Content;
use crate::xml::{Element, Vcloud};
use crate::{Client, DiskId, Error, MediaId, Result, Subject, VappName};

#[derive(Clone, Debug, Default)]
pub(in crate::ops) struct Target {
    pub(in crate::ops) wish: VmWish,
    /// The server's root, for the hrefs in request bodies.
    pub(super) root: String,
    /// The href of each storage profile that the wish names.
    pub(super) profiles: HashMap<String, String>,
    pub(super) independent_disks: HashMap<String, DiskId>,
    pub(super) media: Option<MediaId>,
}

/// The sizes that a policy fixes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::ops) struct Sizes {
    cpu_count: Option<i64>,
    cores_per_socket: Option<i64>,
    memory: Option<i64>,
}

const POLICIES: &str = "/cloudapi/2.0.0/vdcComputePolicies/";

impl Target {
    pub(super) fn reference(&self, name: &'static str, path: &str) -> Element {
        Element::reference(name, self.href(path))
    }

    pub(super) fn href(&self, path: &str) -> String {
        format!("{}/api/{path}", self.root)
    }

    pub(super) fn storage_profile(&self, name: &str) -> Element {
        Element::reference("StorageProfile", self.profiles.get(name).map_or("", String::as_str))
    }

    /// `None` when both are empty.
    pub(super) fn compute_policy(&self, sizing: &str, placement: &str) -> Option<Element> {
        let policies =
            [("VmPlacementPolicy", placement), ("VmSizingPolicy", sizing)].into_iter().filter(|(_, id)| !id.is_empty());
        let references = policies.map(|(name, id)| Element::reference(name, format!("{}{POLICIES}{id}", self.root)));
        Some(Element::new("ComputePolicy").children(references)).filter(Element::has_children)
    }
}

impl Client {
    pub(in crate::ops) async fn target(&self, place: &VappName, mut wish: VmWish) -> Result<Target> {
        let mut target = Target { root: self.0.api.url("/").origin().ascii_serialization(), ..Target::default() };
        for name in wish.storage_profile.iter().chain(wish.disks.iter().flat_map(|disk| &disk.storage_profile)) {
            target.profiles.insert(name.clone(), self.storage_profile(place, name).await?);
        }
        for attachment in wish.attached_disks.iter().flatten() {
            target.independent_disks.insert(attachment.name.clone(), self.disk_named(place, &attachment.name).await?);
        }
        target.media = match &wish.media {
            Some(Media::Id(id)) => {
                Wanted::with_id("media file", id).improvise().await;
                Some(*id)
            }
            Some(Media::InCatalog { catalog, name }) => {
                Wanted::named("media file", name).within(catalog).improvise().await;
                Some(self.catalog_item(place, catalog, name, Content::Media).await?.id("entity", MediaId::parse)?)
            }
            Some(Media::Nothing) | None => None,
        };
        if let Some(id) = wish.placement_policy.as_ref().filter(|id| !id.is_empty()) {
            Wanted::with_id("placement policy", id).improvise().await;
            self.policy(id, "placement_policy_id").await?;
        }
        if let Some(id) = wish.sizing_policy.as_ref().filter(|id| !id.is_empty()) {
            Wanted::with_id("sizing policy", id).improvise().await;
            let fixed = self.policy(id, "sizing_policy_id").await?;
            let sizes = [
                ("cpus", &mut wish.cpus, fixed.cpu_count),
                ("cpu_cores", &mut wish.cores_per_socket, fixed.cores_per_socket),
                ("memory", &mut wish.memory_mb, fixed.memory),
            ];
            for (name, size, fixed) in sizes {
                if let Some((asked, fixed)) = size.zip(fixed).filter(|(asked, fixed)| asked != fixed) {
                    return Err(Error::invalid(
                        Subject::Argument(name),
                        format!("the sizing policy fixes {name} at {fixed}, so it cannot be {asked}"),
                    ));
                }
                *size = fixed.or(*size);
            }
        }
        Ok(Target { wish, ..target })
    }

    async fn policy(&self, id: &str, argument: &'static str) -> Result<Sizes> {
        let missing =
            || Error::invalid(Subject::Argument(argument), format!("there is no policy {id:?} that this user can see"));
        let read = async {
            if !id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, ':' | '-')) {
                return Err(missing());
            }
            self.0
                .api
                .get_json(&format!("{POLICIES}{id}"))
                .await
                .map_err(|error| if error.is_invisible() { missing() } else { error })
        };
        self.0.sources.policies.get(&id.to_owned(), Box::pin(read)).await
    }

    async fn disk_named(&self, place: &VappName, name: &str) -> Result<DiskId> {
        let vdc = self.0.api.url(&self.vdc_id(place).await?.path());
        let found =
            self.0.api.query(Query::new("disk").exactly("name", name).matching("vdc", &[vdc.as_str()])).await?.records;
        match found.as_slice() {
            [disk] => disk.id("href", DiskId::parse),
            all => Err(Error::invalid(
                Subject::Argument("disk"),
                format!("VDC {:?} has {} independent disks named {name:?}, not one", place.vdc, all.len()),
            )),
        }
    }
}
