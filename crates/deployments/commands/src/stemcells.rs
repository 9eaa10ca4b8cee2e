//! `stemcells` and `upload-stemcell`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use vmuster_store::{Stemcell, Store};

use crate::context::Context;
use crate::failure::Hinted;
use crate::settings::{CloudFlags, DEFAULT_CLOUD};
use crate::ui::{Column, Table};

#[derive(clap::Args)]
pub struct Upload {
    /// The stemcell's tarball
    path: PathBuf,
    #[command(flatten)]
    cloud: CloudFlags,
    /// Upload it even if this cloud has it already
    #[arg(long)]
    fix: bool,
}

const COLUMNS: [Column<Stemcell>; 5] = [
    ("Name", |stemcell| stemcell.name.clone()),
    ("Version", |stemcell| stemcell.version.clone()),
    ("OS", |stemcell| stemcell.os.clone().unwrap_or_default()),
    ("CPI", |stemcell| stemcell.cloud.clone()),
    ("CID", |stemcell| stemcell.cid.clone()),
];

pub(crate) async fn list(context: &Context<'_>) -> Result<()> {
    context.ui.table(Table::new("stemcells", &COLUMNS, &context.read(Store::stemcells).await?))
}

impl Upload {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        if self.path.to_string_lossy().contains("://") {
            return Err(Hinted::new(anyhow!("vmuster downloads no stemcells")).hint("give the path of a copy").into());
        }
        let last = match &context.globals.deployment {
            Some(name) => context.snapshot(name).await?.deployment,
            None => None,
        };
        let cloud = self.cloud.over(last.as_ref(), context.ui)?;
        if cloud.name == DEFAULT_CLOUD {
            let error = Hinted::new(anyhow!("the local cloud takes no stemcells"));
            return Err(error.hint("name a CPI with `--cloud cpi:PATH`, or give `deploy` an `--image`").into());
        }
        let upload = context.executor.upload_stemcell(&cloud, &self.path, self.fix);
        let (Stemcell { name, version, cid, .. }, is_new) = context.work(async |_| upload.await).await?;
        let what = if is_new { "is uploaded" } else { "was uploaded before" };
        context.ui.lines(&format!("The stemcell {name}/{version} {what}, as {cid}.\n"));
        Ok(())
    }
}
