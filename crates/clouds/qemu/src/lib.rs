//! Local VMs under QEMU, without root and without a daemon to manage.
//!
//! A [`Cloud`] is a folder. Each VM is a QEMU process that outlives its maker, and a [switch] process joins their
//! network cards. Nothing is kept in memory between calls, so any process may carry on where another was killed.
//!
//! It is built on Unix sockets and signals, so on other systems this crate is empty.
#![cfg(unix)]

mod accelerator;
mod cloud;
mod command_line;
mod disks;
mod error;
mod files;
mod host;
mod image;
mod machine;
pub mod network;
mod qmp;
mod record;
mod seed;
pub mod switch;
mod vms;

pub use accelerator::Accelerator;
pub use cloud::{Cloud, Settings};
pub use command_line::{MAX_DISKS, READY_PORT, READY_WORD};
pub use disks::serial_of;
pub use error::Error;
pub use host::inspect_host;
pub use image::{Image, ImageKind};
pub use record::{Hardware, Vm};
pub use seed::Seed;
pub use vms::{VmSpec, VmState};

type Result<T, E = Error> = std::result::Result<T, E>;
