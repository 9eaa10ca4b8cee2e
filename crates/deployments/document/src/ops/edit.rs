//! Following a path to find, replace or remove a value.

use std::borrow::Cow;

use super::pointer::{Pointer, Selector, Step};
use super::sieve::{Sieve, text_under};
use crate::{Node, Origin, Problem, Value, suggestion};

/// Why a path could not be followed.
pub(super) struct Miss {
    /// How many steps went well.
    steps: usize,
    /// What is wrong with the value reached, as in "is not a list".
    fault: String,
    hint: String,
    /// The next step names a key or index that is not there.
    is_absence: bool,
}

impl Miss {
    fn new(steps: usize, fault: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { steps, fault: fault.into(), hint: hint.into(), is_absence: false }
    }

    pub(super) fn problem(self, verb: &str, path: &Pointer, origin: &Origin) -> Problem {
        let message = format!("cannot {verb} `{path}`: `{}` {}", path.prefix(self.steps), self.fault);
        Problem::new(origin, message).hint(self.hint)
    }
}

const OPTIONAL_HINT: &str = "a `?` after the step makes it optional";

impl Pointer {
    /// The value at this path. An optional key that is missing gives null.
    pub fn find(&self, document: &Node) -> Result<Node, Problem> {
        let found = self.follow(document, &mut Sieve::default());
        found.map(Cow::into_owned).map_err(|miss| miss.problem("find", self, &Origin::default()))
    }

    fn follow<'a>(&self, document: &'a Node, mut sieve: &mut Sieve) -> Result<Cow<'a, Node>, Miss> {
        let mut node = Cow::Borrowed(document);
        for number in 0..self.depth() {
            self.refuse_insertion(number)?;
            let position = self.locate(&node, sieve, number)?;
            sieve = sieve.enter(position.unwrap_or(usize::MAX));
            if position.is_none() {
                *sieve = Sieve::default();
            }
            node = match (position, node) {
                (Some(position), Cow::Borrowed(parent)) => Cow::Borrowed(child(parent, position)),
                (Some(position), Cow::Owned(parent)) => Cow::Owned(child(&parent, position).clone()),
                (None, _) => Cow::Owned(self.stand_in(number, &document.origin)?),
            };
        }
        Ok(node)
    }

    pub(super) fn expect(&self, document: &Node, sieve: &mut Sieve, value: &Node) -> Result<(), Miss> {
        if *self.follow(document, sieve)? == *value {
            return Ok(());
        }
        Err(Miss::new(self.depth(), "has another value", "this ops file is meant for a different manifest"))
    }

    pub(super) fn expect_absent(&self, document: &Node, sieve: &mut Sieve) -> Result<(), Miss> {
        match self.follow(document, sieve) {
            Ok(_) => Err(Miss::new(self.depth(), "is there", "this ops file is meant for a manifest without it")),
            Err(miss) if miss.is_absence && miss.steps + 1 == self.depth() => Ok(()),
            Err(miss) => Err(miss),
        }
    }

    pub(super) fn replace(
        &self,
        document: &mut Node,
        mut sieve: &mut Sieve,
        value: &Node,
        origin: &Origin,
    ) -> Result<(), Miss> {
        let mut node = document;
        for (number, step) in self.steps.iter().enumerate() {
            let position = match (self.locate(node, sieve, number)?, step.insertion, &mut node.value) {
                (Some(position), Some(offset), Value::List(items)) => {
                    items.insert(position + offset, value.clone());
                    sieve.note_insertion(position + offset);
                    return Ok(());
                }
                (Some(position), ..) => position,
                (None, ..) => append(node, step, self.stand_in(number, origin)?),
            };
            (node, sieve) = (child_mut(node, position), sieve.enter(position));
        }
        (*node, *sieve) = (value.clone(), Sieve::default());
        Ok(())
    }

    pub(super) fn remove(&self, document: &mut Node, mut sieve: &mut Sieve) -> Result<(), Miss> {
        let Some(last) = self.depth().checked_sub(1) else {
            return Err(Miss::new(0, "is the whole document", "name a key or an item"));
        };
        let mut node = document;
        for number in 0..=last {
            self.refuse_insertion(number)?;
            let Some(position) = self.locate(node, sieve, number)? else { break };
            match &mut node.value {
                Value::List(items) if number == last => drop(items.remove(position)),
                Value::Map(map) if number == last => drop(map.swap_remove_index(position)),
                _ => {
                    (node, sieve) = (child_mut(node, position), sieve.enter(position));
                    continue;
                }
            }
            sieve.note_removal(position);
        }
        Ok(())
    }

    fn refuse_insertion(&self, number: usize) -> Result<(), Miss> {
        let step = &self.steps[number];
        if step.insertion.is_some() || matches!(step.selector, Selector::Append) {
            return Err(Miss::new(number, "has no item between others", "only `replace` takes -, :before and :after"));
        }
        Ok(())
    }

    /// The position in `node` that a step selects, or none for what may be added.
    fn locate(&self, node: &Node, sieve: &mut Sieve, number: usize) -> Result<Option<usize>, Miss> {
        let step = &self.steps[number];
        let absence = |fault: String, hint: String| Miss { is_absence: true, ..Miss::new(number, fault, hint) };
        let (index, items) = match (&step.selector, &node.value) {
            (Selector::Key(key), Value::Map(map)) => {
                let position = map.get_index_of(key.as_str());
                if position.is_some() || step.is_optional {
                    return Ok(position);
                }
                let hint = suggestion(key, map.keys().filter_map(Node::as_str));
                return Err(absence(format!("has no key `{key}`"), format!("{hint} ({OPTIONAL_HINT})")));
            }
            (Selector::Append, Value::List(_)) => return Ok(None),
            (Selector::Index(index), Value::List(items)) => (*index, items),
            (Selector::Match { key, value }, Value::List(items)) => match sieve.matches(items, key, value)[..] {
                [index] => (i64::try_from(index).unwrap_or(i64::MAX), items),
                [] if step.is_optional => return Ok(None),
                [] => return Err(Miss::new(number, no_item(key, value), match_hint(items, key, value))),
                ref several => {
                    let fault = format!("has {} items with `{key}={value}`", several.len());
                    return Err(Miss::new(number, fault, "pick one by its index"));
                }
            },
            (selector, _) => {
                let wanted = if matches!(selector, Selector::Key(_)) { "a map" } else { "a list" };
                let hint = "a key steps into a map; an index or `key=value` steps into a list";
                return Err(Miss::new(number, format!("is {}, not {wanted}", node.kind()), hint));
            }
        };
        let index = index.saturating_add(step.shift);
        let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
        let position = if index < 0 { items.len().checked_sub(distance) } else { Some(distance) };
        position.filter(|&position| position < items.len()).map(Some).ok_or_else(|| {
            absence(format!("has no index {index}"), format!("its length is {}; `-` appends an item", items.len()))
        })
    }

    /// What an optional step leads to when nothing is there.
    fn stand_in(&self, number: usize, origin: &Origin) -> Result<Node, Miss> {
        let next = self.steps.get(number + 1).map(|step| &step.selector);
        Ok(match (&self.steps[number].selector, next) {
            (Selector::Match { key, value }, _) => {
                Node::map([(Node::string(key, origin), Node::string(value, origin))], origin)
            }
            (_, None) => Node::new(Value::Null, origin),
            (_, Some(Selector::Key(_))) => Node::map([], origin),
            (_, Some(Selector::Append | Selector::Match { .. })) => Node::new(Value::List(Vec::new()), origin),
            (_, Some(Selector::Index(_))) => {
                return Err(Miss::new(number + 1, "is missing, so it has no index", "use `-` to add the first item"));
            }
        })
    }
}

fn no_item(key: &str, value: &str) -> String {
    format!("has no item with `{key}={value}`")
}

/// Names are worth suggesting, but other keys may hold secrets.
fn match_hint(items: &[Node], key: &str, value: &str) -> String {
    if !["name", "alias"].contains(&key) {
        return format!("only text matches, never a number ({OPTIONAL_HINT})");
    }
    format!("{} ({OPTIONAL_HINT})", suggestion(value, items.iter().filter_map(|item| text_under(item, key))))
}

/// Adds what `step` did not find, and gives its position.
fn append(parent: &mut Node, step: &Step, node: Node) -> usize {
    match (&mut parent.value, &step.selector) {
        (Value::Map(map), Selector::Key(key)) => map.insert_full(Node::string(key, &node.origin), node).0,
        (Value::List(items), _) => {
            items.push(node);
            items.len() - 1
        }
        _ => unreachable!("the step was located in this node"),
    }
}

fn child(parent: &Node, position: usize) -> &Node {
    match &parent.value {
        Value::List(items) => &items[position],
        Value::Map(map) => &map[position],
        _ => unreachable!("a scalar has no positions"),
    }
}

fn child_mut(parent: &mut Node, position: usize) -> &mut Node {
    match &mut parent.value {
        Value::List(items) => &mut items[position],
        Value::Map(map) => &mut map[position],
        _ => unreachable!("a scalar has no positions"),
    }
}
