//! What `deploy` and `upload-stemcell` say to a CPI.

use anyhow::Result;
use serde_json::json;
use vmuster_test_cpi::Effect;
use vmuster_testkit::wait_for;

use crate::site::{DEPLOY, NO_DISKS, Site, assert_has, column};

#[test]
fn both_protocols_take_a_deployment_through_its_life() -> Result<()> {
    for (theirs, option, spoken) in [(1, "", 1), (2, "", 2), (2, "--cloud-option api_version=1", 1)] {
        let site = Site::speaking(theirs)?;
        site.edit(&[
            ("resource_pools:", "- {name: open, type: dynamic, subnets: [{azs: [z1, z2]}]}\nresource_pools:"),
            ("[{name: private}]", "[{name: private, default: [dns, gateway]}, {name: open}]"),
            ("instances: 3", "instances: 1"),
        ])?;
        site.run(&format!("{DEPLOY} {option}"))?;
        site.run("-n -d shop recreate")?;
        assert_eq!(site.column("ips")?, [if spoken == 2 { "10.0.0.2\n100.64.0.2" } else { "10.0.0.2" }]);
        site.assert_in_step()?;
        site.run("-n -d shop delete-deployment")?;
        site.run("-n delete-disk disk-1")?;
        assert!(site.cpi.vms().is_empty() && site.cpi.disks().is_empty());

        let calls = site.cpi.calls();
        assert!(calls.iter().all(|call| call.api_version == (call.method != "info").then_some(spoken)));
        assert!(calls.iter().all(|call| call.context["director_uuid"] == calls[0].context["director_uuid"]));
    }
    Ok(())
}

#[test]
fn the_vms_of_all_zones_are_asked_for_at_once() -> Result<()> {
    let site = Site::new()?;
    site.edit(&[("instances: 3", "instances: 6"), NO_DISKS])?;
    (0..6).for_each(|_| site.cpi.on("create_vm", Effect::HoldBefore));
    let deploy = site.start(DEPLOY)?;
    wait_for("six calls at once", || Ok((site.cpi.held() == 6).then_some(())))?;
    site.cpi.release();
    deploy.wait()?.success()?;
    site.assert_in_step()
}

#[test]
fn a_call_that_hangs_is_stopped_and_the_next_run_says_what_may_have_leaked() -> Result<()> {
    let site = Site::new()?;
    site.edit(&[("instances: 3", "instances: 1")])?;
    site.cpi.on("create_vm", Effect::HoldBefore);
    // On a loaded machine, `info` can be the call that takes too long.
    let stopped = wait_for("`create_vm` to be reached", || {
        let outcome = site.ending(1, &format!("{DEPLOY} --cloud-option timeout=1"))?;
        Ok((site.count("create_vm") > 0).then_some(outcome))
    })?;
    assert_has(&stopped.stderr, &["`create_vm` did not answer within 1 s"]);
    let resumed = site.run(&format!("{DEPLOY} --cloud-option timeout="))?;
    assert_has(&resumed.stderr, &["a VM may have leaked", "10.0.0.2"]);
    site.assert_in_step()
}

#[test]
fn what_a_dying_cpi_may_have_made_is_reported_until_the_user_has_seen_to_it() -> Result<()> {
    let site = Site::new()?;
    site.edit(&[("instances: 3", "instances: 1")])?;
    site.cpi.on("create_vm", Effect::Die);
    site.ending(1, DEPLOY)?;
    let agent_id = site.cpi.vms()["vm-1"]["agent_id"].to_string().replace('"', "");
    for _ in 0..2 {
        assert_has(&site.ending(1, DEPLOY)?.stderr, &["a VM may have leaked", &agent_id, "is in use"]);
    }

    site.cpi.lose("vm-1");
    site.run("-n -d shop cloud-check --auto")?;
    assert_has(&site.ending(1, "-d shop cloud-check --report")?.stdout, &["possible_leak", &agent_id]);
    site.run("-n -d shop cloud-check --resolution forget_leak")?;
    assert!(!site.run(DEPLOY)?.stderr.contains("leaked"));
    site.assert_in_step()
}

#[test]
fn changed_tags_reach_the_vms_that_stay_though_the_first_try_fails() -> Result<()> {
    let site = Site::deployed()?;
    site.edit(&[("name: shop", "name: shop\ntags: {team: db}")])?;
    assert_has(&site.refusal(DEPLOY.trim_end_matches("-n"))?, &["pass `-n`"]);
    site.cpi.on("set_vm_metadata", Effect::fail("later"));
    site.ending(1, DEPLOY)?;
    assert_has(&site.run(DEPLOY)?.stdout, &["The VMs of web get its new tags."]);
    assert!(site.cpi.vms().values().chain(site.cpi.disks().values()).all(|it| it["metadata"]["team"] == "db"));
    assert_eq!((&*site.run(DEPLOY)?.stdout, site.count("create_vm")), ("Plan: no instance changes.\n", 3));
    Ok(())
}

#[test]
fn vms_that_move_to_another_group_get_its_tags() -> Result<()> {
    let site = Site::deployed()?;
    site.deploy(&[("- name: web\n", "- name: api\n  migrated_from: [{name: web}]\n  tags: {team: db}\n")])?;
    assert_eq!(site.count("create_vm"), 3);
    assert!(site.cpi.vms().values().all(|vm| vm["metadata"]["team"] == "db"));
    Ok(())
}

#[test]
fn what_a_cpi_cannot_do_is_refused_before_anything_is_made() -> Result<()> {
    let site = Site::new()?;
    for (flags, error) in [
        ("--cloud cpi:cloud/cpi --image i", "`--vms-only`"),
        ("--cloud cpi:cloud/cpi --vms-only", "no image for the stemcell `tiny`"),
        ("--cloud cpi:cloud/cpi --vms-only --image tin=i", "did you mean `tiny`"),
        ("--cloud cpi:cloud/cpi --vms-only --image i --cloud-option tiemout=9", "no cloud option `tiemout`"),
        ("--cloud cpi:cloud/cpi --vms-only --image i --cloud-option env=UNSET", "UNSET, which is not set"),
        ("--cloud cpi:shop.yml --vms-only --image i", "shop.yml is not an executable file"),
        ("--cloud aws --vms-only --image i", "`aws` is not a cloud"),
    ] {
        assert_has(&site.refusal(&format!("-n deploy shop.yml {flags}"))?, &[error]);
    }
    assert!(!site.path("state").exists());
    assert_has(&site.run(&format!("{DEPLOY} --cloud-option tiemout="))?.stderr, &["no remembered cloud option"]);
    assert_eq!(site.refusal("-d shop ssh -c true")?.matches("no way into its VMs").count(), 1);
    Ok(())
}

#[test]
fn a_stemcell_is_uploaded_once_and_a_deploy_takes_the_latest() -> Result<()> {
    let site = Site::new()?;
    let upload = |version: &str, flags: &str| {
        let description = format!("{{name: tiny, version: '{version}', api_version: 3, cloud_properties: {{a: 1}}}}");
        site.write("tiny.tgz", vmuster_tarball::pack(&[("stemcell.MF", description.as_bytes()), ("image", b"bits")])?)?;
        Ok::<_, anyhow::Error>(site.run(&format!("upload-stemcell tiny.tgz --cloud cpi:cloud/cpi {flags}"))?.stdout)
    };
    assert_has(&site.refusal("upload-stemcell shop.yml --cloud cpi:cloud/cpi")?, &["cannot read this stemcell"]);
    assert_has(&site.refusal("upload-stemcell tiny.tgz")?, &["--cloud cpi:PATH"]);
    assert!(!site.path("state").exists());
    assert_eq!(upload("1.10", "")?, "The stemcell tiny/1.10 is uploaded, as stemcell-1.\n");
    assert_has(&upload("1.10", "")?, &["was uploaded before"]);
    upload("1.9", "")?;
    upload("1.9", "--fix")?;
    let mut cids = column(&site.rows("stemcells")?, "cid");
    cids.sort();
    assert_eq!(cids, ["stemcell-1", "stemcell-3"]);
    assert_eq!(site.cpi.stemcells()["stemcell-1"], json!({ "size": 4, "cloud_properties": { "a": 1 } }));

    site.run("-n deploy shop.yml --cloud cpi:cloud/cpi --vms-only")?;
    let creation = site.cpi.calls().into_iter().find(|call| call.method == "create_vm");
    let asked = creation.map(|call| json!([call.arguments[1], call.context["vm"]["stemcell"]["api_version"]]));
    assert_eq!(asked, Some(json!(["stemcell-1", 3])));
    Ok(())
}
