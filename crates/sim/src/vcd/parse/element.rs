//! Walks XML in schema order, so that reading a body and validating it are one pass.

use std::fmt::Display;
use std::str::FromStr;

use roxmltree::{Document, Node};
use uuid::Uuid;

use crate::vcd::error::{ApiError, Result};
use crate::vcd::refs::{Kind, Ref, namespace};
use crate::vcd::version::Api;

/// Parses `body`, whose root must be `root`, and passes that to `read`.
pub(crate) fn document<T>(body: &[u8], root: &str, api: Api, read: impl FnOnce(Element) -> Result<T>) -> Result<T> {
    let text = str::from_utf8(body).map_err(|error| invalid(format_args!("The body is not UTF-8: {error}.")))?;
    let document = Document::parse(text).map_err(|error| invalid(format_args!("The body is not XML: {error}.")))?;
    let element = Element { node: document.root_element(), api };
    if !element.is(root) {
        let (found, expected) = (element.qualified_name(), qualified(root));
        return Err(invalid(format_args!(
            "cvc-elt.1: Cannot find the declaration of element '{found}'. '{expected}' is expected."
        )));
    }
    read(element)
}

fn invalid(detail: impl Display) -> ApiError {
    ApiError::bad_request(format!("Bad request - {detail}"))
}

/// The namespace and local part of a name written with one of our prefixes.
fn resolve(name: &str) -> (&'static str, &str) {
    match name.split_once(':') {
        Some(("ovf", local)) => (namespace::OVF, local),
        Some(("rasd", local)) => (namespace::RASD, local),
        Some(("vmw", local)) => (namespace::VMW, local),
        Some(("xsi", local)) => (namespace::XSI, local),
        Some((_, local)) => (namespace::VCLOUD, local),
        None => (namespace::VCLOUD, name),
    }
}

fn qualified(name: &str) -> String {
    let (namespace, local) = resolve(name);
    format!("\"{namespace}\":{local}")
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    node: Node<'a, 'a>,
    api: Api,
}

impl<'a> Element<'a> {
    pub(super) fn is(self, name: &str) -> bool {
        let (namespace, local) = resolve(name);
        self.name() == local && self.node.tag_name().namespace() == Some(namespace)
    }

    pub(super) fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    fn qualified_name(self) -> String {
        format!("\"{}\":{}", self.node.tag_name().namespace().unwrap_or_default(), self.name())
    }

    /// `Name in Parent`, for messages.
    pub(super) fn place(self) -> String {
        let parent = self.node.parent_element().map_or("the body", |parent| parent.tag_name().name());
        format!("{} in {parent}", self.name())
    }

    /// A `name` without a prefix is in no namespace.
    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        let (namespace, local) = resolve(name);
        let namespace = name.contains(':').then_some(namespace);
        let mut attributes = self.node.attributes();
        attributes.find(|found| found.name() == local && found.namespace() == namespace).map(|found| found.value())
    }

    pub(super) fn required_attribute(self, name: &str) -> Result<&'a str> {
        self.attribute(name).ok_or_else(|| {
            invalid(format_args!("cvc-complex-type.4: Attribute '{name}' must appear on element '{}'.", self.name()))
        })
    }

    pub(super) fn flag_attribute(self, name: &str) -> Result<Option<bool>> {
        self.attribute(name).map(|text| boolean(text, name)).transpose()
    }

    pub(super) fn value_attribute<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        self.attribute(name).map(|text| text.trim().parse().map_err(|_| bad_value(text, name))).transpose()
    }

    pub(super) fn attribute_choice<T: Copy>(self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.attribute(name).map(|text| choose(text, name, choices)).transpose()
    }

    /// Whether the request's version knows a feature. If not, its elements are unknown ones.
    pub(super) fn knows(self, feature: Api) -> bool {
        self.api >= feature
    }

    pub(super) fn text(self) -> Result<String> {
        if self.node.first_element_child().is_some() {
            return Err(invalid(format_args!(
                "cvc-type.3.1.2: Element '{}' must have no element children.",
                self.name()
            )));
        }
        Ok(self.node.children().filter(Node::is_text).filter_map(|node| node.text()).collect())
    }

    pub(super) fn value<T: FromStr>(self) -> Result<T> {
        let text = self.text()?;
        text.trim().parse().map_err(|_| bad_value(&text, self.name()))
    }

    pub(super) fn flag(self) -> Result<bool> {
        boolean(&self.text()?, self.name())
    }

    /// The value that its text stands for, ignoring case.
    pub(super) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        choose(&self.text()?, self.name(), choices)
    }

    /// The entity that a reference element points at.
    pub(super) fn reference(self) -> Result<Ref> {
        let href = self.read(&["href", "id", "name", "type"], |_| self.required_attribute("href"))?;
        Ref::from_href(href)
            .ok_or_else(|| ApiError::bad_request(format!("The href \"{href}\" of {} is not an entity.", self.name())))
    }

    /// The id in a reference that must point at this kind of entity.
    pub(super) fn reference_to(self, kind: Kind) -> Result<Uuid> {
        let entity = self.reference()?;
        if entity.kind != kind {
            return Err(ApiError::bad_request(format!(
                "The href of {} is not that of a {}.",
                self.place(),
                kind.word()
            )));
        }
        Ok(entity.id)
    }

    /// Reads its children. Any that `read` leaves, and any attribute not in `attributes`, is an error.
    pub(super) fn read<T>(self, attributes: &[&str], read: impl FnOnce(&mut Children<'a>) -> Result<T>) -> Result<T> {
        let mut plain = self.node.attributes().filter(|attribute| attribute.namespace().is_none());
        if let Some(unknown) = plain.find(|attribute| !attributes.contains(&attribute.name())) {
            let (unknown, name) = (unknown.name(), self.name());
            return Err(invalid(format_args!(
                "cvc-complex-type.3.2.2: Attribute '{unknown}' is not allowed to appear in element '{name}'."
            )));
        }
        if self.node.children().any(|node| node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty())) {
            return Err(invalid(format_args!(
                "cvc-complex-type.2.3: Element '{}' cannot have character children.",
                self.name()
            )));
        }
        let mut children = Children { parent: self, next: self.node.first_element_child(), expected: Vec::new() };
        let value = read(&mut children)?;
        if children.next.is_some() { Err(children.unexpected()) } else { Ok(value) }
    }

    /// Reads an OVF section, which starts with `ovf:Info`.
    pub(super) fn read_section<T>(self, read: impl FnOnce(&mut Children<'a>) -> Result<T>) -> Result<T> {
        self.read(&["href", "type", "Modified"], |children| {
            children.required("ovf:Info")?;
            read(children)
        })
    }
}

fn choose<T: Copy>(text: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| bad_value(text, name))
}

fn boolean(text: &str, name: &str) -> Result<bool> {
    match text.trim() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(bad_value(text, name)),
    }
}

fn bad_value(text: &str, name: &str) -> ApiError {
    invalid(format_args!("cvc-datatype-valid.1.2.1: '{text}' is not a valid value for '{name}'."))
}

/// A cursor over an element's children. Ask for them in the schema's order.
pub(super) struct Children<'a> {
    parent: Element<'a>,
    next: Option<Node<'a, 'a>>,
    /// The names that could have come next.
    expected: Vec<&'static str>,
}

impl<'a> Children<'a> {
    pub(super) fn knows(&self, feature: Api) -> bool {
        self.parent.knows(feature)
    }

    /// The next child, if it has one of these names.
    pub(super) fn one_of(&mut self, names: &[&'static str]) -> Option<Element<'a>> {
        let next = self.next.map(|node| Element { node, ..self.parent });
        let Some(element) = next.filter(|element| names.iter().any(|name| element.is(name))) else {
            self.expected.extend(names);
            return None;
        };
        self.next = element.node.next_sibling_element();
        self.expected.clear();
        Some(element)
    }

    pub(super) fn optional(&mut self, name: &'static str) -> Option<Element<'a>> {
        self.one_of(&[name])
    }

    pub(super) fn required(&mut self, name: &'static str) -> Result<Element<'a>> {
        self.optional(name).ok_or_else(|| self.unexpected())
    }

    pub(super) fn many(&mut self, name: &'static str) -> Vec<Element<'a>> {
        std::iter::from_fn(|| self.optional(name)).collect()
    }

    pub(super) fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        self.optional(name).map(Element::text).transpose()
    }

    pub(super) fn value<T: FromStr>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.optional(name).map(Element::value).transpose()
    }

    pub(super) fn flag(&mut self, name: &'static str) -> Result<Option<bool>> {
        self.optional(name).map(Element::flag).transpose()
    }

    /// Passes over optional elements that a client cannot set.
    pub(super) fn skip(&mut self, names: &[&'static str]) {
        for name in names {
            self.optional(name);
        }
    }

    pub(super) fn skip_links(&mut self) {
        self.many("Link");
    }

    /// Refuses an element that is valid here but not modelled.
    pub(super) fn unmodelled(&mut self, name: &'static str) -> Result<()> {
        self.optional(name).map_or(Ok(()), |element| Err(ApiError::not_simulated(element.place())))
    }

    /// Accepts an optional element only if it is empty or holds the one value that is modelled.
    pub(super) fn fixed(&mut self, name: &'static str, value: impl Display) -> Result<()> {
        self.optional(name).map_or(Ok(()), |element| fixed(element, value))
    }

    fn unexpected(&self) -> ApiError {
        let expected = match self.expected.as_slice() {
            [] => "No child element is expected at this point".to_owned(),
            names => format!(
                "One of '{{{}}}' is expected",
                names.iter().map(|name| qualified(name)).collect::<Vec<_>>().join(", ")
            ),
        };
        invalid(match self.next {
            Some(node) => {
                let found = Element { node, ..self.parent }.qualified_name();
                format!(
                    "cvc-complex-type.2.4.a: Invalid content was found starting with element '{{{found}}}'. {expected}."
                )
            }
            None => format!(
                "cvc-complex-type.2.4.b: The content of element '{}' is not complete. {expected}.",
                self.parent.name()
            ),
        })
    }
}

pub(super) fn fixed(element: Element, value: impl Display) -> Result<()> {
    let (text, value) = (element.text()?, value.to_string());
    if text.is_empty() || text.trim().eq_ignore_ascii_case(&value) {
        return Ok(());
    }
    Err(ApiError::not_simulated(format_args!("a {} other than \"{value}\"", element.place())))
}
