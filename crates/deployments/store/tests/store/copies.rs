use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions};
use vmuster_store::{Error, Location, Store};

use crate::formats::{FORMAT_1, mode};
use crate::{Place, instance};

/// Every value of every table, whatever tables there are.
async fn dump(path: &Path) -> Vec<Vec<String>> {
    let mut connection = SqliteConnectOptions::new().filename(path).connect().await.unwrap();
    let list = "SELECT 'SELECT json_array(' || group_concat(c.name) || ') FROM ' || t.name || ' ORDER BY 1' \
        FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name";
    let mut tables = Vec::new();
    for sql in sqlx::query_scalar::<_, String>(list).fetch_all(&mut connection).await.unwrap() {
        tables.push(sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap());
    }
    tables
}

#[tokio::test]
async fn a_store_goes_to_postgres_and_back_whole_and_overwrites_nothing() {
    let (file, server) = (Place::sqlite(), Place::postgres());
    file.execute(FORMAT_1).await;
    let original = Store::open(&file.location).await.unwrap();
    let many = (10..1500).map(|index| instance(index, index).into()).collect();
    original.lock("shop", "deploy").await.unwrap().write(many).await.unwrap();

    original.copy_to(&server.location).await.unwrap();
    let moved = Store::read(&server.location).await.unwrap().unwrap();
    assert_eq!(moved.id(), original.id());
    assert_eq!(moved.snapshot("shop").await.unwrap(), original.snapshot("shop").await.unwrap());
    let back = file.path().with_file_name("back.db");
    moved.export(&back).await.unwrap();
    let tables = dump(&back).await;
    assert!(tables.len() >= 7 && tables.iter().all(|rows| !rows.is_empty()));
    assert_eq!((tables, mode(&back)), (dump(file.path()).await, 0o600));

    let before = fs_err::read(&back).unwrap();
    assert!(matches!(moved.export(&back).await, Err(Error::Exists(_))));
    assert!(matches!(moved.copy_to(&Location::File(back.clone())).await, Err(Error::Occupied(_))));
    assert!(matches!(original.copy_to(&server.location).await, Err(Error::Occupied(_))));
    assert_eq!(fs_err::read(&back).unwrap(), before);
}
