//! External BOSH CPI executables, in versions 1 and 2 of their protocol: one process for each call, JSON in and out.

mod client;
mod error;
mod methods;
mod process;
pub mod receipt;
mod secrets;
mod stemcell;

pub use client::{Cpi, Receipt, Settings};
pub use error::{Cause, Error};
pub use methods::{Metadata, NewVm, Properties, Vm};
pub use stemcell::Stemcell;
