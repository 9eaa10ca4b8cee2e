use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use vmuster_store::{Error, Location, Store};
use vmuster_testkit::Postgres;

use crate::{Place, add_deployment, instance};

const HOLDER: &str = "VMUSTER_TEST_LOCK_HOLDER";

/// Another test runs this as the holder, which waits until it is killed or its input ends.
#[tokio::test]
async fn holder() {
    let place = Place::sqlite();
    let is_asked = std::env::var_os(HOLDER).is_some();
    let location = if is_asked { Location::from_environment().unwrap() } else { place.location.clone() };
    let store = Store::open(&location).await.unwrap();
    let _lock = add_deployment(&store, "shop").await;
    assert!(matches!(store.lock("shop", "stop").await, Err(Error::Locked { .. })));
    if is_asked {
        drop(place);
        eprintln!("locked");
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }
}

async fn a_lock_names_its_holder_and_goes_with_it(place: &Place) {
    let state = place.server.as_ref().map_or_else(|| place.location.to_string(), Postgres::url);
    let mut holder = Command::new(std::env::current_exe().unwrap());
    holder.args(["--exact", "locks::holder", "--nocapture"]).env(HOLDER, "yes").env("VMUSTER_STATE", state);
    let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let store = place.open().await;
    assert_eq!(BufReader::new(holder.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "locked");

    let refusal = store.lock("shop", "stop").await.unwrap_err().to_string();
    let who = format!("{} on {}", whoami::username().unwrap_or("an unknown user".into()), whoami::hostname().unwrap());
    let expected = format!("deployment `shop` is locked by `vmuster deploy` ({who}, process {}, since ", holder.id());
    assert!(refusal.starts_with(&expected), "{refusal}");
    store.lock("other", "deploy").await.unwrap();

    holder.kill().unwrap();
    holder.wait().unwrap();
    store.lock("shop", "stop").await.unwrap();
    assert_eq!(store.deployments().await.unwrap()[0].name, "shop");
}

async fn a_plan_made_before_another_write_is_stale(place: &Place) {
    let store = place.open().await;
    let lock = add_deployment(&store, "shop").await;
    assert!(matches!(lock.confirm(None).await, Err(Error::Changed(_))));

    let revision = store.snapshot("shop").await.unwrap().revision;
    add_deployment(&store, "other").await;
    lock.confirm(revision.as_deref()).await.unwrap();
    lock.write(vec![instance(0, 1).into()]).await.unwrap();
    assert!(matches!(lock.confirm(revision.as_deref()).await, Err(Error::Changed(_))));
}

on_both_databases!(a_lock_names_its_holder_and_goes_with_it, a_plan_made_before_another_write_is_stale,);
