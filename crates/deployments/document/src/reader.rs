//! Taking typed values out of a tree. A read that fails reports why and gives nothing, so reading goes on.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::limits::{MAX_SHOWN, MAX_WORD_BYTES};
use crate::{Map, Node, Origin, Problem, Problems, suggestion, variables};

/// Collects the problems of every [`Field`] that comes from it.
#[derive(Default)]
pub struct Reader {
    problems: RefCell<Problems>,
    is_inert: Cell<bool>,
}

impl Reader {
    /// `label` names the node in messages, as in "a manifest".
    pub fn root<'a>(&'a self, node: &'a Node, label: &'a str) -> Field<'a> {
        Field { reader: self, node, origin: &node.origin, label: Label::Root(label) }
    }

    pub fn report(&self, origin: &Origin, message: impl Into<String>, hint: impl Into<String>) {
        self.problems.borrow_mut().push(Problem::new(origin, message).hint(hint));
    }

    /// Runs `read`, and gives its value only if it reported nothing.
    pub fn flawless<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.problems.borrow().len();
        read().filter(|_| self.problems.borrow().len() == before)
    }

    /// Runs `read`. If nothing will act on what it reads, it checks the form alone: nothing is refused as unsupported,
    /// and a variable without a value gives nothing and is no mistake.
    pub fn inert_if<T>(&self, is_inert: bool, read: impl FnOnce() -> T) -> T {
        let before = self.is_inert.replace(is_inert);
        let value = read();
        self.is_inert.set(before);
        value
    }

    /// A [`suggestion`], for as long as problems are few enough to be worth the search.
    pub fn suggestion<'a>(&self, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
        if self.problems.borrow().len() < MAX_SHOWN { suggestion(name, known) } else { "check its spelling".to_owned() }
    }

    pub fn problems(&self) -> Problems {
        self.problems.take()
    }
}

/// A value, with the key or list that holds it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub reader: &'a Reader,
    pub node: &'a Node,
    /// Where to point: at a scalar, or at the key above a list or map.
    pub origin: &'a Origin,
    label: Label<'a>,
}

#[derive(Clone, Copy)]
enum Label<'a> {
    Root(&'a str),
    Key(&'a Node),
    Item(&'a Node),
}

impl<'a> Field<'a> {
    /// "`instances`", or "an item of `azs`".
    pub fn label(&self) -> String {
        match self.label {
            Label::Root(label) => label.to_owned(),
            Label::Key(key) => key.origin.quote(&key.key_text()),
            Label::Item(key) => format!("an item of {}", key.origin.quote(&key.key_text())),
        }
    }

    /// The value, as a message may name it.
    pub fn quoted(&self) -> String {
        self.node.origin.quote(&self.node.key_text())
    }

    pub fn report(&self, message: impl Into<String>, hint: impl Into<String>) {
        self.reader.report(self.origin, message, hint);
    }

    /// Reports a problem, for a read that has no value to give.
    pub fn fail<T>(&self, message: impl Into<String>, hint: impl Into<String>) -> Option<T> {
        self.report(message, hint);
        None
    }

    /// Reports what BOSH would act on and we would not.
    pub fn refuse(&self, message: impl Into<String>, hint: impl Into<String>) {
        if !self.reader.is_inert.get() {
            self.report(message, hint);
        }
    }

    /// The node, if no variable anywhere inside it is unresolved.
    pub fn resolved(&self) -> Option<&'a Node> {
        let unresolved = variables::unresolved(self.node);
        let is_resolved = unresolved.is_empty();
        if !self.reader.is_inert.get() {
            self.reader.problems.borrow_mut().extend(unresolved);
        }
        is_resolved.then_some(self.node)
    }

    fn expect<T>(&self, wanted: &str, hint: &str, convert: impl FnOnce(&'a Node) -> Option<T>) -> Option<T> {
        let node = if self.node.is_scalar() { self.resolved()? } else { self.node };
        convert(node).or_else(|| self.fail(format!("{} must be {wanted}, but is {}", self.label(), node.kind()), hint))
    }

    /// Text that is not empty. A number counts as text.
    pub fn text(&self) -> Option<String> {
        let hint = match self.node.as_bool() {
            Some(_) => "YAML reads y, n, yes, no, on and off as true or false: put the word in quotes",
            None => "write one word or phrase",
        };
        let text = self.expect("text", hint, Node::text)?;
        if text.is_empty() {
            return self.fail(format!("{} is empty", self.label()), "give it a value");
        }
        self.holds_at_most(MAX_WORD_BYTES, text.len(), "bytes").then_some(text)
    }

    pub fn boolean(&self) -> Option<bool> {
        self.expect("true or false", "write true or false, without quotes", Node::as_bool)
    }

    pub fn number<T: TryFrom<i128> + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Option<T> {
        let whole = self.expect("a whole number", "write digits only, without quotes", |node| node.value.whole())?;
        T::try_from(whole).ok().filter(|number| range.contains(number)).or_else(|| {
            let problem = if whole < 0 { "must not be negative" } else { "is out of range" };
            self.fail(format!("{} {problem}", self.label()), format!("use {} to {}", range.start(), range.end()))
        })
    }

    /// `wanted` and `hint` describe the right form, as in "an IP address" and "write it like 10.0.0.1".
    pub fn parse<T: FromStr>(&self, wanted: &str, hint: &str) -> Option<T> {
        self.text()?.trim().parse().ok().or_else(|| self.fail(format!("{} is not {wanted}", self.label()), hint))
    }

    /// One of a fixed set of words. `what` names the set, as in "network type".
    pub fn choice(&self, what: &str, choices: &[&'static str]) -> Option<&'static str> {
        let text = self.text()?;
        let choice = choices.iter().copied().find(|&choice| choice == text);
        let hint = || self.reader.suggestion(&text, choices.iter().copied());
        choice.or_else(|| self.fail(format!("unknown {what} {}", self.quoted()), hint()))
    }

    pub fn list(&self) -> Option<Vec<Self>> {
        let items = self.expect("a list", "start each item with `- `, or write `[a, b]`", Node::as_list)?;
        let label = match self.label {
            Label::Key(key) | Label::Item(key) => Label::Item(key),
            Label::Root(_) => Label::Root("an item"),
        };
        Some(items.iter().map(|node| Self { reader: self.reader, node, origin: &node.origin, label }).collect())
    }

    /// Whether `count` of the things that this holds are at most `most`. If not, that is reported.
    pub fn holds_at_most(&self, most: usize, count: usize, things: &str) -> bool {
        if count > most {
            self.report(format!("{count} {things} are past the limit of {most}"), "use fewer");
        }
        count <= most
    }

    pub fn list_of_at_most(&self, most: usize, things: &str) -> Option<Vec<Self>> {
        self.list().filter(|items| self.holds_at_most(most, items.len(), things))
    }

    /// A list's items, or a scalar as the only one.
    pub fn one_or_more(&self) -> Vec<Self> {
        if self.node.is_scalar() { vec![*self] } else { self.list().unwrap_or_default() }
    }

    /// A map whose keys the user chooses.
    pub fn map(&self) -> Option<Fields<'a>> {
        let map = self.expect("a map", "write `key: value` lines", Node::as_map)?;
        Some(Fields { whole: *self, map, what: "this" })
    }

    /// A map with no keys but `known`. `what` names it in messages, as in "a subnet".
    pub fn fields(&self, what: &'a str, known: &[&str]) -> Option<Fields<'a>> {
        let fields = Fields { what, ..self.map()? };
        for key in fields.map.keys().filter(|key| !key.as_str().is_some_and(|key| known.contains(&key))) {
            if self.reader.is_inert.get() && key.origin.is_unresolved() {
                continue;
            }
            let text = key.key_text();
            let message = format!("unknown key {} in {what}", key.origin.quote(&text));
            self.reader.report(&key.origin, message, self.reader.suggestion(&text, known.iter().copied()));
        }
        Some(fields)
    }
}

/// The entries of a map. A key whose value is null counts as absent.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub whole: Field<'a>,
    map: &'a Map,
    what: &'a str,
}

impl<'a> Fields<'a> {
    fn field(&self, key: &'a Node, node: &'a Node) -> Field<'a> {
        let is_under_key = !node.is_scalar() && key.origin.file() == node.origin.file();
        let origin = if is_under_key { &key.origin } else { &node.origin };
        Field { reader: self.whole.reader, node, origin, label: Label::Key(key) }
    }

    /// Every entry, null or not, with its key as text.
    pub fn entries(&self) -> impl Iterator<Item = (String, Field<'a>)> + use<'a> {
        let fields = *self;
        self.map.iter().map(move |(key, node)| (key.key_text(), fields.field(key, node)))
    }

    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        let (key, node) = self.map.get_key_value(key).filter(|(_, node)| !node.is_null())?;
        Some(self.field(key, node))
    }

    pub fn require(&self, key: &str) -> Option<Field<'a>> {
        self.get(key).or_else(|| self.whole.fail(format!("{} needs `{key}`", self.what), format!("add `{key}: ...`")))
    }

    /// The first that is present, of keys that exclude one another.
    pub fn either(&self, keys: &[&'static str]) -> Option<(&'static str, Field<'a>)> {
        let mut present = keys.iter().filter_map(|&key| Some((key, self.get(key)?)));
        let first = present.next()?;
        for (key, field) in present {
            field.report(format!("{} has both `{}` and `{key}`", self.what, first.0), "keep only one of them");
        }
        Some(first)
    }

    /// The items under `key`, and none if it is absent.
    pub fn list(&self, key: &str) -> Vec<Field<'a>> {
        self.get(key).and_then(|field| field.list()).unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.get(key)?.boolean()
    }

    /// Refuses a key that BOSH knows and that would have no effect here.
    pub fn refuse(&self, key: &str, hint: &str) {
        if let Some(field) = self.get(key) {
            field.refuse(format!("`{key}` is not supported in {}", self.what), hint);
        }
    }
}
