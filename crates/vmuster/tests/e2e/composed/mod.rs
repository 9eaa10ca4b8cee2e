//! `vcd_composed_vapp`: one resource for a whole vApp.

mod changes;
mod creation;
mod drift;

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::Config;
use vmuster_testkit::vcd::{Session, vm_block};

use crate::support::Scene;

const LAB: &str = "vcd_composed_vapp.lab";

/// The VMs of [`with_both_sources`].
const ALL_VMS: [&str; 5] = ["extra", "vm1", "vm2", "vm3", "vm4"];

/// The vApp `lab` with these `vm` blocks.
fn lab(vms: &[Value]) -> Config {
    Config::default().with(LAB, json!({"name": "lab", "org_networks": ["lab-net"], "vm": vms}))
}

fn from_template(scene: &Scene, template: &str, vms: &[Value]) -> Result<Config> {
    let id = Session::log_in(&scene.cloud)?.template_id(template)?;
    Ok(lab(vms).with(LAB, json!({"vapp_template_id": id})))
}

/// `Lab-Template` with its `vm1` enlarged, and a VM from another template.
fn with_both_sources(scene: &Scene) -> Result<Config> {
    from_template(scene, "Lab-Template", &[json!({"name": "vm1", "memory": 4096}), vm_block("extra")])
}

fn applied_with_both_sources() -> Result<(Scene, Config)> {
    let mut scene = Scene::new()?;
    let config = with_both_sources(&scene)?;
    scene.apply(&config)?;
    Ok((scene, config))
}
