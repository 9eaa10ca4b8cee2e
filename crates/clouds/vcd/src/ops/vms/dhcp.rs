//! Waiting for the addresses that a guest gets by DHCP. No lane is held meanwhile.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::{Client, Nics, Power, Result, Vm, VmView};

/// VMs that are polled at once. The guests of the others go on booting while they wait for a place.
static WATCHED: Semaphore = Semaphore::const_new(32);

impl Vm {
    /// Whether the VM runs and a NIC of it has yet to get its DHCP address.
    pub fn awaits_dhcp(&self) -> bool {
        let is_waiting = |nic: &crate::Nic| nic.mode == "DHCP" && nic.connected && nic.ip.is_empty();
        self.status.power() == Some(Power::On) && self.nics.all.iter().any(is_waiting)
    }
}

impl Client {
    /// Reads the NICs of `view` again until they have their addresses or `limit` has passed.
    pub async fn wait_for_dhcp(&self, view: &mut VmView, limit: Duration) -> Result<()> {
        if !view.vm.awaits_dhcp() || limit.is_zero() {
            return Ok(());
        }
        let _place = WATCHED.acquire().await;
        let mut polling = self.0.api.polling();
        // A guest takes far longer than this to boot, so the first, short gaps would be wasted.
        polling.skip(Duration::from_secs(25));
        let end = polling.age() + limit;
        loop {
            let nics: Nics = self.0.api.get(&format!("{}/networkConnectionSection/", view.vm.id.path())).await?;
            Arc::make_mut(&mut view.vm).nics = nics;
            if !view.vm.awaits_dhcp() || polling.age() >= end {
                return Ok(());
            }
            polling.pause().await;
        }
    }
}
