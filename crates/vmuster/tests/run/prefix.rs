//! `vmuster run` in front of an official provider that is newer than ours, which an understudy plays.

use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};
use tempfile::TempDir;
use vmuster_testkit::deployments::Operator;
use vmuster_testkit::{Config, Provider, Simulator, Tool, Workspace, wait_for};

use crate::support::{VMUSTER, engine, instant};

#[test]
fn under_a_newer_schema_an_instance_goes_whole_to_who_knows_it_and_no_attribute_is_lost() -> Result<()> {
    let (folder, cloud) =
        (TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?, Simulator::start(VMUSTER.as_ref(), &instant())?);
    let ours = Provider::vmuster("vcd", VMUSTER.as_ref(), &folder.path().join("mirror"))?;
    let official = ours.released("vmware/vcd", "4.9.0", VMUSTER.as_ref())?;
    let mut workspace = Workspace::new(&engine(Tool::OPENTOFU)?, &official)?;
    let config = Config::default()
        .with("vcd_vapp.plain", json!({"name": "plain"}))
        .with("vcd_vapp.novel", json!({"name": "novel", "description": "whole", "tier": "gold"}));
    workspace.configure(&config)?;

    let mut schemas: Value =
        serde_json::from_str(&workspace.run(&["providers", "schema", "-json"])?.success()?.stdout)?;
    let schemas = &mut schemas["provider_schemas"][official.source()];
    let attributes = &mut schemas["resource_schemas"]["vcd_vapp"]["block"]["attributes"];
    attributes["tier"] = json!({"type": "string", "optional": true});
    attributes["serial"] = json!({"type": "string", "computed": true});
    let child = folder.path().join("newer/terraform-provider-vcd_understudy");
    fs::create_dir(folder.path().join("newer"))?;
    fs::write(child.with_file_name("schemas.json"), schemas.to_string())?;
    fs::os::unix::fs::symlink(VMUSTER, &child)?;
    workspace.connect(&cloud);
    workspace.set_env("VMUSTER_OFFICIAL_VCD", child);
    workspace.set_prefix(Some(VMUSTER.as_ref()));

    workspace.apply()?;
    let (made_by_child, novel) =
        (fs::read_to_string(folder.path().join("untimed"))?, workspace.state()?["vcd_vapp.novel"].clone());
    assert_eq!(cloud.groups()?.iter().map(|vapp| &*vapp.name).collect::<Vec<_>>(), ["plain"]);
    assert_eq!(
        (&*made_by_child, &novel["tier"], &novel["description"]),
        ("vcd_vapp\n", &json!("gold"), &json!("whole"))
    );

    // As the official provider would have recorded our instance.
    let mut state: Value = serde_json::from_slice(&fs::read(workspace.state_file())?)?;
    let plain = state["resources"].as_array_mut().into_iter().flatten().find(|it| it["name"] == "plain");
    let attributes = &mut plain.expect("it was made")["instances"][0]["attributes"];
    (attributes["serial"], attributes["tier"]) = ("S-1".into(), "".into());
    fs::write(workspace.state_file(), state.to_string())?;
    workspace.configure(&config.with("vcd_vapp.plain", json!({"description": "changed"})))?;

    workspace.run(&["apply", "-auto-approve", "-target=vcd_vapp.plain"])?.success()?;

    let state = workspace.state()?;
    assert_eq!(cloud.groups()?[0].description, "changed");
    assert_eq!((&state["vcd_vapp.plain"]["serial"], &state["vcd_vapp.plain"]["tier"]), (&json!("S-1"), &json!("")));
    assert_eq!(state["vcd_vapp.novel"], novel);
    Ok(())
}

/// With a process between them, a signal to the group would reach the engine twice, and one to the leader not at all.
#[test]
fn the_engine_takes_the_place_of_vmuster_and_the_private_folder_goes_even_after_a_kill() -> Result<()> {
    let mut user = Operator::new(VMUSTER)?;
    user.write("tmp/.keep", "")?;
    user.write("tofu", "#!/bin/sh\necho $PPID $(ls \"$TMPDIR\" | wc -l); kill -s KILL $$\n")?;
    fs::set_permissions(user.path("tofu"), PermissionsExt::from_mode(0o755))?;
    user.variables.insert("TMPDIR".into(), user.path("tmp").display().to_string());

    let outcome = user.start("run -- ./tofu apply")?.wait()?;

    assert_eq!(outcome.stdout.trim(), format!("{} 1", std::process::id()), "{outcome}");
    wait_for("the folder to go", || Ok((fs::read_dir(user.path("tmp"))?.count() == 1).then_some(())))
}
