//! Whether a VM runs.

use std::collections::HashMap;

use super::{InstanceView, Vm, parse};
use crate::{Client, Error, Kind, ResourceId};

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
}
