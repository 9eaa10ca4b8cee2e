//! Writing, in a number of statements that hardly grows with the number of instances.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;
use vmuster_planner::Instance;

use crate::records::encode;
use crate::sqlite::{self, Connection, Query};
use crate::{Deployment, Error, Orphan, Stemcell, Store};

/// Rows in one statement, well under any database's limit on parameters.
const ROWS: usize = 1000;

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
        let query = sqlx::query(sql).bind(&stemcell.cloud).bind(&stemcell.name).bind(&stemcell.version);
        query.bind(encode(stemcell)?).execute(&self.pool).await?;
        Ok(())
    }
}

pub(crate) async fn commit(store: &Store, name: &str, writes: &[&Write]) -> Result<(), Error> {
    let mut transaction = sqlite::begin_writing(&store.pool).await?;
    let connection = &mut *transaction;
    let mut instances = BTreeMap::new();
    let mut orphans = BTreeMap::new();
    let mut removed = false;
    for write in writes {
        match write {
            Write::Deployment(deployment) => {
                let sql = "INSERT INTO deployments (name, revision, record) VALUES ($1, '', $2) \
                    ON CONFLICT (name) DO UPDATE SET record = excluded.record";
                sqlx::query(sql).bind(name).bind(encode(deployment)?).execute(&mut *connection).await?;
            }
            Write::Instance(instance) => _ = instances.insert(instance.id, Some(instance.as_ref())),
            Write::RemoveInstance(id) => _ = instances.insert(*id, None),
            Write::Orphan(orphan) => _ = orphans.insert(orphan.disk.token, encode(orphan)?),
            Write::Adopt(token) if orphans.remove(token).is_some() => {}
            Write::Adopt(token) => remove_orphan(connection, *token).await?,
            Write::RemoveDeployment => removed = true,
        }
    }
    write_instances(connection, name, &instances).await?;
    let orphans: Vec<_> = orphans.into_iter().map(|(token, record)| [token.to_string(), record]).collect();
    let replace = "ON CONFLICT (token) DO UPDATE SET record = excluded.record";
    for_rows(connection, "INSERT INTO orphans (token, record)", &orphans, replace).await?;
    let last = if removed {
        sqlx::query("DELETE FROM deployments WHERE name = $1").bind(name)
    } else {
        sqlx::query("UPDATE deployments SET revision = $1 WHERE name = $2").bind(Uuid::new_v4().to_string()).bind(name)
    };
    last.execute(connection).await?;
    Ok(transaction.commit().await?)
}

pub(crate) async fn remove_orphan(connection: &mut Connection, token: Uuid) -> Result<(), Error> {
    let removed =
        sqlx::query("DELETE FROM orphans WHERE token = $1").bind(token.to_string()).execute(connection).await?;
    if removed.rows_affected() == 0 { Err(Error::NotOrphaned) } else { Ok(()) }
}

/// `None` removes an instance.
async fn write_instances(
    connection: &mut Connection,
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
    let (release, returning) = ("DELETE FROM address_uses WHERE instance IN (", ") RETURNING address, instance");
    let released = for_rows(connection, release, &ids, returning).await?;
    for_rows(connection, "DELETE FROM instances WHERE id IN (", &removed, ")").await?;
    let replace = "ON CONFLICT (id) DO UPDATE SET record = excluded.record";
    for_rows(connection, "INSERT INTO instances (id, deployment, record)", &records, replace).await?;

    let claimed: BTreeSet<&String> = uses.iter().map(|[_, address]| address).collect();
    let claims: Vec<_> = claimed.iter().map(|&address| [address.clone(), name.to_owned()]).collect();
    let released = released.into_iter().map(|(address, _)| address);
    let freed: Vec<_> = released.filter(|address| !claimed.contains(address)).map(|address| [address]).collect();
    let keep = "ON CONFLICT (address) DO UPDATE SET deployment = addresses.deployment RETURNING address, deployment";
    let owners = for_rows(connection, "INSERT INTO addresses (address, deployment)", &claims, keep).await?;
    if let Some((address, deployment)) = owners.into_iter().find(|(_, owner)| owner != name) {
        return Err(Error::AddressTaken { address, deployment });
    }
    let uses: Vec<_> = uses.into_iter().collect();
    for_rows(connection, "INSERT INTO address_uses (instance, address)", &uses, "").await?;
    let unused = ") AND NOT EXISTS (SELECT 1 FROM address_uses WHERE address_uses.address = addresses.address)";
    for_rows(connection, "DELETE FROM addresses WHERE address IN (", &freed, unused).await?;
    Ok(())
}

/// Runs `before VALUES (..), (..) after` over all of `rows`, and collects what it returns.
async fn for_rows<const COLUMNS: usize>(
    connection: &mut Connection,
    before: &'static str,
    rows: &[[String; COLUMNS]],
    after: &'static str,
) -> Result<Vec<(String, String)>, Error> {
    let mut returned = Vec::new();
    for rows in rows.chunks(ROWS) {
        let mut query = Query::new(before);
        query.push(" ").push_values(rows, |mut values, row| {
            for value in row {
                values.push_bind(value.as_str());
            }
        });
        returned.extend(query.push(" ").push(after).build_query_as().fetch_all(&mut *connection).await?);
    }
    Ok(returned)
}
