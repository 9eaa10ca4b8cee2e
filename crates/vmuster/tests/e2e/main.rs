//! The binary as users meet it: under a real engine, against the simulator.
//!
//! Tests judge by what the cloud holds and which tasks it ran, as well as by the state. None is timed.

#[macro_use]
mod support;

mod arguments;
mod bad_vm;
mod bulk_reads;
mod composed;
mod data_sources;
mod deletion;
mod dhcp;
mod duplicates;
mod every_attribute;
mod every_type;
mod examples;
mod faults;
mod import;
mod independent_disks;
mod install;
mod internal_disks;
mod interruption;
mod leftovers;
mod login;
mod logins;
mod merging;
mod other_servers;
mod parallelism;
mod power;
mod rehearsal;
mod standalone_vms;
mod stored_state;
mod updates;
mod vapp_networks;
