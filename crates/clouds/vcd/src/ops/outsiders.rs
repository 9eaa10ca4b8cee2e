//! Making room for another client in this run, which rewrites whole objects and does not wait out a busy vApp.

use std::collections::BTreeSet;

use crate::{Client, Vapp, VappId, VappName, Vm, VmId};

/// Keeps our work out of some vApps. Dropping it forgets all that the other client may have changed.
struct Hold<Lanes> {
    client: Client,
    _lanes: Lanes,
}

impl Client {
    /// Waits for our work on these vApps to end, and begins no more until the result is dropped.
    pub async fn hold(&self, vapps: &BTreeSet<VappName>) -> impl Send + use<> {
        Hold { _lanes: self.0.lanes.hold(vapps).await, client: self.clone() }
    }

    /// The name of the vApp that a URN of a vApp or a VM belongs to. `None` for any other text, or if it cannot be read.
    pub async fn vapp_behind(&self, urn: &str) -> Option<String> {
        let api = &self.0.api;
        let id = if urn.starts_with("urn:vcloud:vm:") {
            api.get::<Vm>(&VmId::parse(urn)?.path()).await.ok()?.vapp?
        } else {
            VappId::parse(urn.strip_prefix("urn:vcloud:vapp:")?)?
        };
        Some(api.get::<Vapp>(&id.path()).await.ok()?.name)
    }
}

impl<Lanes> Drop for Hold<Lanes> {
    fn drop(&mut self) {
        let shared = &self.client.0;
        shared.directory.forget_all();
        shared.lookups.forget_all();
        shared.reads.forget_all();
        shared.sources.forget_all();
    }
}
