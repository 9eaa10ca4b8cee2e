//! Several people, each with a home of their own, who share one store and one cloud.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use vmuster_test_cpi::Effect;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::{Postgres, wait_for};

use crate::site::{DEPLOY, SHOP, Site, assert_has, column};

fn start_postgres() -> Result<Postgres> {
    Postgres::start(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."))
}

fn site_on(state: &str) -> Result<Site> {
    let mut site = Site::new()?;
    site.operator.variables.insert("VMUSTER_STATE".into(), state.into());
    Ok(site)
}

/// Someone else, whose `shop.yml` has this name and wants the same addresses as everyone's.
fn colleague(state: &str, name: &str) -> Result<Operator> {
    let mut operator = Operator::new(env!("CARGO_BIN_EXE_vmuster"))?;
    operator.variables.insert("VMUSTER_STATE".into(), state.into());
    operator.write("shop.yml", SHOP.replace("name: shop", &format!("name: {name}")))?;
    Ok(operator)
}

fn eight_deploy_at_once_and_one_is_killed(state: &str) -> Result<()> {
    let site = site_on(state)?;
    let deploy = DEPLOY.replace("cloud/cpi", &site.cpi.path().to_string_lossy()) + " --cloud-option max_parallel=1";
    let team = (0..8).map(|number| colleague(state, &format!("shop-{number}"))).collect::<Result<Vec<_>>>()?;
    for _ in &team {
        site.cpi.on("create_vm", Effect::HoldAfter);
    }
    let mut deploys = team.iter().map(|member| member.start(&deploy)).collect::<Result<Vec<_>>>()?;
    wait_for("each deploy to have made its first VM", || {
        for deploy in &mut deploys {
            anyhow::ensure!(!deploy.has_ended()?, "{}", deploy.stderr()?);
        }
        Ok((site.cpi.held() == team.len()).then_some(()))
    })?;

    let second = colleague(state, "shop-7")?.start(&deploy)?.wait()?;
    assert_has(&second.stderr, &["deployment `shop-7` is locked by `vmuster deploy` (", " on ", ", since 20"]);
    let killed = deploys.pop().expect("there are eight");
    killed.kill_all()?;
    killed.wait()?;
    site.cpi.release();
    deploys.push(team[7].start(&deploy)?);
    for deploy in deploys {
        deploy.wait()?.success()?;
    }

    let vms = site.cpi.vms();
    let in_cloud: BTreeSet<_> = vms.values().filter_map(|vm| vm["networks"]["private"]["ip"].as_str()).collect();
    assert_eq!((site.count("create_vm"), vms.len(), in_cloud.len()), (24, 24, 24));
    assert_eq!(column(&site.rows("vms")?, "ips").iter().map(String::as_str).collect::<BTreeSet<_>>(), in_cloud);
    site.assert_in_step()
}

#[test]
fn eight_deploys_on_postgres_share_no_address_though_one_is_killed() -> Result<()> {
    let server = start_postgres()?;
    eight_deploy_at_once_and_one_is_killed(&server.url())?;
    assert!(!server.log()?.contains("deadlock"));
    Ok(())
}

#[test]
fn eight_deploys_on_sqlite_share_no_address_though_one_is_killed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    eight_deploy_at_once_and_one_is_killed(&folder.path().join("state.db").to_string_lossy())
}

#[test]
fn a_store_moves_to_postgres_and_back_with_its_deployments_and_its_id() -> Result<()> {
    let (server, mut site) = (start_postgres()?, Site::deployed()?);
    let instances = site.instances()?;
    for (file, state) in [("first.db", server.url()), ("second.db", "moved.db".into())] {
        site.run(&format!("state export {file}"))?;
        assert_eq!(fs_err::metadata(site.path(file))?.permissions().mode() & 0o777, 0o600);
        assert_has(&site.refusal(&format!("state export {file}"))?, &["already exists"]);

        site.operator.variables.insert("VMUSTER_STATE".into(), state);
        assert_has(&site.refusal("state export early.db")?, &["there is no store at"]);
        assert_has(&site.refusal("state import shop.yml")?, &["not a database"]);
        let imported = site.run(&format!("state import {file} -n"))?.to_string();
        assert!(imported.contains("with 1 deployment,") && !imported.contains(Postgres::PASSWORD), "{imported}");
        assert_has(&site.refusal(&format!("state import {file}"))?, &["already holds a store"]);
        assert_eq!(site.instances()?[1..], instances[1..]);
        site.run("-n -d shop recreate web/index=0")?;
        site.assert_in_step()?;
    }
    let calls = site.cpi.calls().into_iter().filter(|call| call.method == "create_vm");
    let directors: BTreeSet<_> =
        calls.filter_map(|call| Some(call.context["director_uuid"].as_str()?.to_owned())).collect();
    assert_eq!(directors.len(), 1);
    Ok(())
}

#[test]
fn a_postgres_store_is_verified_by_ssl_cert_file_and_has_no_local_cloud() -> Result<()> {
    let server = start_postgres()?;
    let mut site = site_on(&format!("{}&sslmode=verify-full", server.url()))?;
    let untrusted = site.refusal("deployments")?;
    assert_has(&untrusted, &["cannot connect to postgres://ann@127.0.0.1:", "sslrootcert"]);
    assert!(!untrusted.contains(Postgres::PASSWORD));

    site.operator.variables.insert("SSL_CERT_FILE".into(), server.authority().to_string_lossy().into());
    site.run("deployments")?;
    assert_has(&site.refusal("deploy shop.yml --image disk.qcow2 --vms-only -n")?, &["local cloud", "PostgreSQL"]);
    assert_eq!(server.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'")?, "0");
    Ok(())
}

#[test]
fn templates_cannot_see_the_databases_password() -> Result<()> {
    let mut site = Site::new()?;
    site.operator.variables.insert("PGPASSWORD".into(), Postgres::PASSWORD.into());
    site.write("release/config/final.yml", "name: shop\n")?;
    site.write("release/jobs/web/spec", "name: web\ntemplates: {seen.erb: seen}\n")?;
    site.write("release/jobs/web/monit", "")?;
    let template =
        r#"<% raise "saw #{File.read('/proc/self/environ').scan(/\b(?:HOME|PGPASSWORD|VMUSTER_STATE)=/)}" %>"#;
    site.write("release/jobs/web/templates/seen.erb", template)?;
    site.edit(&[("[{name: web}]", "[{name: web, release: shop}]\nreleases: [{name: shop, version: latest}]")])?;
    assert_has(&site.refusal("render shop.yml --release release")?, &[r#"saw ["HOME="]"#]);
    Ok(())
}
