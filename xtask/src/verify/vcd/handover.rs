//! Both providers must make the same thing, and each must take over the other's and find nothing to say.

use anyhow::{Result, ensure};
use serde_json::Value;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::vcd::every_attribute::{self, Case};
use vmuster_testkit::vcd::{self, Lab};
use vmuster_testkit::{Config, Provider, Simulator, Workspace, differences};

use crate::rig::Rig;
use crate::verdict::Verdict;

/// Some arguments are ids, which differ from one simulator to the next.
type ConfigFor = Box<dyn Fn(&Simulator) -> Result<Config>>;

pub(super) fn configs() -> Vec<(String, ConfigFor)> {
    let mut configs: Vec<(String, ConfigFor)> = vec![
        ("1 x 8".to_owned(), Box::new(|_| Ok(Lab::new(1, 8).config()))),
        ("common arguments".to_owned(), Box::new(vcd::common_arguments)),
    ];
    for case in Case::ALL {
        configs.push((case.to_string(), Box::new(move |simulator| Ok(case.configs(simulator)?.first))));
    }
    configs
}

/// The configurations must leave out no argument of the official provider's own schemas.
pub(super) fn check_coverage(rig: &Rig, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), official)?;
    workspace.configure(&Config::default())?;
    let never_set = every_attribute::never_set(&workspace.schema()?, &simulator)?;
    Ok(vec![none_of(&never_set, subject.to_owned(), "no argument left out")])
}

pub(super) fn check(rig: &Rig, config: &ConfigFor, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let theirs = Made::by(official, rig, config)?;
    let ours = Made::by(&rig.provider, rig, config)?;
    let unlike = differences("", &theirs.condition, &ours.condition);
    Ok(vec![
        none_of(&unlike, format!("{subject}: official against vmuster"), "the same condition"),
        ours.hand_to(official, format!("{subject}: vmuster to official"))?,
        theirs.hand_to(&rig.provider, format!("{subject}: official to vmuster"))?,
    ])
}

/// A configuration that one provider has applied.
struct Made {
    workspace: Workspace,
    condition: Value,
    _simulator: Simulator,
}

impl Made {
    fn by(maker: &Provider, rig: &Rig, config: &ConfigFor) -> Result<Self> {
        let (simulator, mut workspace) = rig.cloud(&Options::new("vcd"), maker)?;
        workspace.configure(&config(&simulator)?)?;
        let untouched = simulator.condition()?;
        workspace.apply()?;
        let condition = simulator.condition()?;
        ensure!(condition != untouched, "{} made nothing", maker.source());
        Ok(Self { workspace, condition, _simulator: simulator })
    }

    fn hand_to(mut self, heir: &Provider, subject: String) -> Result<Verdict> {
        // A vApp was last read before it had VMs, so its maker reads it again too.
        let as_made = self.workspace.refresh()?;
        self.workspace.replace_provider(heir)?;
        let mut findings: Vec<_> =
            self.workspace.plan()?.to_string().lines().map(|line| format!("plan: {line}")).collect();
        findings.extend(as_made.differences(&self.workspace.refresh()?));
        Ok(none_of(&findings, subject, "no planned change, the same attributes"))
    }
}

/// Prints the findings, and is met if there are none.
pub(super) fn none_of(findings: &[String], subject: String, target: &str) -> Verdict {
    if !findings.is_empty() {
        eprintln!("{subject}\n  {}", findings.join("\n  "));
    }
    Verdict {
        subject,
        target: target.to_owned(),
        measured: format!("{} differences", findings.len()),
        is_met: Some(findings.is_empty()),
    }
}
