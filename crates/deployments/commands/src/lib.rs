//! The deployment commands of the CLI: parsing, prompts, progress and tables, and no deployment logic.

mod cli;
mod cloud_check;
mod completion;
mod context;
mod deploy;
mod deployments;
mod disks;
mod documents;
pub mod failure;
mod gateway;
mod globals;
mod instances;
mod interpolate;
mod lifecycle;
mod refused;
mod render;
mod review;
mod settings;
mod ssh;
mod state;
mod stemcells;
mod target;
mod ui;
mod variables;

pub use cli::{Command, parse};
pub use completion::Completion;
pub use globals::Globals;
