//! The providers for vRealize Automation, with the schemas of the official `vra7` 3.0, `vra7` 0.5 and `vra` 0.17.

mod connection;
mod errors;
mod machines;
mod stand_in;
mod targeting;
mod v7;
mod v8;

pub use v7::{Vra7, Vra7Legacy};
pub use v8::Vra;
