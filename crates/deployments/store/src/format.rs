//! The version of a store, and the way from each to the next.

use uuid::Uuid;

use crate::connection::Transaction;
use crate::{Error, Location};

/// Each takes a store to the format of its number. A released one is never edited, and any change to a record that an
/// earlier release would misread needs a new one.
const MIGRATIONS: [(i64, &str); 1] = [(1, include_str!("../migrations/1.sql"))];
const CURRENT: i64 = MIGRATIONS[MIGRATIONS.len() - 1].0;

#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub(crate) id: Uuid,
    format: i64,
}

impl Identity {
    /// That of a store which is yet to be made.
    pub(crate) fn unmade(id: Uuid) -> Self {
        Self { id, format: 0 }
    }

    pub(crate) fn is_current(self) -> bool {
        self.format == CURRENT
    }
}

/// `None` for an empty database. One that this release must not touch is an error.
pub(crate) async fn identify(transaction: &mut Transaction<'_>, place: &Location) -> Result<Option<Identity>, Error> {
    let foreign = || Error::Foreign(place.to_string());
    let tables = transaction.table_names().await?;
    if tables.is_empty() {
        return Ok(None);
    }
    if !["store", "deployments"].iter().all(|ours| tables.iter().any(|table| table == ours)) {
        return Err(foreign());
    }
    let [id, format] =
        transaction.rows("SELECT id, CAST(format AS TEXT) FROM store", &[]).await?.pop().ok_or_else(foreign)?;
    let format = format.parse().map_err(|_| foreign())?;
    if format > CURRENT {
        return Err(Error::Newer { place: place.to_string(), found: format, known: CURRENT });
    }
    Ok(Some(Identity { id: id.parse().map_err(|_| foreign())?, format }))
}

/// Brings the store to the current format.
pub(crate) async fn migrate(transaction: &mut Transaction<'_>, Identity { id, format }: Identity) -> Result<(), Error> {
    for (number, sql) in MIGRATIONS {
        if number > format {
            transaction.script(sql.into()).await?;
        }
    }
    transaction.run("DELETE FROM store", &[]).await?;
    transaction.run(&format!("INSERT INTO store (id, format) VALUES ($1, {CURRENT})"), &[&id.to_string()]).await
}
