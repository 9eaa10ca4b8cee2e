use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use vmuster_store::{Error, Store};

use crate::{add_deployment, fresh_path, instance};

const HOLDER: &str = "VMUSTER_TEST_LOCK_HOLDER";

#[tokio::test]
async fn a_lock_names_its_holder_and_goes_with_it() {
    // The test runs itself as the holder, which waits until it is killed or its input ends.
    if let Some(path) = std::env::var_os(HOLDER) {
        let store = Store::open(Path::new(&path)).await.unwrap();
        let _lock = add_deployment(&store, "shop").await;
        eprintln!("locked");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let (_folder, path) = fresh_path();
    let mut holder = Command::new(std::env::current_exe().unwrap());
    holder.args(["a_lock_names_its_holder", "--nocapture"]).env(HOLDER, &path);
    let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let store = Store::open(&path).await.unwrap();
    assert_eq!(BufReader::new(holder.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "locked");

    let refusal = store.lock("shop", "stop").unwrap_err().to_string();
    let expected = format!("deployment `shop` is locked by `vmuster deploy` (process {}, since ", holder.id());
    assert!(refusal.starts_with(&expected), "{refusal}");
    store.lock("other", "deploy").unwrap();

    holder.kill().unwrap();
    holder.wait().unwrap();
    store.lock("shop", "stop").unwrap();
    assert_eq!(store.deployments().await.unwrap()[0].name, "shop");
}

#[tokio::test]
async fn a_plan_made_before_another_write_is_stale() {
    let (_folder, path) = fresh_path();
    let store = Store::open(&path).await.unwrap();
    let lock = add_deployment(&store, "shop").await;
    assert!(matches!(lock.confirm(None).await, Err(Error::Changed(_))));

    let revision = store.snapshot("shop").await.unwrap().revision;
    add_deployment(&store, "other").await;
    lock.confirm(revision.as_deref()).await.unwrap();
    lock.write(vec![instance(0, 1).into()]).await.unwrap();
    assert!(matches!(lock.confirm(revision.as_deref()).await, Err(Error::Changed(_))));
}
