//! The guest's side of the vcd driver. A real cloud-init guest is given what the simulated Cloud Director was told of its
//! VM, as an OVF environment on a CD, with VMware's network card and SCSI controller as QEMU emulates them.

use std::fmt::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::Value;
use vmuster_testkit::clouds::Cloud;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::{Outcome, Running};

use crate::project::{self, Project};
use crate::setup;

const PATIENCE: Duration = Duration::from_mins(20);
const DISK_MIB: u64 = 64;
const QEMU: &str = "-accel tcg -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt -M pc -m 1024 -nodefaults -display none
    -serial file:console -device virtio-rng-pci -drive if=virtio,file=image,snapshot=on -cdrom ovf.iso -boot c
    -device vmxnet3,netdev=net,romfile= -device pvscsi -drive if=none,id=data,format=raw,file=data";
/// It fails unless the user data fits cloud-init's schema, and prints the data source, name, address and file system.
const PROBE: &str = "cloud-init status --wait >&2 && sudo cloud-init schema --system >&2 && cloud-id \
    && hostname && hostname -I | grep -o '^[0-9.]*' && findmnt -no FSTYPE /var/vcap/store";

pub(super) fn check(project: &Project, vmuster: &Path, image: &Path) -> Result<()> {
    let (simulator, mut operator) = Cloud::Vcd.start(vmuster, &Cloud::Vcd.options())?;
    let path = setup::deploy_path(project, &[setup::genisoimage(project)?])?;
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();

    // A rehearsal would enter no VM. Whatever address this `ssh` is given, it goes to the guest on loopback.
    operator.variables.remove("VMUSTER_SIM");
    let ssh = env::split_paths(&path).map(|folder| folder.join("ssh")).find(|ssh| ssh.is_file()).context("no ssh")?;
    fs::create_dir(operator.path("bin"))?;
    fs::os::unix::fs::symlink(ssh, operator.path("bin/real-ssh"))?;
    setup::write_script(&operator.path("bin/ssh"), "#!/bin/sh\nexec real-ssh -o HostName=127.0.0.1 \"$@\"\n")?;
    operator.variables.insert("PATH".into(), format!("{}:{}", operator.path("bin").display(), path.display()));

    let mut manifest = Cloud::Vcd.fleet(1, 1);
    manifest["instance_groups"][0]["persistent_disk"] = DISK_MIB.into();
    operator.write("manifest.yml", manifest.to_string())?;
    operator.run(&format!("{} --cloud-option ssh-port={port}", Cloud::Vcd.deploy()))?;
    let made = simulator.vms()?.remove(0);
    let vm = simulator.vm_condition(&made.group, &made.name)?;

    let tool = |program: &str| {
        let mut command = Command::new(program);
        command.env("PATH", &path).current_dir(operator.path(""));
        command
    };
    operator.write("ovf-env.xml", environment(&vm["guest_properties"]))?;
    project::read(tool("genisoimage").args(["-quiet", "-r", "-V", "OVF ENV", "-o", "ovf.iso", "ovf-env.xml"]))?;
    fs::os::unix::fs::symlink(image, operator.path("image"))?;
    fs::File::create(operator.path("data"))?.set_len(DISK_MIB << 20)?;
    let disk = vm["disks"].as_array().into_iter().flatten().find(|disk| disk["independent"].is_string());
    let unit = &disk.context("the VM has no independent disk")?["unit_number"];
    let mut qemu = tool("qemu-system-x86_64");
    qemu.args(QEMU.split_whitespace()).args(["-device", &format!("scsi-hd,drive=data,scsi-id={unit}"), "-netdev"]);
    qemu.arg(format!(
        "user,id=net,restrict=on,ipv6=off,net=10.0.0.0/16,host=10.0.0.1,hostfwd=tcp:127.0.0.1:{port}-{}:22",
        made.ips[0]
    ));
    let mut guest = Running::start_job(qemu, PATIENCE)?;

    let started = Instant::now();
    while !patiently(&operator, "-d fleet ssh -c true")?.status.success() {
        ensure!(!guest.has_ended()?, "QEMU ended: {}", guest.stderr()?);
        ensure!(
            started.elapsed() < PATIENCE,
            "the guest lets no one in:\n{}",
            fs::read_to_string(operator.path("console"))?
        );
        thread::sleep(Duration::from_secs(5));
    }
    patiently(&operator, "-n deploy manifest.yml")?.success()?;
    let probed = patiently(&operator, &format!("-d fleet ssh -- web {PROBE}"))?.success()?.stdout;
    let facts: Vec<_> = probed.lines().filter_map(|line| line.split(" | ").nth(1)).collect();
    ensure!(facts == ["ovf", "web-0", &made.ips[0], "ext4"], "the guest says:\n{probed}");
    Ok(())
}

fn patiently(operator: &Operator, line: &str) -> Result<Outcome> {
    Running::start_job(operator.command(line), PATIENCE)?.wait()
}

fn environment(properties: &Value) -> String {
    const NAMESPACE: &str = "http://schemas.dmtf.org/ovf/environment/1";
    let mut xml = format!(r#"<Environment xmlns="{NAMESPACE}" xmlns:oe="{NAMESPACE}" oe:id=""><PropertySection>"#);
    for (key, value) in properties.as_object().into_iter().flatten() {
        let value = value.as_str().unwrap_or_default().replace('&', "&amp;").replace('"', "&quot;");
        let _ = write!(xml, r#"<Property oe:key="{key}" oe:value="{value}"/>"#);
    }
    xml + "</PropertySection></Environment>"
}
