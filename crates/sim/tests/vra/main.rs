//! The simulated vRealize Automation 7 and 8, driven over real HTTPS on a manual clock.

#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod lab;
mod odd_values;
mod server;
mod v7;
mod v8;
mod worlds;
