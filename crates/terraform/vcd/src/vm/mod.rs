//! `vcd_vapp_vm`.

mod plan;
mod schema;
mod state;
mod wish;

use std::collections::BTreeSet;

use vmuster_plugin::{Create, Diagnostics, Failed, Resource, Update};
use vmuster_vcd::{Client, Error, Outcome, VappId, VmId, VmView};

use crate::common::{nothing_to_import, stored_id, text};
use crate::errors::Context;
use crate::{Vcd, metadata};
use schema::{IMPORTED, Model};

pub(crate) struct VappVmResource;

impl Resource for VappVmResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = "vcd_vapp_vm";

    fn validate(config: &Model, diagnostics: &mut Diagnostics) {
        plan::validate(config, diagnostics);
    }

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
        if let Some(prior) = prior {
            vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        }
        plan::plan(prior, config, planned, diagnostics);
    }

    async fn create(vcd: &Vcd, Create { config, planned }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("create");
        let (client, vapp) = vcd
            .locate(&planned.org, &planned.vdc, &planned.vapp_name)
            .await
            .map_err(|error| context.explain(&error))?;
        context.import_id = Some(vcd.import_id(client, &vapp, Some(text(&planned.name))));
        let outcome = client.create_vm(&vapp, wish::new_vm(&config, &planned)).await;
        Model { imported: false.into(), ..planned }.conclude(client, &context, outcome).await
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, vapp) = vcd.locate(&state.org, &state.vdc, &state.vapp_name).await?;
            let (id, vapp_id) = (stored_id(&state.id, VmId::parse)?, VappId::parse(text(&state.vapp_id)));
            let Some(view) = client.vm(&vapp, vapp_id, id).await? else { return Ok(None) };
            let mut state = state.showing(&view);
            state.read_labels(client, id).await?;
            Ok(Some(state))
        };
        read.await.map_err(|error| state.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.context("update");
        let target = async {
            Ok((vcd.locate(&prior.org, &prior.vdc, &prior.vapp_name).await?, stored_id(&prior.id, VmId::parse)?))
        };
        let ((client, vapp), id) = target.await.map_err(|error| context.explain(&error))?;
        let outcome = client.update_vm(&vapp, id, wish::wish(&prior, &config, &planned)).await;
        let base = if outcome.is_ok() { planned } else { prior };
        base.conclude(client, &context, outcome).await
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, vapp) = vcd.locate(&state.org, &state.vdc, &state.vapp_name).await?;
            client.delete_vm(&vapp, stored_id(&state.id, VmId::parse)?).await
        };
        delete.await.map_err(|error| state.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        let (found, vapp) = vcd.find_import(id, Some("vm")).await?;
        let vm = vapp.vm_named(found.part).or_else(|| vapp.vm(VmId::parse(found.part)?)).cloned();
        let vm = vm.ok_or_else(|| nothing_to_import(id, "The vApp has no VM of that name or id."))?;
        let stub = Model {
            org: found.org,
            vdc: found.vdc,
            vapp_template_id: IMPORTED.into(),
            catalog_name: IMPORTED.into(),
            template_name: IMPORTED.into(),
            imported: true.into(),
            accept_all_eulas: true.into(),
            power_on: true.into(),
            prevent_update_power_off: false.into(),
            consolidate_disks_on_create: false.into(),
            ..Model::default()
        };
        Ok(stub.showing(&VmView { vm, vapp }))
    }
}

impl Model {
    fn context(&self, verb: &str) -> Context {
        let template_argument =
            if self.vapp_template_id.non_empty().is_some() { "vapp_template_id" } else { "template_name" };
        Context { template_argument, ..Context::new(format!("Cannot {verb} VM {:?}", text(&self.name))) }
    }

    /// Reads the metadata and security tags, which no answer about the VM itself holds.
    async fn read_labels(&mut self, client: &Client, id: VmId) -> Result<(), Error> {
        let path = id.path();
        let (found, tags) = tokio::try_join!(client.metadata(&path), client.security_tags(id))?;
        (self.labels, self.inherited_metadata) =
            (self.labels.showing(&found, &Default::default()), metadata::inherited(&found));
        self.security_tags = BTreeSet::from_iter(tags).into();
        Ok(())
    }

    async fn conclude(
        &self,
        client: &Client,
        context: &Context,
        outcome: Outcome<VmView>,
    ) -> Result<Self, Failed<Self>> {
        let view = outcome.map_err(|failure| context.failed(failure, |view| self.showing(view)))?;
        let mut state = self.showing(&view);
        // The change is made. Failing it now would taint a good VM, and the next refresh reads these again.
        let _ = state.read_labels(client, view.vm.id).await;
        Ok(state)
    }
}
