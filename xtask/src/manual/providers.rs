//! The manual's commands for OpenTofu and Terraform.

use anyhow::{Result, ensure};
use fs_err as fs;
use vmuster_testkit::Simulator;
use vmuster_testkit::simulator::Options;

use super::Scene;
use super::reader::{Reader, check_says};

pub(super) const SCENES: &[Scene] = &[
    Scene {
        name: "manual: doctor",
        blocks: &[("docs/doctor.md", "doctor azure"), ("docs/doctor.md", "--trial")],
        play: doctor,
    },
    Scene { name: "manual: classic Azure", blocks: &[("docs/azure-classic.md", "vmuster sim")], play: classic },
    Scene { name: "manual: first steps", blocks: &[("docs/install.md", "vmuster init")], play: first_steps },
    Scene { name: "manual: timeline", blocks: &[("docs/simulator.md", "--timeline")], play: timeline },
    Scene { name: "manual: run", blocks: &[("README.md", "vmuster run"), ("docs/run.md", "make apply")], play: prefix },
    Scene { name: "manual: rehearse", blocks: &[("docs/rehearse.md", "envs/prod")], play: rehearse },
    Scene {
        name: "manual: switching vcd",
        blocks: &[("docs/cloud-director.md", "replace-provider")],
        play: switch_vcd,
    },
    Scene {
        name: "manual: vRA",
        blocks: &[("docs/vra.md", "sed "), ("docs/vra.md", "replace-provider"), ("docs/vra.md", "untaint")],
        play: vra,
    },
];

/// `examples/eight-vms` in the home directory, ready to apply.
fn starter(reader: &Reader) -> Result<()> {
    reader.install()?;
    reader.run("vmuster init .; vmuster install; tofu init").map(drop)
}

fn applied_starter(reader: &mut Reader) -> Result<Simulator> {
    starter(reader)?;
    let cloud = reader.connect(&Options::new("vcd"))?;
    reader.run("tofu apply")?;
    Ok(cloud)
}

fn doctor(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    reader.install()?;
    let azure = reader.connect(&Options::new("azure"))?;
    reader.run(scripts[0])?;
    ensure!(azure.stats()?.logins >= 2, "both commands log in");

    let mut reader = Reader::new(reader.shelf)?;
    reader.install()?;
    let vcd = reader.connect(&Options::new("vcd"))?;
    reader.run_with(scripts[1], &[("CATALOG/TEMPLATE", "shared-catalog/linux"), ("--trial", "--trial -n")])?;
    ensure!(vcd.stats()?.tasks > 0 && vcd.vms()?.is_empty(), "the trial builds a vApp and removes it");
    ensure!(fs::read_to_string(reader.path("report.md"))?.contains('|'), "the report has no table");
    Ok(())
}

fn classic(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    reader.install()?;
    reader.take("azure-classic/main.tf", "examples/azure-classic/main.tf")?;
    check_says(&reader.run(scripts[0])?, &["azure_instance.old: Creation complete", "Apply complete"])
}

fn first_steps(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    reader.install()?;
    reader.run(scripts[0])?;
    reader.check_eight_vms_are_up("first")
}

fn timeline(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    starter(reader)?;
    reader.run(scripts[0])?;
    ensure!(fs::read_to_string(reader.path("apply.svg"))?.contains("<rect"), "the timeline is empty");
    reader.check_eight_vms_are_up(".")
}

fn prefix(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    starter(reader)?;
    let _cloud = reader.connect(&Options::new("vcd"))?;
    // A slow scene runs the installation.
    check_says(&reader.run_with(scripts[0], &[("cargo install", ":")])?, &["Predicted time"])?;
    reader.check_eight_vms_are_up(".")?;
    reader.write("Makefile", "apply:\n\ttofu apply\n")?;
    let again = reader.run(scripts[1])?;
    ensure!(again.stdout.matches("0 added, 0 changed").count() == 2, "{again}");
    Ok(())
}

fn rehearse(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    reader.install()?;
    reader.run("vmuster init envs/prod; vmuster install; tofu -chdir=envs/prod init")?;
    reader.write("envs/prod/needed.tf", "variable \"needed\" {}\n")?;
    reader.write("envs/prod/prod.tfvars", "needed = 1\n")?;
    check_says(&reader.run(scripts[0])?, &["Predicted time", "vcd_vapp_vm.machine (8)"])
}

fn switch_vcd(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    let _cloud = applied_starter(reader)?;
    hand_over(reader, scripts[0])
}

/// Gives the state to the official provider's address, from which `script` must bring it back.
fn hand_over(reader: &Reader, script: &str) -> Result<()> {
    let addresses: Vec<_> = script.split_whitespace().rev().take(2).collect();
    reader.run(&format!("tofu state replace-provider {}", addresses.join(" ")))?;
    ensure!(!fs::read_to_string(reader.path("terraform.tfstate"))?.contains("localhost/vmuster"), "it is still ours");
    reader.run(script)?;
    reader.run("tofu init; tofu plan -detailed-exitcode").map(drop)
}

fn vra(reader: &mut Reader, scripts: &[&str]) -> Result<()> {
    const FOR_TERRAFORM_0_11: &str = r#"
terraform {
  required_providers {
    vra7 = { source = "localhost/vmuster/vra7-legacy" }
  }
}
resource "vra7_deployment" "machine" {
  count             = 1
  catalog_item_name = "CentOS-static"
  resource_configuration {
    CentosOS.cpu  = "2"
    CentosOS.VirtualMachine.Network0.Name = "Network"
    CentosOS.ip_address = ""
  }
}
output "one" { value = "${vra7_deployment.machine.0.resource_configuration.CentosOS.ip_address}" }
output "all" { value = "${vra7_deployment.machine.*.resource_configuration.CentosOS.ip_address}" }
"#;
    reader.install()?;
    let cloud = reader.connect(&Options::new("vra7"))?;
    reader.write("main.tf", FOR_TERRAFORM_0_11)?;
    reader.run(scripts[0])?;
    reader.run("vmuster install; tofu init; tofu apply")?;
    let address = cloud.vra_machines()?.remove(0).ips.remove(0);
    let outputs = reader.run("tofu output -json one; tofu output -json all")?;
    ensure!(outputs.stdout == format!("{address:?}\n[{address:?}]\n"), "{outputs}");
    hand_over(reader, scripts[1])?;
    reader.run("tofu taint 'vra7_deployment.machine[0]'")?;
    reader.run(scripts[2])?;
    reader.run("tofu plan -detailed-exitcode").map(drop)
}
