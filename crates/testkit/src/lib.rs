//! Runs engines against the simulator, for tests and benchmarks.
//!
//! Everything here drives real executables from outside, as a user would. A [`Simulator`] is the
//! cloud, and a [`Workspace`] is a directory in which an [`Engine`] applies a [`Config`] through a
//! [`Provider`]. Each ends its processes and removes its files when dropped.

pub mod azure;
pub mod clouds;
mod config;
pub mod deployments;
mod outcome;
mod plan;
mod postgres;
mod prefix;
mod process;
mod provider;
mod running;
mod schema;
pub mod simulator;
mod sshd;
mod state;
mod tool;
pub mod vcd;
pub mod vra;
mod wait;
mod workspace;

pub use config::{Config, merged};
pub use outcome::{Diagnostic, Outcome};
pub use plan::{Change, Plan};
pub use postgres::Postgres;
pub use prefix::RoundTrip;
pub use process::Process;
pub use provider::{Handshake, Provider};
pub use running::Running;
pub use schema::{Schema, schema_differences};
pub use simulator::Simulator;
pub use sshd::Sshd;
pub use state::{State, differences};
pub use tool::{Engine, Tool};
pub use wait::wait_for;
pub use workspace::Workspace;
