//! The azure provider: the old provider's types, each on Resource Manager or, with `use_asm_api`, on Service Management.

mod common;
mod hosted_service;
mod instance;
mod leftovers;
mod lifecycle;
mod parts;
mod provider;
mod task;
mod virtual_network;

pub use provider::Azure;
