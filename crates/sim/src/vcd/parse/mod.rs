//! Reads request bodies, holding them to the schema as a real server does.
//!
//! A setting that is not modelled is accepted only where it repeats what the entity already has,
//! so that clients can send back a section that they read.

mod compose;
mod element;
mod hardware;
mod nics;
mod vapp;
mod vm;

pub(super) use compose::{Composition, composition};
pub(super) use element::{Element, document};
pub(super) use nics::nics;
pub(super) use vapp::{deploy, lease, networks, undeploy};
pub(super) use vm::{Baseline, capabilities, customization, vm};
