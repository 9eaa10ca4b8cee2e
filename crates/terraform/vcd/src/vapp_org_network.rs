//! `vcd_vapp_org_network`.

use vmuster_plugin::{Attr, Registry, block};
use vmuster_vcd::{NetworkKind, NetworkWish, OrgNetworkWish, VappNetwork};

use crate::Vcd;
use crate::common::{is_true, text, usable_name};
use crate::network_resource::{NetworkModel, NetworkResource, network_model};

network_model! {
    /// Makes a network of the VDC available to a vApp's VMs.
    OrgNetworkSettings
}

block! {
    /// A network of the VDC in a vApp.
    pub struct OrgNetworkSettings {
        /// The VDC's network.
        org_network_name: String = required().replace().check(usable_name),
        /// Puts NAT between the vApp and the network, so that identical vApps can run side by side.
        is_fenced: bool = optional().default(false),
        /// Keeps the NAT's addresses while the vApp is stopped.
        retain_ip_mac_enabled: bool = optional().default(false),
    }
}

impl NetworkModel for Model {
    const TYPE_NAME: &'static str = "vcd_vapp_org_network";
    const KIND: NetworkKind = NetworkKind::Org;
    const NAME_ARGUMENT: &'static str = "org_network_name";

    fn name(&self) -> &Attr<String> {
        &self.settings.org_network_name
    }

    fn wish(&self) -> NetworkWish {
        NetworkWish::Org(OrgNetworkWish {
            name: text(&self.settings.org_network_name).into(),
            fenced: is_true(self.settings.is_fenced),
            retain_addresses: is_true(self.settings.retain_ip_mac_enabled),
        })
    }

    fn show(&mut self, network: &VappNetwork) {
        self.settings.org_network_name = network.name.clone().into();
        self.settings.is_fenced = network.fenced.into();
        self.settings.retain_ip_mac_enabled = network.retain_addresses.into();
    }
}

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<NetworkResource<Model>>().data_source::<NetworkResource<Model>>();
}
