//! The way into guests.

mod gateway;
mod login;
mod ssh;
mod work;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures_util::future::join_all;
use uuid::Uuid;
use vmuster_drivers::Driver;
use vmuster_planner::Vm;
use vmuster_store::{self as store, KeyPair};

pub use gateway::Gateway;
pub use login::Login;
pub(crate) use login::generate_key;
pub(crate) use ssh::OpenSsh;
pub(crate) use work::{Inspection, Work, folder_of};

use crate::{Error, Executor, locked};

#[async_trait]
pub(crate) trait Shell: Send + Sync {
    /// Does the work as root, and returns what it printed. The output in an [`Error::Script`] may hold secrets.
    async fn run(&self, login: &Login, work: &Work<'_>) -> Result<String, Error>;

    /// Ends the connection that [`Shell::run`] kept open.
    async fn close(&self, login: &Login);
}

/// The guests of one deployment, and the connections that are open to them.
pub(crate) struct Guests {
    driver: Arc<dyn Driver>,
    shell: Arc<dyn Shell>,
    gateway: Option<Gateway>,
    client_key: Option<KeyPair>,
    /// By agent id.
    logins: Mutex<HashMap<Uuid, Arc<Login>>>,
}

impl Guests {
    pub(crate) fn new(driver: Arc<dyn Driver>, executor: &Executor, settings: &store::Deployment) -> Self {
        let (shell, gateway) = (executor.shell.clone(), executor.gateway.clone());
        Self { driver, shell, gateway, client_key: settings.client_key.clone(), logins: Mutex::default() }
    }

    /// Waits until the guest should answer.
    pub(crate) async fn login(&self, vm: &Vm) -> Result<Login, Error> {
        let (Some(cid), Some(client_key), Some(host_key)) = (&vm.cid, &self.client_key, &vm.host_public_key) else {
            return Err(Error::Unreachable("its VM is unfinished, or was given no SSH keys".into()));
        };
        let endpoint = self.driver.reach(cid).await.map_err(|error| Error::Unreachable(error.to_string()))?;
        let mut login = Login::new(endpoint, client_key, host_key)?;
        login.booted_by += self.driver.boot_time_left(cid);
        login.gateway = self.gateway.clone().filter(|_| self.driver.is_remote());
        Ok(login)
    }

    /// [`Guests::login`], once for each VM.
    pub(crate) async fn enter(&self, vm: &Vm) -> Result<Arc<Login>, Error> {
        if let Some(login) = locked(&self.logins).get(&vm.agent_id) {
            return Ok(login.clone());
        }
        let login = Arc::new(self.login(vm).await?);
        Ok(locked(&self.logins).entry(vm.agent_id).or_insert(login).clone())
    }

    pub(crate) async fn run(&self, vm: &Vm, work: &Work<'_>) -> Result<String, Error> {
        self.shell.run(&*self.enter(vm).await?, work).await
    }

    pub(crate) async fn leave(&self, agent_id: Uuid) {
        let login = locked(&self.logins).remove(&agent_id);
        if let Some(login) = login {
            self.shell.close(&login).await;
        }
    }

    pub(crate) async fn leave_all(&self) {
        let logins = std::mem::take(&mut *locked(&self.logins));
        join_all(logins.values().map(|login| self.shell.close(login))).await;
    }
}
