//! One tree for answers and requests, so that what is read, edited and sent back keeps all that we do not model.

use quick_xml::escape::escape;

use crate::Error;

const INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// It has no `Debug`, as it can hold passwords.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// An error tells the place, and quotes nothing.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let document = roxmltree::Document::parse(text).map_err(|cause| format!("is not XML (at {})", cause.pos()))?;
        Ok(Self::copy(document.root_element()))
    }

    pub(super) fn of_answer(body: &[u8], root: &str) -> Result<Self, Error> {
        let text = str::from_utf8(body).map_err(|_| "is not UTF-8".to_owned());
        let found = text.and_then(Self::parse);
        let found = found.and_then(|it| if it.name == root { Ok(it) } else { Err(format!("is a {}", it.name)) });
        found.map_err(|problem| Error::Unexpected(format!("Azure's answer should be a {root}, and {problem}")))
    }

    fn copy(node: roxmltree::Node) -> Self {
        let attribute = |it: roxmltree::Attribute| {
            let prefix = if it.namespace() == Some(INSTANCE) { "i:" } else { "" };
            (format!("{prefix}{}", it.name()), it.value().to_owned())
        };
        let children: Vec<_> = node.children().filter(roxmltree::Node::is_element).map(Self::copy).collect();
        Self {
            name: node.tag_name().name().into(),
            attributes: node.attributes().map(attribute).collect(),
            text: node.text().filter(|_| children.is_empty()).unwrap_or_default().into(),
            children,
        }
    }

    pub(super) fn of_text(name: &str, text: &str) -> Self {
        Self { text: text.into(), ..Self::new(name) }
    }

    pub(super) fn having(mut self, attribute: &str, value: &str) -> Self {
        self.attributes.push((attribute.into(), value.into()));
        self
    }

    pub(super) fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// Adds a child with this text, unless the text is empty.
    pub(super) fn leaf(self, name: &str, text: &str) -> Self {
        self.with((!text.is_empty()).then(|| Self::of_text(name, text)))
    }

    /// Adds a child that holds these elements, unless there are none.
    pub(super) fn list(self, name: &str, items: impl IntoIterator<Item = Self>) -> Self {
        self.with(Some(Self::new(name).with(items)).filter(|list| !list.children.is_empty()))
    }

    /// Every element at a path such as `RoleList/Role`.
    pub(super) fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            parents.into_iter().flat_map(|parent| &parent.children).filter(|child| child.name == name).collect()
        })
    }

    /// Empty if there is no such element.
    pub(super) fn text(&self, path: &str) -> &str {
        self.all(path).first().copied().map_or("", |found| &found.text)
    }

    pub(super) fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }

    /// The child of this name. Order is enforced, so a new one goes before the first of `followers`, or else last.
    pub(super) fn ensure(&mut self, name: &str, followers: &[&str]) -> &mut Self {
        let place = |names: &[&str]| self.children.iter().position(|child| names.contains(&&*child.name));
        let (present, free) = (place(&[name]), place(followers).unwrap_or(self.children.len()));
        if present.is_none() {
            self.children.insert(free, Self::new(name));
        }
        &mut self.children[present.unwrap_or(free)]
    }

    /// As [`ensure`](Self::ensure), to replace it. One with nothing in it is taken away instead.
    pub(super) fn put(&mut self, child: Self, followers: &[&str]) {
        if child.text.is_empty() && child.children.is_empty() {
            self.children.retain(|old| old.name != child.name);
        } else {
            let place = self.ensure(&child.name, followers);
            *place = child;
        }
    }

    pub(super) fn document(self, namespace: &str) -> Result<String, Error> {
        let mut out = String::new();
        self.having("xmlns", namespace).having("xmlns:i", INSTANCE).write(&mut out)?;
        Ok(out)
    }

    fn write(&self, out: &mut String) -> Result<(), Error> {
        let spell = |text: &str| {
            if text.contains(|c| matches!(c, ..' ' | '\u{fffe}' | '\u{ffff}') && !"\t\n\r".contains(c)) {
                return Err(Error::invalid(format!(
                    "the {} has a control character, which XML cannot carry",
                    self.name
                )));
            }
            Ok(escape(text).replace('\r', "&#13;").replace('\n', "&#10;").replace('\t', "&#9;"))
        };
        out.extend(["<", &self.name]);
        for (name, value) in &self.attributes {
            out.extend([" ", name, "=\"", &spell(value)?, "\""]);
        }
        out.extend([">", &spell(&self.text)?]);
        self.children.iter().try_for_each(|child| child.write(out))?;
        out.extend(["</", &self.name, ">"]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_text_or_is_refused() {
        let pieces = ["", "<a>", "&amp;", "\"", "'", "]]>", "\r\n", "\t", " ", "é😀", "\u{feff}"];
        for text in pieces.iter().flat_map(|a| pieces.map(|b| format!("{a}{b}"))) {
            let element = Element::new("Site").having("name", &text).leaf("Label", &text);
            assert!(Element::parse(&element.clone().document("urn:x").unwrap()).unwrap() == element, "{text:?}");
        }
        let refusal = Element::of_text("UserPassword", "hunter\u{1}").document("urn:x").unwrap_err().to_string();
        assert!(refusal.contains("UserPassword") && !refusal.contains("hunter"));
    }
}
