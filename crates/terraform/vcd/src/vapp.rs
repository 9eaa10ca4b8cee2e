//! `vcd_vapp`.

use vmuster_plugin::{Attr, Create, Diagnostics, Failed, Resource, Update, block};
use vmuster_vcd::{Client, Error, NetworkKind, Outcome, Power, Vapp, VappId, VappWish};

use crate::Vcd;
use crate::common::{is_true, sendable, status_attributes, stored_id, text, usable_name};
use crate::errors::Context;
use crate::metadata::{self, Labels, TextMap};

block! {
    /// A vApp: a group of VMs and their networks. Destroying it destroys all that it holds.
    pub struct Model(labels: Labels) {
        /// The vApp's URN.
        id: String = id(),
        /// Unique in the VDC.
        name: String = required().replace().check(usable_name),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// Free text.
        description: String = optional().check(sendable),
        /// `true` starts all the VMs whenever the whole vApp is found off, and a change to `false` stops them all.
        /// Unset, power is left to each VM.
        power_on: bool = optional().default(false),
        /// The vApp's address in the API.
        href: String = computed().endpoint(),
        /// Cloud Director's status code.
        status: i64 = computed(),
        /// The name of that code.
        status_text: String = computed(),
        /// The names of the VMs, as of the last refresh.
        vm_names: Vec<String> = computed(),
        /// The names of the vApp's own networks.
        vapp_network_names: Vec<String> = computed(),
        /// The names of the organization networks that it is attached to.
        vapp_org_network_names: Vec<String> = computed(),
        /// The metadata that Cloud Director wrote about the vApp's origin.
        inherited_metadata: TextMap = computed(),
        lease: Vec<Lease> = list_block().max_items(1).computed().unsupported(),
        guest_properties: TextMap = optional().unsupported(),
    }

    pub struct Lease {
        runtime_lease_in_sec: i64 = required(),
        storage_lease_in_sec: i64 = required(),
    }
}

pub(crate) struct VappResource;

impl Resource for VappResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vapp";

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, _: &mut Diagnostics) {
        let Some(prior) = prior else { return };
        vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        if power_change(prior, config, planned).is_some() || planned.power_on.is_unknown() {
            (planned.status, planned.status_text) = (Attr::Unknown, Attr::Unknown);
        }
    }

    async fn create(vcd: &Vcd, Create { planned, .. }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("create");
        let (client, name) =
            vcd.locate(&planned.org, &planned.vdc, &planned.name).await.map_err(|error| context.explain(&error))?;
        context.import_id = Some(vcd.import_id(client, &name, None));
        let wish = VappWish { description: text(&planned.description).into(), power: None };
        planned.conclude(client, &context, client.create_vapp(&name, &wish).await).await
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, name) = vcd.locate(&state.org, &state.vdc, &state.name).await?;
            let Some(vapp) = client.vapp(&name, stored_id(&state.id, VappId::parse)?).await? else { return Ok(None) };
            let mut state = state.showing(&vapp);
            // Only ever from true to false: a true that no one asked for would plan to stop the VMs.
            if is_all_off(&vapp) {
                state.power_on = false.into();
            }
            state.read_metadata(client, &vapp).await?;
            Ok(Some(state))
        };
        read.await.map_err(|error| state.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.context("update");
        let target = async {
            Ok((vcd.locate(&prior.org, &prior.vdc, &prior.name).await?, stored_id(&prior.id, VappId::parse)?))
        };
        let ((client, name), id) = target.await.map_err(|error| context.explain(&error))?;
        let wish =
            VappWish { description: text(&planned.description).into(), power: power_change(&prior, &config, &planned) };
        let outcome = client.update_vapp(&name, id, &wish).await;
        let base = if outcome.is_ok() { planned } else { prior };
        base.conclude(client, &context, outcome).await
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, name) = vcd.locate(&state.org, &state.vdc, &state.name).await?;
            client.delete_vapp(&name, stored_id(&state.id, VappId::parse)?).await
        };
        delete.await.map_err(|error| state.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, None).await?;
        Ok(Model { org: found.org, vdc: found.vdc, power_on: false.into(), ..Model::default() }.showing(&vapp))
    }
}

/// Leaving `power_on` out asks for nothing, even where it was true.
fn power_change(prior: &Model, config: &Model, planned: &Model) -> Option<Power> {
    let on = is_true(planned.power_on);
    (!config.power_on.is_null() && on != is_true(prior.power_on)).then_some(if on { Power::On } else { Power::Off })
}

fn is_all_off(vapp: &Vapp) -> bool {
    let is_off = |vm: &std::sync::Arc<vmuster_vcd::Vm>| vm.status.power() == Some(Power::Off) && !vm.is_busy();
    !vapp.is_busy() && !vapp.vms.is_empty() && vapp.vms.iter().all(is_off)
}

impl Model {
    fn context(&self, verb: &str) -> Context {
        Context { vapp_argument: "name", ..Context::new(format!("Cannot {verb} vApp {:?}", text(&self.name))) }
    }

    fn showing(&self, vapp: &Vapp) -> Self {
        let sorted = |mut names: Vec<String>| {
            names.sort();
            names.into()
        };
        let networks = |kind| {
            vapp.networks.iter().filter(|network| network.kind == kind).map(|network| network.name.clone()).collect()
        };
        let lease = vapp.lease.map(|lease| Lease {
            runtime_lease_in_sec: lease.runtime.into(),
            storage_lease_in_sec: lease.storage.into(),
        });
        let (status, status_text) = status_attributes(vapp.status);
        Self {
            id: vapp.id.to_string().into(),
            name: vapp.name.clone().into(),
            description: vapp.description.clone().into(),
            href: vapp.href.clone().into(),
            status,
            status_text,
            vm_names: sorted(vapp.vms.iter().map(|vm| vm.name.clone()).collect()),
            vapp_network_names: sorted(networks(NetworkKind::Vapp)),
            vapp_org_network_names: sorted(networks(NetworkKind::Org)),
            lease: Vec::from_iter(lease).into(),
            ..self.clone()
        }
    }

    async fn read_metadata(&mut self, client: &Client, vapp: &Vapp) -> Result<(), Error> {
        let found = client.metadata(&vapp.id.path()).await?;
        (self.labels, self.inherited_metadata) =
            (self.labels.showing(&found, &Default::default()), metadata::inherited(&found));
        Ok(())
    }

    async fn conclude(
        &self,
        client: &Client,
        context: &Context,
        outcome: Outcome<std::sync::Arc<Vapp>>,
    ) -> Result<Self, Failed<Self>> {
        let vapp = outcome.map_err(|failure| context.failed(failure, |vapp| self.showing(vapp)))?;
        let mut state = self.showing(&vapp);
        // The change is made. Failing it now would taint a good vApp, and the next refresh reads this again.
        let _ = state.read_metadata(client, &vapp).await;
        Ok(state)
    }
}
