//! What the organisation holds, and the steps that change it.

mod catalog;
mod customization;
mod disks;
mod hardware;
mod improvised;
mod inventory;
mod metadata;
mod networks;
mod nics;
mod offers;
mod site;
mod status;
mod steps;
mod vapp;
mod vm;

pub(super) use catalog::{Catalog, Listing, Template};
pub(super) use customization::{Customization, FIELDS, FieldKind};
pub(super) use disks::{BUSES, Bus, DRIVE, Disk, IndependentDisk, Slot};
pub(super) use hardware::{Allocation, BootOptions, ExtraConfig, Firmware, Hardware, HotAdd, Policies, Shares};
pub(super) use inventory::Inventory;
pub(super) use metadata::{
    Domain, Metadata, MetadataChange, MetadataValue, Properties, Property, ValueKind, Visibility,
};
pub(super) use networks::{Dhcp, Dns, NetworkKind, OrgNetwork, Scope, VappNetwork, Wiring};
pub(super) use nics::{AddressMode, MAX_NICS, NO_NETWORK, Nic, NicRequest, NicsRequest};
pub(super) use offers::{HARDWARE_VERSIONS, OPERATING_SYSTEMS, Policy, StorageProfile};
pub(super) use site::{EDGE_GATEWAY, Org, SYSTEM_USER, Site, USER, Vdc};
pub(super) use status::{Power, Status};
pub(super) use steps::{NewVm, Step};
pub(super) use vapp::{Lease, Phase, Startup, Vapp, check_vm_names};
pub(super) use vm::{Origin, Vm, VmChange};
