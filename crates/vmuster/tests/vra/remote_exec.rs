//! The examples, of which one logs in to its machines.

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::{Sshd, Tool, vra, wait_for};

use crate::scene::{Kind, MANUAL_COLLECTION};
use crate::support::{assert_mentions, example};

cases!(a_provisioner_logs_in_at_the_address_of_each_machine:
    opentofu_dhcp(Tool::OPENTOFU, "CentOS-dhcp"),
    opentofu_static(Tool::OPENTOFU, "CentOS-static"),
    terraform_dhcp(Tool::TERRAFORM, "CentOS-dhcp"),
    terraform_static(Tool::TERRAFORM, "CentOS-static"),
);
fn a_provisioner_logs_in_at_the_address_of_each_machine(tool: Tool, item: &str) -> Result<()> {
    let world = format!("{MANUAL_COLLECTION}{}", vra::LOOPBACK_NETWORK);
    let mut scene = Kind::Map.scene_on(tool, &Kind::Map.options(&world).speed(300))?;
    let key = scene.workspace.path().join("key");
    ensure!(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key).status()?.success());
    // Held to the end, so that no other test is given the same number.
    let reserved = TcpListener::bind("127.0.0.1:0")?;
    let port = reserved.local_addr()?.port();
    let user = String::from_utf8(Command::new("id").arg("-un").output()?.stdout)?;
    let variables = json!({"catalog_item": item, "ssh_user": user.trim(), "ssh_key_file": key, "ssh_port": port});
    fs::write(scene.workspace.path().join("terraform.tfvars.json"), variables.to_string())?;
    let patient = json!({"resource": {"vra7_deployment": {"machine": Kind::Map.patient()}}});
    fs::write(scene.workspace.path().join("override.tf.json"), patient.to_string())?;
    scene.workspace.configure_from(&example("vra7-remote-exec"))?;
    scene.workspace.set_parallelism(None);

    let apply = scene.workspace.start_apply()?;
    let machines = wait_for("two machines", || Ok(Some(scene.cloud.vra_machines()?).filter(|it| it.len() == 2)))?;
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("..");
    let serve = |machine: &vra::Machine| Sshd::start(SocketAddr::new(machine.ips[0].parse()?, port), &key, &target);
    let _servers = machines.iter().map(serve).collect::<Result<Vec<_>>>()?;
    if item == "CentOS-dhcp" {
        crate::addresses::wait_for_more_looks(&scene)?;
        scene.cloud.collect()?;
    }
    let outcome = apply.wait()?.success()?;

    let actual: HashMap<_, _> = machines.iter().map(|it| (it.name.as_str(), it.ips[0].as_str())).collect();
    let outputs = scene.workspace.state()?.outputs;
    let names: [String; 2] = serde_json::from_value(outputs["names"].clone())?;
    for (index, name) in names.iter().map(String::as_str).enumerate() {
        assert_eq!(outputs["addresses"][index], actual[name]);
        assert_mentions(&outcome, &[&format!("{name} answers at {}", actual[name])]);
    }
    assert_ne!(names[0], names[1]);
    assert_eq!(scene.workspace.state()?["terraform_data.hosts"]["output"]["value"], json!(actual));
    assert_eq!(scene.actions()?, ["provision", "provision"]);
    scene.check_in_step()
}

cases!(an_example_applies_and_settles: vra7(Kind::Blocks, "vra7-three-tier"), vra8(Kind::V8, "vra-catalog"));
fn an_example_applies_and_settles(kind: Kind, name: &str) -> Result<()> {
    let scene = kind.scene_on(Tool::TERRAFORM, &kind.options(""))?;
    scene.workspace.configure_from(&example(name))?;
    scene.workspace.apply()?;
    assert_eq!(scene.workspace.state()?.outputs["addresses"]["web"].as_array().map(Vec::len), Some(2));
    assert_eq!(scene.actions()?, ["provision"]);
    scene.check_in_step()
}
