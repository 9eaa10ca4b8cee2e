//! An official provider must apply, plan, change and destroy on the simulator.

use anyhow::{Result, ensure};
use serde_json::json;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Provider, Simulator};

use super::configs::{Form, SETTLED};
use crate::rig::Rig;
use crate::verdict::Verdict;

pub(super) fn check(rig: &Rig, form: Form, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let version = form.version();
    let (simulator, mut workspace) = rig.cloud(&Options::new(version.cloud()).world(SETTLED), official)?;
    let (changed, servers, actions) = match form {
        Form::Blocks => {
            let changed =
                form.three_tier(3, 4).with(version.address(), json!({"expiry_date": "2999-01-01T00:00:00.000Z"}));
            (
                changed,
                vec![4, 4, 4],
                "provision, scale-out, change-lease, reconfigure, reconfigure, reconfigure, destroy",
            )
        }
        // It cannot scale.
        Form::Map => (form.three_tier(2, 4), vec![4, 4], "provision, reconfigure, reconfigure, destroy"),
        Form::Eight => {
            let changed =
                form.three_tier(3, 4).with(version.address(), json!({"name": "new", "owner": "other@lab.test"}));
            (changed, vec![4, 4, 4], "provision, update, change-owner, destroy")
        }
    };
    // In one apply it would not reconfigure the machine that it adds, and would then show any one machine's size.
    let scaled = (form == Form::Blocks).then(|| (form.three_tier(3, 2), vec![2, 2, 2]));
    for (config, cpus) in [(form.three_tier(2, 2), vec![2, 2])].into_iter().chain(scaled).chain([(changed, servers)]) {
        workspace.configure(&config)?;
        workspace.apply()?;
        let found = web_cpus(&simulator)?;
        ensure!(found == cpus, "the web servers have {found:?} CPUs, not {cpus:?}");
        workspace.check_plan_is_empty()?;
    }
    workspace.destroy()?;
    ensure!(simulator.vra_deployments()?.is_empty(), "the destroy left a deployment behind");

    let requested: Vec<_> = simulator.vra_requests()?.into_iter().map(|request| request.action).collect();
    let measured = requested.join(", ");
    Ok(vec![Verdict {
        subject: subject.to_owned(),
        target: actions.to_owned(),
        is_met: Some(measured == actions),
        measured,
    }])
}

fn web_cpus(simulator: &Simulator) -> Result<Vec<u32>> {
    Ok(simulator.vra_machines()?.iter().filter(|it| it.component == "web").map(|it| it.cpus).collect())
}
