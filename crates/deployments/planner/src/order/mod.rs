//! The second phase: the steps, and their order.

use std::collections::HashMap;

use uuid::Uuid;
use vmuster_document::Problems;

use crate::{Instance, Placement, Plan};

/// A digest of each instance's rendered files, by its id. One that is left out keeps the files that it has.
pub type Digests = HashMap<Uuid, String>;

impl Placement<'_> {
    /// Orders the steps. Every refusal has come from [`place`](crate::place) already.
    pub fn plan(&self, digests: &Digests) -> Plan {
        todo!("{digests:?}")
    }
}

/// Deletes all of `existing`, and orphans their disks. It needs no manifest.
pub fn plan_deletion(existing: &[Instance]) -> Result<Plan, Problems> {
    todo!("{existing:?}")
}
