//! `vmuster doctor` without a trial.

use anyhow::Result;
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Outcome, wait_for};

use crate::User;

/// Each cloud's name for the simulator and for the doctor, its secret, and what its list holds.
const CLOUDS: [[&str; 4]; 4] = [
    ["vcd", "vcd", "VCD_PASSWORD", "API 37.1 of up to 38.1; VDCs: 2"],
    ["vra7", "vra7", "VRA7_PASSWORD", "catalog items: 3"],
    ["vra8", "vra", "VRA_REFRESH_TOKEN", "catalog items: 3"],
    ["azure", "azure", "ARM_CLIENT_SECRET", "resource groups: 0"],
];

#[track_caller]
fn assert_line(outcome: &Outcome, status: &str, subject: &str, detail: &str) {
    let is_it = |line: &str| line.split_whitespace().take(2).eq([status, subject]) && line.contains(detail);
    assert!(outcome.stdout.lines().any(is_it), "no `{status} {subject} {detail}`: {outcome}");
    assert_eq!(outcome.status.success(), !outcome.stdout.contains("FAILED"), "{outcome}");
}

#[test]
fn a_bare_machine_is_told_what_it_lacks_and_is_left_as_it_was() -> Result<()> {
    let user = User::new()?;
    let outcome = user.run("doctor")?.success()?;
    assert_line(&outcome, "warning", "tofu", "need one of the two engines");
    for subject in ["providers", "ssh", "ruby", "qemu", "vcd", "vra7", "vra", "azure"] {
        assert_line(&outcome, "-", subject, "");
    }
    assert_eq!(fs::read_dir(user.home.path())?.count(), 0);
    assert_line(&user.run("doctor vcd")?, "FAILED", "vcd", "VCD_URL is not set");
    Ok(())
}

#[test]
fn programs_are_judged_by_running_them() -> Result<()> {
    let mut user = User::new()?;
    user.give_program("terraform", "echo 'no version is chosen' >&2; exit 1")?;
    user.give_program("ruby", "echo 'ruby 2.6.10p210'")?;
    user.give_program("ssh", "echo OpenSSH_9.2p1 >&2")?;
    for program in ["qemu-system-x86_64", "qemu-img"] {
        user.give_program(program, "echo 'QEMU emulator version 6.2.0'")?;
    }
    user.set("VMUSTER_OFFICIAL_VCD", "missing");
    let outcome = user.run("doctor")?;
    assert_line(&outcome, "FAILED", "terraform", "no version is chosen");
    assert_line(&outcome, "FAILED", "official", "VMUSTER_OFFICIAL_VCD");
    assert_line(&outcome, "warning", "ruby", "Ruby 3 or later");
    assert_line(&outcome, "warning", "qemu", "6.2.0");
    assert_line(&outcome, "ok", "ssh", "OpenSSH_9.2p1");

    user.give_program("tofu", "echo 'OpenTofu v1.11.5'")?;
    user.give_program("ruby", "echo 'ruby 3.1.2p20'")?;
    let outcome = user.run("doctor")?;
    assert_line(&outcome, "ok", "tofu", "v1.11.5");
    assert_line(&outcome, "warning", "terraform", "no version is chosen");
    assert_line(&outcome, "ok", "ruby", "3.1.2");
    Ok(())
}

#[test]
fn installed_providers_are_compared_with_this_build() -> Result<()> {
    let user = User::new()?;
    user.run("install")?.success()?;
    assert_line(&user.run("doctor")?, "ok", "providers", "this build");

    let mirror = user.path(".terraform.d/plugins/localhost/vmuster");
    fs::remove_dir_all(mirror.join("vra"))?;
    assert_line(&user.run("doctor")?, "warning", "providers", "some are missing");

    let mut file = mirror.join("vcd");
    while file.is_dir() {
        file = fs::read_dir(file)?.next().expect("it holds one entry")?.path();
    }
    fs::remove_file(&file)?;
    fs::write(file, "other")?;
    assert_line(&user.run("doctor")?, "warning", "providers", "another build");
    Ok(())
}

#[test]
fn each_login_is_tried_by_reads_alone_and_a_wrong_secret_is_not_shown() -> Result<()> {
    for [simulated, name, secret, found] in CLOUDS {
        let (cloud, mut user) = User::as_if_real(&Options::new(simulated))?;
        let before = cloud.condition()?;
        let outcome = user.run("doctor")?.success()?;
        assert_line(&outcome, "ok", name, found);
        assert!(!outcome.to_string().contains(&cloud.env()[secret]));
        assert_eq!((cloud.condition()?, cloud.tasks()?.len()), (before, 0));

        user.set(secret, "hunter2");
        let outcome = user.run("doctor")?;
        assert_line(&outcome, "FAILED", name, "");
        assert!(!outcome.to_string().contains("hunter2"));
    }
    Ok(())
}

#[test]
fn a_server_that_is_unverified_or_gone_is_named() -> Result<()> {
    for [simulated, name, ..] in &CLOUDS[..3] {
        let (cloud, mut user) = User::as_if_real(&Options::new(simulated))?;
        user.env.remove("SSL_CERT_FILE");
        for variable in ["VCD_ALLOW_UNVERIFIED_SSL", "VRA7_INSECURE", "VRA_INSECURE"] {
            user.set(variable, "true");
        }
        assert_line(&user.run("doctor")?.success()?, "warning", name, "not checked");

        cloud.stop()?;
        assert_line(&user.run("doctor")?, "FAILED", name, "cannot connect");
    }
    Ok(())
}

#[test]
fn each_provider_block_is_a_login() -> Result<()> {
    let (cloud, mut user) = User::as_if_real(&Options::new("vcd"))?;
    user.env.retain(|name, _| !name.starts_with("VCD_"));
    let [url, name, password] = ["VCD_URL", "VCD_USER", "VCD_PASSWORD"].map(|name| &cloud.env()[name]);
    let block = |more| format!("provider \"vcd\" {{\nurl = var.url\norg = \"lab\"\nuser = {name:?}\n{more}\n}}\n");
    let blocks = [
        "password = var.password",
        "alias = \"wrong\"\npassword = \"hunter2\"",
        "alias = \"late\"\npassword = data.vault.it.value",
    ];
    fs::write(user.path("main.tf"), blocks.map(block).concat())?;
    fs::write(user.path("prod.tfvars"), format!("url = {url:?}"))?;
    user.set("TF_VAR_password", password);

    let outcome = user.run("doctor --var-file prod.tfvars")?;

    assert_line(&outcome, "ok", "vcd", "VDCs: 2");
    assert_line(&outcome, "FAILED", "vcd.wrong", "refused the login");
    assert_line(&outcome, "warning", "vcd.late", "`password` needs an engine");

    let trial = user.run("doctor --trial")?;
    assert!(trial.stderr.contains("from VCD_* alone, since the provider block's `url` needs"), "{trial}");
    Ok(())
}

#[test]
fn under_the_simulator_no_other_cloud_is_asked() -> Result<()> {
    let (other, stranger) = User::as_if_real(&Options::new("vcd"))?;
    let (_cloud, mut user) = User::of(&Options::new("vra7"))?;
    user.env
        .extend(stranger.env.iter().filter(|(name, _)| name.starts_with("VCD_")).map(|(k, v)| (k.clone(), v.clone())));
    let outcome = user.run("doctor")?.success()?;
    assert_line(&outcome, "warning", "simulator", "no real cloud");
    assert_line(&outcome, "ok", "vra7", "");
    assert_line(&user.run("doctor vcd")?, "FAILED", "vcd", "another cloud");
    assert_eq!(other.stats()?.requests, 0);
    Ok(())
}

#[test]
fn a_single_use_token_is_replaced_even_when_ctrl_c_comes_during_the_login() -> Result<()> {
    let (mut cloud, mut user) = User::as_if_real(&Options::new("vcd").speed(1))?;
    let first = json!({ "refresh_token": cloud.env()["VMUSTER_SIM_SERVICE_ACCOUNT_TOKEN"] }).to_string();
    fs::write(user.path("token.json"), &first)?;
    user.set("VCD_SA_TOKEN_FILE", "token.json");

    let running = user.start("doctor")?;
    wait_for("the first request", || Ok((cloud.stats()?.requests > 0).then_some(())))?;
    running.interrupt()?;
    running.wait()?;
    assert_ne!(fs::read_to_string(user.path("token.json"))?, first);

    cloud.set_speed(1000)?;
    assert_line(&user.run("doctor")?.success()?, "ok", "vcd", "VDCs: 2");
    Ok(())
}
