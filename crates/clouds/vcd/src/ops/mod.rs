//! The operations of [`crate::Client`]. Each takes a desired value.

mod batch;
mod composed;
pub(crate) mod disks;
mod fleet;
mod founding;
mod leftovers;
mod lookups;
mod metadata;
pub(crate) mod networks;
mod outsiders;
mod reads;
mod requests;
mod sources;
mod survey;
mod trial;
mod vapps;
mod vms;
mod workbench;

pub(crate) use batch::Call;
pub use composed::{Composed, Composition};
pub use fleet::VappListing;
pub use leftovers::{CLOUD, Left, Made};
pub(crate) use lookups::Lookups;
pub use metadata::MetadataWish;
pub(crate) use reads::Reads;
pub use reads::{NetworkView, VmView};
pub(crate) use sources::Sources;
pub use sources::{Source, TemplateName};
pub use survey::Survey;
pub use trial::{Answer, Findings, Guess, Progress, Trial};
pub use vapps::{CloneSource, VappWish};
#[cfg(test)]
pub(crate) use vms::samples::sample_requests;
pub use vms::{Attachment, InternalDiskWish, Media, NewVm, NicWish, Presence, VmWish, cores_for};

use vmuster_runtime::journal::{self, Claim};

use crate::{Client, Error, Result, VappName};

/// Something that a create makes: a vApp, or a named part of one.
#[derive(Clone, Copy)]
enum Part<'a> {
    Vapp,
    Vm(&'a str),
    Network(&'a str),
    Disk(&'a str),
    /// An independent disk or a standalone VM: its kind, with its article. The name is not a vApp's.
    InVdc(&'static str),
}

impl Part<'_> {
    fn journal_key(self, vapp: &VappName) -> String {
        let (name, vdc) = (&vapp.name, vapp.place());
        match self {
            Self::InVdc(kind) => format!("{kind} {name:?} in {vdc:?}"),
            Self::Disk(disk) => format!("disk {disk:?} of vApp {name:?} in {vdc:?}"),
            Self::Vapp => format!("vApp {name:?} in {vdc:?}"),
            Self::Vm(vm) => format!("VM {vm:?} of vApp {name:?} in {vdc:?}"),
            Self::Network(network) => format!("network {network:?} of vApp {name:?} in {vdc:?}"),
        }
    }

    fn name_taken(self, vapp: &VappName) -> Error {
        let (kind, name, place) = match self {
            Self::Vapp => ("a vApp", vapp.name.as_str(), format!("VDC {:?}", vapp.vdc)),
            Self::InVdc(kind) => (kind, vapp.name.as_str(), format!("VDC {:?}", vapp.vdc)),
            Self::Disk(name) => ("a disk", name, format!("vApp {:?}", vapp.name)),
            Self::Vm(name) => ("a VM", name, format!("vApp {:?}", vapp.name)),
            Self::Network(name) => ("a network", name, format!("vApp {:?}", vapp.name)),
        };
        Error::NameTaken { kind, name: name.into(), place }
    }
}

impl Client {
    /// Records the intent to create `part`, or takes over the one that an ended run left.
    async fn claim<T>(&self, vapp: &VappName, part: Part<'_>, evidence: T) -> Result<Claim<T>>
    where
        T: serde::Serialize + serde::de::DeserializeOwned + Send + 'static,
    {
        self.journal_for(vapp, part).claim(part.journal_key(vapp), evidence).await.map_err(|error| match error {
            journal::Error::Held => {
                let problem = format!("{} is a duplicate: {error}", part.journal_key(vapp));
                Error::invalid(crate::Subject::Name, problem)
            }
            journal::Error::Io(_) => error.into(),
        })
    }

    /// Call it when the run ends in good order.
    pub fn close(&self) {
        self.0.journal.close_in_doubt();
    }

    /// Tells the journal that the caller's own records hold `id`.
    async fn settle(&self, id: impl ToString) {
        self.0.journal.settle(id.to_string()).await;
    }
}

/// Stores the id of what a claim made. The thing exists either way, so a failure must not hide it from the caller.
async fn record<T: serde::Serialize + Clone + Send + 'static>(claim: &mut Claim<T>, id: impl ToString) {
    let id = Some(id.to_string());
    if claim.id != id {
        claim.id = id;
        let _ = claim.save().await;
    }
}
