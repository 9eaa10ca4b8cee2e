use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use vmuster_store::{Error, Store};

use crate::{Place, add_deployment};

/// Never edited: every later release must open it.
pub(crate) const FORMAT_1: &str = concat!(include_str!("format-1.sql"), include_str!("format-1-optional.sql"));

pub(crate) fn mode(path: &Path) -> u32 {
    fs_err::metadata(path).unwrap().permissions().mode() & 0o777
}

async fn a_store_of_format_1_opens_whole(place: &Place) {
    place.execute(FORMAT_1).await;
    let documents = FORMAT_1.lines().filter_map(|line| Some(&line[line.find("'{")? + 1..=line.rfind("}'")?]));
    let stored: Vec<Value> = documents.map(|document| serde_json::from_str(document).unwrap()).collect();

    for store in [place.read().await.unwrap(), place.open().await] {
        assert_eq!(store.id().to_string(), "00000000-0000-4000-8000-000000000001");
        let shop = store.snapshot("shop").await.unwrap();
        let mut read = vec![json!(shop.deployment)];
        read.extend(shop.instances.iter().map(|instance| json!(instance)));
        read.extend(store.orphans().await.unwrap().iter().map(|orphan| json!(orphan)));
        read.extend(store.stemcells().await.unwrap().iter().map(|stemcell| json!(stemcell)));
        read.push(json!(store.snapshot("remote").await.unwrap().deployment));
        assert_eq!(read, stored);

        let held = store.snapshot("other").await.unwrap().held_elsewhere;
        let recorded = shop.instances.iter().flat_map(vmuster_planner::Instance::held_addresses);
        assert_eq!(held, recorded.map(|address| (address, "shop".into())).collect());
    }
    let store = place.open().await;
    let (shop, mut stemcells) = (store.snapshot("shop").await.unwrap(), store.stemcells().await.unwrap());
    store
        .lock("shop", "deploy")
        .await
        .unwrap()
        .write(shop.instances.iter().cloned().map(Into::into).collect())
        .await
        .unwrap();
    stemcells[0].cid = "uploaded-again".into();
    store.save_stemcell(&stemcells[0]).await.unwrap();
    assert_eq!(
        (store.snapshot("shop").await.unwrap().instances, store.stemcells().await.unwrap()),
        (shop.instances, stemcells)
    );
}

#[tokio::test]
async fn a_file_that_is_not_ours_to_use_is_refused_and_left_alone() {
    let place = Place::sqlite();
    let path = place.path().to_owned();
    let refuse = async |part: &str| {
        let before = (fs_err::read(&path).unwrap(), mode(&path));
        for error in [Store::open(&place.location).await.unwrap_err(), Store::read(&place.location).await.unwrap_err()]
        {
            assert!(error.to_string().contains(part) && error.hint().is_some(), "{error}");
        }
        assert_eq!((fs_err::read(&path).unwrap(), mode(&path)), before);
        fs_err::remove_file(&path).unwrap();
    };
    place.execute(FORMAT_1).await;
    place.execute("UPDATE store SET format = 999").await;
    refuse("written by a newer vmuster").await;
    place.execute("CREATE TABLE bookmarks (url TEXT)").await;
    refuse("some other program").await;
    place.execute("CREATE TABLE store (address TEXT)").await;
    refuse("some other program").await;
    fs_err::write(&path, "name: a manifest\n").unwrap();
    refuse("not a database").await;
}

async fn a_damaged_record_is_named_and_not_quoted(place: &Place) {
    place.execute(FORMAT_1).await;
    place.execute(r#"UPDATE deployments SET record = '{"vms_only": "hunter2"}'"#).await;
    let error = place.open().await.snapshot("shop").await.unwrap_err().to_string();
    assert!(error.contains("damaged record of deployment shop") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
async fn a_database_that_is_not_ours_to_use_is_refused() {
    let place = Place::postgres();
    place.execute("CREATE TABLE bookmarks (url TEXT)").await;
    assert!(matches!(Store::open(&place.location).await, Err(Error::Foreign(_))));
    place.execute("DROP TABLE bookmarks").await;
    place.open().await;
    place.execute("UPDATE store SET format = 999").await;
    assert!(matches!(Store::open(&place.location).await, Err(Error::Newer { .. })));
}

#[tokio::test]
async fn only_its_owner_can_read_a_store() {
    let place = Place::sqlite();
    let path = place.path().to_owned();
    let id = place.open().await.id();
    assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700));
    fs_err::set_permissions(&path, std::fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!((place.open().await.id(), mode(&path)), (id, 0o600));
}

async fn reading_creates_and_changes_nothing(place: &Place) {
    assert!(place.read().await.is_none());
    assert_eq!(fs_err::read_dir(place.folder.path()).unwrap().count(), 0);

    place.execute(FORMAT_1).await;
    let files = || {
        let path = place.server.is_none().then(|| place.path())?;
        Some((fs_err::read(path).unwrap(), fs_err::read_dir(path.parent().unwrap()).unwrap().count()))
    };
    let before = files();
    let reader = place.read().await.unwrap();
    let stemcells = reader.stemcells().await.unwrap();
    assert!(matches!(reader.save_stemcell(&stemcells[0]).await, Err(Error::Database(_))));
    assert_eq!(files(), before);

    add_deployment(&place.open().await, "later").await;
    assert_eq!(reader.deployments().await.unwrap().len(), 3);
}

on_both_databases!(
    a_store_of_format_1_opens_whole,
    a_damaged_record_is_named_and_not_quoted,
    reading_creates_and_changes_nothing,
);
