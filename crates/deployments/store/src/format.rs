//! The version of a store, and the way from each to the next.

use std::path::Path;

use uuid::Uuid;

use crate::Error;
use crate::sqlite::{self, Connection, Pool};

/// Each takes a store to the format of its number. A released one is never edited, and any change to a record that an
/// earlier release would misread needs a new one.
const MIGRATIONS: [(i64, &str); 1] = [(1, include_str!("../migrations/1.sql"))];
const CURRENT: i64 = MIGRATIONS[MIGRATIONS.len() - 1].0;

pub(crate) struct Identity {
    pub(crate) id: Uuid,
    format: i64,
}

impl Identity {
    pub(crate) fn is_current(&self) -> bool {
        self.format == CURRENT
    }
}

/// `None` for an empty database. One that this release must not touch is an error.
pub(crate) async fn identify(pool: &Pool, path: &Path) -> Result<Option<Identity>, Error> {
    read_identity(&mut *pool.acquire().await?, path).await
}

/// Brings the store to the current format, wholly or not at all, and returns its id.
pub(crate) async fn migrate(pool: &Pool, path: &Path) -> Result<Uuid, Error> {
    let mut transaction = sqlite::begin_writing(pool).await?;
    // Another process may have been here first.
    let found = read_identity(&mut transaction, path).await?;
    let Identity { id, format } = found.unwrap_or_else(|| Identity { id: Uuid::new_v4(), format: 0 });
    for (number, sql) in MIGRATIONS {
        if number > format {
            sqlx::raw_sql(sql).execute(&mut *transaction).await?;
        }
    }
    sqlx::query("DELETE FROM store").execute(&mut *transaction).await?;
    let mark = sqlx::query("INSERT INTO store (id, format) VALUES ($1, $2)").bind(id.to_string()).bind(CURRENT);
    mark.execute(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(id)
}

async fn read_identity(connection: &mut Connection, path: &Path) -> Result<Option<Identity>, Error> {
    let foreign = || Error::Foreign(path.to_owned());
    let tables = sqlite::table_names(connection).await?;
    if tables.is_empty() {
        return Ok(None);
    }
    if !["store", "deployments"].iter().all(|ours| tables.iter().any(|table| table == ours)) {
        return Err(foreign());
    }
    let (id, format): (String, i64) = sqlx::query_as("SELECT id, format FROM store").fetch_one(connection).await?;
    if format > CURRENT {
        return Err(Error::Newer { path: path.to_owned(), found: format, known: CURRENT });
    }
    Ok(Some(Identity { id: id.parse().map_err(|_| foreign())?, format }))
}
