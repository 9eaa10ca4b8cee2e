//! `vcd_cloned_vapp`.

use vmuster_plugin::{Attr, Create, Diagnostics, Failed, Registry, Resource, Update, block};
use vmuster_vcd::{Client, CloneSource, Error, Power, Status, TemplateId, Vapp, VappId, VappName, VappWish};

use crate::Vcd;
use crate::common::{
    IMPORTED, either_is_imported, is_true, sendable, sorted, status_attributes, stored_id, text, urn, usable_name,
};
use crate::errors::Context;

block! {
    /// A copy of a whole template or vApp, exactly as it is. To adjust its VMs, use `vcd_composed_vapp`.
    pub struct Model {
        /// The vApp's URN.
        id: String = id(),
        /// Unique in the VDC.
        name: String = required().replace().check(usable_name),
        /// The organization, if not the provider's.
        org: String = optional().replace(),
        /// The VDC, if not the provider's.
        vdc: String = optional().replace(),
        /// What `source_id` names.
        source_type: String = required().replace().one_of(&["vapp", "template"]).ignore_case().same_when(either_is_imported),
        /// The URN of the template or vApp to copy.
        source_id: String = required().replace().check(urn("vapptemplate")).same_when(either_is_imported),
        /// Deletes the source once it is copied. A vApp must be off for that.
        delete_source: bool = optional().replace(),
        /// Free text.
        description: String = optional().replace().check(sendable),
        /// Starts the VMs, and starts them again whenever the whole vApp is found off.
        power_on: bool = optional().default(false).replace(),
        /// The names of the VMs.
        vm_list: Vec<String> = computed(),
        /// The vApp's address in the API.
        href: String = computed().endpoint(),
        /// Cloud Director's status code.
        status: i64 = computed(),
        /// The name of that code.
        status_text: String = computed(),
    }
}

struct ClonedVapp;

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<ClonedVapp>();
}

impl Resource for ClonedVapp {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_cloned_vapp";
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.vapp");

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, _: &mut Diagnostics) {
        let Some(prior) = prior else { return };
        vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        if text(&prior.source_id) == IMPORTED {
            (planned.power_on, planned.delete_source) = (prior.power_on, prior.delete_source);
        }
        // The copy may have its source's description.
        if config.description.is_null() {
            planned.description.clone_from(&prior.description);
        }
        // A change of `power_on` replaces the vApp, so the repair shows as a change of status.
        if is_true(config.power_on) && prior.status.cloned().and_then(|code| Status(code).power()) == Some(Power::Off) {
            (planned.status, planned.status_text) = (Attr::Unknown, Attr::Unknown);
        }
    }

    async fn create(vcd: &Vcd, Create { planned, .. }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("create");
        let prepare = async {
            let source = if text(&planned.source_type).eq_ignore_ascii_case("vapp") {
                CloneSource::Vapp(stored_id(&planned.source_id, VappId::parse)?)
            } else {
                CloneSource::Template(stored_id(&planned.source_id, TemplateId::parse)?)
            };
            Ok((vcd.locate(&planned.org, &planned.vdc, &planned.name).await?, source))
        };
        let ((client, name), source) = prepare.await.map_err(|error| context.explain(&error))?;
        context.import_advice = Some(vcd.import_advice(Self::TYPE_NAME, &name, &[&name.name]));
        let description = planned.description.non_empty().map(Into::into);
        let wish =
            VappWish { description, power: is_true(planned.power_on).then_some(Power::On), ..VappWish::default() };
        let outcome = Box::pin(client.clone_vapp(&name, source, is_true(planned.delete_source), &wish)).await;
        outcome
            .map(|vapp| planned.showing(&vapp))
            .map_err(|failure| context.failed(failure, |vapp| planned.showing(vapp)))
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, name, id) = state.locate(vcd).await?;
            Ok(client.vapp(&name, id).await?.map(|vapp| state.showing(&vapp)))
        };
        read.await.map_err(|error| state.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { planned, .. }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.context("start");
        let (client, name, id) = planned.locate(vcd).await.map_err(|error| context.explain(&error))?;
        let wish = VappWish { power: planned.status.is_unknown().then_some(Power::On), ..VappWish::default() };
        let outcome = client.update_vapp(&name, id, &wish).await;
        outcome
            .map(|vapp| planned.showing(&vapp))
            .map_err(|failure| context.failed(failure, |vapp| planned.showing(vapp)))
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, name, id) = state.locate(vcd).await?;
            client.delete_vapp(&name, id, None).await
        };
        Box::pin(delete).await.map_err(|error| state.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, None).await?;
        let power_on = (vapp.status == Status::POWERED_ON).into();
        Ok(Model {
            org: found.org,
            vdc: found.vdc,
            source_type: IMPORTED.into(),
            source_id: IMPORTED.into(),
            power_on,
            ..Model::default()
        }
        .showing(&vapp))
    }
}

impl Model {
    fn context(&self, verb: &str) -> Context {
        Context::of_vapp(verb, text(&self.name))
    }

    async fn locate<'a>(&self, vcd: &'a Vcd) -> Result<(&'a Client, VappName, VappId), Error> {
        vcd.locate_stored([&self.org, &self.vdc, &self.name], &self.id).await
    }

    fn showing(&self, vapp: &Vapp) -> Self {
        let (status, status_text) = status_attributes(vapp.status);
        Self {
            id: vapp.id.to_string().into(),
            name: vapp.name.clone().into(),
            description: vapp.description.clone().into(),
            href: vapp.href.clone().into(),
            vm_list: sorted(vapp.vms.iter().map(|vm| vm.name.clone())),
            status,
            status_text,
            ..self.clone()
        }
    }
}
