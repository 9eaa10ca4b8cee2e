//! Reading, which needs no lock.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use serde::de::DeserializeOwned;
use vmuster_planner::Instance;

use crate::records::decode;
use crate::{Deployment, Error, Orphan, Stemcell, Store};

/// All that planning a deployment needs, as it was at one moment. The default is that of an empty store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub deployment: Option<Deployment>,
    /// By group, then by index.
    pub instances: Vec<Instance>,
    /// The addresses of other deployments, each with its deployment's name.
    pub held_elsewhere: HashMap<IpAddr, String>,
    /// Differs after every write to the deployment. See [`Lock::confirm`](crate::Lock::confirm).
    pub revision: Option<String>,
}

impl Store {
    pub async fn snapshot(&self, name: &str) -> Result<Snapshot, Error> {
        let mut transaction = self.pool.begin().await?;
        let mut rows = async |sql: &'static str| {
            sqlx::query_as::<_, (String, String)>(sql).bind(name).fetch_all(&mut *transaction).await
        };
        let deployment = rows("SELECT revision, record FROM deployments WHERE name = $1").await?.pop();
        let instances = rows("SELECT id, record FROM instances WHERE deployment = $1").await?;
        let addresses = rows("SELECT address, deployment FROM addresses WHERE deployment <> $1").await?;
        transaction.commit().await?;

        let mut known = HashSet::new();
        let instances = instances.into_iter().map(|row| {
            let mut instance: Instance = decode("instance", &row)?;
            instance.share_properties(&mut known);
            Ok(instance)
        });
        let mut instances = instances.collect::<Result<Vec<_>, Error>>()?;
        instances.sort_by(|a, b| (&a.group, a.index).cmp(&(&b.group, b.index)));
        let held = |(address, deployment): (String, String)| match address.parse::<IpAddr>() {
            Ok(address) => Ok((address, deployment)),
            Err(cause) => Err(Error::Damaged { subject: format!("address {address}"), cause: cause.to_string() }),
        };
        let (revision, record) = deployment.unzip();
        Ok(Snapshot {
            deployment: record.map(|record| decode("deployment", &(name.to_owned(), record))).transpose()?,
            instances,
            held_elsewhere: addresses.into_iter().map(held).collect::<Result<_, _>>()?,
            revision,
        })
    }

    /// By name.
    pub async fn deployments(&self) -> Result<Vec<Deployment>, Error> {
        self.records("deployment", "SELECT name, record FROM deployments ORDER BY name").await
    }

    /// Oldest first.
    pub async fn orphans(&self) -> Result<Vec<Orphan>, Error> {
        let mut orphans: Vec<Orphan> = self.records("orphaned disk", "SELECT token, record FROM orphans").await?;
        orphans.sort_by_key(|orphan| (orphan.orphaned_at, orphan.disk.token));
        Ok(orphans)
    }

    /// Of all clouds.
    pub async fn stemcells(&self) -> Result<Vec<Stemcell>, Error> {
        self.records("stemcell", "SELECT name, record FROM stemcells ORDER BY cloud, name, version").await
    }

    async fn records<T: DeserializeOwned>(&self, kind: &str, sql: &'static str) -> Result<Vec<T>, Error> {
        sqlx::query_as(sql).fetch_all(&self.pool).await?.iter().map(|row| decode(kind, row)).collect()
    }
}
