//! Addresses that a network or a subnet draws from a pool of Azure Virtual Network Manager. They are only read.

use serde_json::Value;
use vmuster_azure::Fields;
use vmuster_plugin::{Attr, block};

block! {
    /// Draws addresses from a pool.
    pub(crate) struct Pool {
        /// The pool.
        id: String = required(),
        /// How many to draw.
        number_of_ip_addresses: String = required(),
        /// The ranges that were drawn.
        allocated_ip_address_prefixes: Vec<String> = computed(),
    }
}

/// `holder` is the object that has the allocations.
pub(super) fn pools_of(holder: &Value) -> Attr<Vec<Pool>> {
    let pool = |found: &Value| Pool {
        id: found.text("/pool/id").into(),
        number_of_ip_addresses: found.text("/numberOfIpAddresses").into(),
        allocated_ip_address_prefixes: Attr::Known(found.texts("/allocatedAddressPrefixes")),
    };
    Attr::Known(holder.items("/ipamPoolPrefixAllocations").iter().map(pool).collect())
}
