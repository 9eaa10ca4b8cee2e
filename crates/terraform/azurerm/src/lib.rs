//! The azurerm provider: virtual machines and their networks on Azure Resource Manager.

mod common;
mod features;
mod lifecycle;
mod provider;

pub use provider::AzureRm;
