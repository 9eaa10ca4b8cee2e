//! Jobs, their releases and their links.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vmuster_document::Origin;

use super::{Checksum, Properties};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release {
    pub name: String,
    /// As written, perhaps `latest`.
    pub version: String,
    pub url: Option<ReleaseUrl>,
    /// `sha1`, and where it was written.
    pub checksum: Option<(Checksum, Origin)>,
    pub origin: Origin,
}

/// Where to get a release that is not given.
#[derive(Clone, Debug, PartialEq)]
pub struct ReleaseUrl {
    /// None if it is not on this machine.
    pub path: Option<PathBuf>,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub name: String,
    /// None only where the manifest lists no releases: the job is then looked for in all that are given.
    pub release: Option<String>,
    /// Its own if it has the key, else its addon's, or the deployment's and its group's. Later ones merge deeply over
    /// earlier ones.
    pub properties: Vec<Properties>,
    /// By the link's name in the job's spec.
    pub provides: BTreeMap<String, Provides>,
    /// By the link's name in the job's spec.
    pub consumes: BTreeMap<String, Consumes>,
    pub custom_providers: Vec<CustomProvider>,
    pub origin: Origin,
}

/// A link that the manifest makes a job provide, beyond those of its spec.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomProvider {
    pub name: String,
    /// The link's type.
    pub kind: String,
    /// The names of the job's properties that it carries.
    pub properties: Vec<String>,
    pub origin: Origin,
}

/// What the manifest says of a link that a job provides.
#[derive(Clone, Debug, PartialEq)]
pub enum Provides {
    /// `nil`.
    Off { origin: Origin },
    /// `alias` is the manifest's `as`.
    On { alias: Option<String>, origin: Origin },
}

/// What the manifest says of a link that a job consumes.
#[derive(Clone, Debug, PartialEq)]
pub enum Consumes {
    /// `nil`.
    Off { origin: Origin },
    /// From a provider in this deployment. `network` is one that exists.
    Provider { from: Option<String>, network: Option<String>, origin: Origin },
    /// Written out by hand.
    Manual { address: Option<String>, instances: Vec<serde_json::Value>, properties: Properties, origin: Origin },
}
