//! `vmuster run` in front of the official azurerm provider.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::json;
use tempfile::TempDir;
use vmuster_testkit::{Config, Provider, RoundTrip, Simulator, Tool, Workspace, azure, wait_for};

use crate::scene::instant;
use crate::support::{VMUSTER, engine};

/// A type that only the official provider serves. It rewrites the whole network, subnets included.
const DNS: &str = "azurerm_virtual_network_dns_servers.lab";

fn with_dns(config: Config, server: &str) -> Config {
    config.with(DNS, json!({"virtual_network_id": format!("${{{}.id}}", azure::NETWORK), "dns_servers": [server]}))
}

/// A workspace whose official provider is a script, which notes its process id and becomes the real one.
struct Scene {
    workspace: Workspace,
    cloud: Simulator,
    folder: TempDir,
}

impl Scene {
    fn under(tool: Tool) -> Result<Self> {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let official = Tool::OFFICIAL_AZURERM.find(&scratch.join("..")).context("`cargo xtask test` installs it")?;
        let folder = TempDir::new_in(scratch)?;
        let script = folder.path().join("official");
        let text = format!("echo $$ >> '{}/started'; exec '{}'", folder.path().display(), official.display());
        write_script(&script, &text)?;

        let ours = Provider::vmuster("azurerm", VMUSTER.as_ref(), &folder.path().join("mirror"))?;
        let cloud = Simulator::start(VMUSTER.as_ref(), &instant())?;
        let mut workspace = Workspace::new(&engine(tool)?, &ours.released("hashicorp/azurerm", "4.74.0", &script)?)?;
        workspace.connect(&cloud);
        Ok(Self { workspace, cloud, folder })
    }

    fn prefixed(config: &Config) -> Result<Self> {
        let mut scene = Self::under(Tool::OPENTOFU)?;
        scene.workspace.set_prefix(Some(VMUSTER.as_ref()));
        scene.workspace.configure(config)?;
        Ok(scene)
    }

    fn started(&self) -> Vec<Pid> {
        let noted = fs::read_to_string(self.folder.path().join("started")).unwrap_or_default();
        noted.lines().filter_map(|line| Pid::from_raw(line.parse().ok()?)).collect()
    }

    /// Starts to change the DNS servers, and returns the child once its request is with the cloud.
    fn child_at_work(&mut self) -> Result<(vmuster_testkit::Running, Pid)> {
        self.workspace.apply()?;
        self.workspace.configure(&with_dns(azure::network(), "10.0.0.6"))?;
        self.cloud.set_speed(1)?;
        self.workspace.connect(&self.cloud);
        let tasks = self.cloud.stats()?.tasks;
        let running = self.workspace.start_apply()?;
        wait_for("the child's write", || Ok((self.cloud.stats()?.tasks > tasks).then_some(())))?;
        Ok((running, *self.started().last().context("no child was started")?))
    }

    fn wait_until_no_child_is_left(&self) -> Result<()> {
        let is_gone = |pid: &Pid| {
            let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap_or_default();
            test_kill_process(*pid).is_err() || stat.contains(") Z ")
        };
        wait_for("every child to end", || Ok(self.started().iter().all(is_gone).then_some(())))
    }
}

fn write_script(path: &Path, text: &str) -> Result<()> {
    fs::write(path, format!("#!/bin/sh\n{text}\n"))?;
    Ok(fs::set_permissions(path, std::fs::Permissions::from_mode(0o755))?)
}

under_both_engines!(a_pinned_configuration_goes_there_and_back);
fn a_pinned_configuration_goes_there_and_back(tool: Tool) -> Result<()> {
    let mut scene = Scene::under(tool)?;
    let subnet = json!({
        "count": 3, "name": "more-${count.index}", "resource_group_name": "lab", "address_prefixes": ["10.0.${100 + count.index}.0/24"],
        "virtual_network_name": format!("${{{}.name}}", azure::NETWORK),
    });
    let (root, module) = with_dns(azure::fleet(1), "10.0.0.5").split();
    let (_, grown) = with_dns(azure::fleet(3), "10.0.0.6").with("azurerm_subnet.more", subnet).split();

    RoundTrip { root, module, grown }.take(&mut scene.workspace, VMUSTER.as_ref())?;

    let network = scene.cloud.arm_get(&azure::id("Microsoft.Network/virtualNetworks/lab"))?;
    assert_eq!(network["properties"]["dhcpOptions"]["dnsServers"], json!(["10.0.0.6"]));
    assert_eq!(network["properties"]["subnets"].as_array().map(Vec::len), Some(4));
    assert_eq!(scene.cloud.azure_vms()?.len(), 3);
    scene.wait_until_no_child_is_left()
}

#[test]
fn our_own_types_start_no_child_once_the_schema_is_cached() -> Result<()> {
    let scene = Scene::prefixed(&azure::fleet(2))?;
    scene.workspace.run(&["validate"])?.success()?;
    assert_eq!(scene.started().len(), 1);

    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()?;
    scene.workspace.destroy()?;

    assert_eq!(scene.started().len(), 1);
    Ok(())
}

#[test]
fn a_wrapper_may_run_init_and_may_give_the_engines_full_path() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM)?;
    scene.workspace.configure(&azure::group())?;
    let engine = engine(Tool::TERRAFORM)?;
    let lock = scene.workspace.path().join(".terraform.lock.hcl");
    let (locked, wrapper) = (fs::read(&lock)?, scene.folder.path().join("wrapper"));

    for program in [Path::new("terraform"), engine.path()] {
        let program = program.display();
        write_script(&wrapper, &format!("'{program}' init && '{program}' apply -auto-approve -no-color"))?;
        let mut command = scene.workspace.command(VMUSTER);
        let folders = [engine.path().parent().context("a folder")?, "/usr/bin".as_ref(), "/bin".as_ref()];
        command.args(["run", "--"]).arg(&wrapper).env("PATH", std::env::join_paths(folders)?);
        let outcome = scene.workspace.finish(command)?.success()?;

        assert_eq!(outcome.stderr.matches("standing in for hashicorp/azurerm 4.74.0").count(), 1, "{outcome}");
        assert_eq!(scene.started().len(), 1);
        assert_eq!(fs::read(&lock)?, locked);
    }
    Ok(())
}

cases!(a_failing_child_gives_one_error_and_loses_no_state:
    crash(Signal::KILL, "ended unexpectedly"),
    hang(Signal::STOP, "did not answer"),
);
fn a_failing_child_gives_one_error_and_loses_no_state(signal: Signal, fate: &str) -> Result<()> {
    let mut scene = Scene::prefixed(&with_dns(azure::network(), "10.0.0.5"))?;
    let (running, child) = scene.child_at_work()?;
    let before = scene.workspace.state()?;

    kill_process(child, signal)?;

    let error = running.wait()?.only_error()?;
    assert!(error.summary == "The official provider failed" && error.detail.contains(fate), "{error}");
    assert_eq!(scene.workspace.state()?[DNS], before[DNS]);
    scene.wait_until_no_child_is_left()
}

#[test]
fn the_child_ends_when_everything_else_is_killed() -> Result<()> {
    let mut scene = Scene::prefixed(&with_dns(azure::network(), "10.0.0.5"))?;
    let (running, _) = scene.child_at_work()?;
    running.kill_all()?;
    scene.wait_until_no_child_is_left()
}

#[test]
fn a_child_that_cannot_start_is_named() -> Result<()> {
    let mut scene = Scene::prefixed(&azure::group())?;
    let broken = scene.folder.path().join("broken");
    write_script(&broken, "exit 3")?;
    scene.workspace.set_env("VMUSTER_OFFICIAL_AZURERM", &broken);

    let error = scene.workspace.try_apply()?.only_error()?;

    assert!(error.to_string().contains("broken ended unexpectedly (exit status: 3)"), "{error}");
    Ok(())
}

#[test]
fn a_rehearsal_points_the_child_at_the_simulator_and_refuses_its_real_state() -> Result<()> {
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0")?;
    elsewhere.set_nonblocking(true)?;
    let block = json!({"metadata_host": elsewhere.local_addr()?.to_string(), "client_secret": "real"});
    let mut scene = Scene::prefixed(&with_dns(azure::network(), "10.0.0.5").with_provider("azurerm", block))?;
    scene.workspace.apply()?;
    assert!(elsewhere.accept().is_err());

    let another = Simulator::start(VMUSTER.as_ref(), &instant())?;
    scene.workspace.connect(&another);
    let error = scene.workspace.try_destroy()?.only_error()?;

    assert_eq!((error.summary.as_str(), error.address.as_deref()), ("This state came from a real cloud", Some(DNS)));
    Ok(())
}
