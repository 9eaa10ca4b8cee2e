//! The simulated Cloud Director, driven over real HTTPS on a manual clock.

mod bodies;
mod busy;
#[path = "../common/mod.rs"]
mod common;
mod compose;
mod conformance;
mod controls;
mod copies;
mod disks;
mod faults;
mod lab;
mod login;
mod metadata;
mod networks;
mod power;
mod queries;
mod reports;
mod settings;
mod strictness;
mod system;
mod timing;
mod worlds;
