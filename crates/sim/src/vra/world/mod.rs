//! The format of a world file, which serves both generations.

mod improvised;
mod rule;
mod switches;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ipnet::Ipv4Net;
use serde::Deserialize;
use serde_json::json;
use toml::Spanned;
use uuid::Uuid;

pub(super) use self::rule::{Approval, Outcome, Rule};
pub(super) use self::switches::{Collection, Eight, Encoding, Html, Server, Seven, Version7, Version8};
use super::Generation;
use super::http::Field;
use super::model::{Action, Blueprint, Component, Input};
use crate::addresses::Subnet;
use crate::ids::id_of;
use crate::world_file::{
    self, Ends, Mistake, Name, check_apart, check_names, check_range, plain_layout, range, require,
};

pub(super) struct World {
    pub tenant: String,
    /// Business groups or projects.
    pub groups: Vec<Arc<Group>>,
    /// The first one logs in.
    pub users: Vec<String>,
    pub items: Vec<Arc<Item>>,
    pub other_deployments: u16,
    pub subnet: Subnet,
    pub rules: Vec<Rule>,
    pub server: Server,
    pub seven: Seven,
    pub eight: Eight,
}

pub(super) struct Group {
    pub id: Uuid,
    pub name: String,
}

/// A catalog item, and the blueprint of the same name behind it.
#[derive(Clone)]
pub(super) struct Item {
    pub id: Uuid,
    pub blueprint_id: Uuid,
    pub name: String,
    /// Oldest first, and never empty.
    pub versions: Vec<String>,
    pub lease_days: Option<u16>,
    /// The actions to which the user is not entitled.
    pub withheld: Vec<Action>,
    pub blueprint: Arc<Blueprint>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    tenant: Option<Name>,
    groups: Option<Spanned<Vec<Name>>>,
    users: Option<Spanned<Vec<Name>>>,
    other_items: u16,
    other_deployments: u16,
    network: Option<Network>,
    item: Option<Vec<ItemTable>>,
    rule: Vec<Spanned<Rule>>,
    server: Server,
    vra7: Seven,
    vra8: Eight,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Network {
    subnet: Ipv4Net,
    pool: Ends,
    dhcp: Ends,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ItemTable {
    name: Name,
    versions: Option<Spanned<Vec<Name>>>,
    lease_days: Option<u16>,
    #[serde(default)]
    withheld: Vec<Action>,
    #[serde(default)]
    inputs: BTreeMap<String, Input>,
    #[serde(default)]
    component: Vec<Component>,
}

impl World {
    /// The default world, with the tables that the file at `path` has in place of its own.
    pub(super) fn load(path: Option<&Path>, generation: Generation) -> anyhow::Result<Self> {
        const WHOLE: &str = "the default world has every table";
        let default: File = toml::from_str(include_str!("default.toml"))?;
        let file = match path {
            Some(path) => world_file::read(path, |file: &File| file.check(&default, generation))?,
            None => File::default(),
        };

        let network = file.network.or(default.network).expect(WHOLE);
        let fillers = (1..=file.other_items).map(|number| Item::named(format!("other-item-{number}")));
        let items = file.item.or(default.item).expect(WHOLE);
        let group = |name: String| Arc::new(Group { id: id_of(Uuid::nil(), "group", &name), name });
        Ok(Self {
            tenant: file.tenant.or(default.tenant).expect(WHOLE).into_inner(),
            groups: texts(&file.groups.or(default.groups).expect(WHOLE)).into_iter().map(group).collect(),
            users: texts(&file.users.or(default.users).expect(WHOLE)),
            items: fillers.chain(items.iter().map(ItemTable::item)).map(Arc::new).collect(),
            other_deployments: file.other_deployments,
            subnet: Subnet { dhcp: Some(range(&network.dhcp)), ..plain_layout(network.subnet.into(), &network.pool) },
            rules: file.rule.into_iter().map(Spanned::into_inner).collect(),
            server: file.server,
            seven: file.vra7,
            eight: file.vra8,
        })
    }

    pub(super) fn user(&self) -> &str {
        &self.users[0]
    }

    pub(super) fn has_user(&self, name: &str) -> bool {
        self.users.iter().any(|user| user == name)
    }

    pub(super) fn group(&self, id: &str) -> Option<Arc<Group>> {
        let id: Uuid = id.parse().ok()?;
        self.groups.iter().find(|group| group.id == id).cloned()
    }

    pub(super) fn item(&self, id: &str) -> Option<Arc<Item>> {
        let id: Uuid = id.parse().ok()?;
        self.items.iter().find(|item| item.id == id).cloned()
    }
}

impl Group {
    pub(super) const FIELDS: [Field<Arc<Self>>; 2] =
        [("id", |group| json!(group.id)), ("name", |group| json!(group.name))];
}

impl Item {
    pub(super) const FIELDS: [Field<Arc<Self>>; 2] = [("id", |item| json!(item.id)), ("name", |item| json!(item.name))];

    /// An item that makes one machine without a NIC.
    pub(super) fn named(name: String) -> Self {
        let machine = Component { name: "machine".into(), nics: Vec::new(), ..Component::default() };
        Self {
            id: id_of(Uuid::nil(), "item", &name),
            blueprint_id: id_of(Uuid::nil(), "blueprint", &name),
            name,
            versions: vec!["1".into(), "2".into()],
            lease_days: None,
            withheld: Vec::new(),
            blueprint: Arc::new(Blueprint { inputs: BTreeMap::new(), components: vec![machine] }),
        }
    }
}

impl ItemTable {
    fn item(&self) -> Item {
        let plain = Item::named(self.name.as_ref().clone());
        Item {
            versions: self.versions.as_ref().map_or(plain.versions, texts),
            lease_days: self.lease_days,
            withheld: self.withheld.clone(),
            blueprint: Arc::new(Blueprint { inputs: self.inputs.clone(), components: self.component.clone() }),
            ..plain
        }
    }
}

impl File {
    fn check(&self, default: &Self, generation: Generation) -> Result<(), Mistake> {
        self.server.check()?;
        self.vra7.check()?;
        check_names("tenant", self.tenant.iter())?;
        check_list("group", self.groups.as_ref())?;
        check_list("user", self.users.as_ref())?;
        if let Some(Network { subnet, pool, dhcp }) = &self.network {
            [pool, dhcp].into_iter().try_for_each(|range| check_range((*subnet).into(), range))?;
            check_apart(pool, dhcp)?;
        }

        let items = self.item.as_ref().or(default.item.as_ref()).expect("the default world has items");
        check_names("catalog item", items.iter().map(|item| &item.name))?;
        for table in items {
            check_list("version", table.versions.as_ref())?;
            table.item().blueprint.check().map_err(|message| Mistake { span: table.name.span(), message })?;
        }
        let names: Vec<_> = items.iter().map(|item| item.name.as_ref().as_str()).collect();
        self.rule.iter().try_for_each(|rule| {
            rule.as_ref().check(&names, generation).map_err(|message| Mistake { span: rule.span(), message })
        })
    }
}

fn check_list(kind: &str, names: Option<&Spanned<Vec<Name>>>) -> Result<(), Mistake> {
    let Some(names) = names else { return Ok(()) };
    require(!names.as_ref().is_empty(), names, format!("at least one {kind} is needed"))?;
    check_names(kind, names.as_ref().iter())
}

fn texts(names: &Spanned<Vec<Name>>) -> Vec<String> {
    names.as_ref().iter().map(|name| name.as_ref().clone()).collect()
}
