//! One group across availability zones, story by story.

use anyhow::Result;
use serde_json::json;

use crate::site::{DEPLOY, NO_DISKS, SHOP, Site, assert_has};

/// The errors for a manifest with these edits, which must leave nothing behind.
fn errors(edits: &[(&str, &str)]) -> Result<String> {
    let site = Site::new()?;
    site.edit(edits)?;
    let errors = site.refusal(DEPLOY)?;
    assert!(!site.path("state").exists());
    assert_eq!(errors.matches("error: ").count(), errors.matches("hint: ").count(), "{errors}");
    Ok(errors)
}

#[test]
fn zones_are_listed_by_name_and_their_cloud_properties_default_to_none() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[(", cloud_properties: {rack: b}", "")])?;
    assert_eq!(site.column("az")?, ["z1", "z2", "z1"]);
    assert_eq!(site.cpi.vms()[&site.column("vm_cid")?[1]]["cloud_properties"], json!({ "size": "s" }));
    Ok(())
}

#[test]
fn a_zone_needs_a_name_that_is_text_and_cloud_properties_that_are_a_map() -> Result<()> {
    assert_has(&errors(&[("{name: z2, ", "{")])?, &["`name`", "shop.yml:4:"]);
    assert_has(&errors(&[("{name: z2, ", "{name: [z2], ")])?, &["`name`", "shop.yml:4:"]);
    assert_has(&errors(&[("{rack: b}", "[b]")])?, &["`cloud_properties`", "map", "shop.yml:4:"]);
    Ok(())
}

#[test]
fn two_zones_cannot_share_a_name() -> Result<()> {
    assert_has(&errors(&[("networks:\n", "- {name: z1}\nnetworks:\n")])?, &["`z1`", "shop.yml:5:"]);
    Ok(())
}

#[test]
fn a_subnet_cannot_be_in_an_unknown_zone() -> Result<()> {
    let errors = errors(&[("z1, range: 10.0.1.0", "z7, range: 10.0.1.0")])?;
    assert_has(&errors, &["unknown", "`z7`", "shop.yml:10:"]);
    Ok(())
}

#[test]
fn a_group_cannot_be_in_an_unknown_zone() -> Result<()> {
    assert_has(&errors(&[("[z1, z2]", "[z1, z7]")])?, &["unknown", "`z7`", "shop.yml:22:"]);
    Ok(())
}

#[test]
fn a_group_needs_a_subnet_in_each_of_its_zones() -> Result<()> {
    let errors = errors(&[("availability_zone: z2", "availability_zone: z1")])?;
    assert_has(&errors, &["`private`", "no subnet", "z2", "shop.yml:22:"]);
    Ok(())
}

#[test]
fn tabs_a_document_end_and_an_undefined_network_are_reported_together() -> Result<()> {
    let errors = errors(&[
        ("{name: tiny, version: latest}", "\n  \tname: tiny\n  \tversion: latest"),
        ("jobs:", "...\njobs:"),
        ("network: private", "network: default"),
    ])?;
    assert_has(&errors, &["a tab", "shop.yml:15:", "`...`", "shop.yml:21:", "network `default`", "shop.yml:17:"]);
    Ok(())
}

#[test]
fn a_vm_gets_the_cloud_properties_of_its_zone_under_those_of_its_pool() -> Result<()> {
    let site = Site::deployed()?;
    let vms = site.cpi.vms();
    let properties: Vec<_> = site.column("vm_cid")?.iter().map(|cid| vms[cid]["cloud_properties"].clone()).collect();
    assert_eq!(properties, ["a", "b", "a"].map(|rack| json!({ "rack": rack, "size": "s" })));
    Ok(())
}

#[test]
fn a_vm_gets_its_address_from_the_subnets_of_its_zone_in_order() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[("instances: 3", "instances: 11"), NO_DISKS])?;
    let (instances, vms) = (site.instances()?, site.cpi.vms());
    let in_zone = |zone: &str| -> Vec<String> {
        let networks = instances.iter().filter(|row| row["az"] == zone).map(|row| {
            let network = &vms[&row["vm_cid"]]["networks"]["private"];
            assert_eq!(network["ip"], row["ips"]);
            format!("{} on {}", row["ips"], network["cloud_properties"]["vlan"])
        });
        networks.collect()
    };
    assert_eq!(in_zone("z1")[3..], ["10.0.0.5 on 10", "10.0.0.6 on 10", "10.0.1.2 on 11"]);
    assert_eq!(in_zone("z2"), [2, 3, 4, 5, 6].map(|host| format!("10.1.0.{host} on 20")));
    Ok(())
}

#[test]
fn a_group_without_zones_takes_those_of_its_network() -> Result<()> {
    let site = Site::new()?;
    site.deploy(&[("  availability_zones: [z1, z2]\n", "")])?;
    assert_eq!(site.column("az")?, ["z1", "z2", "z1"]);
    Ok(())
}

#[test]
fn ids_outlast_scaling_and_a_lost_zone_passes_on_the_bootstrap() -> Result<()> {
    let site = Site::deployed()?;
    let first = site.instances()?;
    site.deploy(&[("instances: 3", "instances: 4")])?;
    assert_eq!(site.instances()?[..3], first);
    assert_eq!(site.column("bootstrap")?, ["true", "false", "false", "false"]);

    site.deploy(&[("[z1, z2]", "[z2]")])?;
    assert_eq!(site.column("instance")?[0], first[1]["instance"]);
    assert_eq!(site.column("index")?, ["1", "3", "4"]);
    assert_eq!(site.column("bootstrap")?, ["true", "false", "false"]);
    site.assert_in_step()
}

#[test]
fn templates_know_their_zone_id_and_bootstrap() -> Result<()> {
    let site = Site::deployed()?;
    site.write("shop.yml", format!("{SHOP}releases: [{{name: shop, version: latest}}]\n"))?;
    site.write("release/config/final.yml", "name: shop\n")?;
    site.write("release/jobs/web/spec", "name: web\ntemplates: {me.erb: config/me}\n")?;
    let template =
        "<%= [spec.availability_zone, spec.az, spec.az_index, spec.bootstrap, spec.name + '/' + spec.id] * ' ' %>";
    site.write("release/jobs/web/templates/me.erb", template)?;
    site.run("render shop.yml --release release")?;

    let expected = ["z1 z1 0 true", "z2 z2 0 false", "z1 z1 1 false"];
    for (index, (facts, name)) in expected.iter().zip(site.column("instance")?).enumerate() {
        let rendered = fs_err::read_to_string(site.path(format!("rendered/web/{index}/web/config/me")))?;
        assert_eq!(rendered, format!("{facts} {name}"));
    }
    assert_has(&site.refusal("render shop.yml --release release")?, &["rendered is not empty"]);
    Ok(())
}
