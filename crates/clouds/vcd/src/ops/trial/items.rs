//! The VMs that a trial asks for: as small as can be, and connected to nothing.

use crate::model::{SourceVm, product_section};
use crate::xml::{Element, Vcloud};
use crate::{Address, Customization, Hardware, NetworkWish, Nic, Nics, OwnNetworkWish, Properties, Subnet, Vm};

/// No template has either size by chance.
pub(super) const MEMORY_MB: i64 = 516;
pub(super) const SPEC_MEMORY_MB: i64 = 520;
pub(super) const COMPUTER_NAME: &str = "vmuster-trial";
pub(super) const PROPERTY: &str = "vmuster.trial";

pub(super) struct Item {
    pub(super) name: &'static str,
    /// The network of its one NIC.
    pub(super) network: Option<&'static str>,
    pub(super) extra_section: Option<Element>,
}

impl Item {
    pub(super) fn named(name: &'static str) -> Self {
        Self { name, network: None, extra_section: None }
    }

    pub(super) fn to_element(&self, source: &SourceVm) -> Element {
        let mode = if self.network.is_some() { "DHCP" } else { "NONE" };
        let nic = Nic { network: self.network.map(Into::into), mode: mode.into(), ..Nic::default() };
        // Turned off, so that the guest joins no domain, and starts without VMware Tools.
        let customization = Customization {
            enabled: Some(false),
            computer_name: Some(COMPUTER_NAME.into()),
            ..Customization::default()
        };
        let sections = Element::new("InstantiationParams")
            .children(Hardware::inline_section(Some(1), Some(1), Some(MEMORY_MB), Vec::new()))
            .child(Nics { primary: 0, all: vec![nic] }.to_element())
            .child(customization.to_element())
            .children(self.extra_section.clone());
        Element::new("SourcedItem")
            .child(Element::reference("Source", &source.href).attribute("name", self.name))
            .child(Element::new("VmGeneralParams").leaf("Name", self.name))
            .leaf("VAppScopedLocalId", self.name)
            .child(sections)
    }
}

/// Asks for [`SPEC_MEMORY_MB`] in a copy of the same source as `sibling`.
pub(super) fn spec_section(sibling: &Vm) -> Element {
    Element::section("VmSpecSection")
        .attribute("Modified", true)
        .leaf("OsType", &sibling.hardware.os_type)
        .leaf("NumCpus", 1)
        .leaf("NumCoresPerSocket", 1)
        .child(Element::new("MemoryResourceMb").leaf("Configured", SPEC_MEMORY_MB))
        .leaf("HardwareVersion", &sibling.hardware.version)
}

/// A network that reaches nothing.
pub(super) fn isolated_network() -> NetworkWish {
    let subnet = Subnet { gateway: Address("192.0.2.1".into()), netmask: "255.255.255.0".into(), ..Subnet::default() };
    NetworkWish::Own(OwnNetworkWish { name: "vmuster-trial".into(), subnet, ..OwnNetworkWish::default() })
}

pub(super) fn properties_section() -> Element {
    product_section(&Properties::from([(PROPERTY.into(), "yes".into())]))
}
