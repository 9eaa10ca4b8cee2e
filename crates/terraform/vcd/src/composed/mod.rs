//! `vcd_composed_vapp`.

mod plan;
mod schema;
mod state;
mod wish;

use vmuster_plugin::{Create, Diagnostics, Failed, Registry, Resource, Update};
use vmuster_vcd::{Error, Subject, TemplateId, TemplateName, VappId};

use crate::Vcd;
use crate::common::{stored_id, text};
use crate::errors::Context;
use crate::vapp_settings::VappSettings;
use schema::Model;
use wish::Change;

const TYPE_NAME: &str = "vcd_composed_vapp";

struct ComposedVapp;

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<ComposedVapp>();
}

impl Resource for ComposedVapp {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.vapp");

    fn validate(config: &Model, diagnostics: &mut Diagnostics) {
        plan::validate(config, diagnostics);
    }

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
        plan::plan(vcd, prior, config, planned, diagnostics);
    }

    async fn create(vcd: &Vcd, Create { config, planned }: Create<Model>) -> Result<Model, Failed<Model>> {
        Box::pin(apply(vcd, None, &config, planned)).await
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, name, id) = state.vapp.locate(vcd).await?;
            client.acknowledge_vms(&state.vm_ids()).await;
            let Some(vapp) = client.vapp(&name, id).await? else { return Ok(None) };
            state.reading(vcd, &vapp).await.map(Some)
        };
        Box::pin(read).await.map_err(|error| state.vapp.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<Model>) -> Result<Model, Failed<Model>> {
        Box::pin(apply(vcd, Some(&prior), &config, planned)).await
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, name, id) = state.vapp.locate(vcd).await?;
            client.delete_vapp(&name, id, Some(&state.vm_ids())).await
        };
        Box::pin(delete).await.map_err(|error| state.vapp.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, None).await?;
        Ok(Model::imported(VappSettings { org: found.org, vdc: found.vdc, ..VappSettings::default() }, &vapp))
    }
}

async fn apply(vcd: &Vcd, prior: Option<&Model>, config: &Model, mut planned: Model) -> Result<Model, Failed<Model>> {
    let verb = if prior.is_some() { "update" } else { "create" };
    let mut context = Context {
        template_argument: "vapp_template_id",
        conflict_advice: Some(REBOOT_ADVICE),
        ..planned.vapp.context(verb)
    };
    // After an import only the configuration knows the template.
    let template = [&planned, config].into_iter().find_map(|model| TemplateId::parse(text(&model.vapp_template_id)));
    let prepare = async {
        let (client, name) = vcd.locate(&planned.vapp.org, &planned.vapp.vdc, &planned.vapp.name).await?;
        let template_vms = match (planned.template_vms.cloned(), template) {
            (Some(known), _) => known,
            (None, Some(id)) => {
                let adjusted = config.vm.items().iter().filter(|block| config.adjusts(block));
                client.improvise_template(&TemplateName::Id(id), adjusted.map(schema::VmBlock::name).collect()).await;
                client.template_vm_names(&name, id).await?
            }
            (None, None) => Vec::new(),
        };
        Ok((client, name, template_vms, prior.map(|prior| stored_id(&prior.vapp.id, VappId::parse)).transpose()?))
    };
    let (client, name, template_vms, id) = prepare.await.map_err(|error| context.explain(&error))?;
    context.import_advice = Some(vcd.import_advice(TYPE_NAME, &name, &[&name.name]));
    planned.template_vms = template_vms.into();

    let change = Change { prior, config, planned: &planned, template };
    let composition = change.composition(vcd).map_err(|(vm, error)| explain_vm(config, verb, &vm, &error))?;
    let composed = match id {
        None => Box::pin(client.create_composed(&name, composition)).await,
        Some(id) => Box::pin(client.update_composed(&name, id, composition)).await,
    };
    let failures = composed.vms.iter().filter_map(|(vm, outcome)| Some((vm, &outcome.as_ref().err()?.error)));
    let mut diagnostics: Diagnostics = failures.flat_map(|(vm, error)| explain_vm(config, verb, vm, error)).collect();
    diagnostics.extend(composed.error.iter().flat_map(|error| context.explain(&about_vapp(error))));
    let state = match &composed.vapp {
        Some(vapp) => Some(Box::pin(planned.after(vcd, prior, vapp, &composed)).await),
        None => None,
    };
    match state {
        Some(state) if !diagnostics.has_errors() => Ok(state),
        state => Err(Failed { state, diagnostics }),
    }
}

const REBOOT_ADVICE: &str =
    "Set `reboot_vapp_on_removal = true` to let the VMs be stopped for the removal of a network.";

fn about_vapp(error: &Error) -> Error {
    match error {
        Error::Invalid { subject: Subject::OrgNetwork, problem } => {
            Error::Invalid { subject: Subject::Argument("org_networks"), problem: problem.clone() }
        }
        other => other.clone(),
    }
}

fn explain_vm(config: &Model, verb: &str, vm: &str, error: &Error) -> Diagnostics {
    let base = config.block(vm).map(|block| block.vm.clone()).unwrap_or_default().context(verb);
    let context = Context {
        summary: format!("Cannot {verb} VM {vm:?} of vApp {:?}", text(&config.vapp.name)),
        at: plan::block_path(config, vm),
        network_advice: "List it in `org_networks`, or describe it in a `vapp_network` block.",
        ..base
    };
    context.explain(error)
}
