//! Product releases, API versions, and the version in which each feature arrived.

use std::fmt::{self, Display};

use serde::de::{Deserialize, Deserializer, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Api(u8, u8);

impl Api {
    pub(crate) const OLDEST: Self = Self(31, 0);
    pub(crate) const VDC_COMPUTE_POLICY: Self = Self(32, 0);
    pub(crate) const COMPUTE_POLICY: Self = Self(33, 0);
    /// From here on an independent disk has `sizeMb` in place of `size`.
    pub(crate) const DISK_SIZE_IN_MB: Self = Self(33, 0);
    pub(crate) const PREFIX_LENGTH: Self = Self(34, 0);
    pub(crate) const CLOUDAPI_LOGIN: Self = Self(33, 0);
    /// From here on an organisation links to queries for its VDCs and catalogs, not to each one.
    pub(crate) const ORG_QUERY_LINKS: Self = Self(33, 0);
    /// From here on `filterEncoded` is ignored, and a filter is decoded exactly once.
    pub(crate) const FILTER_DECODED_ONCE: Self = Self(35, 0);
    pub(crate) const SECURITY_TAGS: Self = Self(36, 0);
    pub(crate) const PARTIALLY_POWERED_OFF: Self = Self(36, 0);
    pub(crate) const API_TOKENS: Self = Self(36, 1);
    /// The oldest version known to accept `IpType` and the secondary address elements.
    pub(crate) const IP_TYPES: Self = Self(37, 0);
    /// The oldest version known to have `IopsAllocation` in place of `iops`.
    pub(crate) const IOPS_ALLOCATION: Self = Self(37, 0);
    pub(crate) const SERVICE_ACCOUNTS: Self = Self(37, 0);
    pub(crate) const FIRMWARE: Self = Self(37, 1);
    pub(crate) const NETWORK_REMOVAL_NEEDS_STOP: Self = Self(37, 1);
    pub(crate) const ORIGIN_METADATA: Self = Self(38, 1);
}

impl Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// Each major version with its last minor one.
const VERSIONS: [(u8, u8); 9] = [(31, 0), (32, 0), (33, 0), (34, 0), (35, 2), (36, 3), (37, 2), (38, 1), (39, 0)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    name: &'static str,
    pub newest: Api,
}

const RELEASES: [Release; 6] = [
    Release { name: "10.2", newest: Api(35, 2) },
    Release { name: "10.3", newest: Api(36, 3) },
    Release { name: "10.4.0", newest: Api(37, 0) },
    Release { name: "10.4", newest: Api(37, 2) },
    Release::DEFAULT,
    Release { name: "10.6", newest: Api(39, 0) },
];

impl Release {
    pub(crate) const DEFAULT: Self = Self { name: "10.5", newest: Api(38, 1) };

    pub(crate) fn has(self, feature: Api) -> bool {
        self.newest >= feature
    }

    /// Oldest first.
    pub(crate) fn versions(self) -> impl Iterator<Item = Api> {
        let all = VERSIONS.into_iter().flat_map(|(major, last)| (0..=last).map(move |minor| Api(major, minor)));
        all.filter(move |&api| self.has(api))
    }

    pub(crate) fn version_named(self, text: &str) -> Option<Api> {
        let (major, minor) = text.split_once('.')?;
        let wanted = Api(major.parse().ok()?, minor.parse().ok()?);
        self.versions().find(|&api| api == wanted)
    }

    pub(crate) fn deprecates(self, api: Api) -> bool {
        api.0 + 3 < self.newest.0
    }
}

impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        RELEASES.into_iter().find(|release| release.name == name).ok_or_else(|| {
            let known = RELEASES.map(|release| release.name).join(", ");
            D::Error::custom(format!("unknown version `{name}`, expected one of {known}"))
        })
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
