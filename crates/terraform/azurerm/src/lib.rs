//! The azurerm provider: virtual machines and their networks on Azure Resource Manager.

mod client_config;
mod common;
mod compute;
mod features;
mod leftovers;
mod lifecycle;
mod network;
mod provider;
mod resource_group;
mod stand_in;

pub use provider::AzureRm;
