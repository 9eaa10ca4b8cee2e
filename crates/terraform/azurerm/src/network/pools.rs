//! Addresses that a network or a subnet draws from a pool of Azure Virtual Network Manager.

use serde_json::{Value, json};
use vmuster_azure::{Fields, same};
use vmuster_plugin::{Attr, Diagnostics, block};

use super::{Wish, is_id_in, reference, refuse, wishes};
use crate::common::{must, respell, text};

block! {
    /// Draws addresses from a pool.
    pub(crate) struct Pool {
        /// The pool.
        id: String = required().ignore_case().check(is_id_in("ipamPools")),
        /// How many to draw. It cannot shrink.
        number_of_ip_addresses: String = required().check(is_count),
        /// The ranges that were drawn.
        allocated_ip_address_prefixes: Vec<String> = computed(),
    }
}

fn is_count(text: &str) -> Result<(), String> {
    must(
        !text.is_empty() && !text.starts_with('0') && text.bytes().all(|it| it.is_ascii_digit()),
        "be a positive number",
    )
}

impl Wish for Pool {
    fn wish(&self) -> Value {
        json!({ "pool": reference(&self.id), "numberOfIpAddresses": self.number_of_ip_addresses.get() })
    }
}

pub(super) fn wish(pools: &Attr<Vec<Pool>>) -> Option<Vec<Value>> {
    Some(wishes(pools)).filter(|pools| !pools.is_empty())
}

/// `holder` is the object that has the allocations.
pub(super) fn show(pools: &mut Attr<Vec<Pool>>, holder: &Value) {
    let shown = holder.items("/ipamPoolPrefixAllocations").iter().enumerate().map(|(index, found)| {
        let mut pool = pools.items().get(index).cloned().unwrap_or_default();
        respell(&mut pool.id, found.text("/pool/id"));
        pool.number_of_ip_addresses = found.text("/numberOfIpAddresses").into();
        pool.allocated_ip_address_prefixes = Attr::Known(found.texts("/allocatedAddressPrefixes"));
        pool
    });
    *pools = Attr::Known(shown.collect());
}

pub(super) fn plan(planned: &mut Attr<Vec<Pool>>, prior: &Attr<Vec<Pool>>, diagnostics: &mut Diagnostics) {
    // A count of IPv6 addresses fits no integer.
    let size = |pool: &Pool| pool.number_of_ip_addresses.get().map(|count| (count.len(), count.clone()));
    for pool in planned.items_mut() {
        let before = prior.items().iter().find(|before| same(text(&before.id), text(&pool.id)));
        if before.and_then(size).zip(size(pool)).is_some_and(|(before, after)| after < before) {
            refuse(diagnostics, "ip_address_pool", "`number_of_ip_addresses` cannot be made smaller.");
        }
        if before != Some(pool) {
            pool.allocated_ip_address_prefixes = Attr::Unknown;
        }
    }
}
