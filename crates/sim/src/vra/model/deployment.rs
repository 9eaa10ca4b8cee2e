//! A deployment, and what it should consist of.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::{Action, Blueprint, Component, Inputs, Machine, RequestNumber, Settings};
use crate::vra::world::{Group, Item};

pub(crate) struct Deployment {
    pub id: Uuid,
    pub network_id: Uuid,
    pub name: String,
    pub description: Option<String>,
    pub group: Arc<Group>,
    pub owner: String,
    pub shape: Shape,
    /// Custom properties that all of its machines inherit.
    pub properties: BTreeMap<String, Value>,
    pub lease_end: Option<Timestamp>,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// Oldest first.
    pub machines: Vec<Machine>,
    /// Oldest first. The first one made it.
    pub requests: Vec<RequestNumber>,
    /// Whether clients can see it yet.
    pub listed: bool,
}

#[derive(Clone)]
pub(crate) struct Shape {
    pub source: Source,
    pub inputs: Inputs,
    pub tiers: Vec<Tier>,
}

#[derive(Clone)]
pub(crate) struct Source {
    /// `None` for a blueprint that came with the request.
    pub item: Option<Arc<Item>>,
    /// Whether it was requested as a catalog item, rather than as a blueprint.
    pub from_catalog: bool,
    pub version: Option<String>,
    pub blueprint: Arc<Blueprint>,
}

/// The machines of one component.
#[derive(Clone)]
pub(crate) struct Tier {
    pub component: Component,
    pub count: u32,
    /// What a new machine gets.
    pub settings: Settings,
}

impl Source {
    pub(crate) fn catalog(item: &Arc<Item>, version: Option<String>) -> Self {
        Self { item: Some(item.clone()), from_catalog: true, version, blueprint: item.blueprint.clone() }
    }

    pub(crate) fn item_name(&self) -> Option<&str> {
        self.item.as_ref().map(|item| item.name.as_str())
    }

    /// The shape with every input at its default.
    pub(crate) fn into_default_shape(self) -> Shape {
        let inputs = self.blueprint.defaults();
        let tiers = self.blueprint.tiers(&inputs).expect("a blueprint is checked when it is read");
        Shape { source: self, inputs, tiers }
    }
}

impl Deployment {
    pub(crate) fn machines_of<'a>(&'a self, component: &'a str) -> impl Iterator<Item = &'a Machine> {
        self.machines.iter().filter(move |machine| machine.component == component)
    }

    pub(crate) fn count_of(&self, component: &str) -> u32 {
        self.machines_of(component).map(|_| 1).sum()
    }

    pub(crate) fn machine(&self, id: Uuid) -> Option<&Machine> {
        self.machines.iter().find(|machine| machine.id == id)
    }

    /// The id of its network resource, which it has while a machine has a NIC.
    pub(crate) fn network(&self) -> Option<Uuid> {
        self.machines.iter().any(|machine| !machine.nics.is_empty()).then_some(self.network_id)
    }

    pub(crate) fn is_entitled_to(&self, action: Action) -> bool {
        self.shape.source.item.as_ref().is_none_or(|item| !item.withheld.contains(&action))
    }
}
