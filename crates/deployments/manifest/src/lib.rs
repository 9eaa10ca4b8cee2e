//! Manifests and cloud configs of both dialects as one typed model.

mod diff;
mod load;
mod model;

pub use diff::{DiffLine, diff};
pub use load::{Options, anchor_releases, load, reload};
pub use model::*;
