//! `disks`, `attach-disk`, `orphan-disk` and `delete-disk`.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use vmuster_planner::Disk;
use vmuster_store::Store;

use crate::context::{Context, Deployed};
use crate::failure::Hinted;
use crate::target;
use crate::ui::{Column, Table, size};

#[derive(clap::Args)]
pub struct List {
    /// Show only the disks that no instance has, of all deployments
    #[arg(short, long)]
    orphaned: bool,
}

#[derive(clap::Args)]
pub struct Attach {
    #[arg(help = target::HELP, value_parser = target::parser())]
    target: String,
    /// The disk's id in the cloud
    cid: String,
}

#[derive(clap::Args)]
pub struct Orphan {
    /// The disk's id in the cloud
    cid: String,
}

#[derive(clap::Args)]
pub struct Delete {
    /// Each disk's id in the cloud
    #[arg(value_name = "CID", required = true)]
    cids: Vec<String>,
}

struct Row {
    disk: Disk,
    deployment: String,
    instance: String,
    zone: Option<String>,
    orphaned_at: Option<Timestamp>,
}

const COLUMNS: [Column<Row>; 6] = [
    ("Disk CID", |row| row.disk.cid.clone().unwrap_or_default()),
    ("Size", |row| size(row.disk.size_mib)),
    ("Deployment", |row| row.deployment.clone()),
    ("Instance", |row| row.instance.clone()),
    ("AZ", |row| row.zone.clone().unwrap_or_default()),
    ("Orphaned At", |row| {
        row.orphaned_at.map(|time| time.strftime("%a %b %e %T UTC %Y").to_string()).unwrap_or_default()
    }),
];

impl List {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let mut rows = all(context).await?;
        if self.orphaned {
            rows.retain(|row| row.orphaned_at.is_some());
        } else if let Some(name) = &context.globals.deployment {
            rows.retain(|row| row.deployment == *name);
            if rows.is_empty() {
                context.deployed().await?;
            }
        }
        context.ui.table(Table::new("disks", &COLUMNS, &rows))
    }
}

impl Attach {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let snapshot = context.deployed().await?.snapshot;
        let instance = target::one(Some(&self.target), &snapshot.instances)?;
        let executor = &context.executor;
        context.work(async |control| executor.attach_disk(&snapshot, instance.id, &self.cid, control).await).await?;
        let had = |row: &Row| instance.disks.iter().any(|disk| disk.token == row.disk.token);
        for row in all(context).await?.iter().filter(|row| row.orphaned_at.is_some() && had(row)) {
            context.ui.warn(&format!("{row} is now an orphan, and keeps its data"));
        }
        context.ui.note(&format!("{instance} now has the disk {}. `vmuster start` puts it to use.", self.cid));
        Ok(())
    }
}

impl Orphan {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let rows = by_cid(context).await?;
        let row = find(&rows, &self.cid)?;
        if row.orphaned_at.is_some() {
            context.ui.note(&format!("The disk {} is an orphan already.", self.cid));
            return Ok(());
        }
        context.ui.lines(&format!("This orphans {row}. The next deploy gives the instance an empty disk.\n"));
        context.ui.confirm()?;
        context.work(async |control| context.executor.orphan_disk(&self.cid, control).await).await?;
        context.ui.note(&format!("The disk {} is now an orphan.", self.cid));
        Ok(())
    }
}

impl Delete {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let (rows, mut lines) = (by_cid(context).await?, Vec::new());
        let cids = BTreeSet::from_iter(&self.cids);
        for cid in &cids {
            let row = find(&rows, cid)?;
            if row.orphaned_at.is_none() {
                let error = Hinted::new(anyhow!("{row} is in use, and only orphans can be deleted"));
                return Err(error.hint("`vmuster orphan-disk` takes it from its instance").into());
            }
            lines.push(format!("This deletes {row}, and its data, for good.\n"));
        }
        context.ui.lines(&lines.concat());
        context.ui.confirm()?;
        let outcome = context.work(async |control| context.executor.delete_disks(&self.cids, control).await).await;
        let left = if outcome.is_ok() { HashMap::new() } else { by_cid(context).await.unwrap_or(rows) };
        for cid in cids.into_iter().filter(|cid| !left.contains_key(*cid)) {
            context.ui.note(&format!("The disk {cid} is deleted."));
        }
        outcome
    }
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let cid = self.disk.cid.as_deref().unwrap_or_default();
        write!(f, "the disk {cid} ({}) of {} in `{}`", size(self.disk.size_mib), self.instance, self.deployment)
    }
}

/// Where two clouds have one id, a disk that is in use comes before an orphan.
async fn by_cid(context: &Context<'_>) -> Result<HashMap<String, Row>> {
    Ok(all(context).await?.into_iter().rev().filter_map(|row| Some((row.disk.cid.clone()?, row))).collect())
}

fn find<'a>(rows: &'a HashMap<String, Row>, cid: &str) -> Result<&'a Row> {
    Ok(rows
        .get(cid)
        .ok_or_else(|| Hinted::new(anyhow!("no disk has the id `{cid}`")).hint("`vmuster disks` lists them"))?)
}

/// The disks of instances, then the orphans from the newest to the oldest.
async fn all(context: &Context<'_>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for Deployed { settings, snapshot } in context.all_deployed().await? {
        for instance in &snapshot.instances {
            rows.extend(instance.disks.iter().filter(|disk| disk.cid.is_some()).map(|disk| Row {
                disk: disk.clone(),
                deployment: settings.name.clone(),
                instance: instance.to_string(),
                zone: instance.zone.clone(),
                orphaned_at: None,
            }));
        }
    }
    rows.extend(context.read(Store::orphans).await?.into_iter().rev().map(|orphan| Row {
        disk: orphan.disk,
        deployment: orphan.deployment,
        instance: format!("{}/{}", orphan.group, orphan.instance),
        zone: orphan.zone,
        orphaned_at: Some(orphan.orphaned_at),
    }));
    Ok(rows)
}
