//! The planner, held to a model of a cloud.

mod addresses;
mod bosh_cases;
mod cloud;
mod disks;
mod order;
mod properties;
mod requests;
mod world;
mod zones;
