//! `vmuster state export` and `import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use vmuster_drivers::LOCAL;
use vmuster_store::{Location, Store};

use crate::context::Context;
use crate::failure::Hinted;
use crate::ui::count;

#[derive(clap::Subcommand)]
pub enum State {
    /// Write the whole store, secrets included, to a new file that only you can read
    Export {
        /// It becomes a SQLite store
        file: PathBuf,
    },
    /// Fill a new file or an empty database, which `VMUSTER_STATE` names, with an exported store
    Import {
        /// What `state export` wrote, or any other SQLite store
        file: PathBuf,
    },
}

impl State {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let (Self::Export { file } | Self::Import { file }) = self;
        let file = path_of(file)?;
        let (from, to) = match self {
            Self::Export { .. } => (context.state.clone(), Location::File(file.into())),
            Self::Import { .. } => (Location::File(file.into()), context.state.clone()),
        };
        let store = Store::read(&from).await?.ok_or_else(|| anyhow!("there is no store at {from}"))?;
        let local = on_local_cloud(&store).await?;
        if let Some(what) = local.as_ref().filter(|_| to.is_shared()) {
            let error = anyhow!("{what} is on the local cloud, which a PostgreSQL store cannot have");
            return Err(Hinted::new(error).hint("delete it, and export again").into());
        }
        let deployments = count(store.deployments().await?.len(), "deployment");
        match self {
            Self::Export { .. } => store.export(file).await?,
            Self::Import { .. } => store.copy_to(&to).await?,
        }
        if let Some(what) = local {
            context
                .ui
                .warn(&format!("{what} is on the local cloud, whose VMs and disks stay beside the original file"));
        }
        context.ui.note(&format!("Copied store {}, with {deployments}, to {to}.", store.id()));
        Ok(())
    }
}

/// A URL is not quoted, for the password that it may hold.
fn path_of(argument: &Path) -> Result<&Path> {
    if argument == Path::new("-") || argument.to_string_lossy().contains("://") {
        let error = anyhow!("FILE must be a file's path, not a URL or `-`");
        return Err(Hinted::new(error).hint("VMUSTER_STATE names the store to export from or to import into").into());
    }
    Ok(argument)
}

/// Names something that lives in the folder beside a SQLite file.
async fn on_local_cloud(store: &Store) -> Result<Option<String>> {
    let deployment = store.deployments().await?.into_iter().find(|deployment| deployment.cloud.name == LOCAL);
    let orphan = store.orphans().await?.into_iter().find(|orphan| orphan.cloud.name == LOCAL);
    Ok((deployment.map(|deployment| format!("deployment `{}`", deployment.name)))
        .or(orphan.map(|orphan| format!("the orphaned disk {}", orphan.disk.cid.unwrap_or_default()))))
}
