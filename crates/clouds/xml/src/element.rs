//! A tree for request bodies, and for answers that are edited and sent back.

use std::borrow::Cow;
use std::fmt::{self, Display};

pub(crate) type Name = Cow<'static, str>;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Element {
    pub(crate) name: Name,
    pub(crate) attributes: Vec<(Name, String)>,
    pub(crate) text: String,
    pub(crate) children: Vec<Element>,
}

/// Bodies can hold passwords.
impl fmt::Debug for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{}>", self.name)
    }
}

/// Building.
impl Element {
    pub fn new(name: impl Into<Name>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn attribute(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.retain(|(existing, _)| existing != name);
        self.attributes.push((name.into(), value.to_string()));
        self
    }

    pub fn text(self, text: impl Display) -> Self {
        Self { text: text.to_string(), ..self }
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn leaf(self, name: &'static str, text: impl Display) -> Self {
        self.child(Self::new(name).text(text))
    }

    pub fn optional_leaf(self, name: &'static str, text: Option<impl Display>) -> Self {
        self.children(text.map(|text| Self::new(name).text(text)))
    }

    /// Adds a leaf unless its text is empty.
    pub fn filled_leaf(self, name: &'static str, text: &str) -> Self {
        self.optional_leaf(name, Some(text).filter(|text| !text.is_empty()))
    }

    /// Adds a child that holds these elements, unless there are none.
    pub fn list(self, name: &'static str, items: impl IntoIterator<Item = Self>) -> Self {
        self.children(Some(Self::new(name).children(items)).filter(Self::has_children))
    }

    pub fn without(mut self, name: &str) -> Self {
        self.children.retain(|child| child.name != name);
        self
    }
}

/// Reading.
impl Element {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn content(&self) -> &str {
        &self.text
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (&**name, value.as_str()))
    }

    /// Empty if there is no such attribute.
    pub fn value_of(&self, attribute: &str) -> &str {
        self.attributes().find(|(name, _)| *name == attribute).map_or("", |(_, value)| value)
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    /// Every element at a path such as `RoleList/Role`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            parents.into_iter().flat_map(|parent| &parent.children).filter(|child| child.name == name).collect()
        })
    }

    /// Empty if there is no such element.
    pub fn text_at(&self, path: &str) -> &str {
        self.all(path).first().copied().map_or("", Self::content)
    }

    /// Itself and all below it, in the order of the document.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut next = vec![self];
        std::iter::from_fn(move || next.pop().inspect(|element| next.extend(element.children.iter().rev())))
    }
}

/// Editing. Servers enforce order, so a new child goes after the last of `preceding`.
impl Element {
    pub fn children_mut(&mut self) -> &mut Vec<Self> {
        &mut self.children
    }

    pub fn child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.children.iter_mut().find(|child| child.name == name)
    }

    /// Sets the text of the child `name`.
    pub fn set(&mut self, name: &'static str, text: impl Display, preceding: &[&str]) {
        self.put(Self::new(name).text(text), preceding);
    }

    /// The child `name`, which is first added if there is none.
    pub fn ensure(&mut self, name: &'static str, preceding: &[&str]) -> &mut Self {
        if self.child_mut(name).is_none() {
            self.put(Self::new(name), preceding);
        }
        self.child_mut(name).expect("it was just added")
    }

    /// Replaces the child of the same name, or adds it.
    pub fn put(&mut self, child: Self, preceding: &[&str]) {
        if let Some(old) = self.child_mut(&child.name) {
            *old = child;
        } else {
            let last = self.children.iter().rposition(|child| preceding.contains(&&*child.name));
            self.children.insert(last.map_or(0, |index| index + 1), child);
        }
    }

    /// As [`put`](Self::put), but a child that holds nothing takes the one of its name away.
    pub fn put_or_remove(&mut self, child: Self, preceding: &[&str]) {
        if child.text.is_empty() && !child.has_children() {
            self.children.retain(|old| old.name != child.name);
        } else {
            self.put(child, preceding);
        }
    }
}
