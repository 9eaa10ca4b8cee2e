//! Whether a VM runs, and changes that need it not to.

use std::collections::HashMap;

use super::{InstanceView, Vm, parse};
use crate::{Client, Error, Held, Kind, ResourceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    Starting,
    Running,
    Stopping,
    /// Off, but still on a host and still billed.
    Stopped,
    Deallocating,
    Deallocated,
    /// Azure does not say, as for a VM that it is still making.
    Unknown,
}

impl Power {
    pub fn of(view: &InstanceView) -> Self {
        let mut codes = view.statuses.iter().map(|status| status.code.to_ascii_lowercase());
        match codes.find(|code| code.starts_with("powerstate/")).as_deref() {
            Some("powerstate/starting") => Self::Starting,
            Some("powerstate/running") => Self::Running,
            Some("powerstate/stopping") => Self::Stopping,
            Some("powerstate/stopped") => Self::Stopped,
            Some("powerstate/deallocating") => Self::Deallocating,
            Some("powerstate/deallocated") => Self::Deallocated,
            _ => Self::Unknown,
        }
    }
}

/// A VM that nothing else in this process can change, as it was when it was locked.
pub(super) struct Locked {
    pub(super) id: ResourceId,
    pub(super) held: Held,
    pub(super) vm: Vm,
}

impl Client {
    pub async fn power(&self, vm: &ResourceId) -> Result<Power, Error> {
        Ok(Power::of(&parse(&self.view(vm, "instanceView").await?)?))
    }

    /// The power of every VM in the subscription, from one list.
    pub async fn power_of_all(&self) -> Result<HashMap<ResourceId, Power>, Error> {
        let query = [("api-version", Kind::Vm.api_version()), ("statusOnly", "true")];
        let listed = self.catalogue("providers/Microsoft.Compute/virtualMachines", &query).await?;
        let entry = |vm: Vm| Ok((ResourceId::parse(Kind::Vm, &vm.id)?, Power::of(&vm.properties.instance_view)));
        listed.iter().map(|vm| entry(parse(vm)?)).collect()
    }

    pub(super) async fn lock_vm(&self, id: &ResourceId) -> Result<Locked, Error> {
        let held = self.lock(id).await;
        Ok(Locked { id: id.clone(), held, vm: parse(&*self.require(id).await?)? })
    }

    /// Does `work` while these VMs are deallocated. Those that ran are started again, whether or not it succeeds.
    pub(super) async fn while_down<T>(
        &self,
        vms: &[Locked],
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let mut were_running = Vec::new();
        let mut outcome = async {
            for locked in vms {
                let power = self.power(&locked.id).await?;
                were_running.extend(matches!(power, Power::Running | Power::Starting).then_some(locked));
                // Both actions let the guest shut down. An ephemeral OS disk would not survive deallocation.
                match (power, locked.vm.os_disk().diff_disk_settings.is_some()) {
                    (Power::Deallocated, _) | (Power::Stopped, true) => {}
                    (_, true) => locked.held.action("powerOff", &[]).await?,
                    (_, false) => locked.held.action("deallocate", &[]).await?,
                }
            }
            work.await
        }
        .await;
        for locked in were_running {
            if let Err(error) = locked.held.action("start", &[]).await {
                let before = outcome.err().map_or("the change was made".into(), |error| error.to_string());
                let name = locked.id.name();
                outcome = Err(Error::Unexpected(format!("{before}, and then the VM {name:?} did not start: {error}")));
            }
        }
        outcome
    }
}
