//! Marked secrets go through successes and failures, with every log at its most verbose.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fs_err as fs;
use serde_json::json;
use tempfile::TempDir;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::vra::Version;
use vmuster_testkit::{Config, Postgres, Provider, Running, Tool, Workspace, azure, vcd};

use super::gateway::{Gateway, Manner, QUOTE};
use super::sweep::{MARK, PLANTED, Sweep};
use super::{doctor, user_behind};
use crate::support::{VMUSTER, assert_mentions, engine, shared_mirror};

/// It is not marked as sensitive, so only our schemas hide it.
const VARIABLE: &str = "${var.secret}";

fn vcd_vm() -> Config {
    let customization = json!([{"enabled": true, "admin_password": VARIABLE, "join_domain_password": VARIABLE}]);
    let log = json!({"logging": true, "logging_file": "requests.log"});
    vcd::vapp_with(&["web"]).with("vcd_vapp_vm.web", json!({"customization": customization})).with_provider("vcd", log)
}

fn azure_vm() -> Config {
    let secrets = json!({
        "admin_password": VARIABLE, "disable_password_authentication": false,
        "custom_data": "${base64encode(var.secret)}",
    });
    azure::fleet(1).with("azurerm_linux_virtual_machine.vm", secrets)
}

fn old_azure_vm(is_classic: bool) -> Config {
    let own = if is_classic {
        json!({"use_asm_api": true, "image": "Ubuntu Server 14.04 LTS", "size": "Small", "storage_service_name": "disks"})
    } else {
        json!({"image": "Canonical:ubuntu-24_04-lts:server:latest", "size": "Standard_B1s"})
    };
    let common = json!({"name": "web", "location": "West Europe", "username": "ops", "password": VARIABLE});
    Config::default().with("azure_instance.web", common).with("azure_instance.web", own)
}

fn item(version: Version) -> Config {
    version.config("CentOS-dhcp", json!({}))
}

fn workspace(provider: &Provider, config: &Config) -> Result<Workspace> {
    let mut workspace = Workspace::new(&engine(Tool::OPENTOFU)?, provider)?;
    fs::write(workspace.path().join("variables.tf"), "variable \"secret\" {}\n")?;
    workspace.configure(config)?;
    workspace.set_env("TF_VAR_secret", PLANTED);
    workspace.set_env("TF_LOG", "trace");
    Ok(workspace)
}

// The last is text in the request that the cloud refuses.
cases!(a_provider_leaks_nothing_and_follows_no_link:
    vcd_under_run("vcd", "vcd", &vcd_vm(), MARK),
    vra7("vra7", "vra7", &item(Version::Seven), "post /catalog-service"),
    vra7_legacy("vra7", "vra7-legacy", &item(Version::Seven), "post /catalog-service"),
    vra8("vra8", "vra", &item(Version::Eight), "post /catalog"),
    azurerm("azure", "azurerm", &azure_vm(), MARK),
    azure_on_arm("azure", "azure", &old_azure_vm(false), MARK),
    azure_classic("azure", "azure", &old_azure_vm(true), MARK),
);
fn a_provider_leaks_nothing_and_follows_no_link(
    cloud: &'static str,
    name: &str,
    config: &Config,
    refused: &'static str,
) -> Result<()> {
    let (gateway, own_mirror) = (Gateway::to(cloud, |options| options)?, TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?);
    let provider = match name {
        // Our own provider plays the official one.
        "vcd" => Provider::vmuster(name, VMUSTER.as_ref(), own_mirror.path())?.released(
            "vmware/vcd",
            "3.14.1",
            VMUSTER.as_ref(),
        )?,
        _ => Provider::vmuster(name, VMUSTER.as_ref(), &shared_mirror()?)?.named(name.trim_end_matches("-legacy")),
    };
    let mut workspace = workspace(&provider, config)?;
    workspace.set_prefix((name == "vcd").then_some(VMUSTER.as_ref()));
    gateway.variables().iter().for_each(|(name, value)| workspace.set_env(name, value));
    let sweep = Sweep::of(workspace.path(), &gateway);
    let run = |command| workspace.run(&[command, "-auto-approve", "-no-color"]);

    let failure = sweep.failure(gateway.behaving(Manner::Quoting(refused), || run("apply"))?)?;
    assert_mentions(&failure.stderr, &[QUOTE, "[TRACE]"]);
    let is_arm = cloud == "azure" && config.of_type("azure_instance").all(|it| it["use_asm_api"].is_null());
    if is_arm {
        sweep.success(run("apply")?)?;
        let refusal = sweep.failure(gateway.behaving(Manner::Relinking, || run("destroy"))?)?;
        assert_mentions(&refusal.stderr.replace('\n', " "), &["where credentials are not sent"]);
    } else {
        sweep.success(gateway.behaving(Manner::Relinking, || run("apply"))?)?;
    }

    assert!(sweep.has_seen("/.terraform/vmuster") && sweep.has_seen("arguments"), "no journal or process was seen");
    sweep.assert_clean();
    Ok(())
}

#[test]
fn a_rehearsal_leaks_nothing() -> Result<()> {
    let provider = Provider::vmuster("vcd", VMUSTER.as_ref(), &shared_mirror()?)?;
    let login = json!({"user": "ann", "password": VARIABLE});
    let workspace = workspace(&provider, &vcd_vm().with_provider("vcd", login))?;
    let sweep = Sweep::new(workspace.path());
    let mut command = workspace.command(VMUSTER);
    command.args(["rehearse", "--speed=1000", "--timeline=tasks.svg", "--engine"]).arg(engine(Tool::OPENTOFU)?.path());

    sweep.success(workspace.finish(command)?)?;

    assert!(sweep.has_seen("tasks.svg"));
    sweep.assert_clean();
    Ok(())
}

cases!(a_driver_leaks_nothing: vcd(Cloud::Vcd, "vcd", "sourceditem"), azure(Cloud::Azure, "azure", "osprofile"));
fn a_driver_leaks_nothing(cloud: Cloud, name: &'static str, refused: &'static str) -> Result<()> {
    let gateway = Gateway::to(name, |_| cloud.options())?;
    let (user, mut manifest) = (user_behind(&gateway)?, cloud.fleet(1, 1));
    manifest["instance_groups"][0]["jobs"] = json!([{"name": "a", "release": "a", "properties": {"key": PLANTED}}]);
    manifest["releases"] = json!([{"name": "a", "version": "latest"}]);
    user.write("manifest.yml", manifest.to_string())?;
    let sweep = Sweep::of(&user.path(""), &gateway);
    let deploy = || user.start(&cloud.deploy())?.wait();

    assert_mentions(&sweep.failure(gateway.behaving(Manner::Quoting(refused), deploy)?)?, &[QUOTE]);
    sweep.success(deploy()?)?;
    for line in ["instances --details", "-n -d fleet cloud-check", "-n -d fleet delete-deployment"] {
        sweep.success(user.start(line)?.wait()?)?;
    }

    assert!(sweep.has_seen("state.db"));
    sweep.assert_clean();
    Ok(())
}

const LOCAL_MANIFEST: &str = "
name: lab
releases: [{name: lab, version: latest}]
networks: [{name: net, subnets: [{range: 10.0.2.0/24, gateway: 10.0.2.1}]}]
vm_types: [{name: small}]
stemcells: [{alias: linux, os: linux, version: latest}]
instance_groups:
- {name: db, instances: 1, vm_type: small, stemcell: linux, networks: [{name: net}],
   jobs: [{name: db, release: lab, properties: {key: ((given))}}]}
";

#[test]
fn a_local_vm_whose_job_prints_its_secret_leaks_nothing() -> Result<()> {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guest");
    let (mut user, guest) = (Operator::new(VMUSTER)?, std::env::var_os("VMUSTER_GUEST").map_or(built, Into::into));
    user.variables.insert("SECRET_given".into(), PLANTED.into());
    user.write("manifest.yml", LOCAL_MANIFEST)?;
    user.write("release/config/final.yml", "name: lab")?;
    user.write("release/jobs/db/spec", "{name: db, templates: {pre-start.erb: bin/pre-start}, properties: {key: {}}}")?;
    let script = format!("#!/bin/sh\necho '{QUOTE} <%= p('key') %>'; printf %s '<%= p('key') %>' | base64; exit 1\n");
    user.write("release/jobs/db/templates/pre-start.erb", script)?;
    let mut command = user.command("-n deploy manifest.yml --vars-env SECRET --release release --image");
    command.arg(guest);
    let sweep = Sweep::new(&user.path(""));

    let outcome = Running::start_job(command, Duration::from_mins(10)).and_then(|running| sweep.watch(running));
    sweep.success(user.start("-n -d lab delete-deployment")?.wait()?)?;

    assert_mentions(&sweep.failure(outcome?)?, &[QUOTE]);
    sweep.assert_clean();
    Ok(())
}

/// Notes what it inherits, and refuses a VM with the whole request as its reason.
const CPI: &str = r#"#!/bin/sh
request=$(cat); echo "$*" >>"$0.seen"; env >>"$0.seen"
case $request in
*'"info"'*) echo '{"result": {"api_version": 2, "stemcell_formats": []}, "error": null, "log": ""}' ;;
*) printf '{"result": null, "log": "", "error": {"type": "CloudError", "ok_to_retry": false, "message": "cannot accept %s"}}' \
    "$(printf %s "$request" | sed 's/[\\"]/\\&/g')" ;;
esac
"#;

#[test]
fn the_secrets_of_a_cpi_a_vars_store_and_postgresql_stay_where_they_are() -> Result<()> {
    let (server, mut user) =
        (Postgres::start(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."))?, Operator::new(VMUSTER)?);
    let mut manifest = Cloud::Vcd.fleet(1, 1);
    manifest["instance_groups"][0]["env"] = json!({"given": "((given))", "bosh": {"password": "((generated))"}});
    manifest["variables"] = json!([{"name": "generated", "type": "password"}]);
    user.write("manifest.yml", manifest.to_string())?;
    user.write("cpi", CPI)?;
    fs::set_permissions(user.path("cpi"), PermissionsExt::from_mode(0o755))?;
    let url = format!("{}&sslrootcert={}", server.url(), server.authority().display());
    user.variables.extend([("VMUSTER_STATE".into(), url.clone()), ("SECRET_given".into(), PLANTED.into())]);
    let mut sweep = Sweep::new(&user.path(""));
    sweep.logins.push(Postgres::PASSWORD.into());

    let deploy = "-n deploy manifest.yml --cloud cpi:cpi --image i --vms-only --vars-env SECRET --vars-store creds.yml";
    assert_mentions(&sweep.failure(user.start(deploy)?.wait()?)?, &[QUOTE, "\"given\":"]);
    let generated = fs::read_to_string(user.path("creds.yml"))?;
    sweep.planted.push(generated.split_whitespace().last().context("no password")?.trim_matches('"').into());
    sweep.success(user.start("instances --details")?.wait()?)?;
    assert_mentions(&sweep.success(user.start("run -- printenv VMUSTER_STATE")?.wait()?)?.stdout, &["ann@127.0.0.1"]);

    for wrong in [
        url.replace(Postgres::PASSWORD, MARK),
        url.replace(Postgres::PASSWORD, &format!("{MARK}/#")),
        format!("host={} password={MARK}", server.socket().display()),
    ] {
        user.variables.insert("VMUSTER_STATE".into(), wrong);
        sweep.failure(user.start("deployments")?.wait()?)?;
        sweep.success(user.start("run -- printenv VMUSTER_STATE")?.wait()?)?;
    }

    assert!(sweep.has_seen("cpi.seen"));
    sweep.assert_clean();
    Ok(())
}

#[test]
fn the_sweep_finds_each_kind_of_leak() -> Result<()> {
    let gateway = Gateway::to("vcd", |options| options)?;
    let user = user_behind(&gateway)?;
    let sweep = Sweep::of(&user.path(""), &gateway);
    let is_found =
        |place: &str| sweep.leaks().iter().any(|leak| leak.split(": ").next().is_some_and(|it| it.ends_with(place)));

    user.write(&format!("{MARK}.tfvars"), "")?;
    sweep.success(doctor(&user, &format!("vcd --var-file {MARK}.tfvars"))?)?;
    assert!(is_found("arguments") && !is_found("output"));

    let token = gateway.state().tokens.iter().max_by_key(|token| token.len()).cloned().context("no token was seen")?;
    let files = [
        ("session", token),
        ("url", url::form_urlencoded::byte_serialize(PLANTED.as_bytes()).collect()),
        ("base64-0", BASE64_STANDARD.encode(PLANTED)),
        ("base64-1", BASE64_STANDARD.encode(format!("a{PLANTED}"))),
        ("base64-2", BASE64_STANDARD.encode(format!("ab{PLANTED}"))),
        ("terraform.tfstate", gateway.cloud.env()["VCD_PASSWORD"].clone()),
    ];
    files.iter().try_for_each(|(name, text)| user.write(name, text))?;
    sweep.success(user.start("run -- printenv VCD_PASSWORD")?.wait()?)?;
    assert!(is_found("output") && files.iter().all(|(name, _)| is_found(name)), "{:#?}", sweep.leaks());
    Ok(())
}
