use super::NO_NETWORK;
use crate::xml::{Element, Node};
use crate::{NetworkId, Result};

/// One `NetworkConfig` of a vApp.
#[derive(Clone, Debug)]
pub struct VappNetwork {
    pub id: NetworkId,
    pub name: String,
    pub kind: NetworkKind,
    /// Whether traffic to the parent network goes through NAT.
    pub fenced: bool,
    pub retain_addresses: bool,
    pub(crate) parent: Option<NetworkId>,
    /// The server takes all of a vApp's networks in one write, so each must go back exactly as it came.
    pub(crate) element: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkKind {
    /// A network of the VDC, made available to the vApp.
    Org,
    /// A network with addresses of its own.
    Vapp,
}

impl VappNetwork {
    pub(super) fn all_in(vapp: Node<'_, '_>) -> Result<Vec<Self>> {
        // Older servers list a placeholder for unattached NICs.
        let configs = vapp.children("NetworkConfigSection/NetworkConfig");
        configs.filter(|config| config.get("@networkName") != Some(NO_NETWORK)).map(Self::read).collect()
    }

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let mode = node.get("Configuration/FenceMode");
        let fenced = mode == Some("natRouted");
        let own_addresses =
            node.child("Configuration/IpScopes/IpScope").is_some_and(|scope| !scope.flag("IsInherited"));
        Ok(Self {
            id: node.require("Link@href", NetworkId::parse)?,
            name: node.text("@networkName"),
            kind: if mode == Some("isolated") || (fenced && own_addresses) {
                NetworkKind::Vapp
            } else {
                NetworkKind::Org
            },
            fenced,
            retain_addresses: node.flag("Configuration/RetainNetInfoAcrossDeployments"),
            parent: node.get("Configuration/ParentNetwork@href").and_then(NetworkId::parse),
            element: Element::copy(node),
        })
    }
}
