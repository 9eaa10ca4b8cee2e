//! Adds to the world what a rehearsed configuration takes to exist.

use std::sync::Arc;

use super::{Group, Item, World};
use crate::ids::id_of;
use crate::improvised::{MadeUp, Wanted};
use crate::vra::Generation;
use crate::vra::model::{Blueprint, Component, Input, InputType, NicKind};

/// An item's one component until the configuration names any.
const UNNAMED: &str = "unnamed-machine";

impl World {
    /// The parts of an item are its components in vRA 7, and its inputs in vRA 8.
    pub(crate) fn improvise(&mut self, generation: Generation, wanted: &Wanted, made: &mut MadeUp) -> Option<()> {
        let (name, id) = (wanted.label()?, wanted.uuid());
        if matches!(wanted.kind.as_str(), "project" | "business group") {
            if !self.groups.iter().any(|group| Some(group.id) == id || group.name == name) {
                made.note(&wanted.kind, &name);
                let id = id.unwrap_or_else(|| id_of(uuid::Uuid::nil(), "group", &name));
                self.groups.push(Arc::new(Group { id, name }));
            }
            return Some(());
        }

        let is_it = |item: &Arc<Item>| Some(item.id) == id || Some(item.blueprint_id) == id || item.name == name;
        let place = self.items.iter().position(is_it).unwrap_or_else(|| {
            made.note(&wanted.kind, &name);
            let plain = Item::named(name.clone());
            let blueprint = Arc::new(Blueprint { inputs: [].into(), components: vec![component(UNNAMED)] });
            let (id, blueprint_id) = (id.unwrap_or(plain.id), id.unwrap_or(plain.blueprint_id));
            self.items.push(Arc::new(Item { id, blueprint_id, blueprint, ..plain }));
            self.items.len() - 1
        });
        let item = Arc::make_mut(&mut self.items[place]);
        if let Some(version) = wanted.version.as_ref().filter(|version| !item.versions.contains(version)) {
            item.versions.push(version.clone());
        }
        let Blueprint { inputs, components } = Arc::make_mut(&mut item.blueprint);
        for part in &wanted.parts {
            match generation {
                Generation::Seven if components.iter().all(|known| known.name != *part) => {
                    made.note("component", part);
                    components.retain(|known| known.name != UNNAMED);
                    components.push(component(part));
                }
                Generation::Eight if !inputs.contains_key(part) => {
                    made.note("input", part);
                    let text = Input { kind: InputType::String, default: Some("".into()), encrypted: false };
                    inputs.insert(part.clone(), text);
                }
                _ => {}
            }
        }
        Some(())
    }
}

fn component(name: &str) -> Component {
    Component { name: name.into(), nics: vec![NicKind::Static], ..Component::default() }
}
