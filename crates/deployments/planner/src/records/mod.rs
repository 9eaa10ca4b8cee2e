//! What exists, and what was last wanted of it. The serialized form of these types is the store's format.

mod disk;
mod instance;
mod properties;
mod vm;

pub use disk::{Attachment, Disk, DiskRole, Filesystem};
pub use instance::{Address, Instance, State};
pub use properties::Properties;
pub use vm::{Addressing, Jobs, Nic, Resources, Run, Stemcell, Vm, VmSpec};
