//! The Terraform resources of VMware Cloud Director, with the schemas of the official provider 3.14.

mod common;
mod data;
mod errors;
mod independent_disk;
mod metadata;
mod network_resource;
mod provider;
mod vapp;
mod vapp_network;
mod vapp_org_network;
mod vm;

pub use provider::Vcd;

fn register(registry: &mut vmuster_plugin::Registry<Vcd>) {
    registry.resource::<vapp::VappResource>().resource::<vm::VappVmResource>();
    for register in [data::register, independent_disk::register, vapp_network::register, vapp_org_network::register] {
        register(registry);
    }
}
