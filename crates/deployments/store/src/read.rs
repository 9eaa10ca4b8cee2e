//! Reading, which needs no lock.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use serde::de::DeserializeOwned;
use vmuster_planner::Instance;

use crate::connection::Intent;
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
        self.read_snapshot(name, true).await
    }

    /// Of every deployment, by name. They are not for planning, and so lack the addresses held elsewhere.
    pub async fn overview(&self) -> Result<Vec<Snapshot>, Error> {
        let mut all = Vec::new();
        for deployment in self.deployments().await? {
            all.push(self.read_snapshot(&deployment.name, false).await?);
        }
        Ok(all)
    }

    async fn read_snapshot(&self, name: &str, with_addresses: bool) -> Result<Snapshot, Error> {
        let mut connection = self.connection().await?;
        let mut transaction = connection.begin(Intent::Read).await?;
        let deployment =
            transaction.rows("SELECT revision, record FROM deployments WHERE name = $1", &[name]).await?.pop();
        let instances = transaction.rows("SELECT id, record FROM instances WHERE deployment = $1", &[name]).await?;
        let elsewhere = "SELECT address, deployment FROM addresses WHERE deployment <> $1";
        let addresses = if with_addresses { transaction.rows(elsewhere, &[name]).await? } else { Vec::new() };
        transaction.commit().await?;

        let mut known = HashSet::new();
        let instances = instances.into_iter().map(|row| {
            let mut instance: Instance = decode("instance", &row)?;
            instance.share_properties(&mut known);
            Ok(instance)
        });
        let mut instances = instances.collect::<Result<Vec<_>, Error>>()?;
        instances.sort_by(|a, b| (&a.group, a.index).cmp(&(&b.group, b.index)));
        let held = |[address, deployment]: [String; 2]| match address.parse::<IpAddr>() {
            Ok(address) => Ok((address, deployment)),
            Err(cause) => Err(Error::Damaged { subject: format!("address {address}"), cause: cause.to_string() }),
        };
        let (revision, record) = deployment.map(<(String, String)>::from).unzip();
        Ok(Snapshot {
            deployment: record.map(|record| decode("deployment", &[name.to_owned(), record])).transpose()?,
            instances,
            held_elsewhere: addresses.into_iter().map(held).collect::<Result<_, _>>()?,
            revision,
        })
    }

    /// By name.
    pub async fn deployments(&self) -> Result<Vec<Deployment>, Error> {
        // Sorted here, because a server's order depends on its locale.
        let mut all: Vec<Deployment> = self.records("deployment", "SELECT name, record FROM deployments").await?;
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    /// Oldest first.
    pub async fn orphans(&self) -> Result<Vec<Orphan>, Error> {
        let mut orphans: Vec<Orphan> = self.records("orphaned disk", "SELECT token, record FROM orphans").await?;
        orphans.sort_by_key(|orphan| (orphan.orphaned_at, orphan.disk.token));
        Ok(orphans)
    }

    /// Of all clouds.
    pub async fn stemcells(&self) -> Result<Vec<Stemcell>, Error> {
        let mut all: Vec<Stemcell> = self.records("stemcell", "SELECT name, record FROM stemcells").await?;
        all.sort_by(|a, b| (&a.cloud, &a.name, &a.version).cmp(&(&b.cloud, &b.name, &b.version)));
        Ok(all)
    }

    async fn records<T: DeserializeOwned>(&self, kind: &str, sql: &'static str) -> Result<Vec<T>, Error> {
        let mut connection = self.connection().await?;
        let mut transaction = connection.begin(Intent::Read).await?;
        let rows = transaction.rows(sql, &[]).await?;
        transaction.commit().await?;
        rows.iter().map(|row| decode(kind, row)).collect()
    }
}
