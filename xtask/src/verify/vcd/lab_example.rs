//! The lab example must work at its full size.

use std::time::Duration;

use anyhow::Result;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::rehearse_lab_example;

use crate::project::Project;
use crate::rig::Rig;
use crate::verdict::Verdict;

const STUDENTS: usize = 175;

pub(super) fn rehearse(project: &Project, rig: &Rig, subject: &str) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), &rig.provider)?;
    workspace.set_time_limit(Duration::from_mins(15));
    workspace.configure_from(&project.root.join("examples/lab"))?;
    rehearse_lab_example(&mut workspace, &simulator, STUDENTS)?;
    Ok(vec![Verdict {
        subject: subject.to_owned(),
        target: "applies, plans clean, changes, destroys".to_owned(),
        measured: format!("{STUDENTS} vApps, {} tasks", simulator.stats()?.tasks),
        is_met: Some(true),
    }])
}
