//! The commands that move disks by hand: `attach-disk`, `orphan-disk` and `delete-disk`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use uuid::Uuid;
use vmuster_drivers::{Driver, DriverError};
use vmuster_planner::{self as planner, Action, Attachment, Disk, DiskRole, Instance, State};
use vmuster_store::{self as store, Orphan, Snapshot, Store, Write};

use crate::run::{Ledger, Manner, Run};
use crate::{Control, Error, Executor, instance_of, settings_of};

const DELETIONS_AT_ONCE: usize = 32;
const SEE_DISKS: &str = "`vmuster disks --orphaned` lists the orphans, and `vmuster instances --details` the others";

impl Executor {
    /// Gives a stopped instance an orphan, or a disk that was made elsewhere, and orphans the one that it replaces.
    pub async fn attach_disk(
        &self,
        snapshot: &Snapshot,
        id: Uuid,
        cid: &str,
        control: Control<'_>,
    ) -> Result<(), Error> {
        let (settings, instance) = (settings_of(snapshot)?, instance_of(snapshot, id)?);
        refuse_ignored(instance)?;
        if instance.state == State::Started || jobs_may_run(instance) {
            return Err(not_stopped(instance));
        }
        let ledger = Ledger::open(self, &settings.name, snapshot, "attach-disk").await?;
        let store = ledger.store();
        let _orphans = store.lock_orphans("attach-disk").await?;
        let driver = self.driver(&settings.cloud, Some(store))?;
        let manner = Manner::plain(settings);
        let run = || Run::new(self, &ledger, driver.clone(), settings, &manner, None, control);

        // It has the disk already if this command was cut off before.
        let token = if let Some(disk) = disk_by_cid(instance, cid) {
            disk.token
        } else {
            let orphan = find_orphan(store, cid).await?;
            let disk = incoming(&*driver, store, settings, instance, cid, orphan.as_ref()).await?;
            let replaced = instance.disks.iter().filter(|old| old.name == disk.name);
            let parting = replaced.flat_map(|old| freeing(old).chain([Action::OrphanDisk(old.token)]));
            run().take("Orphaning its disk", id, parting.collect()).await?;
            let (token, mut instance) = (disk.token, ledger.get(id));
            instance.disks.push(disk);
            ledger.save_with(vec![instance], orphan.map(|_| Write::Adopt(token)).into_iter().collect()).await?;
            token
        };
        let instance = ledger.get(id);
        let has_vm = instance.vm.as_ref().is_some_and(|vm| vm.cid.is_some() && !vm.doomed);
        let unattached = instance.disk(token).is_some_and(|disk| disk.attachment < Attachment::Attached);
        run()
            .take("Attaching the disk", id, Vec::from_iter((has_vm && unattached).then_some(Action::AttachDisk(token))))
            .await
    }

    /// Takes a disk from its instance, whose jobs must not be running. The next deploy gives that an empty one.
    pub async fn orphan_disk(&self, cid: &str, control: Control<'_>) -> Result<(), Error> {
        let store = Store::read(&self.state).await?.ok_or_else(|| unknown(cid))?;
        let Some((snapshot, instance)) = find_user(&store, cid).await? else {
            return find_orphan(&store, cid).await?.map(drop).ok_or_else(|| unknown(cid));
        };
        refuse_ignored(&instance)?;
        if jobs_may_run(&instance) {
            return Err(not_stopped(&instance));
        }
        let settings = settings_of(&snapshot)?;
        let ledger = Ledger::open(self, &settings.name, &snapshot, "orphan-disk").await?;
        let (driver, manner) = (self.driver(&settings.cloud, Some(&store))?, Manner::plain(settings));
        let disks = disk_by_cid(&instance, cid).into_iter();
        let actions = disks.flat_map(|disk| freeing(disk).chain([Action::OrphanDisk(disk.token)])).collect();
        Run::new(self, &ledger, driver, settings, &manner, None, control)
            .take("Orphaning the disk", instance.id, actions)
            .await
    }

    /// Deletes orphans, with their data: all that the cloud will, or none if one of the ids is not an orphan's.
    pub async fn delete_disks(&self, cids: &[String], control: Control<'_>) -> Result<(), Error> {
        let Some(first) = cids.first() else { return Ok(()) };
        Store::read(&self.state).await?.ok_or_else(|| unknown(first))?;
        let store = Store::open(&self.state).await?;
        let lock = store.lock_orphans("delete-disk").await?;
        let orphans = store.orphans().await?;
        let orphans: HashMap<_, _> = orphans.iter().filter_map(|it| Some((it.disk.cid.as_ref()?, it))).collect();
        let (mut drivers, mut doomed) = (HashMap::new(), Vec::new());
        for cid in BTreeSet::from_iter(cids) {
            let Some(orphan) = orphans.get(cid) else {
                refuse_used(&store, cid).await?;
                return Err(unknown(cid));
            };
            if let Entry::Vacant(entry) = drivers.entry(&orphan.cloud) {
                entry.insert(self.driver(&orphan.cloud, Some(&store))?);
            }
            doomed.push((drivers[&orphan.cloud].clone(), cid, orphan.disk.token));
        }
        let delete = async |(driver, cid, token): (Arc<dyn Driver>, &String, Uuid)| {
            if control.cancel.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let failed = |cause| DriverError::Failed(format!("cannot delete the disk {cid}: {cause}"));
            driver.delete_disk(cid).await.map_err(failed)?;
            Ok(lock.forget(token).await?)
        };
        let outcomes: Vec<_> = stream::iter(doomed).map(delete).buffer_unordered(DELETIONS_AT_ONCE).collect().await;
        outcomes.into_iter().collect()
    }
}

/// The actions that leave a disk detached.
pub(crate) fn freeing(disk: &Disk) -> impl Iterator<Item = Action> + use<> {
    let unmount = (disk.attachment >= Attachment::MaybeMounted).then_some(Action::UnmountDisk(disk.token));
    unmount.into_iter().chain((disk.attachment != Attachment::Detached).then_some(Action::DetachDisk(disk.token)))
}

/// The record that a disk would have in `instance`, if it may go there.
async fn incoming(
    driver: &dyn Driver,
    store: &Store,
    settings: &store::Deployment,
    instance: &Instance,
    cid: &str,
    orphan: Option<&Orphan>,
) -> Result<Disk, Error> {
    match orphan {
        Some(orphan) if orphan.cloud.name != settings.cloud.name => {
            let message = format!("the disk {cid} is in the cloud `{}`, and {instance} is not", orphan.cloud.name);
            return Err(Error::refusal(message, SEE_DISKS));
        }
        Some(Orphan { zone: Some(zone), .. }) if instance.zone.as_ref() != Some(zone) => {
            let message = format!("the disk {cid} is in zone {zone}, and {instance} is not");
            return Err(Error::refusal(message, "a disk never crosses zones; choose an instance in its zone"));
        }
        Some(_) => {}
        None => {
            refuse_used(store, cid).await?;
            refuse_respelling(store, cid).await?;
        }
    }
    let Some(seen) = driver.observe_disks(&[cid.to_owned()]).await?.pop().flatten() else {
        return Err(Error::refusal(format!("the cloud has no disk {cid}"), SEE_DISKS));
    };
    let active: Vec<&Disk> = instance.disks.iter().filter(|disk| disk.role == DiskRole::Active).collect();
    let namesake = active.iter().find(|disk| orphan.is_some_and(|orphan| orphan.disk.name == disk.name));
    let replaced = match (namesake, active.as_slice()) {
        (Some(disk), _) | (None, [disk]) => Some(*disk),
        (None, []) => None,
        (None, _) => {
            let message = format!("{instance} has several disks, and none has the name that {cid} had");
            return Err(Error::refusal(
                message,
                "only an orphan can replace one of several disks, the one of its name",
            ));
        }
    };
    // A disk from elsewhere is taken to be like the one that it replaces, and is never formatted.
    let foreign = || Disk {
        token: Uuid::new_v4(),
        cid: Some(cid.to_owned()),
        size_mib: seen.size_mib.or(replaced.map(|disk| disk.size_mib)).unwrap_or_default(),
        cloud_properties: replaced.map(|disk| disk.cloud_properties.clone()).unwrap_or_default(),
        ..Disk::default()
    };
    let disk = orphan.map_or_else(foreign, |orphan| orphan.disk.clone());
    let name = replaced.map_or(disk.name.clone(), |old| old.name.clone());
    Ok(Disk { name, role: DiskRole::Active, attachment: Attachment::Detached, ..disk })
}

fn disk_by_cid<'a>(instance: &'a Instance, cid: &str) -> Option<&'a Disk> {
    instance.disks.iter().find(|disk| disk.cid.as_deref() == Some(cid))
}

async fn find_orphan(store: &Store, cid: &str) -> Result<Option<Orphan>, Error> {
    Ok(store.orphans().await?.into_iter().find(|orphan| orphan.disk.cid.as_deref() == Some(cid)))
}

/// The instance that has a disk, with its deployment.
async fn find_user(store: &Store, cid: &str) -> Result<Option<(Snapshot, Instance)>, Error> {
    for snapshot in store.overview().await? {
        if let Some(instance) = snapshot.instances.iter().find(|instance| disk_by_cid(instance, cid).is_some()).cloned()
        {
            return Ok(Some((snapshot, instance)));
        }
    }
    Ok(None)
}

async fn refuse_used(store: &Store, cid: &str) -> Result<(), Error> {
    let Some((snapshot, instance)) = find_user(store, cid).await? else { return Ok(()) };
    let message = format!("the disk {cid} belongs to {instance} of deployment `{}`", settings_of(&snapshot)?.name);
    Err(Error::refusal(message, format!("`vmuster orphan-disk {cid}` takes it from there")))
}

/// Some clouds ignore case, and a disk that was on record twice could be deleted as an orphan while it is in use.
async fn refuse_respelling(store: &Store, cid: &str) -> Result<(), Error> {
    let (deployed, orphans) = (store.overview().await?, store.orphans().await?);
    let used = deployed.iter().flat_map(|snapshot| &snapshot.instances).flat_map(|instance| &instance.disks);
    let mut known = used.chain(orphans.iter().map(|orphan| &orphan.disk)).filter_map(|disk| disk.cid.as_ref());
    let Some(known) = known.find(|known| known.eq_ignore_ascii_case(cid)) else { return Ok(()) };
    Err(Error::refusal(format!("{cid} differs only in case from a disk on record"), format!("write it as {known}")))
}

fn refuse_ignored(instance: &Instance) -> Result<(), Error> {
    if instance.ignore {
        return Err(Error::refusal(
            format!("{instance} is ignored"),
            format!("first run `vmuster unignore {instance}`"),
        ));
    }
    Ok(())
}

fn jobs_may_run(instance: &Instance) -> bool {
    instance.vm.as_ref().is_some_and(|vm| vm.jobs.run != planner::Run::Stopped)
}

fn not_stopped(instance: &Instance) -> Error {
    Error::refusal(format!("{instance} is not stopped"), format!("first run `vmuster stop {instance}`"))
}

fn unknown(cid: &str) -> Error {
    Error::refusal(format!("there is no record of a disk {cid}"), SEE_DISKS)
}
