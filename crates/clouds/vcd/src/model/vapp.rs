use std::sync::Arc;

use jiff::Timestamp;

use super::{Properties, Startup, Status, Task, VappNetwork, Vm, properties_of};
use crate::xml::{Element, Node, Read, Vcloud};
use crate::{Result, VappId, VmId};

#[derive(Clone, Debug)]
pub struct Vapp {
    pub id: VappId,
    pub href: String,
    pub name: String,
    pub description: String,
    pub status: Status,
    pub deployed: bool,
    /// Whether Cloud Director made it to hold one standalone VM.
    pub hidden: bool,
    pub lease: Option<Lease>,
    pub properties: Properties,
    pub startup: Startup,
    pub networks: Vec<VappNetwork>,
    pub vms: Vec<Arc<Vm>>,
    pub(crate) owner: String,
    pub(crate) created: Option<Timestamp>,
    pub(crate) active_tasks: Vec<Task>,
    /// The task that made it, if that failed. The vApp may look sound and still lack VMs.
    pub(crate) failed_founding: Option<Task>,
}

/// In seconds; 0 means no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub runtime: i64,
    pub storage: i64,
}

impl Lease {
    pub(crate) fn to_element(self) -> Element {
        Element::section("LeaseSettingsSection")
            .leaf("DeploymentLeaseInSeconds", self.runtime)
            .leaf("StorageLeaseInSeconds", self.storage)
    }
}

impl Vapp {
    pub fn vm(&self, id: VmId) -> Option<&Arc<Vm>> {
        self.vms.iter().find(|vm| vm.id == id)
    }

    pub fn vm_named(&self, name: &str) -> Option<&Arc<Vm>> {
        self.vms.iter().find(|vm| vm.name == name)
    }

    pub fn network_named(&self, name: &str) -> Option<&VappNetwork> {
        self.networks.iter().find(|network| network.name == name)
    }

    pub(crate) fn has_nic_on(&self, network: &str) -> bool {
        self.vms.iter().flat_map(|vm| &vm.nics.all).any(|nic| nic.network.as_deref() == Some(network))
    }

    /// Whether a task is at work on the vApp as a whole.
    pub fn is_busy(&self) -> bool {
        !self.active_tasks.is_empty()
    }
}

impl Read for Vapp {
    const ROOT: &str = "VApp";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let lease = |section: Node<'_, '_>| -> Result<_> {
            let runtime = section.value("DeploymentLeaseInSeconds")?.unwrap_or(0);
            Ok(Lease { runtime, storage: section.value("StorageLeaseInSeconds")?.unwrap_or(0) })
        };
        Ok(Self {
            id: node.require("@id", VappId::parse)?,
            href: node.text("@href"),
            name: node.text("@name"),
            description: node.text("Description"),
            status: Status(node.require("@status", |code| code.parse().ok())?),
            deployed: node.flag("@deployed"),
            hidden: node.flag("autoNature"),
            lease: node.child("LeaseSettingsSection").map(lease).transpose()?,
            properties: properties_of(node),
            startup: node.read_or_default()?,
            networks: VappNetwork::all_in(node)?,
            vms: node.read_all::<Vm>("Children/Vm")?.into_iter().map(Arc::new).collect(),
            owner: node.text("Owner/User@name"),
            created: node.value("DateCreated")?,
            active_tasks: Task::active_in(node)?,
            failed_founding: Task::failed_founding_in(node)?,
        })
    }
}
