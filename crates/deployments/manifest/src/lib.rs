//! Manifests and cloud configs of both dialects as one typed model.

mod model;

use vmuster_document::{Node, Problems};

pub use model::*;

/// What the command line adds to the documents.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The deployment's name. A manifest that has one must agree.
    pub name: Option<String>,
    /// No job will run, so what only jobs use is not read, and its variables may be unresolved.
    pub vms_only: bool,
}

/// Checks an interpolated manifest with its cloud configs, and reports every mistake that needs no placement.
pub fn load(manifest: &Node, cloud_configs: &[Node], options: &Options) -> Result<Deployment, Problems> {
    todo!("{manifest:?}{cloud_configs:?}{options:?}")
}

/// One line of a [`diff`], indented as YAML.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiffLine {
    Context(String),
    Added(String),
    Removed(String),
}

/// What changed between two documents, matching list items by name. Empty if they hold the same data.
pub fn diff(old: Option<&Node>, new: &Node, redact: bool) -> Vec<DiffLine> {
    todo!("{old:?}{new:?}{redact}")
}
