//! The resources that a deployment consists of.

use jiff::Timestamp;
use uuid::Uuid;

use super::model::{Action, Change, Deployment, Machine, Order};

/// The name of the one network.
pub(super) const NETWORK: &str = "lab-net";

#[derive(Clone, Copy)]
pub(super) struct Resource<'a> {
    pub id: Uuid,
    pub deployment: &'a Deployment,
    pub part: Part<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    /// The deployment itself.
    Whole,
    Machine(&'a Machine),
    Network,
}

impl<'a> Resource<'a> {
    pub(super) fn whole(deployment: &'a Deployment) -> Self {
        Self { id: deployment.id, deployment, part: Part::Whole }
    }

    /// Its machines and its network, by id. So the order is stable, but tells nothing.
    pub(super) fn parts_of(deployment: &'a Deployment) -> Vec<Self> {
        let machines = deployment.machines.iter().map(|machine| (machine.id, Part::Machine(machine)));
        let parts = machines.chain(deployment.network().map(|id| (id, Part::Network)));
        let mut parts: Vec<_> = parts.map(|(id, part)| Self { id, deployment, part }).collect();
        parts.sort_by_key(|part| part.id);
        parts
    }

    /// The one with this id among the deployments and their parts.
    pub(super) fn find(deployments: impl Iterator<Item = &'a Deployment>, id: &str) -> Option<Self> {
        Self::with_id(deployments, id.parse().ok()?)
    }

    pub(super) fn with_id(mut deployments: impl Iterator<Item = &'a Deployment>, id: Uuid) -> Option<Self> {
        deployments.find_map(|deployment| {
            let part = match deployment.machine(id) {
                Some(machine) => Part::Machine(machine),
                None if deployment.id == id => Part::Whole,
                None if deployment.network_id == id && deployment.network().is_some() => Part::Network,
                None => return None,
            };
            Some(Self { id, deployment, part })
        })
    }

    pub(super) fn machine(self) -> Option<&'a Machine> {
        match self.part {
            Part::Machine(machine) => Some(machine),
            Part::Whole | Part::Network => None,
        }
    }

    pub(super) fn parent(self) -> Option<&'a Deployment> {
        (!matches!(self.part, Part::Whole)).then_some(self.deployment)
    }

    pub(super) fn name(self) -> &'a str {
        match self.part {
            Part::Whole => &self.deployment.name,
            Part::Machine(machine) => &machine.name,
            Part::Network => NETWORK,
        }
    }

    pub(super) fn description(self) -> Option<&'a str> {
        match self.part {
            Part::Whole => self.deployment.description.as_deref(),
            Part::Machine(machine) => machine.settings.description.as_deref(),
            Part::Network => None,
        }
    }

    pub(super) fn created(self) -> Timestamp {
        self.machine().map_or(self.deployment.created, |machine| machine.created)
    }

    /// An order for an action on it, with nothing said about it.
    pub(super) fn order(self, action: Action, change: Change) -> Order {
        Order {
            action,
            change,
            deployment: self.deployment.id,
            machine: self.machine().map(|machine| (machine.id, machine.name.clone())),
            description: None,
            reasons: None,
            sent: serde_json::Value::Null,
        }
    }
}
