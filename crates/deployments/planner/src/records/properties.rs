//! Maps that many records share.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

/// `cloud_properties` or `env`. A clone costs nothing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Properties(Arc<Map<String, Value>>);

impl Properties {
    pub fn shared(&self) -> Arc<Map<String, Value>> {
        Arc::clone(&self.0)
    }
}

impl From<&vmuster_manifest::Properties> for Properties {
    fn from(written: &vmuster_manifest::Properties) -> Self {
        Self(Arc::clone(&written.values))
    }
}

impl Deref for Properties {
    type Target = Map<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Keys only, since the values may be secrets.
impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.keys()).finish()
    }
}

impl Serialize for Properties {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Map::deserialize(deserializer).map(|values| Self(Arc::new(values)))
    }
}
