//! The store, through its public interface and its file.

mod formats;
mod locks;
mod writes;

use std::path::PathBuf;

use tempfile::TempDir;
use uuid::Uuid;
use vmuster_planner::{Address, Instance};
use vmuster_store::{Deployment, Lock, Store};

/// A path that needs care in a URL, in a folder that does not exist yet.
fn fresh_path() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("R&D 100%/state?mode=ro#é.db");
    (folder, path)
}

async fn add_deployment(store: &Store, name: &str) -> Lock {
    let lock = store.lock(name, "deploy").unwrap();
    lock.write(vec![Deployment { name: name.into(), ..Deployment::default() }.into()]).await.unwrap();
    lock
}

/// It holds the address of this number.
fn instance(index: u32, address: u32) -> Instance {
    let addresses = vec![Address { network: "net".into(), ip: address.to_be_bytes().into() }];
    Instance { id: Uuid::new_v4(), group: "web".into(), index, addresses, ..Instance::default() }
}
