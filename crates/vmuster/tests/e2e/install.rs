//! `vmuster install`, and the copy that it leaves.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::Result;
use fs_err as fs;
use tempfile::tempdir;
use vmuster_testkit::{Provider, Tool, Workspace};

use crate::support::{PROVIDER, VMUSTER, assert_mentions, engine};

const VERSION: &str = env!("CARGO_PKG_VERSION");

under_both_engines!(the_printed_entry_selects_the_copy_in_the_home_directory);
fn the_printed_entry_selects_the_copy_in_the_home_directory(tool: Tool) -> Result<()> {
    let home = tempdir()?;
    let output = Command::new(VMUSTER).arg("install").env("HOME", home.path()).output()?;
    assert!(output.status.success());
    let mirror = home.path().join(".terraform.d/plugins");
    assert!(mirror.join("localhost/vmuster/vcd").join(VERSION).is_dir());

    let resource = b"resource \"vcd_vapp\" \"lab\" { name = \"lab\" }\n";
    fs::write(home.path().join("main.tf"), [&output.stdout[..], resource].concat())?;
    let workspace = Workspace::new(&engine(tool)?, &installed_in(&mirror)?)?;
    workspace.configure_from(home.path())?;

    workspace.run(&["validate"])?.success().map(drop)
}

#[test]
fn it_leaves_one_independent_copy_beside_earlier_versions() -> Result<()> {
    let mirror = tempdir()?;
    let copy = installed_in(mirror.path())?.executable().to_owned();
    let versions = mirror.path().join("localhost/vmuster/vcd");
    fs::rename(versions.join(VERSION), versions.join("0.0.1"))?;

    assert!(install(mirror.path()).output()?.status.success());

    assert!(copy.ends_with(format!("terraform-provider-vcd_v{VERSION}")));
    assert!(fs::symlink_metadata(&copy)?.is_file());
    assert!(fs::read(&copy)? == fs::read(VMUSTER)?);
    assert_eq!(fs::read_dir(&versions)?.count(), 2);
    assert_eq!(fs::read_dir(mirror.path())?.count(), 1);
    Ok(())
}

#[test]
fn all_providers_share_that_copy() -> Result<()> {
    let mirror = tempdir()?;
    let file = |name| Ok(fs::metadata(Provider::vmuster(name, VMUSTER.as_ref(), mirror.path())?.executable())?.ino());
    let files = ["vcd", "vra", "vra7", "vra7-legacy"].into_iter().map(file).collect::<Result<BTreeSet<_>>>()?;
    assert_eq!(files.len(), 1);
    assert!(!files.contains(&fs::metadata(VMUSTER)?.ino()));
    Ok(())
}

#[test]
fn installing_the_same_bytes_again_changes_nothing() -> Result<()> {
    let mirror = tempdir()?;
    let provider = installed_in(mirror.path())?;
    let written = || fs::metadata(provider.executable())?.modified();
    let first = written()?;

    let output = install(mirror.path()).output()?;

    assert!(output.status.success());
    assert_mentions(&stderr(output)?, &["already installed"]);
    assert_eq!(written()?, first);
    Ok(())
}

#[test]
fn other_bytes_under_the_same_version_are_refused_with_a_way_out() -> Result<()> {
    let mirror = tempdir()?;
    let copy = installed_in(mirror.path())?.executable().to_owned();
    let package = copy.parent().expect("the copy is in a directory");
    let platform = package.file_name().expect("the directory has a name");
    fs::remove_file(&copy)?;
    fs::write(&copy, "another build")?;

    let output = install(mirror.path()).output()?;

    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        stderr(output)?,
        format!(
            "error: another build of localhost/vmuster/vcd {VERSION} is already installed\n\
             \x20 hint: lock files hold the hash of that build, so replacing it would make `plan` fail\n\
             \x20 hint: to replace it anyway, delete `{}` and install again\n\
             \x20 hint: then remove the localhost/vmuster entries from each .terraform.lock.hcl, \
             and run `init`\n",
            mirror.path().join("localhost/vmuster/*").join(VERSION).join(platform).display()
        )
    );
    assert_eq!(fs::read_to_string(&copy)?, "another build");

    fs::remove_dir_all(package)?;
    assert!(install(mirror.path()).output()?.status.success());
    Ok(())
}

#[test]
fn installs_that_race_all_succeed() -> Result<()> {
    let mirror = tempdir()?;
    let start = || install(mirror.path()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();

    for racer in [start()?, start()?, start()?] {
        let output = racer.wait_with_output()?;
        assert!(output.status.success(), "{}", stderr(output)?);
    }

    assert_eq!(fs::read_dir(mirror.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_directory_that_cannot_be_made_is_named_with_a_hint() -> Result<()> {
    let scratch = tempdir()?;
    let file = scratch.path().join("occupied");
    fs::write(&file, "")?;

    let output = install(&file).output()?;

    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&stderr(output)?, &["error: cannot install", "occupied", "hint: ", "--dir"]);
    Ok(())
}

#[test]
fn the_copy_greets_an_engine_as_a_provider() -> Result<()> {
    let line = PROVIDER.handshake()?.line;
    let fields: Vec<_> = line.split('|').collect();
    assert!(matches!(fields[..], ["1", "5", "unix", _, "grpc", certificate] if !certificate.is_empty()), "{line}");
    Ok(())
}

fn install(mirror: &Path) -> Command {
    let mut command = Command::new(VMUSTER);
    command.args(["install", "--dir"]).arg(mirror);
    command
}

fn installed_in(mirror: &Path) -> Result<Provider> {
    Provider::vmuster("vcd", VMUSTER.as_ref(), mirror)
}

fn stderr(output: Output) -> Result<String> {
    Ok(String::from_utf8(output.stderr)?)
}
