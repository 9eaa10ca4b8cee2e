//! Writing, in a number of statements that hardly grows with the number of instances.
//!
//! Writers cannot deadlock. A deployment's rows are written only under its lock, addresses change hands in one
//! transaction at a time, and orphans are written last and in order.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;
use vmuster_planner::Instance;

use crate::connection::{Connection, Intent, Transaction};
use crate::records::encode;
use crate::{Deployment, Error, Orphan, Stemcell, Store};

/// One change to the locked deployment.
#[derive(Clone, Debug)]
pub enum Write {
    /// Adds or replaces it. It must exist by the end of the first call that writes an instance.
    Deployment(Box<Deployment>),
    /// Adds or replaces it. The addresses that it holds are claimed, and those that it no longer holds are freed.
    Instance(Box<Instance>),
    RemoveInstance(Uuid),
    Orphan(Box<Orphan>),
    /// Takes the orphan with this token off the list, for an instance that is written in the same call.
    Adopt(Uuid),
    /// It must have no instances by then.
    RemoveDeployment,
}

impl From<Deployment> for Write {
    fn from(deployment: Deployment) -> Self {
        Self::Deployment(Box::new(deployment))
    }
}

impl From<Instance> for Write {
    fn from(instance: Instance) -> Self {
        Self::Instance(Box::new(instance))
    }
}

impl From<Orphan> for Write {
    fn from(orphan: Orphan) -> Self {
        Self::Orphan(Box::new(orphan))
    }
}

impl Store {
    /// Adds a stemcell, or replaces the one of its cloud, name and version.
    pub async fn save_stemcell(&self, stemcell: &Stemcell) -> Result<(), Error> {
        let sql = "INSERT INTO stemcells (cloud, name, version, record) VALUES ($1, $2, $3, $4) \
            ON CONFLICT (cloud, name, version) DO UPDATE SET record = excluded.record";
        let mut connection = self.connection().await?;
        let mut transaction = connection.begin(Intent::Write).await?;
        transaction.run(sql, &[&stemcell.cloud, &stemcell.name, &stemcell.version, &encode(stemcell)?]).await?;
        transaction.commit().await
    }
}

pub(crate) async fn commit(connection: &mut Connection, name: &str, writes: &[&Write]) -> Result<(), Error> {
    let mut transaction = connection.begin(Intent::Write).await?;
    let (mut instances, mut orphans, mut adopted) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    let mut removed = false;
    for write in writes {
        match write {
            Write::Deployment(deployment) => {
                let sql = "INSERT INTO deployments (name, revision, record) VALUES ($1, '', $2) \
                    ON CONFLICT (name) DO UPDATE SET record = excluded.record";
                transaction.run(sql, &[name, &encode(deployment)?]).await?;
            }
            Write::Instance(instance) => _ = instances.insert(instance.id, Some(instance.as_ref())),
            Write::RemoveInstance(id) => _ = instances.insert(*id, None),
            Write::Orphan(orphan) => _ = orphans.insert(orphan.disk.token, encode(orphan)?),
            Write::Adopt(token) if orphans.remove(token).is_some() => {}
            Write::Adopt(token) => adopted.push(*token),
            Write::RemoveDeployment => removed = true,
        }
    }
    write_instances(&mut transaction, name, &instances).await?;
    adopted.sort_unstable();
    for token in adopted {
        remove_orphan(&mut transaction, token).await?;
    }
    let orphans: Vec<_> = orphans.into_iter().map(|(token, record)| [token.to_string(), record]).collect();
    let replace = "ON CONFLICT (token) DO UPDATE SET record = excluded.record";
    transaction.for_rows("INSERT INTO orphans (token, record)", &orphans, replace).await?;
    if removed {
        transaction.run("DELETE FROM deployments WHERE name = $1", &[name]).await?;
    } else {
        let revision = Uuid::new_v4().to_string();
        transaction.run("UPDATE deployments SET revision = $1 WHERE name = $2", &[&revision, name]).await?;
    }
    transaction.commit().await
}

pub(crate) async fn remove_orphan(transaction: &mut Transaction<'_>, token: Uuid) -> Result<(), Error> {
    let removed =
        transaction.rows::<1>("DELETE FROM orphans WHERE token = $1 RETURNING token", &[&token.to_string()]).await?;
    if removed.is_empty() { Err(Error::NotOrphaned) } else { Ok(()) }
}

/// `None` removes an instance.
async fn write_instances(
    transaction: &mut Transaction<'_>,
    name: &str,
    instances: &BTreeMap<Uuid, Option<&Instance>>,
) -> Result<(), Error> {
    let (mut removed, mut records, mut uses) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (id, instance) in instances {
        match instance {
            None => removed.push([id.to_string()]),
            Some(instance) => {
                records.push([id.to_string(), name.to_owned(), encode(instance)?]);
                uses.extend(instance.held_addresses().map(|address| [id.to_string(), address.to_string()]));
            }
        }
    }
    let ids: Vec<_> = instances.keys().map(|id| [id.to_string()]).collect();
    let before =
        transaction.for_rows("SELECT instance, address FROM address_uses WHERE instance IN (", &ids, ")").await?;
    let replace = "ON CONFLICT (id) DO UPDATE SET record = excluded.record";
    transaction.for_rows("INSERT INTO instances (id, deployment, record)", &records, replace).await?;
    // Most writes move no address, and so wait for no other deployment.
    if BTreeSet::from_iter(before) != uses {
        move_addresses(transaction, name, &ids, &Vec::from_iter(uses)).await?;
    }
    transaction.for_rows("DELETE FROM instances WHERE id IN (", &removed, ")").await.map(drop)
}

/// Replaces the uses of the instances with these ids, claiming and freeing addresses to match.
async fn move_addresses(
    transaction: &mut Transaction<'_>,
    name: &str,
    ids: &[[String; 1]],
    uses: &[[String; 2]],
) -> Result<(), Error> {
    transaction.take_turn().await?;
    let (release, returning) = ("DELETE FROM address_uses WHERE instance IN (", ") RETURNING address, instance");
    let released = transaction.for_rows(release, ids, returning).await?;
    let claimed: BTreeSet<&String> = uses.iter().map(|[_, address]| address).collect();
    let claims: Vec<_> = claimed.iter().map(|&address| [address.clone(), name.to_owned()]).collect();
    let released = released.into_iter().map(|[address, _]| address);
    let freed: Vec<_> = released.filter(|address| !claimed.contains(address)).map(|address| [address]).collect();
    let keep = "ON CONFLICT (address) DO UPDATE SET deployment = addresses.deployment RETURNING address, deployment";
    let owners = transaction.for_rows("INSERT INTO addresses (address, deployment)", &claims, keep).await?;
    if let Some([address, deployment]) = owners.into_iter().find(|[_, owner]| owner != name) {
        return Err(Error::AddressTaken { address, deployment });
    }
    transaction.for_rows("INSERT INTO address_uses (instance, address)", uses, "").await?;
    let unused = ") AND NOT EXISTS (SELECT 1 FROM address_uses WHERE address_uses.address = addresses.address)";
    transaction.for_rows("DELETE FROM addresses WHERE address IN (", &freed, unused).await.map(drop)
}
