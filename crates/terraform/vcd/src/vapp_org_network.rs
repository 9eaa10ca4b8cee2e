//! `vcd_vapp_org_network`.

use vmuster_plugin::{Create, Diagnostics, Failed, Resource, Update, block};
use vmuster_vcd::{NetworkId, NetworkKind, OrgNetworkWish, VappNetwork};

use crate::Vcd;
use crate::common::{is_true, nothing_to_import, stored_id, text, usable_name};
use crate::errors::Context;

block! {
    /// Makes a network of the VDC available to a vApp's VMs.
    pub struct Model {
        /// The URN of the vApp's side of the network.
        id: String = id(),
        /// The vApp.
        vapp_name: String = required().replace().check(usable_name),
        /// The VDC's network.
        org_network_name: String = required().replace().check(usable_name),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// Puts NAT between the vApp and the network, so that identical vApps can run side by side.
        is_fenced: bool = optional().default(false),
        /// Keeps the NAT's addresses while the vApp is stopped.
        retain_ip_mac_enabled: bool = optional().default(false),
        /// Lets a running vApp be stopped to remove the network. The VMs that were running are started again.
        reboot_vapp_on_removal: bool = optional().default(false),
    }
}

pub(crate) struct VappOrgNetworkResource;

impl Resource for VappOrgNetworkResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vapp_org_network";

    fn plan(vcd: &Vcd, prior: Option<&Model>, _: &Model, planned: &mut Model, _: &mut Diagnostics) {
        if let Some(prior) = prior {
            vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        }
    }

    async fn create(vcd: &Vcd, Create { planned, .. }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("attach");
        let (client, vapp) = vcd
            .locate(&planned.org, &planned.vdc, &planned.vapp_name)
            .await
            .map_err(|error| context.explain(&error))?;
        context.import_id = Some(vcd.import_id(client, &vapp, Some(text(&planned.org_network_name))));
        let outcome = client.attach_org_network(&vapp, planned.wish()).await;
        let network = outcome.map_err(|failure| context.failed(failure, |network| planned.showing(network)))?;
        Ok(planned.showing(&network))
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, vapp) = vcd.locate(&state.org, &state.vdc, &state.vapp_name).await?;
            client.network(&vapp, text(&state.org_network_name), stored_id(&state.id, NetworkId::parse)?).await
        };
        let found = read.await.map_err(|error| state.context("read").explain(&error))?;
        Ok(found.map(|view| Model { vapp_name: view.vapp.name.clone().into(), ..state.showing(&view.network) }))
    }

    async fn update(vcd: &Vcd, Update { prior, planned, .. }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.context("update");
        let (client, vapp) =
            vcd.locate(&prior.org, &prior.vdc, &prior.vapp_name).await.map_err(|error| context.explain(&error))?;
        let outcome = client.update_org_network(&vapp, planned.wish()).await;
        let network = outcome.map_err(|failure| context.failed(failure, |network| planned.showing(network)))?;
        Ok(planned.showing(&network))
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, vapp) = vcd.locate(&state.org, &state.vdc, &state.vapp_name).await?;
            let id = stored_id(&state.id, NetworkId::parse)?;
            client.detach_network(&vapp, text(&state.org_network_name), id, is_true(state.reboot_vapp_on_removal)).await
        };
        delete.await.map_err(|error| state.context("remove").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, Some("network")).await?;
        let network = vapp.network_named(found.part).filter(|network| network.kind == NetworkKind::Org);
        let network =
            network.ok_or_else(|| nothing_to_import(id, "The vApp has no organization network of that name."))?;
        let stub = Model {
            org: found.org,
            vdc: found.vdc,
            vapp_name: vapp.name.clone().into(),
            org_network_name: found.part.into(),
            reboot_vapp_on_removal: false.into(),
            ..Model::default()
        };
        Ok(stub.showing(network))
    }
}

impl Model {
    fn context(&self, verb: &str) -> Context {
        let summary =
            format!("Cannot {verb} network {:?} of vApp {:?}", text(&self.org_network_name), text(&self.vapp_name));
        Context { name_argument: "org_network_name", ..Context::new(summary) }
    }

    fn wish(&self) -> OrgNetworkWish {
        OrgNetworkWish {
            name: text(&self.org_network_name).into(),
            fenced: is_true(self.is_fenced),
            retain_addresses: is_true(self.retain_ip_mac_enabled),
        }
    }

    fn showing(&self, network: &VappNetwork) -> Self {
        Self {
            id: network.id.to_string().into(),
            is_fenced: network.fenced.into(),
            retain_ip_mac_enabled: network.retain_addresses.into(),
            ..self.clone()
        }
    }
}

pub(crate) fn register(registry: &mut vmuster_plugin::Registry<Vcd>) {
    registry.resource::<VappOrgNetworkResource>();
}
