//! Copies a whole store, row for row, between databases of any kind.

use std::path::Path;

use crate::connection::{Intent, Transaction};
use crate::format::{self, Identity};
use crate::{Error, Location, Store, prepare};

impl Store {
    /// Makes a store with the same id and records as this has at one moment, wholly or not at all, where there is none.
    pub async fn copy_to(&self, target: &Location) -> Result<(), Error> {
        let (mut connection, found) = prepare(target).await?;
        let occupied = || Error::Occupied(target.to_string());
        if found.is_some() {
            return Err(occupied());
        }
        let mut to = connection.begin(Intent::Write).await?;
        to.take_turn().await?;
        if format::identify(&mut to, target).await?.is_some() {
            return Err(occupied());
        }
        format::migrate(&mut to, Identity::unmade(self.id)).await?;

        let mut source = self.connection().await?;
        let mut from = source.begin(Intent::Read).await?;
        copy_table(&mut from, &mut to, "deployments", ["name", "revision", "record"]).await?;
        copy_table(&mut from, &mut to, "instances", ["id", "deployment", "record"]).await?;
        copy_table(&mut from, &mut to, "addresses", ["address", "deployment"]).await?;
        copy_table(&mut from, &mut to, "address_uses", ["instance", "address"]).await?;
        copy_table(&mut from, &mut to, "orphans", ["token", "record"]).await?;
        copy_table(&mut from, &mut to, "stemcells", ["cloud", "name", "version", "record"]).await?;
        from.commit().await?;
        to.commit().await
    }

    /// Copies the store to a new SQLite file that only its owner can read. The file appears only once it is whole.
    pub async fn export(&self, path: &Path) -> Result<(), Error> {
        let path = std::path::absolute(path)?;
        if fs_err::symlink_metadata(&path).is_ok() {
            return Err(Error::Exists(path));
        }
        let failed = |cause: std::io::Error| Error::Io(format!("cannot write {}: {cause}", path.display()));
        let folder = path.parent().unwrap_or(&path);
        let draft = tempfile::Builder::new().prefix(".vmuster-export-").tempfile_in(folder).map_err(failed)?;
        let draft = draft.into_temp_path();
        self.copy_to(&Location::File(draft.to_path_buf())).await?;
        draft.persist_noclobber(&path).map_err(|refusal| failed(refusal.error))?;
        Ok(vmuster_platform::sync_folder(folder)?)
    }
}

async fn copy_table<const COLUMNS: usize>(
    from: &mut Transaction<'_>,
    to: &mut Transaction<'_>,
    table: &str,
    columns: [&str; COLUMNS],
) -> Result<(), Error> {
    let columns = columns.join(", ");
    let rows = from.rows::<COLUMNS>(&format!("SELECT {columns} FROM {table}"), &[]).await?;
    to.for_rows(&format!("INSERT INTO {table} ({columns})"), &rows, "").await.map(drop)
}
