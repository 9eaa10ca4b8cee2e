//! What only a server can do: other users' connections, sessions that end, and TLS.

use std::time::Duration;

use vmuster_store::{Error, Location, Store};
use vmuster_testkit::Postgres;

use crate::{add_deployment, instance, start_postgres};

async fn open(url: &str) -> Result<Store, Error> {
    Store::open(&Location::from_url(url)?).await
}

#[tokio::test]
async fn a_holder_that_lost_its_lock_can_write_nothing_more() {
    let server = start_postgres();
    let store = open(&server.url()).await.unwrap();
    let (lost, orphans) = (add_deployment(&store, "shop").await, store.lock_orphans("delete-disk").await.unwrap());
    server
        .sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'vmuster'")
        .unwrap();

    let heir = store.lock("shop", "deploy").await.unwrap();
    assert!(matches!(lost.write(vec![instance(0, 1).into()]).await, Err(Error::LockLost(_))));
    drop(heir);
    assert!(matches!(lost.write(vec![instance(0, 1).into()]).await, Err(Error::LockLost(_))));
    assert!(matches!(orphans.forget(uuid::Uuid::nil()).await, Err(Error::LockLost(_))));
    assert_eq!(store.snapshot("shop").await.unwrap().instances, []);
}

#[tokio::test]
async fn a_lock_outlasts_its_lease_until_its_holder_falls_silent() {
    let server = start_postgres();
    let store = open(&format!("{}&lease=5", server.url())).await.unwrap();
    let lock = add_deployment(&store, "shop").await;
    tokio::time::sleep(Duration::from_secs(7)).await;
    lock.write(vec![instance(0, 1).into()]).await.unwrap();

    // This blocks the runtime's only thread. The socket stays open and silent, as that of a vanished machine does.
    let timed_out = || Ok(server.log()?.contains("idle-session timeout").then_some(()));
    vmuster_testkit::wait_for("the lease to end", timed_out).unwrap();
    let _heir = open(&server.url()).await.unwrap().lock("shop", "stop").await.unwrap();
    assert!(matches!(lock.write(vec![instance(1, 2).into()]).await, Err(Error::LockLost(_))));
}

#[tokio::test]
async fn the_server_is_verified_and_the_password_is_not_shown() {
    let server = start_postgres();
    let (url, authority) = (server.url(), server.authority());
    let trusting = format!("{url}&sslrootcert={}", authority.display());
    for (url, part) in [
        (format!("{url}&sslmode=verify-full"), "UnknownIssuer"),
        (format!("{trusting}&host=localhost&hostaddr=127.0.0.1"), "not valid for name"),
        (url.replace(Postgres::PASSWORD, &Postgres::PASSWORD.repeat(2)), "password authentication failed"),
        (format!("{url}&dbname=other"), "\"other\" does not exist"),
    ] {
        let error = open(&url).await.unwrap_err();
        assert!(error.to_string().contains(part) && !format!("{error:?}").contains(Postgres::PASSWORD), "{error}");
    }
    for (name, url, is_encrypted) in [
        ("trusting", trusting, "t"),
        ("default", url.clone(), "t"),
        ("plain", format!("{url}&sslmode=disable"), "f"),
        ("socket", format!("{url}&host={}", server.socket().display()), "f"),
    ] {
        let store = open(&format!("{url}&application_name={name}")).await.unwrap();
        let ask =
            format!("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'");
        assert_eq!(server.sql(&ask).unwrap(), is_encrypted, "{name}");
        assert!(!format!("{:?}", store.lock(name, "deploy").await.unwrap()).contains(Postgres::PASSWORD));
    }
}
