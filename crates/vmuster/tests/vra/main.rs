//! The vRA providers as users meet them: under a real engine, against the simulator.
//!
//! Tests judge by what the cloud holds and which requests it got, as well as by the state. None is timed.

#[macro_use]
#[path = "../e2e/support.rs"]
#[allow(dead_code, unused_macros, reason = "the rest serves the tests of Cloud Director")]
mod support;

mod addresses;
mod contrary;
mod day_two;
mod day_two_v7;
mod day_two_v8;
mod errors;
mod kills;
mod leftovers;
mod lookups;
mod old_state;
mod once;
mod remote_exec;
mod scale;
mod scene;
