//! The azurerm provider as users meet it: under a real engine, against the simulator.
//!
//! Tests judge by what the cloud holds and which requests it got, as well as by the state. None is timed.

#[macro_use]
#[path = "../e2e/support.rs"]
#[allow(dead_code, unused_macros, reason = "the rest serves the tests of Cloud Director")]
mod support;

mod classic;
mod compute;
mod examples;
mod leftovers;
mod logins;
mod networks;
mod official;
mod prefix;
mod recovery;
mod refusals;
mod requests;
mod scene;
