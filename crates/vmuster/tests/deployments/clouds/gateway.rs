//! SSH through a gateway. Both it and the guest are real SSH servers on loopback addresses.

use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::Value;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::{Outcome, Sshd, wait_for};

use super::properties::decoded;
use super::scene::Scene;
use crate::site::{Site, assert_has};

const GUEST: u8 = 2;
const GATEWAY: u8 = 250;
const WORLD: &str = r#"
    vdc = [{ name = "lab-vdc" }]
    network = [{ name = "lab-net", subnet = "127.8.0.0/24", pool = ["127.8.0.100", "127.8.0.200"] }]
    catalog = [{ name = "shared-catalog", template = [{ name = "linux" }] }]
"#;

fn new_key(path: &Path) -> Result<String> {
    ensure!(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(path).status()?.success());
    Ok(fs::read_to_string(path.with_added_extension("pub"))?)
}

/// A deployment of one VM, and a gateway that the environment names.
struct Lab {
    scene: Scene,
    gateway: Option<Sshd>,
    /// Held to the end, so that no other test is given the same number.
    port: TcpListener,
}

impl Lab {
    fn new() -> Result<Self> {
        let scene = Scene::with(Cloud::Vcd, &Cloud::Vcd.options().world(WORLD))?;
        let mut lab = Self { scene, gateway: None, port: TcpListener::bind("127.0.0.1:0")? };
        let (address, operator) = (lab.at(GATEWAY)?, &lab.scene.operator);
        let user = String::from_utf8(Command::new("id").arg("-un").output()?.stdout)?.trim().to_owned();
        let mut manifest = Cloud::Vcd.fleet(1, 1);
        let subnet = &mut manifest["networks"][0]["subnets"][0];
        (subnet["range"], subnet["gateway"]) = ("127.8.0.0/24".into(), "127.8.0.1".into());
        lab.scene.write(&manifest)?;
        let options = format!("--cloud-option ssh-port={} --cloud-option ssh-user={user}", address.port());
        lab.scene.step(&format!("{} {options}", Cloud::Vcd.deploy()))?;

        for (key, file) in [("gateway", "known"), ("stranger", "wrong")] {
            operator.write(file, format!("[{}]:{} {}", address.ip(), address.port(), new_key(&operator.path(key))?))?;
        }
        let awkward = operator.path("the gateway's 100% key");
        fs::copy(operator.path("gateway"), &awkward)?;
        lab.gateway = Some(lab.serve(GATEWAY, "gateway")?);
        lab.scene.operator.variables.extend([
            ("BOSH_GW_HOST".into(), address.to_string()),
            ("BOSH_GW_USER".into(), user),
            ("BOSH_GW_PRIVATE_KEY".into(), awkward.display().to_string()),
            ("VMUSTER_GW_KNOWN_HOSTS".into(), "known".into()),
        ]);
        Ok(lab)
    }

    fn at(&self, host: u8) -> Result<SocketAddr> {
        Ok(SocketAddr::from(([127, 8, 0, host], self.port.local_addr()?.port())))
    }

    fn serve(&self, host: u8, key: &str) -> Result<Sshd> {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("..");
        Sshd::start(self.at(host)?, &self.scene.operator.path(key), &target)
    }

    /// With the keys that cloud-init would give it. It is this machine, so it runs nothing that it is sent.
    fn boot_guest(&self) -> Result<Sshd> {
        let Scene { simulator, operator, .. } = &self.scene;
        let vm = simulator.vms()?.remove(0);
        let told = decoded(&simulator.vm_condition(&vm.group, &vm.name)?["guest_properties"]["user-data"])?;
        let text = |pointer| told.pointer(pointer).and_then(Value::as_str).context("user-data lacks a key");
        assert_eq!(text("/users/0/name")?, operator.variables["BOSH_GW_USER"]);
        let (host, client) = (text("/ssh_keys/ed25519_public")?, text("/users/0/ssh_authorized_keys/0")?);
        operator.write("guest.pub", format!("{host}\ncommand=\"echo 'vmuster: begun'\" {client}\n"))?;
        operator.write("guest", text("/ssh_keys/ed25519_private")?)?;
        fs::set_permissions(operator.path("guest"), std::fs::Permissions::from_mode(0o600))?;
        self.serve(GUEST, "guest")
    }

    fn ssh(&self, flags: &str) -> Result<Outcome> {
        self.scene.operator.start(&format!("-d fleet ssh {flags} -c true"))?.wait()
    }
}

#[test]
fn ssh_goes_through_the_gateway_and_checks_both_host_keys() -> Result<()> {
    let mut lab = Lab::new()?;
    let impostor = lab.serve(GUEST, "stranger")?;
    assert_has(&lab.ssh("")?.stderr, &["Host key verification failed"]);
    drop(impostor);

    let _guest = lab.boot_guest()?;
    assert_has(&lab.ssh("")?.success()?.stdout, &["begun"]);
    assert_has(&lab.ssh("--gw-known-hosts wrong")?.stderr, &["Host key verification failed"]);
    assert_has(&lab.ssh("--gw-private-key stranger")?.stderr, &["Permission denied"]);
    lab.gateway = None;
    assert_has(&lab.ssh("")?.stderr, &["127.8.0.250", "Connection refused"]);
    lab.ssh("--gw-disable")?.success().map(drop)
}

#[test]
fn a_deploy_goes_through_the_gateway_and_waits_for_a_guest_to_get_its_keys() -> Result<()> {
    let lab = Lab::new()?;
    let (Scene { simulator, operator, .. }, old_guest) = (&lab.scene, lab.boot_guest()?);
    let barred = lab.scene.refusal("-n deploy manifest.yml --gw-private-key stranger")?;
    assert_has(&barred, &["the gateway 127.8.0.250", "Permission denied"]);
    operator.run("-n deploy manifest.yml")?;
    assert_eq!(operator.rows("vms")?[0]["process_state"], "running");

    let (old, mut run) = (simulator.vms()?.remove(0).id, operator.start("-n -d fleet recreate")?);
    let is_replaced =
        || Ok::<_, anyhow::Error>(simulator.vms()?.iter().any(|vm| vm.id != old && vm.power == Power::On));
    wait_for("the new VM", || Ok((is_replaced()? || run.has_ended()?).then_some(())))?;
    // Until it has booted, something answers with another host key.
    std::thread::sleep(Duration::from_secs(2));
    drop(old_guest);
    let _guest = lab.boot_guest()?;
    run.wait()?.success().map(drop)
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
