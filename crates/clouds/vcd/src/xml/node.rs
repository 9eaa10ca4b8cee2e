//! A view of a parsed answer. Names are matched without their prefixes, which vary between servers.

use std::str::FromStr;

use crate::{Error, Result};

/// A type that an answer holds.
pub(crate) trait Read: Sized {
    /// The name of its element when it is a whole answer.
    const ROOT: &str;

    fn read(node: Node<'_, '_>) -> Result<Self>;
}

pub(crate) fn parse<T: Read>(body: &[u8]) -> Result<T> {
    let text = String::from_utf8_lossy(body);
    let document = vmuster_xml::parse(&text)
        .map_err(|cause| Error::Unreadable(format!("expected XML with a {}, but the answer {cause}", T::ROOT)))?;
    let root = Node(document.root_element());
    if root.name() != T::ROOT {
        return Err(Error::Unreadable(format!("expected a {}, found a {}", T::ROOT, root.name())));
    }
    T::read(root)
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a, 'input>(pub(super) roxmltree::Node<'a, 'input>);

impl<'a, 'input> Node<'a, 'input> {
    pub(crate) fn name(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Node<'a, 'input>> {
        self.0.children().filter(roxmltree::Node::is_element).map(Node)
    }

    pub(crate) fn descendants(self, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
        self.0.descendants().map(Node).filter(move |node| node.name() == name)
    }

    pub(crate) fn attributes(self) -> impl Iterator<Item = (&'input str, &'a str)> {
        self.0.attributes().map(|attribute| (attribute.name(), attribute.value()))
    }

    /// The first element along a path such as `"Owner/User"`.
    pub(crate) fn child(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |node, name| node.elements().find(|child| child.name() == name))
    }

    /// Every element at the end of a path such as `"Children/Vm"`.
    pub(crate) fn children(self, path: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
        let (parent, name) =
            path.rsplit_once('/').map_or((Some(self), path), |(parent, name)| (self.child(parent), name));
        parent.into_iter().flat_map(Node::elements).filter(move |child| child.name() == name)
    }

    pub(crate) fn read_all<T: Read>(self, path: &'static str) -> Result<Vec<T>> {
        self.children(path).map(T::read).collect()
    }

    /// The child that holds a `T`, or the default when there is none.
    pub(crate) fn read_or_default<T: Read + Default>(self) -> Result<T> {
        self.child(T::ROOT).map_or_else(|| Ok(T::default()), T::read)
    }

    pub(crate) fn content(self) -> &'a str {
        self.0.text().unwrap_or_default()
    }

    /// The text at `path`, or the attribute at a path such as `"Owner/User@name"`. Empty text counts as absent.
    pub(crate) fn get(self, path: &str) -> Option<&'a str> {
        let text = match path.split_once('@') {
            None => self.child(path)?.content(),
            Some((element, name)) => {
                let node = if element.is_empty() { self } else { self.child(element)? };
                node.attributes().find(|attribute| attribute.0 == name)?.1
            }
        };
        (!text.is_empty()).then_some(text)
    }

    /// As `get`, but owned, and empty when absent.
    pub(crate) fn text(self, path: &str) -> String {
        self.get(path).unwrap_or_default().to_owned()
    }

    /// The href of the first link with this relation.
    pub(crate) fn link(self, relation: &str) -> Option<&'a str> {
        self.children("Link").find(|link| link.get("@rel") == Some(relation))?.get("@href")
    }

    pub(crate) fn flag(self, path: &str) -> bool {
        matches!(self.get(path).map(str::trim), Some("true" | "1"))
    }

    /// An optional value. One that is present but malformed is an error, never a silent default.
    pub(crate) fn value<T: FromStr>(self, path: &str) -> Result<Option<T>> {
        self.get(path).map(|_| self.require(path, |text| text.trim().parse().ok())).transpose()
    }

    pub(crate) fn require<T>(self, path: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.get(path)
            .and_then(parse)
            .ok_or_else(|| Error::Unreadable(format!("a {} has no valid {path}", self.name())))
    }
}
