//! A VMware Cloud Director client that reaches a desired state in the fewest tasks.
//!
//! Callers ask [`Client`] for one thing each. Calls that concern the same vApp are merged, and every change is worked
//! out from a fresh read, so that repeating it after any failure is safe.

mod access;
mod api;
mod client;
#[cfg(test)]
mod conformance;
pub mod directory;
mod error;
mod ids;
mod model;
mod ops;
mod xml;

pub use access::{Access, Mistake, login_org};
pub use api::Credentials;
pub use client::*;
pub use error::{Error, Failure, Outcome, Refusal, Result, Subject};
pub use ids::{DiskId, MediaId, NetworkId, TaskId, TemplateId, VappId, VdcId, VmId};
pub use model::{
    Allocation, BootOptions, Customization, Disk, DiskSlot, ExtraConfig, Hardware, Lease, Metadata, MetadataEntry,
    NetworkKind, Nic, Nics, Power, Properties, StartStep, Startup, Status, Vapp, VappNetwork, Vm,
};
pub use ops::disks::*;
pub use ops::networks::*;
pub use ops::{
    Answer, Attachment, CLOUD, CloneSource, Composed, Composition, Findings, Guess, InternalDiskWish, Left, Made,
    Media, MetadataWish, NetworkView, NewVm, NicWish, Presence, Progress, Source, Survey, TemplateName, Trial,
    VappListing, VappWish, VmView, VmWish, cores_for,
};
pub use xml::is_xml_text;

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
