//! The simulated Cloud Director, driven over real HTTPS on a manual clock.

mod bodies;
mod busy;
mod compose;
mod conformance;
mod controls;
mod faults;
mod lab;
mod login;
mod networks;
mod power;
mod queries;
mod reports;
mod strictness;
mod timing;
mod worlds;
