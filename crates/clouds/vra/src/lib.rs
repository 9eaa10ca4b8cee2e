//! A client of vRealize Automation 7 and 8, whose changes end with the machines' addresses known.
//!
//! The two versions have different APIs, in [`v7`] and [`v8`]. They share the login, the sending of a request exactly
//! once, the waits, and the choice of an address.

mod access;
mod api;
#[cfg(test)]
mod arbitrary;
mod error;
mod machine;
mod text;
pub mod v7;
pub mod v8;

pub use access::{Access, HalfALogin};
pub use api::{Credentials, Left, Limits, Settings, parse_url};
pub use error::{Error, Failure, Result, Subject};
pub use machine::{Deployed, Machine, Power};
pub use text::{Properties, same_time, spells, text_of};

/// A body that a real server sent.
#[cfg(test)]
fn recorded(name: &str) -> serde_json::Value {
    let shared = std::path::PathBuf::from(std::env::var_os("VMUSTER_CONFORMANCE_DIR").unwrap());
    serde_json::from_slice(&std::fs::read(shared.join(format!("recorded/vra/{name}.json"))).unwrap()).unwrap()
}
