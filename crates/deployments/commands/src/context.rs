//! What every command that uses the store has at hand.

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;
use vmuster_document::suggestion;
use vmuster_executor::{Control, Executor, Prepared};
use vmuster_platform::Signals;
use vmuster_store::{Deployment, Location, Snapshot, Store};

use crate::failure::{Hinted, INTERRUPTED};
use crate::globals::Globals;
use crate::review;
use crate::ui::{Progress, Ui, log};

pub(crate) struct Context<'a> {
    pub(crate) ui: &'a Ui,
    pub(crate) globals: &'a Globals,
    pub(crate) executor: Executor,
    pub(crate) state: Location,
}

/// A deployment that exists.
pub(crate) struct Deployed {
    pub(crate) settings: Deployment,
    pub(crate) snapshot: Snapshot,
}

impl<'a> Context<'a> {
    pub(crate) fn new(ui: &'a Ui, globals: &'a Globals) -> Result<Self> {
        let state = Location::from_environment()?;
        Ok(Self { ui, globals, executor: Executor::new(state.clone()).through(globals.gateway.gateway()?), state })
    }

    /// Reads from the store. Where there is none yet, none is made, and it reads as empty.
    pub(crate) async fn read<T: Default>(
        &self,
        query: impl AsyncFnOnce(&Store) -> Result<T, vmuster_store::Error>,
    ) -> Result<T> {
        Ok(match Store::read(&self.state).await? {
            Some(store) => query(&store).await?,
            None => T::default(),
        })
    }

    pub(crate) async fn snapshot(&self, name: &str) -> Result<Snapshot> {
        self.read(async |store| store.snapshot(name).await).await
    }

    /// The deployment that `-d` names.
    pub(crate) async fn deployed(&self) -> Result<Deployed> {
        let name = self.globals.required_deployment()?;
        if let Some(deployed) = Deployed::of(self.snapshot(name).await?) {
            return Ok(deployed);
        }
        let known = self.read(Store::deployments).await?;
        let hint = if known.is_empty() {
            format!("{} holds no deployments; VMUSTER_STATE names another store", self.state)
        } else {
            suggestion(name, known.iter().map(|deployment| deployment.name.as_str()))
        };
        Err(Hinted::new(anyhow!("there is no deployment `{name}`")).hint(hint).into())
    }

    pub(crate) async fn all_deployed(&self) -> Result<Vec<Deployed>> {
        Ok(self.read(Store::overview).await?.into_iter().filter_map(Deployed::of).collect())
    }

    /// The deployment that `-d` names, or else all.
    pub(crate) async fn chosen(&self) -> Result<Vec<Deployed>> {
        if self.globals.deployment.is_some() { Ok(vec![self.deployed().await?]) } else { self.all_deployed().await }
    }

    /// Shows a plan, and says whether to carry it out. It fails if the user declines.
    pub(crate) fn review(&self, prepared: &Prepared, is_dry_run: bool) -> Result<bool> {
        self.ui.lines(&review::plan(prepared.plan()));
        if is_dry_run {
            self.ui.note("This was a dry run: nothing was changed.");
        } else if !prepared.is_idle() {
            self.ui.confirm()?;
        }
        Ok(!is_dry_run)
    }

    /// Shows the progress of work in the cloud. One Ctrl-C lets what has begun finish, and a second does not wait.
    pub(crate) async fn work<T>(
        &self,
        work: impl AsyncFnOnce(Control<'_>) -> Result<T, vmuster_executor::Error>,
    ) -> Result<T> {
        let (progress, cancel, mut signals) = (Progress::new(self.ui), CancellationToken::new(), Signals::catch()?);
        let stop = cancel.clone();
        let watcher = tokio::spawn(async move {
            signals.next().await;
            stop.cancel();
            log("\nStopping once the steps under way have finished. Press Ctrl-C again to stop at once.");
            signals.next().await;
            log("\nerror: interrupted\n  hint: the same command goes on from here");
            std::process::exit(INTERRUPTED.into());
        });
        let result = work(Control { report: &|event| progress.show(event), cancel: &cancel }).await;
        watcher.abort();
        Ok(result?)
    }
}

impl Deployed {
    fn of(snapshot: Snapshot) -> Option<Self> {
        Some(Self { settings: snapshot.deployment.clone()?, snapshot })
    }
}
