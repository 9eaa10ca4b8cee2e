//! The binary as users meet it: under a real engine, against the simulator.
//!
//! Tests judge by what the cloud holds and which tasks it ran, as well as by the state. None is timed.

#[macro_use]
mod support;

mod arguments;
mod bad_vm;
mod data_sources;
mod deletion;
mod duplicates;
mod examples;
mod faults;
mod import;
mod independent_disks;
mod install;
mod interruption;
mod login;
mod logins;
mod merging;
mod power;
mod rehearsal;
mod updates;
mod vapp_networks;
