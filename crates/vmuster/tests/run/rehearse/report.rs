//! The prediction, the timeline and the causes of split batches.

use anyhow::{Context, Result};
use fs_err as fs;
use vmuster_testkit::{Outcome, Tool};

use super::{Project, assert_lists, module, section};
use crate::support::assert_mentions;

const LAB: &str = r#"
resource "vcd_vapp" "lab" { name = "lab" }
resource "vcd_vapp_vm" "db" {
  vapp_name     = vcd_vapp.lab.name
  name          = "db"
  catalog_name  = "shared-catalog"
  template_name = "linux"
}
resource "vcd_vapp_vm" "web" {
  count         = 3
  vapp_name     = vcd_vapp.lab.name
  name          = "web-${count.index}"
  catalog_name  = "shared-catalog"
  template_name = "linux"
  # MORE
}
"#;

fn lab(tool: Tool, more: &str) -> Result<Project> {
    let project = Project::new(tool)?;
    project.write("env/main.tf", &module("vcd", &LAB.replace("# MORE", more)))?;
    Ok(project)
}

fn predicted(outcome: &Outcome) -> Result<u32> {
    let rest = outcome.stdout.strip_prefix("Predicted time: ").context("no prediction")?;
    Ok(rest.split(' ').next().unwrap_or_default().parse()?)
}

#[test]
fn a_lab_in_one_batch_gets_a_time_and_a_timeline() -> Result<()> {
    let project = lab(Tool::OPENTOFU, "")?;

    let outcome = project.rehearse(&["--timeline=tasks.svg"])?.success()?;

    // The copy alone takes this long, so no load on the machine can make it less.
    assert!(predicted(&outcome)? >= 45, "{outcome}");
    let rows = section(&outcome, "Timeline");
    assert!(rows.len() == 3 && rows[0].starts_with("vcd_vapp.lab (1)") && rows.iter().all(|row| row.contains('#')));
    assert_lists(&outcome, "Batches", &[]);
    assert!(fs::read_to_string(project.workspace.path().join("tasks.svg"))?.contains("add VMs: 1 task"));
    Ok(())
}

under_both_engines!(a_dependency_that_splits_a_batch_is_named);
fn a_dependency_that_splits_a_batch_is_named(tool: Tool) -> Result<()> {
    let outcome = lab(tool, "depends_on = [vcd_vapp_vm.db]")?.rehearse(&[])?.success()?;

    assert_lists(&outcome, "Batches", &["vcd_vapp_vm.web depends on vcd_vapp_vm.db: 1 more batch in vApp \"lab\""]);
    Ok(())
}

#[test]
fn so_is_the_parallelism() -> Result<()> {
    let outcome = lab(Tool::OPENTOFU, "")?.rehearse(&["--", "-parallelism=2"])?.success()?;

    assert_lists(&outcome, "Batches", &["-parallelism=2 was used up: 1 more batch in vApp \"lab\""]);
    Ok(())
}

#[test]
fn a_failed_apply_gives_its_error_at_the_users_own_line_and_no_time() -> Result<()> {
    let project = lab(Tool::OPENTOFU, "provisioner \"local-exec\" {\n command = \"true\"\n}\ncpus = var.missing")?;

    let outcome = project.rehearse(&[])?;

    assert!(!outcome.status.success() && predicted(&outcome).is_err());
    assert_mentions(&outcome.stderr, &["undeclared input variable", "main.tf:23"]);
    Ok(())
}
