//! What both generations check before they accept an action.

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::http::{Refusal, Result};
use super::model::{Action, Change, Deployment};
use super::resource::Resource;
use super::{Generation, Vra};

impl Vra {
    /// Whether the resource's state allows the action.
    pub(super) fn allows(&self, resource: Resource, action: Action) -> bool {
        let machine = resource.machine();
        let is_hidden = self.world.server.busy_hides_actions
            && self.is_busy(resource.deployment, machine.map(|machine| machine.id));
        !is_hidden && machine.is_none_or(|machine| machine.can(action))
    }

    /// Whether an unfinished request excludes a new one on the deployment, or on one of its machines.
    pub(super) fn is_busy(&self, deployment: &Deployment, machine: Option<Uuid>) -> bool {
        let overlap = match self.generation {
            Generation::Seven => self.world.seven.machine_actions_overlap,
            Generation::Eight => self.world.eight.machine_actions_overlap,
        };
        self.requests_of(deployment).filter(|request| !request.has_ended()).any(|request| {
            match (&request.order.machine, machine) {
                (Some((other, _)), Some(machine)) if overlap => *other == machine,
                _ => true,
            }
        })
    }

    /// Null asks for a lease without end.
    pub(super) fn lease_change(&self, key: &str, end: &Value) -> Result<Change> {
        let date = end.as_str().and_then(|text| text.parse::<Timestamp>().ok());
        if end.is_null() || date.is_some_and(|date| date > self.wall_time()) {
            return Ok(Change::Lease(date));
        }
        Err(Refusal::bad_data(format!("`{key}` must be a date to come, such as 2040-11-25T20:29:37.845Z, not {end}")))
    }

    pub(super) fn owner_change(&self, user: &Value) -> Result<Change> {
        let known = user.as_str().filter(|user| self.world.has_user(user));
        known
            .map(|user| Change::Owner(user.to_owned()))
            .ok_or_else(|| Refusal::bad_data(format!("there is no user {user}")))
    }
}
