use super::{BootOptions, Customization, Hardware, Nics, Properties, Status, Task, properties_of};
use crate::xml::{Element, Node, Read, Vcloud};
use crate::{Result, VappId, VmId};

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts about the VM")]
pub struct Vm {
    pub id: VmId,
    pub href: String,
    pub name: String,
    pub description: String,
    pub status: Status,
    /// Whether it holds resources on a host. A VM can be off and still deployed, and then cannot be deleted.
    pub deployed: bool,
    pub hardware: Hardware,
    pub nics: Nics,
    pub customization: Customization,
    pub boot_options: Option<BootOptions>,
    pub properties: Properties,
    pub cpu_hot_add: bool,
    pub memory_hot_add: bool,
    pub nested_virtualization: bool,
    pub storage_profile: String,
    pub sizing_policy: String,
    pub placement_policy: String,
    pub(crate) vapp: Option<VappId>,
    /// `VAppScopedLocalId`, which users never see. It carries the nonce of a VM that we made.
    pub(crate) local_id: String,
    pub(crate) compute_policy: Option<Element>,
    pub(crate) active_tasks: Vec<Task>,
}

impl Vm {
    /// A server may leave the disks out of a VM that is embedded in its vApp.
    pub fn shows_disks(&self) -> bool {
        self.hardware.spec.is_some()
    }

    /// Whether a task is at work on this VM.
    pub fn is_busy(&self) -> bool {
        !self.active_tasks.is_empty()
    }
}

impl Read for Vm {
    const ROOT: &str = "Vm";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            id: node.require("@id", VmId::parse)?,
            href: node.text("@href"),
            name: node.text("@name"),
            description: node.text("Description"),
            status: Status(node.require("@status", |code| code.parse().ok())?),
            deployed: node.flag("@deployed"),
            hardware: Hardware::of(node)?,
            nics: node.read_or_default()?,
            customization: node.read_or_default()?,
            boot_options: node.child("BootOptions").map(BootOptions::read).transpose()?,
            properties: properties_of(node),
            cpu_hot_add: node.flag("VmCapabilities/CpuHotAddEnabled"),
            memory_hot_add: node.flag("VmCapabilities/MemoryHotAddEnabled"),
            nested_virtualization: node.flag("@nestedHypervisorEnabled"),
            storage_profile: node.text("StorageProfile@name"),
            sizing_policy: node.text("ComputePolicy/VmSizingPolicy@id"),
            placement_policy: node.text("ComputePolicy/VmPlacementPolicy@id"),
            vapp: node.link("up").and_then(VappId::parse),
            local_id: node.text("VAppScopedLocalId"),
            compute_policy: node.child("ComputePolicy").map(|policy| Element::copy(policy).without("Link")),
            active_tasks: Task::active_in(node)?,
        })
    }
}
