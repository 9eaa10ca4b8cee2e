//! Both providers must make the same thing, and each must take over the other's and find nothing to say.

use anyhow::{Result, ensure};
use serde_json::Value;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Config, Provider, Simulator, Workspace, differences};

use crate::rig::Rig;
use crate::verdict::{Verdict, none_of};

pub(super) struct Handover<'a> {
    pub(super) rig: &'a Rig,
    pub(super) cloud: Options,
    pub(super) ours: &'a Provider,
    pub(super) official: &'a Provider,
    /// Some arguments are ids, which differ from one simulator to the next.
    pub(super) config: &'a dyn Fn(&Simulator) -> Result<Config>,
    /// The attributes and properties that only one of the two has, by the ends of their paths. One that ends
    /// in a dot stands for all below it.
    pub(super) own: &'a [&'a str],
}

/// A configuration that one provider has applied.
struct Made {
    workspace: Workspace,
    condition: Value,
    _simulator: Simulator,
}

impl Handover<'_> {
    pub(super) fn check(&self, subject: &str) -> Result<Vec<Verdict>> {
        self.check_after(None, subject)
    }

    /// Each provider first applies `earlier`, so that the configuration is an update.
    pub(super) fn check_after(&self, earlier: Option<&Config>, subject: &str) -> Result<Vec<Verdict>> {
        let theirs = self.make(self.official, earlier)?;
        let ours = self.make(self.ours, earlier)?;
        let unlike = self.shared(differences("", &theirs.condition, &ours.condition));
        Ok(vec![
            none_of(&unlike, format!("{subject}: official against vmuster"), "the same condition"),
            self.hand(ours, self.official, format!("{subject}: vmuster to official"))?,
            self.hand(theirs, self.ours, format!("{subject}: official to vmuster"))?,
        ])
    }

    fn make(&self, maker: &Provider, earlier: Option<&Config>) -> Result<Made> {
        let (simulator, mut workspace) = self.rig.cloud(&self.cloud, maker)?;
        if let Some(earlier) = earlier {
            workspace.configure(earlier)?;
            workspace.apply()?;
        }
        workspace.configure(&(self.config)(&simulator)?)?;
        let untouched = simulator.condition()?;
        workspace.apply()?;
        let condition = simulator.condition()?;
        ensure!(condition != untouched, "{} made nothing", maker.source());
        Ok(Made { workspace, condition, _simulator: simulator })
    }

    fn hand(&self, mut made: Made, heir: &Provider, subject: String) -> Result<Verdict> {
        let workspace = &mut made.workspace;
        // A resource may have changed since its maker read it, as a vApp does when it gains VMs.
        let as_made = workspace.refresh()?;
        workspace.replace_provider(heir)?;
        let mut findings: Vec<_> = workspace.plan()?.to_string().lines().map(|line| format!("plan: {line}")).collect();
        findings.extend(self.shared(as_made.differences(&workspace.refresh()?)));
        Ok(none_of(&findings, subject, "no planned change, the same attributes"))
    }

    /// Leaves out the differences in which one side lacks something of the other's own, and those in the case of an
    /// Azure id, which the official provider takes from the server's latest spelling.
    fn shared(&self, mut differences: Vec<String>) -> Vec<String> {
        differences.retain(|line| {
            let (path, change) = line.split_once(": ").unwrap_or_default();
            let is_one_sided = change.starts_with("null -> ") || change.ends_with(" -> null");
            let is_own = self.own.iter().any(|own| path.ends_with(own) || own.ends_with('.') && path.contains(own));
            let is_respelt = (change.split_once(" -> "))
                .is_some_and(|(old, new)| old.starts_with("\"/subscriptions/") && old.eq_ignore_ascii_case(new));
            !(is_respelt || is_one_sided && is_own)
        });
        differences
    }
}
