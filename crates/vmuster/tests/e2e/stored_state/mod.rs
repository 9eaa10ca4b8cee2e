//! State that any release wrote opens whole in this one.
//!
//! Each folder here has state files as vmuster wrote them on the simulator. They never change. With
//! `VMUSTER_STORE_STATE=FOLDER`, these tests first write those that that folder lacks.

mod samples;

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::{Value, json};
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Provider, Simulator, Tool, Workspace};

use crate::support::{PROVIDER, VMUSTER, engine, shared_mirror};

const FOLDERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/stored_state");

cases!(opens_whole:
    vcd("vcd", "vcd"),
    vra7("vra7", "vra7"),
    vra7_legacy("vra7-legacy", "vra7"),
    vra("vra", "vra8"),
    azurerm("azurerm", "azure"),
    azure("azure", "azure"),
);
fn opens_whole(name: &str, cloud: &'static str) -> Result<()> {
    let provider =
        Provider::vmuster(name, VMUSTER.as_ref(), &shared_mirror()?)?.named(name.trim_end_matches("-legacy"));
    let simulator = Simulator::start(VMUSTER.as_ref(), &Options::new(cloud))?;
    let mut workspace = Workspace::new(&engine(Tool::OPENTOFU)?, &provider)?;
    workspace.connect(&simulator);
    let file_name = format!("{name}.tfstate");
    if let Some(folder) = env::var_os("VMUSTER_STORE_STATE") {
        store(name, &simulator, &mut workspace, &Path::new(FOLDERS).join(folder).join(&file_name))?;
    }

    // The plan to destroy it all shows each instance as the provider's upgrade returned it.
    let block = if name == "azurerm" { json!({"features": [{}]}) } else { json!({}) };
    workspace.configure(&Config::default().with_provider(provider.name(), block))?;
    workspace.set_env("TF_CLI_ARGS_plan", "-refresh=false");
    let mut unstored: BTreeSet<_> = workspace.schema()?.resource_types().map(str::to_owned).collect();
    for file in files_named(&file_name)? {
        fs::copy(&file, workspace.state_file())?;
        let (stored, plan) = (workspace.state()?, workspace.plan()?);
        unstored.retain(|kind| stored.of_type(kind).next().is_none());
        for address in stored.addresses() {
            let opened = plan.changes.get(address).with_context(|| format!("{address} is gone"))?;
            let losses = losses(address, &stored[address], &opened.before);
            ensure!(losses.is_empty(), "{} does not open whole: {losses:#?}", file.display());
        }
    }
    ensure!(unstored.is_empty(), "no stored state has {unstored:?}");
    Ok(())
}

#[test]
fn every_provider_has_stored_state() -> Result<()> {
    let installed = PROVIDER.executable().ancestors().find(|folder| folder.ends_with("localhost/vmuster"));
    for provider in fs::read_dir(installed.context("the provider lies in a mirror")?)? {
        let file_name = format!("{}.tfstate", provider?.file_name().display());
        ensure!(!files_named(&file_name)?.is_empty(), "no folder has {file_name}");
    }
    Ok(())
}

fn store(name: &str, simulator: &Simulator, workspace: &mut Workspace, file: &Path) -> Result<()> {
    if !file.exists() {
        workspace.configure(&samples::config(name, simulator)?)?;
        workspace.apply()?;
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::copy(workspace.state_file(), file)?;
    }
    Ok(())
}

fn files_named(name: &str) -> Result<Vec<PathBuf>> {
    let folders = fs::read_dir(FOLDERS)?.collect::<Result<Vec<_>, _>>()?;
    Ok(folders.iter().map(|folder| folder.path().join(name)).filter(|file| file.exists()).collect())
}

/// A line for each stored value that is missing or has changed. New attributes are welcome.
fn losses(path: &str, stored: &Value, opened: &Value) -> Vec<String> {
    match (stored, opened) {
        (Value::Object(stored), Value::Object(opened)) => (stored.iter())
            .flat_map(|(key, value)| match opened.get(key) {
                Some(found) => losses(&format!("{path}.{key}"), value, found),
                None => vec![format!("{path}.{key} is missing")],
            })
            .collect(),
        (Value::Array(stored), Value::Array(opened)) if stored.len() == opened.len() => {
            (0..stored.len()).flat_map(|i| losses(&format!("{path}[{i}]"), &stored[i], &opened[i])).collect()
        }
        _ if stored == opened => Vec::new(),
        _ => vec![format!("{path}: {stored} -> {opened}")],
    }
}
