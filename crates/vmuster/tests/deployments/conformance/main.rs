//! One suite for the contract of `Driver`, run against every driver.
//!
//! It has no harness: drivers read the environment, so each needs a process of its own, and the local cloud starts this
//! executable as its switch.

mod contract;

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::{Value, json};
use tempfile::TempDir;
use vmuster_drivers::{GuestKeys, Owner, SWITCH_COMMAND, run_switch};
use vmuster_test_cpi::TestCpi;
use vmuster_testkit::Simulator;
use vmuster_testkit::clouds::Cloud;

use self::contract::Subject;

const DRIVERS: [&str; 4] = ["local", "cpi", "vcd", "azure"];
const CHOSEN: &str = "VMUSTER_CONFORMING_DRIVER";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [command, folder] = &arguments[..]
        && command == SWITCH_COMMAND
    {
        return Ok(run_switch(Path::new(folder))?);
    }
    if let Ok(driver) = env::var(CHOSEN) {
        return conform(&driver);
    }
    let filters: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
    let has = |flag: &str| arguments.iter().any(|word| word == flag);
    for driver in DRIVERS.into_iter().filter(|_| !has("--ignored")) {
        let name = format!("{driver}_conforms");
        if filters.is_empty() || filters.iter().any(|filter| name.contains(*filter)) {
            if has("--list") {
                println!("{name}: test");
            } else {
                run_apart(driver)?;
                println!("test {name} ... ok");
            }
        }
    }
    Ok(())
}

fn simulated(driver: &str) -> Option<Cloud> {
    [Cloud::Vcd, Cloud::Azure].into_iter().find(|cloud| cloud.to_string() == driver)
}

fn run_apart(driver: &str) -> Result<()> {
    let start = |cloud: Cloud| Simulator::start(Path::new(env!("CARGO_BIN_EXE_vmuster")), &cloud.options());
    let simulator = simulated(driver).map(start).transpose()?;
    let before = simulator.as_ref().map(Simulator::condition).transpose()?;
    let mut command = Command::new(env::current_exe()?);
    command.env_clear().envs(env::vars().filter(|(name, _)| matches!(name.as_str(), "PATH" | "VMUSTER_GUEST")));
    command.envs(simulator.iter().flat_map(Simulator::env)).env(CHOSEN, driver);
    ensure!(command.status()?.success(), "the driver `{driver}` does not conform");
    ensure!(simulator.as_ref().map(Simulator::condition).transpose()? == before, "`{driver}` left something behind");
    Ok(())
}

fn conform(name: &str) -> Result<()> {
    let folder = TempDir::new()?;
    let cpi = (name == "cpi").then(|| TestCpi::new(&folder.path().join("cloud"), 2));
    let cloud = cpi.as_ref().map_or(name.to_owned(), |cpi| format!("cpi:{}", cpi.path().display()));
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guest").display().to_string();
    let (options, image, manifest) = match simulated(name) {
        Some(cloud) => (cloud.cloud_options(), cloud.image().into(), cloud.fleet(1, 1)),
        None => (BTreeMap::new(), env::var("VMUSTER_GUEST").unwrap_or(built), json!({})),
    };
    let state = folder.path().join("state.db");
    let open = || vmuster_drivers::open(&cloud, &options, None, Owner { id: "store", state: &state });
    let properties = |pointer: &str| manifest.pointer(pointer).and_then(Value::as_object).cloned().unwrap_or_default();
    let subject = Subject {
        first: open()?,
        later: open()?,
        image,
        vm: properties("/vm_types/0/cloud_properties"),
        subnet: properties("/networks/0/subnets/0/cloud_properties"),
        address: if name == "azure" { "10.2.0.9" } else { "10.0.0.9" }.parse()?,
        keys: keys(folder.path())?,
        is_blind: cpi.is_some(),
    };
    tokio::runtime::Runtime::new()?.block_on(subject.conform())
}

/// One pair serves as both.
fn keys(folder: &Path) -> Result<GuestKeys> {
    let made =
        Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", "key"]).current_dir(folder).status();
    ensure!(made.context("cannot run ssh-keygen")?.success());
    let public = fs::read_to_string(folder.join("key.pub"))?.trim().to_owned();
    let host_private = fs::read_to_string(folder.join("key"))?.into();
    Ok(GuestKeys { client_public: public.clone(), host_private, host_public: public })
}
