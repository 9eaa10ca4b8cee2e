//! Reads request bodies, holding them to the schema as a real server does.
//!
//! A setting that is not modelled is accepted only where it repeats what the entity already has,
//! so that clients can send back a section that they read.

mod compose;
mod disks;
mod element;
mod hardware;
mod items;
mod metadata;
mod networks;
mod nics;
mod spec;
mod vapp;
mod vm;

pub(super) use compose::{Composition, composition};
pub(super) use disks::{attachment, changed_disk, new_disk};
pub(super) use element::{Element, document};
pub(super) use hardware::virtual_hardware;
pub(super) use metadata::{metadata, metadata_value, product_sections};
pub(super) use networks::networks;
pub(super) use nics::nics;
pub(super) use vapp::{deploy, lease, startup, undeploy};
pub(super) use vm::{Baseline, capabilities, customization, media, vm};
