//! `vmuster deploy`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use uuid::Uuid;
use vmuster_document::Node;
use vmuster_executor::Wish;
use vmuster_planner::{Instance, Request, Verb};
use vmuster_store::Deployment;

use crate::context::Context;
use crate::documents::{Companions, Documents, Loaded};
use crate::lifecycle::{Pace, has_vm_from_before};
use crate::settings::{CloudFlags, ImageFlags, ReleaseFlags};
use crate::ui::Ui;
use crate::{review, target};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Deploy {
    /// The manifest, with its zones and networks or beside a cloud config
    manifest: PathBuf,
    #[command(flatten)]
    cloud: CloudFlags,
    #[command(flatten)]
    images: ImageFlags,
    #[command(flatten)]
    releases: ReleaseFlags,
    /// Make VMs, addresses and disks, and leave the jobs out
    #[arg(long, conflicts_with = "paths")]
    vms_only: bool,
    /// Check everything and show the plan, but change nothing
    #[arg(long)]
    dry_run: bool,
    /// Show properties and secrets in the diff
    #[arg(long)]
    no_redact: bool,
    /// Replace every VM, changed or not
    #[arg(long)]
    recreate: bool,
    /// Replace only the VMs made before this time, such as 2027-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", requires = "recreate")]
    recreate_vms_created_before: Option<Timestamp>,
    /// Copy every persistent disk to a new one, and orphan the old
    #[arg(long)]
    recreate_persistent_disks: bool,
    /// Run no drain or pre-stop script, on all instances or on a target (repeatable)
    #[arg(long, value_name = "TARGET", num_args = 0..=1, require_equals = true, default_missing_value = "*")]
    skip_drain: Vec<String>,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    companions: Companions,
}

impl Deploy {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let mut loaded = self.companions.load(&self.manifest, self.vms_only, context).await?;
        let (documents, deployment, snapshot) = (&loaded.documents, &loaded.deployment, &loaded.snapshot);
        let wish = Wish {
            deployment,
            settings: self.settings(&loaded, context.ui)?,
            snapshot,
            request: self.request(&snapshot.instances),
            skip_drain: self.undrained(&snapshot.instances)?,
        };
        let prepared = context.executor.prepare(wish).await?;

        let last = snapshot.deployment.as_ref().map(Documents::stored).transpose()?;
        context.ui.lines(&review::diff(&documents.diff(last.as_ref(), !self.no_redact)?));
        if context.review(&prepared, self.dry_run)? {
            loaded.evaluator.save()?;
            context.work(async |control| prepared.apply("deploy", control).await).await?;
            context.ui.note(&format!("Deployment `{}` is up to date.", deployment.name));
        }
        Ok(())
    }

    fn settings(&self, Loaded { documents, deployment, snapshot, .. }: &Loaded, ui: &Ui) -> Result<Deployment> {
        let last = snapshot.deployment.as_ref();
        let mut settings = Deployment {
            name: deployment.name.clone(),
            cloud: self.cloud.over(last, ui)?,
            releases: self.releases.over(last)?,
            vms_only: self.vms_only,
            manifest: documents.manifest.to_yaml(),
            cloud_configs: documents.cloud_configs.iter().map(Node::to_yaml).collect(),
            ..last.cloned().unwrap_or_default()
        };
        self.images.apply(&mut settings, deployment)?;
        Ok(settings)
    }

    fn request(&self, instances: &[Instance]) -> Request {
        let older = |time| instances.iter().filter(move |instance| has_vm_from_before(instance, time));
        Request {
            verb: Verb::Deploy { recreate: self.recreate, recreate_disks: self.recreate_persistent_disks },
            targets: self.recreate_vms_created_before.map(|time| older(time).map(|instance| instance.id).collect()),
            ..self.pace.request()
        }
    }

    fn undrained(&self, instances: &[Instance]) -> Result<HashSet<Uuid>> {
        let mut undrained = HashSet::new();
        for text in &self.skip_drain {
            let targets = target::all((text != "*").then_some(text), instances)?;
            undrained.extend(targets.iter().map(|instance| instance.id));
        }
        Ok(undrained)
    }
}
