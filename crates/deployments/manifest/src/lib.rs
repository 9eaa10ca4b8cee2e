//! Manifests and cloud configs of both dialects as one typed model.

mod diff;
mod load;
mod model;
mod unused;

pub use diff::{DiffLine, diff};
pub use load::{Options, load};
pub use model::*;
pub use unused::unused_keys;
