//! `deployments`, `manifest`, `cloud-config` and `delete-deployment`.

use std::collections::BTreeSet;

use anyhow::Result;
use vmuster_document::Node;

use crate::context::{Context, Deployed};
use crate::documents::stored_manifest;
use crate::ui::{self, Column, Table};
use crate::{instances, review};

#[derive(clap::Args)]
pub struct Delete {
    /// Go on past errors, forgetting VMs that could not be deleted
    #[arg(long)]
    force: bool,
}

pub(crate) async fn list(context: &Context<'_>) -> Result<()> {
    let columns: [Column<Deployed>; 5] = [
        ("Name", |deployed| deployed.settings.name.clone()),
        ("Release(s)", |deployed| releases(deployed).unwrap_or_default()),
        ("Stemcell(s)", stemcells),
        // There are no teams, and scripts written for BOSH expect the column.
        ("Team(s)", |_| String::new()),
        ("Cloud", |deployed| deployed.settings.cloud.name.clone()),
    ];
    context.ui.table(Table::new("deployments", &columns, &context.all_deployed().await?))
}

/// None for a deployment that runs no jobs.
fn releases(Deployed { settings, .. }: &Deployed) -> Option<String> {
    let manifest = stored_manifest(settings).ok().filter(|_| !settings.vms_only)?;
    let slug = |release: &Node| Some(format!("{}/{}", release.get("name")?.text()?, release.get("version")?.text()?));
    Some(ui::list(manifest.get("releases")?.as_list()?.iter().filter_map(slug)))
}

fn stemcells(deployed: &Deployed) -> String {
    let vms = deployed.snapshot.instances.iter().flat_map(vmuster_planner::Instance::vms);
    ui::list(vms.map(instances::stemcell).collect::<BTreeSet<_>>())
}

pub(crate) async fn print_manifest(context: &Context<'_>) -> Result<()> {
    context.ui.block(&context.deployed().await?.settings.manifest);
    Ok(())
}

pub(crate) async fn print_cloud_configs(context: &Context<'_>) -> Result<()> {
    let settings = context.deployed().await?.settings;
    if settings.cloud_configs.is_empty() {
        context.ui.note(&format!("Deployment `{}` has no cloud config: its manifest holds it all.", settings.name));
    }
    context.ui.block(&settings.cloud_configs.join("---\n"));
    Ok(())
}

impl Delete {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let name = context.globals.required_deployment()?;
        let snapshot = context.snapshot(name).await?;
        // As in BOSH this succeeds, so that a clean-up script can run twice.
        if snapshot.deployment.is_none() {
            context.ui.warn(&format!("there is no deployment `{name}`, so nothing was deleted"));
            return Ok(());
        }
        let prepared = context.executor.prepare_deletion(&snapshot, self.force)?;
        context.ui.lines(&review::plan(prepared.plan()));
        context.ui.confirm()?;
        context.work(async |control| prepared.apply("delete-deployment", control).await).await?;
        context.ui.note(&format!("Deployment `{name}` is deleted."));
        Ok(())
    }
}
