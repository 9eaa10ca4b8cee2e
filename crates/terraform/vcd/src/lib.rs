//! The Terraform resources of VMware Cloud Director, with the schemas of the official provider 3.14.

mod cloned_vapp;
mod common;
mod composed;
mod data;
mod errors;
mod import_id;
mod independent_disk;
mod internal_disk;
mod leftovers;
mod metadata;
mod network_resource;
mod provider;
mod stand_in;
mod starvation;
mod vapp;
mod vapp_network;
mod vapp_org_network;
mod vapp_settings;
mod vm;

pub use provider::Vcd;

fn register(registry: &mut vmuster_plugin::Registry<Vcd>) {
    for register in [
        cloned_vapp::register,
        composed::register,
        data::register,
        independent_disk::register,
        internal_disk::register,
        vapp::register,
        vapp_network::register,
        vapp_org_network::register,
        vm::register,
    ] {
        register(registry);
    }
}
