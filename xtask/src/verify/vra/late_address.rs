//! An official provider ends its apply without the address, which a refresh finds after a data collection.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Provider, wait_for};

use super::configs::Form;
use crate::rig::Rig;
use crate::verdict::Verdict;

const UNTIL_TOLD: &str = "server.collection = 'manual'";

/// On vRA 8, a static address shows in time.
pub(super) fn items(form: Form) -> &'static [&'static str] {
    if form == Form::Eight { &["CentOS-dhcp"] } else { &["CentOS-dhcp", "CentOS-static"] }
}

/// Outputs the address as the users of the official provider reach it.
fn config(form: Form, item: &str) -> Config {
    let (arguments, address) = match form {
        Form::Blocks => (json!({}), "${one(vra7_deployment.it.resource_configuration).instances[0].ip_address}"),
        Form::Map => (
            json!({"resource_configuration": {"CentosOS.ip_address": ""}}),
            "${vra7_deployment.it.resource_configuration[\"CentosOS.ip_address\"]}",
        ),
        Form::Eight => (
            json!({}),
            "${join(\"\", [for it in vra_deployment.it.resources : try(jsondecode(it.properties_json).address, \"\")])}",
        ),
    };
    form.version().config(item, arguments).with_output("address", address)
}

pub(super) fn check(
    rig: &Rig,
    form: Form,
    item: &str,
    providers: [&Provider; 2],
    subject: &str,
) -> Result<Vec<Verdict>> {
    let [official, ours] = providers;
    let options = Options::new(form.version().cloud()).world(UNTIL_TOLD);
    let verdict = |who, target: &str, found: String, expected: String| Verdict {
        subject: format!("{subject}: {who}"),
        target: target.to_owned(),
        is_met: Some(found == expected),
        measured: found,
    };

    let (simulator, mut workspace) = rig.cloud(&options, official)?;
    workspace.configure(&config(form, item))?;
    workspace.apply()?;
    let applied = workspace.state()?.outputs["address"].clone();
    simulator.collect()?;
    let found = format!("{applied}, then {}", workspace.refresh()?.outputs["address"]);
    let expected = format!("\"\", then {:?}", simulator.vra_machines()?[0].ips[0]);
    let theirs = verdict("official", "none, until a data collection and a refresh", found, expected);

    // Slow enough that the wait for an address does not run out before the test's data collection.
    let (simulator, mut workspace) = rig.cloud(&options.speed(60), ours)?;
    workspace.configure(&config(form, item))?;
    let apply = workspace.start_apply()?;
    let machine = wait_for("a machine", || Ok(simulator.vra_machines()?.pop()))?;
    if machine.address_shown_at.is_none() {
        let before = simulator.now()?;
        wait_for("two minutes without an address", || Ok((simulator.now()? > before + 120.0).then_some(())))?;
        simulator.collect()?;
    }
    apply.wait()?.success()?;
    let found = workspace.state()?.outputs["address"].to_string();
    Ok(vec![theirs, verdict("vmuster", "the address, from one apply", found, format!("{:?}", machine.ips[0]))])
}
