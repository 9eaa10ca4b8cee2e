//! The simulated Azure, driven over real HTTPS on a manual clock.

mod classic;
#[path = "../common/mod.rs"]
mod common;
mod compute;
mod conformance;
mod controls;
mod lab;
mod lists;
mod login;
mod network;
mod odd_values;
mod operations;
mod outside;
mod throttling;
