//! The networks of a vApp: those of the VDC that it uses, and its own. The server takes them all in one write.

mod attach;
mod detach;
mod wish;

pub(crate) use attach::Attach;
pub(crate) use detach::Detach;
pub use wish::{NetworkWish, OrgNetworkWish, OwnNetworkWish};
pub(crate) use wish::{networks_request, replace_networks};

pub use crate::model::{Address, AddressRange, Dhcp, Subnet};

/// Whether a merged write was refused for something that it holds, so that a part of it may still succeed.
fn may_be_anothers_fault(error: &crate::Error) -> bool {
    error.refusal().is_some() && !error.is_transient()
}
