//! `vcd_vapp`.

use std::sync::Arc;

use vmuster_plugin::{Attr, Create, DataSource, Diagnostics, Failed, Mirror, Registry, Resource, Update, block};
use vmuster_vcd::{Error, Outcome, Power, Subject, Vapp, VappWish};

use crate::Vcd;
use crate::common::{is_true, sorted};
use crate::errors::Context;
use crate::vapp_settings::VappSettings;

block! {
    /// A vApp: a group of VMs and their networks. Destroying it destroys all that it holds.
    pub struct Model(vapp: VappSettings) {
        /// `true` starts all the VMs whenever the whole vApp is found off, and a change to `false` stops them all.
        /// Unset, power is left to each VM.
        power_on: bool = optional().default(false),
        /// The names of the VMs, as of the last refresh.
        vm_names: Vec<String> = computed(),
        /// The names of its isolated networks.
        vapp_network_names: Vec<String> = computed(),
        /// The names of its networks that lead to an organization network.
        vapp_org_network_names: Vec<String> = computed(),
    }
}

struct VappResource;

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<VappResource>().data_source::<VappResource>();
}

impl Resource for VappResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vapp";
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.vapp");

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
        planned.vapp.plan(vcd, prior.map(|prior| &prior.vapp), &config.vapp, diagnostics);
        if prior.is_some_and(|prior| power_change(prior, config, planned).is_some() || planned.power_on.is_unknown()) {
            planned.vapp.forget_status();
        }
    }

    async fn create(vcd: &Vcd, Create { config, planned }: Create<Model>) -> Result<Model, Failed<Model>> {
        let (vapp, mut context) = (&planned.vapp, planned.vapp.context("create"));
        let (client, name) =
            vcd.locate(&vapp.org, &vapp.vdc, &vapp.name).await.map_err(|error| context.explain(&error))?;
        context.import_advice = Some(vcd.import_advice(<Self as Resource>::TYPE_NAME, &name, &[&name.name]));
        let outcome = Box::pin(client.create_vapp(&name, &vapp.wish(vcd, None, &config.vapp))).await;
        planned.conclude(vcd, &context, outcome).await
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, name, id) = state.vapp.locate(vcd).await?;
            let Some(vapp) = client.vapp(&name, id).await? else { return Ok(None) };
            let mut state = state.showing(&vapp);
            // Only ever from true to false: a true that no one asked for would plan to stop the VMs.
            if is_all_off(&vapp) {
                state.power_on = false.into();
            }
            state.vapp.read_labels(vcd, &vapp).await?;
            Ok(Some(state))
        };
        read.await.map_err(|error| state.vapp.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.vapp.context("update");
        let (client, name, id) = prior.vapp.locate(vcd).await.map_err(|error| context.explain(&error))?;
        let wish = VappWish {
            power: power_change(&prior, &config, &planned),
            ..planned.vapp.wish(vcd, Some(&prior.vapp), &config.vapp)
        };
        let outcome = client.update_vapp(&name, id, &wish).await;
        let base = if outcome.is_ok() { planned } else { prior };
        base.conclude(vcd, &context, outcome).await
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, name, id) = state.vapp.locate(vcd).await?;
            client.delete_vapp(&name, id, None).await
        };
        Box::pin(delete).await.map_err(|error| state.vapp.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, None).await?;
        let settings = VappSettings {
            org: found.org,
            vdc: found.vdc,
            guest_properties: vapp.properties.clone().into(),
            ..VappSettings::default()
        };
        Ok(Model { vapp: settings, power_on: false.into(), ..Model::default() }.showing(&vapp))
    }
}

impl DataSource for VappResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vapp";
    const MIRROR: Option<Mirror> =
        Some(Mirror { required: &["name"], optional: &["org", "vdc"], optional_computed: &[], omitted: &["power_on"] });

    async fn read(vcd: &Vcd, config: Model) -> Result<Model, Diagnostics> {
        let read = async {
            let (client, name) = vcd.locate(&config.vapp.org, &config.vapp.vdc, &config.vapp.name).await?;
            let missing = || Error::Invalid {
                subject: Subject::Name,
                problem: format!("there is no vApp {:?} in VDC {:?}", name.name, name.vdc),
            };
            let vapp = client.find_vapp(&name).await?.ok_or_else(missing)?;
            let mut state = config.showing(&vapp);
            state.vapp.guest_properties = Attr::Known(vapp.properties.clone());
            state.vapp.read_labels(vcd, &vapp).await.map(|()| state)
        };
        read.await.map_err(|error| config.vapp.context("read").explain(&error))
    }
}

/// Leaving `power_on` out asks for nothing, even where it was true.
fn power_change(prior: &Model, config: &Model, planned: &Model) -> Option<Power> {
    let on = is_true(planned.power_on);
    (!config.power_on.is_null() && on != is_true(prior.power_on)).then_some(if on { Power::On } else { Power::Off })
}

fn is_all_off(vapp: &Vapp) -> bool {
    !vapp.is_busy()
        && !vapp.vms.is_empty()
        && vapp.vms.iter().all(|vm| vm.status.power() == Some(Power::Off) && !vm.is_busy())
}

impl Model {
    fn showing(&self, vapp: &Vapp) -> Self {
        let networks = |linked| {
            sorted(
                vapp.networks
                    .iter()
                    .filter(|network| network.parent_name.is_empty() != linked)
                    .map(|network| network.name.clone()),
            )
        };
        Self {
            vapp: self.vapp.showing(vapp),
            power_on: self.power_on,
            vm_names: sorted(vapp.vms.iter().map(|vm| vm.name.clone())),
            vapp_network_names: networks(false),
            vapp_org_network_names: networks(true),
        }
    }

    async fn conclude(&self, vcd: &Vcd, context: &Context, outcome: Outcome<Arc<Vapp>>) -> Result<Self, Failed<Self>> {
        let (vapp, error) = match outcome {
            Ok(vapp) => (vapp, None),
            Err(failure) => (*failure.left.ok_or_else(|| context.explain(&failure.error))?, Some(failure.error)),
        };
        let mut state = self.showing(&vapp);
        // Failing the change for this would taint a good vApp, and the next refresh reads it again.
        let _ = state.vapp.read_labels(vcd, &vapp).await;
        match error {
            None => Ok(state),
            Some(error) => Err(Failed::with_state(state, context.explain(&error))),
        }
    }
}
