//! `vmuster state export` and `import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use vmuster_drivers::LOCAL;
use vmuster_store::{Location, Store};

use crate::context::Context;
use crate::failure::Hinted;
use crate::ui::count;

/// The direction is an argument and no subcommand, so that the common flags may come anywhere.
#[derive(clap::Args)]
pub struct State {
    direction: Direction,
    /// A SQLite store: the new one to export to, or the one to import
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Direction {
    /// Write the whole store, secrets included, to a new file that only you can read
    Export,
    /// Fill the new file or empty database that `VMUSTER_STATE` names
    Import,
}

impl State {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let file = path_of(&self.file)?;
        let (from, to) = match self.direction {
            Direction::Export => (context.state.clone(), Location::File(file.into())),
            Direction::Import => (Location::File(file.into()), context.state.clone()),
        };
        let store = Store::read(&from).await?.ok_or_else(|| anyhow!("there is no store at {from}"))?;
        let local = on_local_cloud(&store).await?;
        if let Some(what) = local.as_ref().filter(|_| to.is_shared()) {
            let error = anyhow!("{what} is on the local cloud, which a PostgreSQL store cannot have");
            return Err(Hinted::new(error).hint("delete it, and export again").into());
        }
        let deployments = count(store.deployments().await?.len(), "deployment");
        match self.direction {
            Direction::Export => store.export(file).await?,
            Direction::Import => store.copy_to(&to).await?,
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
