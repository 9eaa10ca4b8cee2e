//! A request, from its submission to its end.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::{Power, Settings, Shape, Source};
use crate::tasks::TaskNumber;
use crate::vra::world::{Group, Rule};

/// A request's place in the order of arrival.
pub(crate) type RequestNumber = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Provision,
    Destroy,
    Reconfigure,
    ScaleOut,
    ScaleIn,
    Update,
    ChangeLease,
    ChangeOwner,
    PowerOn,
    PowerOff,
    Shutdown,
    Reboot,
    PowerCycle,
}

impl Action {
    /// As a world file spells it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Provision => "provision",
            Self::Destroy => "destroy",
            Self::Reconfigure => "reconfigure",
            Self::ScaleOut => "scale-out",
            Self::ScaleIn => "scale-in",
            Self::Update => "update",
            Self::ChangeLease => "change-lease",
            Self::ChangeOwner => "change-owner",
            Self::PowerOn => "power-on",
            Self::PowerOff => "power-off",
            Self::Shutdown => "shutdown",
            Self::Reboot => "reboot",
            Self::PowerCycle => "power-cycle",
        }
    }

    /// The change of an action that has no form to fill in.
    pub(crate) fn plain_change(self) -> Option<Change> {
        match self {
            Self::Destroy => Some(Change::Destroy),
            Self::PowerOn | Self::Reboot | Self::PowerCycle => Some(Change::Power(Power::On)),
            Self::PowerOff | Self::Shutdown => Some(Change::Power(Power::Off)),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Change {
    /// Adds, removes and resizes machines until the deployment has this shape.
    Shape(Shape),
    Settings(Settings),
    Power(Power),
    Lease(Option<Timestamp>),
    Owner(String),
    Destroy,
}

/// What a client asks for.
pub(crate) struct Order {
    pub action: Action,
    pub change: Change,
    pub deployment: Uuid,
    /// Its id and name, for an action on one machine.
    pub machine: Option<(Uuid, String)>,
    pub description: Option<String>,
    pub reasons: Option<String>,
    /// The data or the inputs, as they came.
    pub sent: Value,
}

pub(crate) struct Request {
    pub id: Uuid,
    pub order: Order,
    pub rule: Rule,
    // These outlive the deployment.
    pub deployment_name: String,
    pub requested_for: String,
    pub source: Source,
    pub group: Arc<Group>,

    pub stage: Stage,
    /// Why it did not succeed.
    pub explanation: String,
    pub task: Option<TaskNumber>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub approved: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Submitted,
    AwaitingApproval,
    Running,
    Ended(End),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Successful,
    Partial,
    Failed,
    Rejected,
    Aborted,
}

impl Request {
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Ended(_))
    }

    pub(crate) fn completed(&self) -> Option<Timestamp> {
        self.has_ended().then_some(self.updated)
    }
}
