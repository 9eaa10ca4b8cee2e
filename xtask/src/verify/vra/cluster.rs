//! A dependant on `instances[0]` must mean the same machine after vmuster has taken over.

use anyhow::{Result, ensure};
use vmuster_testkit::Provider;
use vmuster_testkit::simulator::Options;

use super::configs::{Form, SETTLED};
use crate::rig::Rig;
use crate::verdict::{Verdict, none_of};

const NAMES: &str = "${one([for it in vra7_deployment.it.resource_configuration : it.instances[*].name \
                     if it.component_name == \"web\"])}";

pub(super) fn check(rig: &Rig, official: &Provider, ours: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let (_simulator, mut workspace) = rig.cloud(&Options::new("vra7").world(SETTLED).seed(1), official)?;
    workspace.configure(&Form::Blocks.three_tier(8, 1).with_output("names", NAMES))?;
    workspace.apply()?;
    let names: Vec<String> = serde_json::from_value(workspace.state()?.outputs["names"].clone())?;
    ensure!(!names.is_sorted(), "the server's order is that of the names, so this would show nothing");

    workspace.replace_provider(ours)?;
    let findings: Vec<_> = workspace.plan()?.to_string().lines().map(str::to_owned).collect();
    Ok(vec![none_of(&findings, format!("{subject}: official to vmuster"), "no planned change, the same order")])
}
