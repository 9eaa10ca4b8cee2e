//! The store, through its public interface, on both databases.

/// Makes a test for each database out of each function that takes a [`Place`].
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(&crate::Place::sqlite()).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$test(&crate::Place::postgres()).await;
            }
        }
    )+};
}

mod copies;
mod formats;
mod locks;
mod postgres;
mod writes;

use std::path::Path;

use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use tempfile::TempDir;
use uuid::Uuid;
use vmuster_planner::{Address, Instance};
use vmuster_store::{Deployment, Location, Lock, Store};
use vmuster_testkit::Postgres;

/// Where there is no store yet.
struct Place {
    location: Location,
    server: Option<Postgres>,
    folder: TempDir,
}

impl Place {
    /// A path that needs care in a URL, in a folder that does not exist yet.
    fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { location: Location::File(folder.path().join("R&D 100%/state?mode=ro#é.db")), server: None, folder }
    }

    fn postgres() -> Self {
        let server = start_postgres();
        Self { location: Location::from_url(&server.url()).unwrap(), server: Some(server), ..Self::sqlite() }
    }

    fn path(&self) -> &Path {
        let Location::File(path) = &self.location else { panic!("it is a server") };
        path
    }

    async fn open(&self) -> Store {
        Store::open(&self.location).await.unwrap()
    }

    async fn read(&self) -> Option<Store> {
        Store::read(&self.location).await.unwrap()
    }

    /// Runs SQL behind the store's back.
    async fn execute(&self, sql: &'static str) {
        if let Some(server) = &self.server {
            server.sql(sql).unwrap();
            return;
        }
        fs_err::create_dir_all(self.path().parent().unwrap()).unwrap();
        let options = SqliteConnectOptions::new().filename(self.path()).create_if_missing(true);
        sqlx::raw_sql(sql).execute(&mut options.connect().await.unwrap()).await.unwrap();
    }
}

fn start_postgres() -> Postgres {
    Postgres::start(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("..")).unwrap()
}

async fn add_deployment(store: &Store, name: &str) -> Lock {
    let lock = store.lock(name, "deploy").await.unwrap();
    lock.write(vec![Deployment { name: name.into(), ..Deployment::default() }.into()]).await.unwrap();
    lock
}

/// It holds the address of this number.
fn instance(index: u32, address: u32) -> Instance {
    let addresses = vec![Address { network: "net".into(), ip: address.to_be_bytes().into() }];
    Instance { id: Uuid::new_v4(), group: "web".into(), index, addresses, ..Instance::default() }
}
