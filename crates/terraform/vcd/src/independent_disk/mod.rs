//! `vcd_independent_disk`.

mod lookup;
mod schema;

use schema::Model;
use vmuster_plugin::{
    Attr, Create, Diagnostic, Diagnostics, Failed, Path, Registry, Resource, Update, replacing_changes,
};
use vmuster_vcd::{Client, DiskId, Error, IndependentDisk, MetadataWish, Outcome, VappName};

use crate::Vcd;
use crate::common::{stored_id, text};
use crate::errors::Context;
use crate::metadata::Ignored;

const TYPE_NAME: &str = "vcd_independent_disk";

struct DiskResource;

impl Resource for DiskResource {
    type Provider = Vcd;
    type Model = Model;
    const TYPE_NAME: &'static str = TYPE_NAME;
    const IMPORT_ID: Option<&'static str> = Some("org.vdc.disk-id");

    fn plan(vcd: &Vcd, prior: Option<&Model>, config: &Model, planned: &mut Model, diagnostics: &mut Diagnostics) {
        let (labels, ignored) = (prior.map(|prior| &prior.labels), planned.ignored(vcd));
        planned.labels.plan(labels, &config.labels, &ignored, &Path::default(), diagnostics);
        let Some(prior) = prior else { return };
        vcd.keep_place([&prior.org, &prior.vdc], [&mut planned.org, &mut planned.vdc]);
        if planned.storage_profile != prior.storage_profile {
            (planned.datastore_name, planned.encrypted) = (Attr::Unknown, Attr::Unknown);
        }
        // A storage profile can grant its operations per gigabyte.
        if (&planned.storage_profile, planned.size_in_mb) != (&prior.storage_profile, prior.size_in_mb) {
            planned.iops = Attr::Unknown;
        }
        if let (Some(now), Some(next)) = (prior.size_in_mb.get(), planned.size_in_mb.get())
            && next < now
            && replacing_changes(prior, config, planned).is_empty()
        {
            let detail = format!(
                "The disk has {now} MB, and cannot shrink to {next} MB. To replace it with an empty one, taint it."
            );
            diagnostics.push(Diagnostic::error("A disk cannot shrink", detail).at(Path::attribute("size_in_mb")));
        }
    }

    async fn create(vcd: &Vcd, Create { config, planned }: Create<Model>) -> Result<Model, Failed<Model>> {
        let mut context = planned.context("create");
        let (client, place) = planned.locate(vcd).await.map_err(|error| context.explain(&error))?;
        let outcome = client.create_disk(&place, &planned.wish()).await;
        if outcome.as_ref().is_err_and(|failure| matches!(failure.error, Error::NameTaken { .. })) {
            let namesake = client.list_disks(&place).await.ok().and_then(|disks| disks.into_iter().next());
            context.import_advice = namesake.map(|disk| vcd.import_advice(TYPE_NAME, &place, &[&disk.id.to_string()]));
        }
        let metadata = planned.labels.wish(None, &config.labels, &planned.ignored(vcd));
        planned.finish(vcd, client, &context, outcome, metadata).await
    }

    async fn read(vcd: &Vcd, state: Model) -> Result<Option<Model>, Diagnostics> {
        let read = async {
            let (client, place) = state.locate(vcd).await?;
            let Some(disk) = client.disk(&place, stored_id(&state.id, DiskId::parse)?).await? else { return Ok(None) };
            state.with_metadata(vcd, client, &disk).await.map(Some)
        };
        read.await.map_err(|error| state.context("read").explain(&error))
    }

    async fn update(vcd: &Vcd, Update { prior, config, planned }: Update<Model>) -> Result<Model, Failed<Model>> {
        let context = planned.context("update");
        let (client, place) = prior.locate(vcd).await.map_err(|error| context.explain(&error))?;
        let id = stored_id(&prior.id, DiskId::parse).map_err(|error| context.explain(&error))?;
        let outcome = client.update_disk(&place, id, &planned.wish()).await;
        let metadata = planned.labels.wish(Some(&prior.labels), &config.labels, &planned.ignored(vcd));
        planned.finish(vcd, client, &context, outcome, metadata).await.map_err(|failed| Failed {
            state: failed.state.map(|state| Model { labels: prior.labels, ..state }),
            ..failed
        })
    }

    async fn delete(vcd: &Vcd, state: Model) -> Result<(), Diagnostics> {
        let delete = async {
            let (client, place) = state.locate(vcd).await?;
            client.delete_disk(&place, stored_id(&state.id, DiskId::parse)?).await
        };
        delete.await.map_err(|error| state.context("delete").explain(&error))
    }

    async fn import(vcd: &Vcd, id: &str) -> Result<Model, Diagnostics> {
        lookup::import(vcd, id).await
    }
}

impl Model {
    fn context(&self, verb: &str) -> Context {
        Context::new(format!("Cannot {verb} disk {:?}", self.name.non_empty().unwrap_or(text(&self.id))))
    }

    fn ignored(&self, vcd: &Vcd) -> Ignored {
        vcd.ignored_metadata.on(TYPE_NAME, text(&self.name))
    }

    async fn locate<'a>(&self, vcd: &'a Vcd) -> Result<(&'a Client, VappName), Error> {
        vcd.locate(&self.org, &self.vdc, &self.name).await
    }

    async fn with_metadata(&self, vcd: &Vcd, client: &Client, disk: &IndependentDisk) -> Result<Self, Error> {
        let (shown, metadata) = (self.showing(disk), client.metadata(&disk.id.path()).await?);
        Ok(Self { labels: self.labels.showing(&metadata, &shown.ignored(vcd)), ..shown })
    }

    /// Ends a create or an update by writing the metadata.
    async fn finish(
        &self,
        vcd: &Vcd,
        client: &Client,
        context: &Context,
        outcome: Outcome<IndependentDisk>,
        metadata: Option<MetadataWish>,
    ) -> Result<Self, Failed<Self>> {
        let disk = outcome.map_err(|failure| context.failed(failure, |disk| self.showing(disk)))?;
        let label = async {
            if let Some(wish) = &metadata {
                client.write_metadata(&disk.id.path(), wish).await?;
            }
            self.with_metadata(vcd, client, &disk).await
        };
        label.await.map_err(|error| Failed::with_state(self.showing(&disk), context.explain(&error)))
    }
}

pub(crate) fn register(registry: &mut Registry<Vcd>) {
    registry.resource::<DiskResource>().data_source::<lookup::DiskData>();
}
