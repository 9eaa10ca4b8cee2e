//! Tables in a pipe, as on a terminal, and in JSON.

use anyhow::Result;
use serde_json::{Value, json};

use crate::site::{DEPLOY, Site, assert_has};

#[test]
fn tables_have_the_columns_of_the_bosh_cli() -> Result<()> {
    let site = Site::deployed()?;
    for (command, columns) in [
        ("vms", "Instance, Process State, AZ, IPs, VM CID, VM Type, Active, Stemcell"),
        ("instances", "Instance, Process State, AZ, IPs, Deployment"),
        (
            "is -i",
            "Instance, Process State, AZ, IPs, Deployment, State, VM CID, VM Type, Disk CIDs, Agent ID, Index, Bootstrap, Ignore",
        ),
        ("disks", "Disk CID, Size, Deployment, Instance, AZ, Orphaned At"),
        ("deployments", "Name, Release(s), Stemcell(s), Team(s), Cloud"),
    ] {
        let piped = site.run(command)?;
        let header: Vec<_> = piped.stderr.lines().last().unwrap_or_default().split('\t').map(str::trim).collect();
        assert_eq!(header.join(", "), columns);
        assert!(!piped.stdout.is_empty() && piped.stdout.lines().all(|row| row.split('\t').count() == header.len()));
    }
    assert!(site.rows("vms --cloud-properties")?.iter().all(|row| row["cloud_properties"].contains("size: s")));
    Ok(())
}

#[test]
fn one_table_takes_three_forms() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[("instances: 3", "instances: 1")])?;
    assert_eq!(site.run("--column az vms --column IPs")?.stdout, "z1\t10.0.0.2\n");
    assert_eq!(
        site.run("vms --tty --column az --column ips")?.stdout,
        "Deployment 'shop'\n\nAZ  IPs\nz1  10.0.0.2\n\n1 vm\n\n"
    );
    let table =
        json!({ "Content": "vms", "Header": { "vm_cid": "VM CID" }, "Rows": [{ "vm_cid": "vm-1" }], "Notes": [] });
    assert_eq!(
        serde_json::from_str::<Value>(&site.run("vms --json --column vm_cid")?.stdout)?,
        json!({ "Tables": [table], "Blocks": [], "Lines": ["Succeeded"] })
    );
    assert_has(&site.refusal("vms --column zone")?, &["no column `zone`", "process_state, az"]);
    Ok(())
}

#[test]
fn json_is_one_document_whatever_happens() -> Result<()> {
    let site = Site::new()?;
    for (status, line, part) in [
        (1, "deploy none.yml", "none.yml"),
        (1, DEPLOY.trim_end_matches("-n"), "pass `-n`"),
        (0, DEPLOY, "Plan: 3 to create."),
        (0, "-d shop manifest", "name: shop"),
        (1, "-d shoq vms", "did you mean `shop`"),
        (1, "-d shoq disks", "did you mean `shop`"),
        (1, "recreate", "pass `-d NAME`"),
    ] {
        let report: Value = serde_json::from_str(&site.ending(status, &format!("--json {line}"))?.stdout)?;
        assert_has(&report.to_string(), &[part, if status == 0 { "\"Succeeded\"]" } else { "\"Failed\"]" }]);
    }
    Ok(())
}

#[test]
fn a_deploy_goes_on_when_its_reader_has_gone() -> Result<()> {
    let site = Site::new()?;
    let (reader, writer) = std::io::pipe()?;
    drop(reader);
    assert!(site.command(DEPLOY).stdout(writer.try_clone()?).stderr(writer).status()?.success());
    assert_eq!(site.cpi.vms().len(), 3);
    site.assert_in_step()
}
