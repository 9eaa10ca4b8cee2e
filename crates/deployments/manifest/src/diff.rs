//! What changed between two documents, for a person to approve.

use std::collections::HashSet;

use indexmap::IndexMap;
use vmuster_document::{Map, Node, Privacy, Value};

const MASK: &str = "<redacted>";

/// The keys that tell a list's items apart, in order of preference.
const IDENTITIES: [&str; 3] = ["name", "alias", "range"];

/// One line of a [`diff`], indented as YAML.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiffLine {
    Context(String),
    Added(String),
    Removed(String),
}

/// What changed between two documents, matching list items by name. Empty if they hold the same data.
///
/// With `redact`, only names, counts, addresses and sizes are shown, and no text that a variable gave as a value.
pub fn diff(old: Option<&Node>, new: &Node, redact: bool) -> Vec<DiffLine> {
    let mut differ = Differ { redact, lines: Vec::new() };
    let empty = Map::new();
    let [old, new] = [old, Some(new)].map(|node| node.and_then(Node::as_map).unwrap_or(&empty));
    differ.maps(old, new, Place::default());
    differ.lines
}

#[derive(Clone, Copy, Default)]
struct Place {
    indent: usize,
    privacy: Privacy,
}

impl Place {
    fn indented(self) -> Self {
        Self { indent: self.indent + 2, ..self }
    }
}

type Mark = fn(String) -> DiffLine;

struct Differ {
    redact: bool,
    lines: Vec<DiffLine>,
}

impl Differ {
    fn maps(&mut self, old: &Map, new: &Map, place: Place) {
        for key in new.keys().chain(old.keys().filter(|&key| !new.contains_key(key))) {
            let sides = [old.get(key), new.get(key)];
            if sides[0] == sides[1] {
                continue;
            }
            let inner = Place { privacy: place.privacy.under(&key.key_text()), ..place };
            let heading = format!("{}:", key.to_inline_yaml());
            match sides.map(|side| side.map(|node| &node.value)) {
                [Some(Value::Map(old)), Some(Value::Map(new))] => {
                    self.line(DiffLine::Context, place, &heading);
                    self.maps(old, new, inner.indented());
                }
                [Some(Value::List(old)), Some(Value::List(new))] => {
                    self.line(DiffLine::Context, place, &heading);
                    self.lists(old, new, inner);
                }
                _ => {
                    for (mark, side) in [DiffLine::Removed, DiffLine::Added].into_iter().zip(sides) {
                        match side.map(|value| (value, value.as_list())) {
                            // Item by item, so that no more than one is ever copied.
                            Some((_, Some(items @ [_, ..]))) => {
                                self.line(mark, place, &heading);
                                for item in items {
                                    self.item(mark, inner, item);
                                }
                            }
                            Some((value, _)) => {
                                let entry = Map::from([(key.clone(), self.shown(value, inner.privacy))]);
                                self.whole(mark, place, &with_value(value, Value::Map(Box::new(entry))));
                            }
                            None => {}
                        }
                    }
                }
            }
        }
    }

    fn lists(&mut self, old: &[Node], new: &[Node], place: Place) {
        let named = IDENTITIES.into_iter().find_map(|key| Some((key, by_name(old, key)?, by_name(new, key)?)));
        let Some((key, old, new)) = named else { return self.unnamed_lists(old, new, place) };
        let privacy = place.privacy.under(key);
        for (name, item) in &new {
            match (old.get(name).and_then(|old| old.as_map()), item.as_map()) {
                (Some(before), Some(after)) if before == after => {}
                (Some(before), Some(after)) => {
                    let heading = format!("- {key}: {}", self.shown(name, privacy).key_text());
                    self.line(DiffLine::Context, place, &heading);
                    self.maps(before, after, place.indented());
                }
                _ => self.item(DiffLine::Added, place, item),
            }
        }
        for (_, item) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
            self.item(DiffLine::Removed, place, item);
        }
        // Groups are updated in their order, and subnets fill up in theirs.
        let kept: Vec<&Node> = new.keys().copied().filter(|name| old.contains_key(name)).collect();
        if !kept.iter().eq(old.keys().filter(|name| new.contains_key(*name))) {
            let order: Vec<String> = kept.iter().map(|name| self.shown(name, privacy).key_text()).collect();
            self.line(DiffLine::Added, place, &format!("# now in the order {}", order.join(", ")));
        }
    }

    /// Shows the items that went and came, or all of them if only their order changed.
    fn unnamed_lists(&mut self, old: &[Node], new: &[Node], place: Place) {
        let [before, after] = [old, new].map(|items| items.iter().map(Node::to_yaml).collect::<HashSet<_>>());
        for (mark, items, others) in [(DiffLine::Removed as Mark, old, &after), (DiffLine::Added, new, &before)] {
            for item in items.iter().filter(|item| before == after || !others.contains(&item.to_yaml())) {
                self.item(mark, place, item);
            }
        }
    }

    fn item(&mut self, mark: Mark, place: Place, item: &Node) {
        self.whole(mark, place, &with_value(item, Value::List(vec![self.shown(item, place.privacy)])));
    }

    fn whole(&mut self, mark: Mark, place: Place, node: &Node) {
        let text = node.to_yaml().replace(&format!("\"{MASK}\""), MASK);
        text.lines().for_each(|line| self.line(mark, place, line));
    }

    fn line(&mut self, mark: Mark, place: Place, text: &str) {
        self.lines.push(mark([&" ".repeat(place.indent), text].concat()));
    }

    fn shown(&self, node: &Node, privacy: Privacy) -> Node {
        let is_text = node.as_str().is_some();
        let is_hidden = match privacy {
            Privacy::Public => is_text && node.origin.has_variable(),
            Privacy::Unknown | Privacy::Cloud => is_text || node.origin.has_variable(),
            Privacy::Secret => true,
        };
        let value = match &node.value {
            Value::List(items) => Value::List(items.iter().map(|item| self.shown(item, privacy)).collect()),
            Value::Map(map) => {
                let shown = |(key, value): (&Node, _)| (key.clone(), self.shown(value, privacy.under(&key.key_text())));
                Value::Map(Box::new(map.iter().map(shown).collect()))
            }
            _ if self.redact && is_hidden => Value::String(MASK.to_owned()),
            scalar => scalar.clone(),
        };
        with_value(node, value)
    }
}

fn with_value(node: &Node, value: Value) -> Node {
    Node { value, origin: node.origin.clone() }
}

/// The items by their value under `key`, if each has one of its own.
fn by_name<'a>(items: &'a [Node], key: &str) -> Option<IndexMap<&'a Node, &'a Node>> {
    let named = items.iter().map(|item| Some((item.get(key).filter(|name| name.is_scalar())?, item)));
    named.collect::<Option<IndexMap<_, _>>>().filter(|named| named.len() == items.len())
}
