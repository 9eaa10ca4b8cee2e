//! Rules that decide what becomes of a request.

use serde::Deserialize;

use crate::vra::Generation;
use crate::vra::model::Action;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rule {
    item: Option<String>,
    action: Option<Action>,
    /// How many more requests it decides.
    times: Option<u32>,
    pub approval: Option<Approval>,
    pub approval_seconds: u32,
    /// Whether the approval is asked for after the work.
    pub post_approval: bool,
    pub outcome: Outcome,
    /// The explanation of a failure or a rejection.
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Approval {
    Grant,
    Reject,
    /// Until a control decides.
    Hold,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    #[default]
    Succeed,
    Fail,
    /// Half of the machines are made, or removed.
    Partial,
    /// The request is reported as successful, and changes nothing.
    NoEffect,
}

impl Rule {
    pub(crate) fn check(&self, items: &[&str], generation: Generation) -> Result<(), String> {
        if let Some(item) = self.item.as_ref().filter(|item| !items.contains(&item.as_str())) {
            return Err(format!("there is no catalog item `{item}`"));
        }
        if self.approval_seconds > 0 && matches!(self.approval, None | Some(Approval::Hold)) {
            return Err("`approval_seconds` needs an `approval` of grant or reject".into());
        }
        let may_follow = generation == Generation::Seven && self.action == Some(Action::Provision);
        if self.post_approval && !(may_follow && self.approval.is_some()) {
            return Err("`post_approval` needs vra7, the `action` provision, and an `approval`".into());
        }
        Ok(())
    }

    /// Uses the first rule that fits a request. Without one, the request simply succeeds.
    pub(crate) fn take(rules: &mut [Self], item: Option<&str>, action: Action) -> Self {
        let fits = |rule: &&mut Self| {
            rule.times != Some(0)
                && rule.action.is_none_or(|wanted| wanted == action)
                && rule.item.as_deref().is_none_or(|wanted| Some(wanted) == item)
        };
        let Some(rule) = rules.iter_mut().find(fits) else { return Self::default() };
        rule.times = rule.times.map(|times| times - 1);
        rule.clone()
    }
}
