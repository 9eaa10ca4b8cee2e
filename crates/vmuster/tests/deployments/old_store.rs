//! The stores that earlier releases wrote, under today's commands.

use anyhow::Result;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions};

use crate::site::{DEPLOY, Site, assert_has, column};

const FORMAT_1: [&str; 2] = [
    include_str!("../../../deployments/store/tests/store/format-1.sql"),
    include_str!("../../../deployments/store/tests/store/format-1-optional.sql"),
];

#[test]
fn a_store_of_format_1_is_listed_copied_and_changed() -> Result<()> {
    let site = Site::new()?;
    site.write("state/state.db", "")?;
    let sql = FORMAT_1.concat().replace("/opt/cpi", &site.cpi.path().to_string_lossy());
    tokio::runtime::Runtime::new()?.block_on(async {
        let mut connection = SqliteConnectOptions::new().filename(site.state()).connect().await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await
    })?;

    assert_eq!(column(&site.rows("deployments")?, "name"), ["remote", "shop"]);
    assert_eq!(site.column("ips")?, ["10.0.1.2\n192.0.2.9\n203.0.113.7", "fd00::2", "10.0.1.3"]);
    assert_eq!(column(&site.rows("disks")?, "disk_cid"), ["disk-30", "disk-31", "disk-32", "disk-33", "disk-35"]);
    assert_eq!(column(&site.rows("stemcells")?, "cid"), ["stemcell-1"]);
    assert_eq!(site.run("-d shop cloud-config")?.stdout, "azs: []\n");
    assert_has(&site.ending(1, "-d shop cloud-check --report")?.stdout, &["missing_vm", "vm-21", "disk-32"]);
    site.run("state export copy.db")?;
    assert_has(&site.run("-n -d remote delete-deployment --force")?.stderr, &["a VM may have leaked"]);

    // Its VMs and disks are in no cloud, and its addresses are taken until it is deleted.
    site.edit(&[
        ("name: shop", "name: new"),
        ("z1, range: 10.0.0.0/29, gateway: 10.0.0.1", "z2, range: 10.2.0.0/29, gateway: 10.2.0.1"),
    ])?;
    let plan = || site.run(&format!("{DEPLOY} --dry-run")).map(|outcome| outcome.stdout);
    assert!(!plan()?.contains("  10.0.1.2"));
    site.run("-d shop unignore web/index=0")?;
    site.run("-n -d shop delete-deployment")?;
    assert_has(&plan()?, &["  10.0.1.2"]);
    site.run(&format!("-n delete-disk {}", column(&site.rows("disks --orphaned")?, "disk_cid").join(" ")))?;
    site.assert_in_step()
}
