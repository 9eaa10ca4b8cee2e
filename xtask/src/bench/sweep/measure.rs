//! Taking one input through its life with one provider, on a simulator of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::Value;
use vmuster_testkit::simulator::{Options, Stats};
use vmuster_testkit::{Outcome, Provider, Simulator, Workspace, differences};

use super::subject::{NAME, Peer, Subject};
use crate::rig::{Rig, counting};

const TIME_LIMIT: Duration = Duration::from_mins(20);

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Step {
    Create,
    Read,
    Update,
    Import,
    Delete,
}

impl Step {
    pub(super) const ALL: [Self; 5] = [Self::Create, Self::Read, Self::Update, Self::Import, Self::Delete];
}

pub(super) struct Cost {
    /// Of the whole engine command, which also reads what the input stands on.
    pub(super) seconds: f64,
    /// Of the provider alone.
    pub(super) cpu_seconds: f64,
    pub(super) stats: Stats,
    /// What the cloud held afterwards.
    pub(super) condition: Value,
}

pub(super) type Life = BTreeMap<Step, Cost>;

/// With no `official` provider, the life is vmuster's.
pub(super) fn measure(
    rig: &Rig,
    ours: &Provider,
    official: Option<&Provider>,
    subject: &Subject,
    size: u32,
    speed: u32,
) -> Result<Life> {
    let options = Options::new(subject.cloud.simulator()).world((subject.world)(size));
    let (mut simulator, mut workspace) = rig.cloud(&options, ours)?;
    let base = (subject.base)(size);
    workspace.set_time_limit(TIME_LIMIT);
    workspace.configure(&base)?;
    workspace.apply().context("setting up")?;
    if let Some(official) = official {
        workspace.replace_provider(official)?;
    }
    simulator.set_speed(speed)?;
    workspace.connect(&simulator);
    let before = simulator.condition()?;

    let mut life = Life::new();
    let mut time = |step, command: &dyn Fn() -> Result<Outcome>| -> Result<()> {
        life.insert(step, cost(&simulator, step, command).with_context(|| format!("in the step {step:?}"))?);
        Ok(())
    };
    workspace.configure(&subject.config(size, 0))?;
    if subject.is_data() {
        time(Step::Read, &|| workspace.try_plan()?.success())?;
        return Ok(life);
    }
    time(Step::Create, &|| workspace.apply())?;
    time(Step::Read, &|| workspace.try_plan()?.success())?;

    let updated = subject.config(size, 1);
    if subject.has_update() {
        workspace.configure(&updated)?;
        time(Step::Update, &|| workspace.apply())?;
    }
    if official.is_none() || subject.peer != Peer::LacksImport {
        let state = fs::read_to_string(workspace.state_file())?;
        let imports = forget(&workspace, &state, subject)?;
        workspace.configure(&updated.with_imports(imports.clone()))?;
        time(Step::Import, &|| plan_imports(&workspace, imports.len()))?;
        fs::write(workspace.state_file(), state)?;
    }
    workspace.configure(&base)?;
    time(Step::Delete, &|| workspace.apply())?;

    let left = differences("", &before, &life[&Step::Delete].condition);
    ensure!(left.is_empty(), "the delete left {left:#?}");
    Ok(life)
}

fn cost(simulator: &Simulator, step: Step, command: &dyn Fn() -> Result<Outcome>) -> Result<Cost> {
    let before = simulator.condition()?;
    let (outcome, stats) = counting(simulator, command)?;
    let condition = simulator.condition()?;
    let must_change = !matches!(step, Step::Read | Step::Import);
    ensure!((condition != before) == must_change, "the cloud {}", if must_change { "is unchanged" } else { "changed" });
    let cpu_time = outcome.provider_cpu_time.context("this system does not tell the provider's processor time")?;
    Ok(Cost { seconds: outcome.elapsed.as_secs_f64(), cpu_seconds: cpu_time.as_secs_f64(), stats, condition })
}

/// Stores `state` without the timed instances, and returns the address and import id of each.
fn forget(workspace: &Workspace, state: &str, subject: &Subject) -> Result<Vec<(String, String)>> {
    let recorded = workspace.state()?;
    let address = format!("{}.{NAME}", subject.kind);
    let instances = recorded.addresses().into_iter().filter(|it| it.starts_with(&address));
    let imports = instances.map(|it| (it.to_owned(), (subject.import_id)(&recorded[it]))).collect();

    let mut state: Value = serde_json::from_str(state)?;
    state["resources"].as_array_mut().context("the state has no resources")?.retain(|it| it["name"] != NAME);
    fs::write(workspace.state_file(), state.to_string())?;
    Ok(imports)
}

/// A plan does all of an import's work. An apply might also replace what the official provider cannot read back.
fn plan_imports(workspace: &Workspace, expected: usize) -> Result<Outcome> {
    let outcome = workspace.run(&["plan", "-json"])?.success()?;
    let mut events = outcome.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let imported = events.find_map(|event| event["changes"]["import"].as_u64());
    ensure!(expected > 0 && imported == Some(expected as u64), "expected {expected} imports, but {outcome}");
    Ok(outcome)
}
