//! What new VMs and vApps are copied from.

use std::collections::BTreeMap;

use super::{Customization, DiskSlot, NO_NETWORK, Nics, Startup};
use crate::Result;
use crate::xml::{Element, Node, Read, Vcloud};

#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) href: String,
    pub(crate) name: String,
    pub(crate) vms: Vec<SourceVm>,
    pub(crate) networks: Vec<TemplateNetwork>,
}

/// A VM of a template, or one of a vApp that is to be copied.
#[derive(Clone, Debug)]
pub(crate) struct SourceVm {
    pub(crate) href: String,
    pub(crate) name: String,
    pub(crate) nics: Nics,
    pub(crate) customization: Customization,
}

#[derive(Debug)]
pub(crate) struct TemplateNetwork {
    pub(crate) name: String,
    /// Whether it only stands for an organization network of that name.
    pub(crate) bridged: bool,
    pub(crate) element: Element,
}

/// A template's OVF descriptor, which alone shows its hardware and start order.
#[derive(Debug)]
pub(crate) struct Descriptor {
    pub(crate) startup: Startup,
    pub(crate) disks: Vec<TemplateDisk>,
    /// By the name of the VM.
    pub(crate) cores_per_socket: BTreeMap<String, i64>,
}

#[derive(Debug)]
pub(crate) struct TemplateDisk {
    pub(crate) vm: String,
    pub(crate) slot: DiskSlot,
    pub(crate) size_mb: i64,
    instance_id: String,
    bus: (String, String),
}

impl Read for Template {
    const ROOT: &str = "VAppTemplate";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let network = |config: Node<'_, '_>| TemplateNetwork {
            name: config.text("@networkName"),
            bridged: config.get("Configuration/FenceMode") == Some("bridged"),
            element: Element::copy(config).without("Link"),
        };
        let networks = node.children("NetworkConfigSection/NetworkConfig").map(network);
        Ok(Self {
            href: node.text("@href"),
            name: node.text("@name"),
            vms: node.read_all("Children/Vm")?,
            networks: networks.filter(|network| network.name != NO_NETWORK).collect(),
        })
    }
}

impl Read for SourceVm {
    const ROOT: &str = "VAppTemplate";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            href: node.require("@href", Some)?.into(),
            name: node.text("@name"),
            nics: node.read_or_default()?,
            customization: node.read_or_default()?,
        })
    }
}

impl Read for Descriptor {
    const ROOT: &str = "Envelope";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        const DISK_ITEM: &str = "17";
        let (mut disks, mut cores_per_socket) = (Vec::new(), BTreeMap::new());
        for vm in node.descendants("VirtualSystem") {
            let items = || vm.children("VirtualHardwareSection/Item");
            let name = vm.get("Name").or(vm.get("@id")).unwrap_or_default();
            for item in items() {
                cores_per_socket.extend(item.value("CoresPerSocket")?.map(|cores| (name.to_owned(), cores)));
            }
            for item in items().filter(|item| item.get("ResourceType") == Some(DISK_ITEM)) {
                let controller = items().find(|other| other.get("InstanceID") == item.get("Parent"));
                let bus = controller.map_or(Ok(None), |controller| controller.value("Address"))?;
                let sub_type = item.text("HostResource@busSubType");
                disks.push(TemplateDisk {
                    vm: name.into(),
                    slot: DiskSlot::in_descriptor(
                        &sub_type,
                        bus.unwrap_or(0),
                        item.value("AddressOnParent")?.unwrap_or(0),
                    ),
                    size_mb: item.value("HostResource@capacity")?.unwrap_or(0),
                    instance_id: item.text("InstanceID"),
                    bus: (item.text("HostResource@busType"), sub_type),
                });
            }
        }
        let startup = node.descendants(Startup::ROOT).next().map(Startup::read).transpose()?;
        Ok(Self { startup: startup.unwrap_or_default(), disks, cores_per_socket })
    }
}

impl TemplateDisk {
    /// The hardware item that makes this disk larger in a creating request, which only SCSI and SATA allow.
    pub(crate) fn grown_to(&self, size_mb: i64) -> Option<Element> {
        let resource = Element::new("rasd:HostResource")
            .attribute("vcloud:busType", &self.bus.0)
            .attribute("vcloud:busSubType", &self.bus.1)
            .attribute("vcloud:capacity", size_mb);
        let item = Element::new("ovf:Item")
            .leaf("rasd:AddressOnParent", self.slot.unit)
            .leaf("rasd:ElementName", "Hard disk")
            .child(resource)
            .leaf("rasd:InstanceID", &self.instance_id)
            .leaf("rasd:ResourceType", 17);
        (size_mb > self.size_mb && !matches!(self.slot.bus_type.as_str(), "ide" | "nvme")).then_some(item)
    }
}
