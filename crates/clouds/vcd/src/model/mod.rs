//! What Cloud Director says about its entities, and the sections that we send back.

mod customization;
mod directory;
mod disk;
mod hardware;
mod metadata;
mod network;
mod nic;
mod properties;
mod startup;
mod status;
mod task;
mod template;
mod vapp;
mod vm;

pub use customization::Customization;
pub(crate) use directory::{NetworkHome, Record, RecordPage, Vdc, Versions};
pub use disk::{Disk, DiskSlot};
pub use hardware::{Allocation, BootOptions, ExtraConfig, Hardware};
pub use metadata::{Metadata, MetadataEntry};
pub use network::{Address, AddressRange, Dhcp, NetworkKind, Subnet, VappNetwork};
use nic::NO_NETWORK;
pub use nic::{Nic, Nics};
pub use properties::Properties;
use properties::properties_of;
pub(crate) use properties::{product_section, write_properties};
pub use startup::{StartStep, Startup};
pub use status::{Power, Status};
pub(crate) use task::Task;
pub(crate) use template::{Descriptor, SourceVm, Template};
pub use vapp::{Lease, Vapp};
pub use vm::Vm;
