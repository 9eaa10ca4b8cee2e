//! The Terraform resources of VMware Cloud Director, with the schemas of the official provider 3.14.

mod common;
mod errors;
mod metadata;
mod provider;
mod vapp;
mod vapp_org_network;
mod vm;

pub use provider::Vcd;
