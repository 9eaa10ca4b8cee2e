//! Maps whose meaning belongs to a cloud or a job.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value};
use vmuster_document::Origin;

/// `cloud_properties`, `env` or job properties, with the place of each top-level key.
#[derive(Clone, Default)]
pub struct Properties {
    /// Shared, since thousands of instances may have the same.
    pub values: Arc<Map<String, Value>>,
    /// The map itself, or the item that lacks it.
    pub origin: Origin,
    pub(crate) origins: Arc<BTreeMap<String, Origin>>,
}

impl Properties {
    /// Where `key` was written, or else where it is missing.
    pub fn origin_of(&self, key: &str) -> &Origin {
        self.origins.get(key).unwrap_or(&self.origin)
    }

    /// Lays `later` over these: its top-level keys win whole.
    pub fn overlay(&mut self, later: &Self) {
        Arc::make_mut(&mut self.values).extend(Map::clone(&later.values));
        Arc::make_mut(&mut self.origins).extend(BTreeMap::clone(&later.origins));
        if later.origin.file().is_some() {
            self.origin = later.origin.clone();
        }
    }
}

impl From<Map<String, Value>> for Properties {
    fn from(values: Map<String, Value>) -> Self {
        Self { values: Arc::new(values), ..Self::default() }
    }
}

impl PartialEq for Properties {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

/// Keys only, since the values may be secrets.
impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}
