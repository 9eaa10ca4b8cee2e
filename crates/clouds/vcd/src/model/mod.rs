//! What Cloud Director says about its entities, and the sections that we send back.

mod customization;
mod directory;
mod hardware;
mod metadata;
mod network;
mod nic;
mod status;
mod task;
mod vapp;
mod vm;

pub use customization::Customization;
pub(crate) use directory::{NetworkHome, Record, RecordPage, Template, TemplateVm, Vdc, Versions};
pub use hardware::{Allocation, BootOptions, Disk, ExtraConfig, Hardware};
pub use metadata::{Metadata, MetadataEntry};
pub use network::{Address, AddressRange, Dhcp, NetworkKind, Subnet, VappNetwork};
use nic::NO_NETWORK;
pub use nic::{Nic, Nics};
pub use status::{Power, Status};
pub(crate) use task::Task;
pub use vapp::{Lease, Vapp};
pub use vm::Vm;
