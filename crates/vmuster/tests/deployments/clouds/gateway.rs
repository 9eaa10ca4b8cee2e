//! SSH through a gateway. Both it and the guest are real SSH servers on loopback addresses.

use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::Sshd;
use vmuster_testkit::clouds::Cloud;

use super::properties::decoded;
use super::scene::Scene;
use crate::site::{Site, assert_has};

const WORLD: &str = r#"
    vdc = [{ name = "lab-vdc" }]
    network = [{ name = "lab-net", subnet = "127.8.0.0/24", pool = ["127.8.0.100", "127.8.0.200"] }]
    catalog = [{ name = "shared-catalog", template = [{ name = "linux" }] }]
"#;

fn new_key(path: &Path) -> Result<String> {
    ensure!(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(path).status()?.success());
    Ok(fs::read_to_string(path.with_added_extension("pub"))?)
}

#[test]
fn ssh_goes_through_the_gateway_and_checks_both_host_keys() -> Result<()> {
    let mut scene = Scene::with(Cloud::Vcd, &Cloud::Vcd.options().world(WORLD))?;
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("..");
    // Held to the end, so that no other test is given the same number.
    let reserved = TcpListener::bind("127.0.0.1:0")?;
    let port = reserved.local_addr()?.port();
    let at = |host: u8| SocketAddr::from(([127, 8, 0, host], port));
    let user = String::from_utf8(Command::new("id").arg("-un").output()?.stdout)?.trim().to_owned();

    let mut manifest = Cloud::Vcd.fleet(1, 1);
    let subnet = &mut manifest["networks"][0]["subnets"][0];
    (subnet["range"], subnet["gateway"]) = ("127.8.0.0/24".into(), "127.8.0.1".into());
    scene.write(&manifest)?;
    let options = format!("--cloud-option ssh-port={port} --cloud-option ssh-user={user}");
    scene.step(&format!("{} {options}", Cloud::Vcd.deploy()))?;

    // The guest has the keys that cloud-init would give it.
    let vm = scene.simulator.vms()?.remove(0);
    let told = decoded(&scene.simulator.vm_condition(&vm.group, &vm.name)?["guest_properties"]["user-data"])?;
    let text = |pointer| told.pointer(pointer).and_then(|text| text.as_str()).context("user-data lacks a key");
    let authorized = format!("{}\n{}\n", text("/ssh_keys/ed25519_public")?, text("/users/0/ssh_authorized_keys/0")?);
    assert_eq!(told["users"][0]["name"], json!(user));
    scene.operator.write("guest", text("/ssh_keys/ed25519_private")?)?;
    scene.operator.write("guest.pub", &authorized)?;
    fs::set_permissions(scene.operator.path("guest"), std::fs::Permissions::from_mode(0o600))?;
    let guest = Sshd::start(at(2), &scene.operator.path("guest"), &target)?;

    let key = scene.operator.path("the gateway's 100% key");
    let known = |public: &str| format!("[127.8.0.250]:{port} {public}");
    scene.operator.write("known", known(&new_key(&key)?))?;
    let plain = scene.operator.path("gateway");
    for suffix in ["", ".pub"] {
        fs::copy(format!("{}{suffix}", key.display()), format!("{}{suffix}", plain.display()))?;
    }
    let gateway = Sshd::start(at(250), &plain, &target)?;
    scene.operator.variables.extend([
        ("BOSH_GW_HOST".into(), at(250).to_string()),
        ("BOSH_GW_USER".into(), user),
        ("BOSH_GW_PRIVATE_KEY".into(), key.display().to_string()),
        ("VMUSTER_GW_KNOWN_HOSTS".into(), "known".into()),
    ]);
    let ssh = |flags: &str| scene.operator.start(&format!("-d fleet ssh {flags} -c echo -c $SSH_CONNECTION"))?.wait();
    assert_has(&ssh("")?.success()?.stdout, &[&format!("127.8.0.2 {port}")]);

    let stranger = new_key(&scene.operator.path("stranger"))?;
    scene.operator.write("wrong", known(&stranger))?;
    assert_has(&ssh("--gw-known-hosts wrong")?.stderr, &["Host key verification failed"]);
    assert_has(&ssh("--gw-private-key stranger")?.stderr, &["Permission denied"]);

    // A deploy shares one connection, which must report the gateway's errors too.
    let jobs = Cloud::Vcd.deploy().replace("--vms-only", "--gw-private-key stranger");
    assert_has(&scene.refusal(&jobs)?, &["the gateway 127.8.0.250", "Permission denied"]);

    drop(guest);
    scene.operator.write("stranger.pub", format!("{stranger}{authorized}"))?;
    let impostor = Sshd::start(at(2), &scene.operator.path("stranger"), &target)?;
    assert_has(&ssh("")?.stderr, &["Host key verification failed"]);

    drop((impostor, gateway));
    let _guest = Sshd::start(at(2), &scene.operator.path("guest"), &target)?;
    assert_has(&ssh("")?.stderr, &["127.8.0.250", "Connection refused"]);
    ssh("--gw-disable")?.success()?;
    Ok(())
}

#[test]
fn a_gateway_that_could_not_be_used_is_refused() -> Result<()> {
    let site = Site::deployed()?;
    for (flags, expected) in [
        ("--gw-user ops", "need `--gw-host`"),
        ("--gw-host a;b", "a host's name or address"),
        ("--gw-host 127.0.0.1 --gw-private-key none", "the gateway's private key"),
        ("--gw-host 127.0.0.1", "no gateway leads to"),
    ] {
        assert_has(&site.refusal(&format!("vms {flags}"))?, &[expected]);
    }
    Ok(())
}
