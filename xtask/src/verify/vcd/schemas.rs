//! Every type that both providers serve has the same schema in both.

use anyhow::{Context, Result};
use serde_json::Value;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Provider, schema_differences};

use crate::rig::Rig;
use crate::verdict::{Verdict, none_of};

pub(super) fn compare(rig: &Rig, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let (mut ours, mut theirs) = (schema(rig, &rig.provider)?, schema(rig, official)?);
    ours["resource_schemas"].as_object_mut().context("no resources")?.remove("vcd_composed_vapp");
    for kind in ["resource_schemas", "data_source_schemas"] {
        theirs[kind].as_object_mut().context("no types")?.retain(|name, _| ours[kind].get(name).is_some());
    }
    Ok(vec![none_of(&schema_differences(ours, theirs), subject.to_owned(), "the official ones")])
}

fn schema(rig: &Rig, provider: &Provider) -> Result<Value> {
    let (_simulator, mut workspace) = rig.cloud(&Options::new("vcd"), provider)?;
    workspace.configure(&Config::default())?;
    let shown = workspace.run(&["providers", "schema", "-json"])?.success()?;
    Ok(serde_json::from_str::<Value>(&shown.stdout)?["provider_schemas"][provider.source()].take())
}
