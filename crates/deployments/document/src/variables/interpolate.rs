//! Replacing placeholders with values.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;

use super::keys::KeyPool;
use super::placeholder::{self, Placeholder};
use super::{Variables, generate};
use crate::limits::{Budget, MAX_DEPTH, MAX_GENERATED};
use crate::origin::Placeholders;
use crate::{Node, Origin, Problem, Problems, Value, suggestion};

impl Variables {
    /// Fills in every variable that has a value, and drops the entries of `variables` that have one. Other
    /// placeholders stay as text, and a [`Reader`](crate::Reader) reports those that it meets.
    pub(crate) fn interpolate(&mut self, mut document: Node) -> Result<Node, Problems> {
        let listed = document.get("variables").and_then(Node::as_list).unwrap_or_default();
        let names: Vec<String> = listed.iter().filter_map(defined_name).map(str::to_owned).collect();
        self.used.extend(names.iter().cloned());
        self.definitions.extend_from_slice(listed);
        let is_wanted = |name: &&str| self.store.is_some() && !self.is_incomplete && self.get(name).is_none();
        let wanted =
            listed.iter().filter_map(|item| Some((defined_name(item).filter(is_wanted)?.to_owned(), item.clone())));
        let to_generate: HashMap<String, Node> = wanted.rev().collect();
        if to_generate.len() > MAX_GENERATED {
            let message = format!("{} variables to generate are past the limit of {MAX_GENERATED}", to_generate.len());
            return Err(Problem::new(&listed[0].origin, message).hint("generate them in several runs").into());
        }

        let mut run = Run {
            keys: KeyPool::filled(&to_generate.values().filter_map(generate::key_size).collect::<Vec<_>>()),
            variables: self,
            to_generate,
            generating: HashSet::new(),
            failed: HashSet::new(),
            budget: Budget::default(),
            problems: Problems::default(),
        };
        run.budget.spend(&document, 0, &document.origin)?;
        for name in &names {
            run.ensure(name, &document.origin);
        }
        run.fill(&mut document, 0);
        let problems = run.problems;

        if let Value::Map(map) = &mut document.value
            && let Some(Node { value: Value::List(listed), .. }) = map.get_mut("variables")
        {
            listed.retain(|item| defined_name(item).is_none_or(|name| self.get(name).is_none()));
        }
        problems.or(document)
    }
}

impl Node {
    /// For a document that was written out with variables left in it: has a [`Reader`](crate::Reader) report them.
    pub fn with_variables_open(self) -> Result<Self, Problems> {
        Variables::default().interpolate(self)
    }
}

fn defined_name(definition: &Node) -> Option<&str> {
    definition.get("name")?.as_str()
}

struct Run<'a> {
    variables: &'a mut Variables,
    /// The definitions without a value that have not been tried yet.
    to_generate: HashMap<String, Node>,
    generating: HashSet<String>,
    failed: HashSet<String>,
    keys: KeyPool,
    budget: Budget,
    problems: Problems,
}

impl Run<'_> {
    /// Generates a variable if it is waiting for that, after those that it depends on.
    fn ensure(&mut self, name: &str, asked_at: &Origin) {
        if self.generating.contains(name) || self.generating.len() > MAX_DEPTH {
            let message = format!("variable `{name}` depends on itself, or through over {MAX_DEPTH} others");
            self.problems.push(Problem::new(asked_at, message).hint("change the `options` that refer to it"));
            return;
        }
        let Some(mut definition) = self.to_generate.remove(name).filter(|item| item.get("type").is_some()) else {
            return;
        };
        self.generating.insert(name.to_owned());
        self.fill(&mut definition, 0);
        let authority = definition.get("options").and_then(|options| options.get("ca"));
        let authority = authority.and_then(|ca| Some((ca.as_str()?, &ca.origin)));
        if let Some((authority, origin)) = authority {
            self.ensure(authority, origin);
        }
        self.generating.remove(name);

        let lacks_authority = authority.is_some_and(|(authority, _)| {
            self.failed.contains(authority) || self.generating.contains(authority) || authority == name
        });
        if lacks_authority || !placeholder::unresolved(&definition).is_empty() {
            self.failed.insert(name.to_owned());
            return;
        }
        match generate::value(&definition, self.variables, &mut self.keys) {
            Ok(value) => self.variables.store.iter_mut().for_each(|store| store.add(name, value.clone())),
            Err(problems) => {
                self.failed.insert(name.to_owned());
                self.problems.extend(problems);
            }
        }
    }

    fn fill(&mut self, node: &mut Node, depth: usize) {
        match &mut node.value {
            _ if self.budget.is_spent() => {}
            Value::List(items) => items.iter_mut().for_each(|item| self.fill(item, depth + 1)),
            Value::Map(map) if map.keys().any(has_placeholder) => {
                for (mut key, mut value) in mem::take(&mut **map) {
                    self.fill(&mut key, depth + 1);
                    self.fill(&mut value, depth + 1);
                    if !key.is_scalar() {
                        let problem = Problem::new(&key.origin, format!("a key cannot be {}", key.kind()));
                        self.problems.push(problem.hint("give this variable a text value"));
                        continue;
                    }
                    map.insert(key, value);
                }
            }
            Value::Map(map) => map.values_mut().for_each(|value| self.fill(value, depth + 1)),
            Value::String(text) if text.contains("((") => {
                let filled = self.filled(text, &node.origin, depth);
                if let Some(Some(filled)) = self.problems.keep(filled) {
                    *node = filled;
                }
            }
            _ => {}
        }
    }

    /// None for text that has no placeholder after all.
    fn filled(&mut self, text: &str, origin: &Origin, depth: usize) -> Result<Option<Node>, Problem> {
        let marked = |placeholders| Origin { placeholders: Some(Arc::new(placeholders)), ..origin.clone() };
        let (mut out, mut copied) = (String::new(), 0);
        let (mut first, mut unresolved) = (None, Vec::new());
        for Placeholder { bytes, path, is_spaced } in placeholder::find_all(text) {
            let written = &text[bytes.clone()];
            first.get_or_insert(written);
            let name = placeholder::variable_name(path);
            self.variables.used.insert(name.to_owned());
            self.ensure(name, origin);
            let value = self.variables.get(name).map(|value| descend(value, path, origin)).transpose()?;
            match value {
                Some(value) if written == text => {
                    self.budget.spend(value, depth, origin)?;
                    return Ok(Some(moved(value, &marked(Placeholders::Resolved(written.to_owned())))));
                }
                Some(value) if !is_spaced => {
                    let piece = as_piece(value, written, origin)?;
                    self.budget.spend(value, depth, origin)?;
                    out.extend([&text[copied..bytes.start], &piece]);
                    copied = bytes.end;
                }
                _ => unresolved.push(written.to_owned()),
            }
        }
        out.push_str(&text[copied..]);
        Ok(first.map(|first| {
            let resolved = Placeholders::Resolved(first.to_owned());
            Node::string(
                out,
                &marked(if unresolved.is_empty() { resolved } else { Placeholders::Unresolved(unresolved) }),
            )
        }))
    }
}

fn has_placeholder(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains("(("))
}

/// Follows the keys and indexes that come after a variable's name.
fn descend<'a>(variable: &'a Node, path: &str, origin: &Origin) -> Result<&'a Node, Problem> {
    path.split('.').skip(1).flat_map(|keys| keys.split('/')).try_fold(variable, |node, key| {
        let item = || {
            let (items, index) = (node.as_list()?, key.parse::<isize>().ok()?);
            items.get(usize::try_from(index).ok().or_else(|| items.len().checked_add_signed(index))?)
        };
        node.get(key).or_else(item).ok_or_else(|| {
            let hint = match node.as_map() {
                Some(map) => suggestion(key, map.keys().filter_map(Node::as_str)),
                None => format!("the value there is {}", node.kind()),
            };
            Problem::new(origin, format!("(({path})) asks for `{key}`, which the variable does not have")).hint(hint)
        })
    })
}

fn as_piece(value: &Node, written: &str, origin: &Origin) -> Result<String, Problem> {
    if matches!(value.value, Value::String(_) | Value::Integer(_)) {
        return Ok(value.key_text());
    }
    let message = format!("{written} is {}, and only text or a whole number fits inside text", value.kind());
    Err(Problem::new(origin, message).hint("put its value in quotes, or pick one part of it, as in ((name.key))"))
}

/// A copy that is all at `origin`, so that no problem points into a file of secrets.
fn moved(node: &Node, origin: &Origin) -> Node {
    match &node.value {
        Value::List(items) => Node::new(Value::List(items.iter().map(|item| moved(item, origin)).collect()), origin),
        Value::Map(map) => Node::map(map.iter().map(|(key, value)| (moved(key, origin), moved(value, origin))), origin),
        scalar => Node::new(scalar.clone(), origin),
    }
}
