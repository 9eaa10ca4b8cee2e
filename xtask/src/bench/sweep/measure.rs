//! Taking one input through its life with one provider, on a simulator of its own.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::Value;
use vmuster_testkit::simulator::{Options, Stats};
use vmuster_testkit::{Config, Outcome, Provider, Simulator, Workspace, differences};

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
}

pub(super) struct Life {
    subject: &'static Subject,
    size: u32,
    is_official: bool,
    workspace: Workspace,
    pub(super) simulator: Simulator,
    /// What the cloud held before the first step.
    at_first: Value,
}

impl Life {
    /// Makes what the input stands on, while tasks still end at once. With no `official` provider, vmuster goes on.
    pub(super) fn start(
        rig: &Rig,
        ours: &Provider,
        official: Option<&Provider>,
        subject: &'static Subject,
        size: u32,
        speed: u32,
    ) -> Result<Self> {
        let options = Options::new(subject.cloud.simulator()).world((subject.world)(size));
        let (mut simulator, mut workspace) = rig.cloud(&options, ours)?;
        workspace.set_time_limit(TIME_LIMIT);
        workspace.configure(&(subject.base)(size))?;
        workspace.apply()?;
        if let Some(official) = official {
            workspace.replace_provider(official)?;
        }
        simulator.set_speed(speed)?;
        workspace.connect(&simulator);
        Ok(Self {
            subject,
            size,
            is_official: official.is_some(),
            at_first: simulator.condition()?,
            workspace,
            simulator,
        })
    }

    /// None if there is no such step for this type and provider.
    pub(super) fn take(&mut self, step: Step) -> Result<Option<Cost>> {
        let (subject, size) = (self.subject, self.size);
        let cost = match step {
            Step::Read => self.read(&subject.config(size, 0), Workspace::try_plan)?.1,
            _ if subject.is_data() => return Ok(None),
            Step::Create => self.change(&subject.config(size, 0))?,
            Step::Update if !subject.has_update() => return Ok(None),
            Step::Update => self.change(&subject.config(size, 1))?,
            Step::Import if self.is_official && subject.peer == Peer::LacksImport => return Ok(None),
            Step::Import => self.import()?,
            Step::Delete => {
                let cost = self.change(&(subject.base)(size))?;
                let left = differences("", &self.at_first, &self.simulator.condition()?);
                ensure!(left.is_empty(), "it left {left:#?}");
                cost
            }
        };
        Ok(Some(cost))
    }

    /// A plan does all of an import's work. An apply might also replace what the official provider cannot read back.
    fn import(&mut self) -> Result<Cost> {
        let state = fs::read_to_string(self.workspace.state_file())?;
        let imports = forget(&self.workspace, &state, self.subject)?;
        let expected = imports.len() as u64;
        let config = self.subject.config(self.size, 1).with_imports(imports);
        let (outcome, cost) = self.read(&config, |workspace| workspace.run(&["plan", "-json"]))?;
        let mut events = outcome.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let imported = events.find_map(|event| event["changes"]["import"].as_u64());
        ensure!(expected > 0 && imported == Some(expected), "expected {expected} imports, but {outcome}");
        fs::write(self.workspace.state_file(), state)?;
        Ok(cost)
    }

    fn change(&mut self, config: &Config) -> Result<Cost> {
        let before = self.simulator.condition()?;
        let (_, cost) = self.time(config, Workspace::try_apply)?;
        ensure!(self.simulator.condition()? != before, "it changed nothing");
        Ok(cost)
    }

    fn read(&mut self, config: &Config, command: Command) -> Result<(Outcome, Cost)> {
        let before = self.simulator.condition()?;
        let timed = self.time(config, command)?;
        ensure!(self.simulator.condition()? == before, "it changed the cloud");
        Ok(timed)
    }

    fn time(&mut self, config: &Config, command: Command) -> Result<(Outcome, Cost)> {
        self.workspace.configure(config)?;
        let (outcome, stats) = counting(&self.simulator, || command(&self.workspace)?.success())?;
        let cpu_time = outcome.provider_cpu_time.context("this system does not tell the provider's processor time")?;
        let cost = Cost { seconds: outcome.elapsed.as_secs_f64(), cpu_seconds: cpu_time.as_secs_f64(), stats };
        Ok((outcome, cost))
    }
}

type Command = fn(&Workspace) -> Result<Outcome>;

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
