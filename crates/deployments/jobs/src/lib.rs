//! BOSH jobs: reading releases, settling properties and links, rendering templates, and the scripts that run in a guest.
//!
//! [`Releases::load`], then [`Jobs::resolve`], then [`Jobs::render`] once ids and addresses are settled, then
//! [`Guest`]. Every call blocks.

mod files;
mod guest;
mod release;
mod render;
mod resolve;

pub use files::Files;
pub use guest::{Fate, Guest, Script, Stop};
pub use release::Releases;
pub use render::{Instance, Limits};
pub use resolve::Jobs;
