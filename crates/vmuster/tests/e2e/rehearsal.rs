//! `vmuster sim -- COMMAND`, and that a rehearsal touches no real cloud and no real state.

use std::io::ErrorKind;
use std::net::TcpListener;

use anyhow::Result;
use fs_err as fs;
use serde_json::json;
use vmuster_testkit::vcd::{Lab, vapp_with};
use vmuster_testkit::{Simulator, Tool, Workspace};

use crate::support::{PROVIDER, Scene, VMUSTER, assert_mentions, engine, instant};

/// Stands where a real cloud would, and notices any visitor.
struct RealCloud(TcpListener);

impl RealCloud {
    fn listen() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    fn url(&self) -> Result<String> {
        Ok(format!("https://{}/api", self.0.local_addr()?))
    }

    #[track_caller]
    fn assert_never_contacted(&self) {
        let visitor = self.0.accept().map(drop).map_err(|error| error.kind());
        assert_eq!(visitor, Err(ErrorKind::WouldBlock));
    }
}

#[test]
fn state_whose_mark_the_engine_dropped_may_still_vanish() -> Result<()> {
    let scene = Scene::applied(&vapp_with(&[]))?;
    let file = scene.workspace.state_file();
    let mut state: serde_json::Value = serde_json::from_str(&fs::read_to_string(&file)?)?;
    for resource in state["resources"].as_array_mut().into_iter().flatten() {
        resource["instances"][0]["private"].take();
    }
    fs::write(file, state.to_string())?;

    scene.cloud.delete_group(&scene.cloud.groups()?[0].name)?;
    assert!(scene.workspace.refresh()?.addresses().is_empty());
    Ok(())
}

#[test]
fn the_cloud_that_a_provider_block_names_is_never_contacted() -> Result<()> {
    let lab = Lab::new(1, 2);
    let real = RealCloud::listen()?;
    let block = json!({"url": real.url()?, "org": "acme", "user": "admin", "password": "real"});
    let mut scene = Scene::new()?;

    scene.apply(&lab.config().with_provider("vcd", block))?;
    lab.check(&scene.cloud)?;
    scene.destroy()?;

    real.assert_never_contacted();
    Ok(())
}

under_both_engines!(real_state_is_refused_and_left_unchanged);
fn real_state_is_refused_and_left_unchanged(engine: Tool) -> Result<()> {
    // Without `VMUSTER_SIM`, the provider takes this simulator for a real cloud.
    let mut real = Scene::under(engine, &instant())?;
    real.workspace.unset_env("VMUSTER_SIM");
    real.apply(&vapp_with(&["db", "web"]))?;
    let (state, requests) = (real.workspace.state()?, real.cloud.stats()?.requests);

    let rehearsal = Simulator::start(VMUSTER.as_ref(), &instant())?;
    real.workspace.connect(&rehearsal);
    // One VM is to change, one to go and one to come.
    let edited = vapp_with(&["web", "new"]).with("vcd_vapp_vm.web", json!({"memory": 4096}));
    real.workspace.configure(&edited)?;

    for command in [
        "plan -json",
        "apply -json -auto-approve",
        "apply -json -auto-approve -refresh-only",
        "apply -json -auto-approve -refresh=false",
        "destroy -json -auto-approve",
        "destroy -json -auto-approve -refresh=false",
    ] {
        let args: Vec<_> = command.split(' ').collect();
        assert_mentions(&real.workspace.run(&args)?.errors()?[0], &["simulat"]);
        assert_eq!(real.workspace.state()?, state, "after `{command}`");
    }
    assert_eq!(real.cloud.stats()?.requests, requests);
    assert_eq!(rehearsal.tasks()?, []);
    Ok(())
}

#[test]
fn a_command_runs_against_the_simulator_whatever_its_environment_said() -> Result<()> {
    let real = RealCloud::listen()?;
    let tofu = engine(Tool::OPENTOFU)?;
    let mut workspace = Workspace::new(&tofu, &PROVIDER)?;
    workspace.set_env("VCD_URL", real.url()?);
    workspace.set_env("VCD_AUTH_TYPE", "api_token");
    workspace.set_env("VCD_API_TOKEN", "a-real-token");
    workspace.configure(&Lab::new(1, 2).config())?;

    let mut command = workspace.command(VMUSTER);
    command
        .args(["sim", "vcd", "--speed", "200", "--timeline", "apply.svg", "--"])
        .arg(tofu.path())
        .args(["apply", "-auto-approve"]);
    let outcome = workspace.finish(command)?.success()?;

    assert_eq!(workspace.state()?.of_type("vcd_vapp_vm").count(), 2);
    assert_mentions(&outcome.stderr, &["add VMs", "requests"]);
    let timeline = fs::read_to_string(workspace.path().join("apply.svg"))?;
    assert_mentions(&timeline, &["<svg", "lab-1"]);
    real.assert_never_contacted();
    Ok(())
}

#[test]
fn the_simulator_exits_with_the_status_of_its_command() -> Result<()> {
    let mut command = std::process::Command::new(VMUSTER);
    let output = command.args(["sim", "vcd", "--", "sh", "-c", "exit 7"]).output()?;
    assert_eq!(output.status.code(), Some(7));
    Ok(())
}

#[test]
fn without_a_command_it_serves_until_told_to_stop() -> Result<()> {
    let outcome = Simulator::start(VMUSTER.as_ref(), &instant())?.stop()?.success()?;
    assert_mentions(&outcome.stdout, &["export VCD_URL='https://", "export SSL_CERT_FILE="]);
    Ok(())
}
