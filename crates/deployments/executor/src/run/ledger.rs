//! The records of a locked deployment, as they are on disk.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use uuid::Uuid;
use vmuster_planner::Instance;
use vmuster_store::{Deployment, Lock, Snapshot, Store, Write};

use crate::{Error, Executor, locked};

/// Different instances may be changed at the same time, and one instance by only one task.
pub(crate) struct Ledger {
    store: Store,
    lock: Lock,
    instances: Mutex<HashMap<Uuid, Instance>>,
    /// Held while they are written.
    settings: tokio::sync::Mutex<Option<Deployment>>,
}

impl Ledger {
    /// Takes the lock, and makes sure that the deployment is still as in the snapshot.
    pub(crate) async fn open(
        executor: &Executor,
        name: &str,
        snapshot: &Snapshot,
        command: &str,
    ) -> Result<Self, Error> {
        let store = Store::open(&executor.state).await?;
        let lock = store.lock(name, command).await?;
        lock.confirm(snapshot.revision.as_deref()).await?;
        let instances = snapshot.instances.iter().map(|instance| (instance.id, instance.clone())).collect();
        Ok(Self { store, lock, instances: Mutex::new(instances), settings: snapshot.deployment.clone().into() })
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn get(&self, id: Uuid) -> Instance {
        locked(&self.instances).get(&id).expect("a plan acts only on instances that have a record").clone()
    }

    /// By group, then by index.
    pub(crate) fn instances(&self) -> Vec<Instance> {
        let mut instances: Vec<Instance> = locked(&self.instances).values().cloned().collect();
        instances.sort_by(|a, b| (&a.group, a.index).cmp(&(&b.group, b.index)));
        instances
    }

    /// The agent ids and tokens of the VMs and disks that were asked for, and have no id yet.
    pub(crate) fn unanswered(&self) -> HashSet<String> {
        let instances = locked(&self.instances);
        let vms = instances.values().flat_map(Instance::vms).filter(|vm| vm.cid.is_none());
        let disks = instances.values().flat_map(|instance| &instance.disks).filter(|disk| disk.cid.is_none());
        vms.map(|vm| vm.agent_id).chain(disks.map(|disk| disk.token)).map(|token| token.to_string()).collect()
    }

    /// Changes a record, saves it if that made a difference, and returns it.
    pub(crate) async fn update(&self, id: Uuid, change: impl FnOnce(&mut Instance)) -> Result<Instance, Error> {
        let mut instance = self.get(id);
        change(&mut instance);
        self.save_with(vec![instance.clone()], Vec::new()).await?;
        Ok(instance)
    }

    /// Saves the settings and these records, all or none.
    pub(crate) async fn begin(&self, settings: &Deployment, instances: Vec<Instance>) -> Result<(), Error> {
        let mut saved = self.settings.lock().await;
        self.save_with(instances, vec![settings.clone().into()]).await?;
        *saved = Some(settings.clone());
        Ok(())
    }

    /// Changes the settings, and saves them if that made a difference.
    pub(crate) async fn amend(&self, change: impl FnOnce(&mut Deployment)) -> Result<(), Error> {
        let mut saved = self.settings.lock().await;
        let mut settings = saved.clone().expect("they are saved before anything else is done");
        change(&mut settings);
        if saved.as_ref() != Some(&settings) {
            self.write(vec![settings.clone().into()]).await?;
            *saved = Some(settings);
        }
        Ok(())
    }

    /// Saves records and makes other writes, all or none.
    pub(crate) async fn save_with(&self, mut instances: Vec<Instance>, mut writes: Vec<Write>) -> Result<(), Error> {
        instances.retain(|instance| locked(&self.instances).get(&instance.id) != Some(instance));
        writes.extend(instances.iter().cloned().map(Write::from));
        self.write(writes).await?;
        locked(&self.instances).extend(instances.into_iter().map(|instance| (instance.id, instance)));
        Ok(())
    }

    /// Deletes a record and makes other writes, all or none.
    pub(crate) async fn remove_with(&self, id: Uuid, mut writes: Vec<Write>) -> Result<(), Error> {
        writes.push(Write::RemoveInstance(id));
        self.write(writes).await?;
        locked(&self.instances).remove(&id);
        Ok(())
    }

    /// For writes that touch no instance.
    pub(crate) async fn write(&self, writes: Vec<Write>) -> Result<(), Error> {
        if !writes.is_empty() {
            self.lock.write(writes).await?;
        }
        Ok(())
    }
}
