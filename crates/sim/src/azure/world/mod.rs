//! What the subscription offers and holds at the start, and how its servers behave.

mod contents;
mod improvised;
mod outside;

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use toml::Spanned;

pub(super) use self::contents::populate;
pub(super) use self::outside::Outside;
use self::outside::System;
use super::classic::Stock;
use super::sizes::{self, Size};
use crate::clock::Seconds;
use crate::world_file::{Mistake, Name, require};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct World {
    pub server: Server,
    /// With their zones.
    pub locations: BTreeMap<String, Vec<String>>,
    pub sizes: Vec<Size>,
    /// The marketplace, by `PUBLISHER:OFFER:SKU`.
    images: BTreeMap<Name, System>,
    /// The ids of what exists in other services.
    outside: BTreeSet<Name>,
    pub classic: Stock,
    groups: Vec<contents::Group>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Server {
    /// In real time.
    pub token_seconds: NonZeroU32,
    pub page_size: Option<NonZeroUsize>,
    /// Whether each list starts with a page that holds only a link.
    pub empty_pages: bool,
    /// How long lists leave out a new resource.
    list_lag: u32,
    /// How long a new resource still answers 404.
    read_lag: u32,
    /// What the size of every throttling bucket is multiplied by.
    bucket_scale: Option<Spanned<f64>>,
}

impl Default for Server {
    fn default() -> Self {
        let token_seconds = NonZeroU32::new(3599).expect("not zero");
        Self { token_seconds, page_size: None, empty_pages: false, list_lag: 0, read_lag: 0, bucket_scale: None }
    }
}

impl Server {
    pub(super) fn list_lag(&self) -> Seconds {
        self.list_lag.into()
    }

    pub(super) fn read_lag(&self) -> Seconds {
        self.read_lag.into()
    }

    pub(super) fn bucket_scale(&self) -> f64 {
        self.bucket_scale.as_ref().map_or(1.0, |scale| *scale.as_ref())
    }
}

impl World {
    /// With the usual locations unless it has its own, and all else that is usual beside its own.
    pub(super) fn completed(mut self) -> Result<Self, Mistake> {
        if let Some(scale) = &self.server.bucket_scale {
            require((1e-6..=1e6).contains(scale.as_ref()), scale, "expected a number from 0.000001 to 1000000")?;
        }
        let usual: Self = toml::from_str(include_str!("default.toml")).expect("a world");
        if self.locations.is_empty() {
            self.locations = usual.locations;
        }
        self.images = usual.images.into_iter().chain(self.images).collect();
        self.outside.extend(usual.outside);
        self.classic.add(usual.classic);
        self.locations = self.locations.into_iter().map(|(name, zones)| (location_name(&name), zones)).collect();
        self.sizes.extend(sizes::usual());
        Ok(self)
    }

    pub(super) fn size(&self, name: &str) -> Option<&Size> {
        self.sizes.iter().find(|size| size.name.eq_ignore_ascii_case(name))
    }
}

/// `West Europe` is `westeurope`.
pub(super) fn location_name(given: &str) -> String {
    given.to_lowercase().replace(' ', "")
}
