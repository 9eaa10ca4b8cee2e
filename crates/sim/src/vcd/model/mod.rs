//! What the organisation holds, and the steps that change it.

mod customization;
mod inventory;
mod nics;
mod site;
mod status;
mod steps;
mod vapp;
mod vm;

pub(super) use customization::{Customization, FIELDS, FieldKind};
pub(super) use inventory::Inventory;
pub(super) use nics::{AddressMode, NO_NETWORK, Nic, NicRequest, NicsRequest};
pub(super) use site::{Catalog, OrgNetwork, SIZING_POLICY, STORAGE_PROFILE, Site, Template, USER, Vdc};
pub(super) use status::{Power, Status};
pub(super) use steps::{NewVm, Step};
pub(super) use vapp::{Lease, Phase, Vapp, VappNetwork, check_vm_names};
pub(super) use vm::{DISK_ID, FIRMWARE, HARDWARE_VERSION, Hardware, HotAdd, Vm, VmChange};
