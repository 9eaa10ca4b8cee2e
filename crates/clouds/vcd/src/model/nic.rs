use crate::Result;
use crate::xml::{Element, Node, Read, Vcloud};

/// The network name of a NIC that is attached to nothing.
pub(crate) const NO_NETWORK: &str = "none";

/// A VM's `NetworkConnectionSection`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nics {
    /// The slot of the primary NIC.
    pub primary: i64,
    /// In slot order.
    pub all: Vec<Nic>,
}

/// Empty text means that the server has no value, or is left to choose one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nic {
    pub slot: i64,
    pub network: Option<String>,
    pub connected: bool,
    /// `POOL`, `DHCP`, `MANUAL` or `NONE`.
    pub mode: String,
    pub ip: String,
    pub secondary_mode: String,
    pub secondary_ip: String,
    pub mac: String,
    pub adapter: String,
}

impl Read for Nics {
    const ROOT: &str = "NetworkConnectionSection";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let mut all: Vec<Nic> = node.read_all("NetworkConnection")?;
        all.sort_by_key(|nic| nic.slot);
        Ok(Self { primary: node.value("PrimaryNetworkConnectionIndex")?.unwrap_or(0), all })
    }
}

impl Read for Nic {
    const ROOT: &str = "NetworkConnection";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            slot: node.require("NetworkConnectionIndex", |slot| slot.trim().parse().ok())?,
            network: node.get("@network").filter(|name| *name != NO_NETWORK).map(Into::into),
            connected: node.flag("IsConnected"),
            mode: node.text("IpAddressAllocationMode"),
            ip: node.text("IpAddress"),
            secondary_mode: node.text("SecondaryIpAddressAllocationMode"),
            secondary_ip: node.text("SecondaryIpAddress"),
            mac: node.text("MACAddress"),
            adapter: node.text("NetworkAdapterType"),
        })
    }
}

impl Nics {
    pub(crate) fn to_element(&self) -> Element {
        Element::section(Self::ROOT)
            .optional_leaf("PrimaryNetworkConnectionIndex", (!self.all.is_empty()).then_some(self.primary))
            .children(self.all.iter().map(Nic::to_element))
    }
}

impl Nic {
    fn to_element(&self) -> Element {
        let given = |text| Some(text).filter(|text: &&String| !text.is_empty());
        let dual_stack = !matches!(self.secondary_mode.as_str(), "" | "NONE");
        Element::new(Self::ROOT)
            .attribute("network", self.network.as_deref().unwrap_or(NO_NETWORK))
            .leaf("NetworkConnectionIndex", self.slot)
            .optional_leaf("IpAddress", given(&self.ip))
            .optional_leaf("IpType", dual_stack.then_some("IPV4"))
            .optional_leaf("SecondaryIpAddress", given(&self.secondary_ip))
            .optional_leaf("SecondaryIpType", dual_stack.then_some("IPV6"))
            .leaf("IsConnected", self.connected)
            .optional_leaf("MACAddress", given(&self.mac))
            .leaf("IpAddressAllocationMode", &self.mode)
            .optional_leaf("SecondaryIpAddressAllocationMode", given(&self.secondary_mode))
            .optional_leaf("NetworkAdapterType", given(&self.adapter))
    }
}
